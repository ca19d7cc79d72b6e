//! Runs the Ruby files of custom facts. One that fails, hangs or kills Ruby is named, and the rest still count.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Level, Log, OrderedSet, Record, Result, error};
use bunraku_ruby::{Host, Setup};
use bunraku_value::{Hash, Value};

use crate::Options;

/// Ruby gives a fact up by itself. Only if it cannot is it killed, this much later.
const GRACE: Duration = Duration::from_secs(5);

/// `known` are all other facts, and `given` the external ones among them.
pub(crate) fn resolve(
    files: Vec<PathBuf>,
    known: &Hash,
    given: &Hash,
    options: &Options,
    log: &dyn Log,
) -> Result<Hash> {
    let mut session = Session {
        files,
        known,
        given,
        options,
        log,
    };
    let (mut host, names) = session.start()?;
    let mut facts = Hash::default();
    for name in names
        .as_slice()
        .iter()
        .filter(|name| !options.config.blocks(&name.to_string()))
    {
        match session.call(&host, "facts.value", std::slice::from_ref(name)) {
            Ok(Value::Undef) => {}
            Ok(value) => _ = facts.insert(name.clone(), value),
            Err(error) => log.write(Record::new(
                Level::Error,
                error.context(format!("the fact {name} has no value")),
            )),
        }
        if !host.is_fit() {
            host = session.start()?.0;
        }
    }
    Ok(facts)
}

struct Session<'a> {
    files: Vec<PathBuf>,
    known: &'a Hash,
    given: &'a Hash,
    options: &'a Options,
    log: &'a dyn Log,
}

impl Session<'_> {
    /// A host with all the files that load, and the names of their facts.
    fn start(&mut self) -> Result<(Host, Value)> {
        let limit = Some(self.options.timeout).filter(|limit| *limit != Duration::MAX);
        let folders = self
            .files
            .iter()
            .filter_map(|file| file.parent())
            .filter(|folder| folder.ends_with("facter"));
        let setup = Setup {
            program: self.options.ruby.clone(),
            timeout: limit.map(|limit| limit + GRACE),
            environment: "production".into(),
            modules: Vec::new(),
            libraries: folders
                .filter_map(Path::parent)
                .map(PathBuf::from)
                .collect::<OrderedSet<_>>()
                .into_iter()
                .collect(),
            settings: self
                .options
                .puppet
                .clone()
                .unwrap_or_else(|| Arc::new(|_| None)),
        };
        let arguments = [
            self.given.keys().cloned().collect(),
            limit.map(|limit| limit.as_secs_f64()).into(),
        ];
        loop {
            let host = Host::start(setup.clone(), "a custom fact", self.log)?;
            self.call(&host, "facts.start", &arguments)?;
            let mut files = std::mem::take(&mut self.files);
            files.retain(|file| !host.is_fit() || self.load(&host, file));
            self.files = files;
            if host.is_fit() {
                return self
                    .call(&host, "facts.names", &[])
                    .map(|names| (host, names));
            }
        }
    }

    fn load(&self, host: &Host, file: &Path) -> bool {
        let loaded = self.call(
            host,
            "facts.load_file",
            &[file.to_string_lossy().as_ref().into()],
        );
        loaded
            .map_err(|error| {
                self.log.write(Record::new(
                    Level::Error,
                    error.context(format!("cannot load {}", file.display())),
                ))
            })
            .is_ok()
    }

    fn call(&self, host: &Host, request: &str, arguments: &[Value]) -> Result<Value> {
        host.call(
            request,
            arguments,
            self.log,
            &mut |question, arguments| match (question, arguments) {
                ("fact", [Value::Str(name)]) => Ok(crate::query(self.known, name).cloned().into()),
                _ => Err(error!("a custom fact cannot ask for '{question}'").into()),
            },
        )
    }
}
