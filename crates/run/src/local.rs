//! What a transaction needs when there is no server: the modules at hand give the files, types and
//! providers.

use std::sync::Arc;

use bunraku_apply::{Options, RubyPlugins, Services};
use bunraku_base::{Log, Result};
use bunraku_compiler::Environment;
use bunraku_fileserving::{ModuleFiles, read_mounts};
use bunraku_http::WebClient;
use bunraku_settings::keys;
use bunraku_value::Hash;

use crate::{Context, transaction};

pub(crate) struct Local<'a> {
    pub options: Options,
    pub facts: Hash,
    cx: &'a Context,
    plugins: RubyPlugins,
    files: ModuleFiles,
    web: WebClient<'a>,
}

impl<'a> Local<'a> {
    pub fn new(cx: &'a Context, environment: &Arc<Environment>, facts: Hash) -> Result<Self> {
        let plugins = transaction::plugins(environment, cx.log());
        let mut options = transaction::options(&cx.settings);
        options.lens_directories = plugins
            .libraries()
            .iter()
            .map(|library| library.join("augeas/lenses"))
            .collect();
        let files = ModuleFiles {
            module_path: environment.modulepath.clone(),
            mounts: read_mounts(&cx.settings.get(keys::FILESERVERCONFIG))?,
        };
        let web = WebClient::new(&cx.settings, &*cx.console);
        Ok(Self {
            options,
            facts,
            cx,
            plugins,
            files,
            web,
        })
    }

    pub fn services<'s>(&'s self, log: &'s dyn Log) -> Services<'s> {
        Services {
            web: Some(&self.web),
            plugins: Some(&self.plugins),
            progress: Some(&*self.cx.console),
            ..Services::new(log, &self.facts, &self.files)
        }
    }
}
