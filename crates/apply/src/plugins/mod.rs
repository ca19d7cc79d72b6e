//! The types and providers that modules write in Ruby. Ruby starts when the
//! first is needed.
//!
//! [`RubyPlugins`] finds their files. `resource` and `provider` implement the transaction's traits
//! with requests to the host, which `link` makes, and `questions` answers what a plugin asks
//! meanwhile.

mod link;
mod provider;
mod questions;
mod resource;

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Map, Result, Str};
use bunraku_ruby::{Host, Request, Setup};
use bunraku_value::Type;
use parking_lot::Mutex;

use self::link::Link;
use crate::{Context, Declaration, ForeignProvider, Plugins, ResourceType};

/// Reads a data type from its text, with the environment's aliases.
pub type ParseType = Arc<dyn Fn(&str) -> Result<Type> + Send + Sync>;

pub struct RubyPlugins {
    setup: Setup,
    parse_type: ParseType,
    /// The `lib` folders, in the order in which Ruby searches them.
    libraries: Vec<PathBuf>,
    link: Mutex<Option<Arc<Link>>>,
    /// For each built-in type, whether a module has a provider that may be the default.
    has_rival: Mutex<Map<Str, bool>>,
}

impl RubyPlugins {
    /// It serves one run, as providers keep what they have read.
    pub fn new(setup: Setup, parse_type: ParseType) -> Self {
        let libraries = setup.load_path().collect();
        // A provider may wait for a slow command as long as Puppet lets it.
        Self {
            setup: Setup {
                timeout: None,
                ..setup
            },
            parse_type,
            libraries,
            link: Mutex::default(),
            has_rival: Mutex::default(),
        }
    }

    pub fn libraries(&self) -> &[PathBuf] {
        &self.libraries
    }

    /// Starts the host at first need.
    fn link(&self, purpose: &str, cx: &Context) -> Result<Arc<Link>> {
        let mut link = self.link.lock();
        if let Some(link) = &*link {
            return Ok(link.clone());
        }
        let log = cx.services.log;
        let path = &cx.options.path;
        let host = Host::start(self.setup.clone(), purpose, log)?;
        host.call_alone::<()>(Request::StartResources { path }, log)?;
        let parse_type = self.parse_type.clone();
        let started = Arc::new(Link::new(host, parse_type));
        *link = Some(started.clone());
        Ok(started)
    }

    fn has_provider(&self, type_name: &str, name: &str) -> bool {
        let folder = format!("puppet/provider/{type_name}");
        self.setup.find_plugin(&folder, name).is_some()
    }

    /// Reading the files spares a run from starting Ruby for providers that are only used by name.
    fn has_rival(&self, type_name: &Str) -> bool {
        let mut known = self.has_rival.lock();
        *known
            .entry(type_name.clone())
            .or_insert_with(|| self.search_for_rival(type_name))
    }

    fn search_for_rival(&self, type_name: &str) -> bool {
        let native = bunraku_types::describe(type_name)
            .map_or(&["ruby"][..], |description| description.providers);
        let is_native = |file: &PathBuf| {
            file.file_stem()
                .is_some_and(|stem| native.iter().any(|name| stem == *name))
        };
        let may_be_default = |file: PathBuf| {
            std::fs::read(file)
                .is_ok_and(|code| memchr::memmem::find(&code, b"defaultfor").is_some())
        };
        self.libraries
            .iter()
            .filter_map(|library| {
                library
                    .join("puppet/provider")
                    .join(type_name)
                    .read_dir()
                    .ok()
            })
            .flat_map(|entries| entries.flatten().map(|entry| entry.path()))
            .filter(|file| !is_native(file))
            .any(may_be_default)
    }
}

impl Plugins for RubyPlugins {
    fn build_ahead(&self, indexes: &[usize], cx: &Context) -> Result<()> {
        let link = self.link.lock().clone();
        match link {
            Some(link) => link.build_all(indexes, cx),
            None => Ok(()),
        }
    }

    fn library_file(&self, path: &str) -> Option<Vec<u8>> {
        self.setup.library_file(path)
    }

    fn is_running(&self) -> bool {
        self.link.lock().is_some()
    }

    fn resource_type(&self, name: &str, cx: &Context) -> Result<Option<Arc<dyn ResourceType>>> {
        let Some(file) = self.setup.find_plugin("puppet/type", name) else {
            return Ok(None);
        };
        let purpose = format!("the type {name} ({})", file.display());
        let link = self.link(&purpose, cx)?;
        Ok(Some(Arc::new(resource::RubyType::load(link, name, cx)?)))
    }

    fn extended_type(
        &self,
        declared: &Declaration,
        cx: &Context,
    ) -> Result<Option<Arc<dyn ResourceType>>> {
        let type_name = &declared.type_name;
        let is_built_in = |name: &Str| {
            declared
                .description
                .is_some_and(|known| known.providers.contains(&name.as_str()))
        };
        let named = declared.text("provider")?.filter(|name| !is_built_in(name));
        let Some(name) = named.filter(|name| self.has_provider(type_name, name)) else {
            return Ok(None);
        };
        let link = self.link(&format!("the provider {name}"), cx)?;
        let ruby_type = resource::RubyType::load(link, type_name, cx)?;
        Ok(Some(Arc::new(ruby_type)))
    }

    fn provider(
        &self,
        declared: &Declaration,
        cx: &Context,
    ) -> Result<Option<Box<dyn ForeignProvider>>> {
        let type_name = &declared.type_name;
        let has_ruby = || bunraku_ruby::find_ruby(self.setup.program.as_deref()).is_some();
        let purpose = match declared.text("provider")? {
            Some(name) if self.has_provider(type_name, &name) => format!("the provider {name}"),
            None if self.has_rival(type_name) && has_ruby() => "a provider".into(),
            _ => return Ok(None),
        };
        let link = self.link(&purpose, cx)?;
        provider::build(link, declared, cx)
    }
}
