//! Runs the Ruby files of custom facts. One that fails, hangs or kills Ruby is named, and the rest
//! still count.

use std::path::{Path, PathBuf};

use std::time::Duration;

use bunraku_base::legacy_facts::is_legacy;
use bunraku_base::{Diagnostic, Level, Log, OrderedSet, Record, Result, bail};
use bunraku_ruby::protocol::{FromRuby, Topic};
use bunraku_ruby::{Host, Request, Setup};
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
    let mut loader = Loader {
        files,
        known,
        given,
        options,
        log,
    };
    let mut host = loader.start()?;
    let names: Vec<Value> = loader.call(&host, Request::FactNames)?;
    let mut facts = Hash::default();
    for name in &names {
        if options.config.blocks(&name.to_string()) {
            continue;
        }
        match loader.call(&host, Request::FactValue(name)) {
            Ok(Value::Undef) => {}
            Ok(value) => {
                facts.insert(name.clone(), value);
            }
            Err(error) => loader.report(error.context(format!("the fact {name} has no value"))),
        }
        if !host.is_fit() {
            host = loader.start()?;
        }
    }
    Ok(facts)
}

/// Starts hosts for the custom facts, as often as one of them ends Ruby.
struct Loader<'a> {
    /// Those that have not failed to load.
    files: Vec<PathBuf>,
    known: &'a Hash,
    given: &'a Hash,
    options: &'a Options,
    log: &'a dyn Log,
}

impl Loader<'_> {
    /// The time for one file, or one fact.
    fn limit(&self) -> Option<Duration> {
        Some(self.options.timeout).filter(|limit| *limit != Duration::MAX)
    }

    fn setup(&self) -> Setup {
        // A fact in `lib/facter` may `require` other files of that `lib`.
        let own_libraries = self
            .files
            .iter()
            .filter_map(|file| file.parent())
            .filter(|folder| folder.ends_with("facter"))
            .filter_map(Path::parent)
            .map(PathBuf::from);
        let run = self.options.run_setup.as_ref();
        let of_run = run.into_iter().flat_map(Setup::load_path);
        let libraries: OrderedSet<PathBuf> = of_run.chain(own_libraries).collect();
        Setup {
            program: self.options.ruby.clone(),
            timeout: self.limit().map(|limit| limit + GRACE),
            environment: run.map_or("production".into(), |run| run.environment.clone()),
            modules: run.map(|run| run.modules.clone()).unwrap_or_default(),
            libraries: libraries.into_iter().collect(),
            settings: self.options.puppet.clone(),
            sharing: run.map(|run| run.sharing.clone()).unwrap_or_default(),
            watch: Default::default(),
            isolation: bunraku_system::Isolation::None,
        }
    }

    /// A host with all the files that load. If one ends Ruby, a new host starts without it.
    fn start(&mut self) -> Result<Host> {
        let setup = self.setup();
        loop {
            let host = Host::start(setup.clone(), "a custom fact", self.log)?;
            let request = Request::StartFacts {
                external: self.given.keys().cloned().collect(),
                limit: self.limit(),
            };
            self.call::<()>(&host, request)?;
            for file in std::mem::take(&mut self.files) {
                // The files after the one that ended Ruby get their chance in the next host.
                if !host.is_fit() || self.load(&host, &file) {
                    self.files.push(file);
                }
            }
            if host.is_fit() {
                return Ok(host);
            }
        }
    }

    /// Says whether the file loaded.
    fn load(&self, host: &Host, file: &Path) -> bool {
        let Err(error) = self.call::<Value>(host, Request::LoadFactFile(file)) else {
            return true;
        };
        self.report(error.context(format!("cannot load {}", file.display())));
        false
    }

    fn report(&self, error: Diagnostic) {
        self.log.write(Record::new(Level::Error, error));
    }

    fn call<R: FromRuby>(&self, host: &Host, request: Request<'_>) -> Result<R> {
        host.call(request, self.log, &mut |question| match &question.topic {
            Topic::Fact(name) => Ok(crate::query(self.known, name).cloned().into()),
            Topic::FactNames => {
                let names = self.known.keys().filter_map(Value::as_str);
                Ok(names.filter(|name| !is_legacy(name)).collect())
            }
            _ => bail!("a custom fact cannot ask for '{}'", question.name),
        })
    }
}
