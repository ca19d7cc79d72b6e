//! What a transaction needs when there is no server: the modules at hand give files, types and providers.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_agent::WebClient;
use bunraku_apply::{ModuleFiles, Options, RubyPlugins, Services};
use bunraku_base::{Log, Result, Source};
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

/// The sections of `fileserver.conf`, each with its `path`.
fn mounts(text: &str) -> Vec<(String, PathBuf)> {
    let (mut section, mut mounts) = ("", Vec::new());
    for line in text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()) {
        section = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(section);
        let path = line.split_once(char::is_whitespace).filter(|(key, _)| *key == "path");
        mounts.extend(path.map(|(_, path)| (section.to_owned(), path.trim().into())));
    }
    mounts
}

impl<'r> Local<'r> {
    pub fn new(run: &'r Run, environment: &Arc<Environment>, facts: Hash) -> Result<Self> {
        let plugins = transaction::plugins(environment, run.log.clone());
        let mut options = transaction::options(&run.settings);
        options.lens_directories = plugins.libraries().iter().map(|library| library.join("augeas/lenses")).collect();
        let configuration = Some(run.settings.path("fileserverconfig")).filter(|path| path.is_file());
        let mounts =
            configuration.map(|path| Source::read_lines(&path)).transpose()?.map(|source| mounts(source.text()));
        Ok(Self {
            options,
            facts,
            plugins,
            files: ModuleFiles { module_path: environment.modulepath.clone(), mounts: mounts.unwrap_or_default() },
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
