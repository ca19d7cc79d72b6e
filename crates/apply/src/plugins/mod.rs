//! The types, providers and report processors that modules write in Ruby. Ruby starts when the first is needed.

mod link;
mod provider;
mod questions;
mod resource;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use bunraku_base::{Log, Map, Result, Str, bail, error};
use bunraku_catalog::report::yaml_of;
use bunraku_catalog::{Report, schema};
use bunraku_ruby::{Host, Setup};
use bunraku_value::{Hash, Type, Value};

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
        let of_modules = setup.modules.iter().map(|(_, root)| root.join("lib"));
        let libraries = setup.libraries.iter().cloned().chain(of_modules).collect();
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

    /// Limits how long Ruby may run without a word.
    pub fn within(mut self, limit: Option<std::time::Duration>) -> Self {
        self.setup.timeout = limit;
        self
    }

    pub fn libraries(&self) -> &[PathBuf] {
        &self.libraries
    }

    /// `name` comes from a catalog, so it must not lead out of the folder.
    fn find(&self, folder: &str, name: &str) -> Option<PathBuf> {
        let is_word = name
            .bytes()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == b'_');
        self.libraries
            .iter()
            .map(|library| library.join(folder).join(format!("{name}.rb")))
            .find(|file| is_word && file.is_file())
    }

    fn link(&self, purpose: &str, path: &str, log: &dyn Log) -> Result<Arc<Link>> {
        let mut link = self.link.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(link) = &*link {
            return Ok(link.clone());
        }
        let host = Host::start(self.setup.clone(), purpose, log)?;
        host.call(
            "resources.start",
            &[path.into()],
            log,
            &mut |question, _| bail!("Ruby asked '{question}' too early"),
        )?;
        Ok(link
            .insert(Arc::new(Link {
                host,
                parse_type: self.parse_type.clone(),
            }))
            .clone())
    }

    /// Reading the files spares a run from starting Ruby for providers that are only used by name.
    fn has_rival(&self, type_name: &Str) -> bool {
        let search = || {
            let native = schema::describe(type_name)
                .map_or(&["ruby"][..], |description| description.providers);
            let folders = self.libraries.iter().filter_map(|library| {
                library
                    .join("puppet/provider")
                    .join(type_name.as_str())
                    .read_dir()
                    .ok()
            });
            let files = folders.flatten().flatten().map(|entry| entry.path());
            let mut foreign = files.filter(|file| {
                !file
                    .file_stem()
                    .is_some_and(|stem| native.iter().any(|name| stem == *name))
            });
            foreign.any(|file| {
                std::fs::read(file)
                    .is_ok_and(|code| memchr::memmem::find(&code, b"defaultfor").is_some())
            })
        };
        *self
            .has_rival
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(type_name.clone())
            .or_insert_with(search)
    }

    /// Runs a module's report processor. `path` is where programs are looked for.
    pub fn process_report(
        &self,
        name: &str,
        report: &Report,
        facts: &Hash,
        path: &str,
        log: &dyn Log,
    ) -> Result<()> {
        self.process_report_data(name, &report.to_value(), facts, path, log)
    }

    /// The same for a report as an agent sends it.
    pub fn process_report_data(
        &self,
        name: &str,
        report: &Value,
        facts: &Hash,
        path: &str,
        log: &dyn Log,
    ) -> Result<()> {
        let file = self
            .find("puppet/reports", name)
            .ok_or_else(|| error!("no module has such a processor"))?;
        let link = self.link(&file.to_string_lossy(), path, log)?;
        let arguments = [name.into(), report.clone(), yaml_of(report)?.into()];
        link.host.call(
            "reports.process",
            &arguments,
            log,
            &mut |question, arguments| match (question, arguments) {
                ("fact", [name]) => Ok(questions::fact(facts, &name.to_string())),
                _ => bail!("a report processor can't ask '{question}'"),
            },
        )?;
        Ok(())
    }
}

impl Plugins for RubyPlugins {
    fn library_file(&self, path: &str) -> Option<Vec<u8>> {
        self.libraries
            .iter()
            .find_map(|library| std::fs::read(library.join(path)).ok())
    }

    fn resource_type(&self, name: &str, cx: &Context) -> Result<Option<Arc<dyn ResourceType>>> {
        let Some(file) = self.find("puppet/type", name) else {
            return Ok(None);
        };
        let link = self.link(
            &format!("the type {name} ({})", file.display()),
            &cx.options.path,
            cx.services.log,
        )?;
        Ok(Some(Arc::new(resource::RubyType::load(link, name, cx)?)))
    }

    fn provider(
        &self,
        declared: &Declaration,
        cx: &Context,
    ) -> Result<Option<Box<dyn ForeignProvider>>> {
        let type_name = &declared.type_name;
        let purpose = match declared.text("provider")? {
            Some(name)
                if self
                    .find(&format!("puppet/provider/{type_name}"), &name)
                    .is_some() =>
            {
                format!("the provider {name}")
            }
            None if self.has_rival(type_name)
                && bunraku_ruby::find_ruby(self.setup.program.as_deref()).is_some() =>
            {
                "a provider".into()
            }
            _ => return Ok(None),
        };
        provider::build(
            self.link(&purpose, &cx.options.path, cx.services.log)?,
            declared,
            cx,
        )
    }
}
