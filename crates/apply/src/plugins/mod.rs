//! The types and providers that modules write in Ruby.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Result, Str, bail};

use crate::{Context, Declaration, ForeignProvider, Plugins, ResourceType};

pub struct RubyPlugins {
    /// The `lib` folders of the modules, or the agent's `libdir`.
    libraries: Vec<PathBuf>,
}

impl RubyPlugins {
    pub fn new(libraries: Vec<PathBuf>) -> Self {
        Self { libraries }
    }

    fn find(&self, path: &str) -> Option<PathBuf> {
        self.libraries.iter().map(|library| library.join(path)).find(|file| file.is_file())
    }
}

impl Plugins for RubyPlugins {
    fn library_file(&self, path: &str) -> Option<Vec<u8>> {
        std::fs::read(self.find(path)?).ok()
    }

    fn provider_names(&self, _type_name: &str) -> Vec<Str> {
        Vec::new()
    }

    fn resource_type(&self, name: &str, _cx: &Context) -> Result<Option<Arc<dyn ResourceType>>> {
        let Some(file) = self.find(&format!("puppet/type/{name}.rb")) else { return Ok(None) };
        bail!("the resource type '{name}' is written in Ruby ({}), which is not supported", file.display())
    }

    fn provider(&self, _declaration: &Declaration, _cx: &Context) -> Result<Option<Box<dyn ForeignProvider>>> {
        Ok(None)
    }
}
