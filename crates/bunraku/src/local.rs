//! What a transaction needs when there is no server: the modules at hand give files, types and providers.

use std::sync::Arc;

use bunraku_agent::WebClient;
use bunraku_apply::{ModuleFiles, Options, RubyPlugins, Services, read_mounts};
use bunraku_base::{Log, Result};
use bunraku_compiler::Environment;
use bunraku_value::Hash;

use crate::commands::Run;
use crate::transaction::{self, ProgressLine};

pub struct Local<'r> {
    pub options: Options,
    pub facts: Hash,
    pub plugins: RubyPlugins,
    files: ModuleFiles,
    pub web: WebClient<'r>,
    progress: ProgressLine,
}

impl<'r> Local<'r> {
    pub fn new(run: &'r Run, environment: &Arc<Environment>, facts: Hash) -> Result<Self> {
        let plugins = transaction::plugins(environment, run.log.clone());
        let mut options = transaction::options(&run.settings);
        options.lens_directories = plugins
            .libraries()
            .iter()
            .map(|library| library.join("augeas/lenses"))
            .collect();
        let mounts = read_mounts(&run.settings.path("fileserverconfig"))?;
        Ok(Self {
            options,
            facts,
            plugins,
            files: ModuleFiles {
                module_path: environment.modulepath.clone(),
                mounts,
            },
            web: WebClient::new(&run.settings, &*run.log),
            progress: ProgressLine(run.log.clone()),
        })
    }

    pub fn services<'a>(&'a self, log: &'a dyn Log) -> Services<'a> {
        Services {
            web: Some(&self.web),
            plugins: Some(&self.plugins),
            progress: Some(&self.progress),
            ..Services::new(log, &self.facts, &self.files)
        }
    }
}
