//! An environment's manifests and EPP templates, parsed.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Log, Result, Source, Str, str_format};
use bunraku_syntax::Parsed;
use bunraku_syntax::ast::{Expr, Template};

use super::{CodeFolder, Environment, Manifest};
use crate::load::Code;

/// Facts may go into a name. Past these limits, a server does not remember that one has no file.
const NAME_LIMIT: usize = 200;
const UNIT_LIMIT: usize = 50_000;

/// One parsed manifest.
pub(crate) struct Unit {
    pub source: Arc<Source>,
    pub body: Arc<[Expr]>,
    pub definitions: Vec<Arc<Code>>,
}

/// Nothing if there is no such file.
pub(crate) type FoundUnit = Result<Option<Arc<Unit>>>;

impl Unit {
    /// The same tree, without the types that were resolved for it, since an alias may have changed.
    fn renewed(&self) -> Arc<Self> {
        let renew = |code: &Arc<Code>| Code::new(code.definition.clone(), code.module.clone());
        Arc::new(Self {
            source: self.source.clone(),
            body: self.body.clone(),
            definitions: self.definitions.iter().map(renew).collect(),
        })
    }
}

impl Environment {
    pub(crate) fn syntax(&self) -> bunraku_syntax::Options {
        bunraku_syntax::Options {
            strict: self.options.strict,
            tasks: self.options.tasks,
        }
    }

    /// The files of the main manifest, in order.
    pub(crate) fn main_units(&self, log: &dyn Log) -> Result<Arc<[Arc<Unit>]>> {
        if let Some(known) = self.main.get() {
            return known.clone();
        }
        let units: Result<Arc<[_]>> = match &self.manifest {
            Manifest::None => Ok(Arc::default()),
            Manifest::Text(source) => self.parse(source, None, log).map(|unit| [unit].into()),
            Manifest::Path(path) => self.main_files(path).and_then(|files| {
                files
                    .iter()
                    .map(|file| self.read_unit(file, None, log))
                    .collect()
            }),
        };
        if self.may_be_half_written(units.as_deref().unwrap_or_default()) {
            return units;
        }
        self.main.get_or_init(|| units).clone()
    }

    /// What [`Self::unit`] would give, if that is known without a look at the disk.
    pub(crate) fn known_unit(&self, folder: CodeFolder, name: &str) -> Option<FoundUnit> {
        self.units[folder as usize].get(name)
    }

    /// The file in which `name` would be defined, if it exists.
    pub(crate) fn unit(&self, folder: CodeFolder, name: &str, log: &dyn Log) -> FoundUnit {
        let Some(path) = self.code_path(folder, name) else {
            return Ok(None);
        };
        let read = || self.read_unit(&path, Some(name), log);
        let unit = self.files.is_file(&path).then(read).transpose();
        let units = &self.units[folder as usize];
        let is_kept = match &unit {
            // The watch will tell when the file comes.
            Ok(None) if self.follows_code() => name.len() <= NAME_LIMIT && units.len() < UNIT_LIMIT,
            _ => !self.may_be_half_written(unit.as_ref().map_or(&[], Option::as_slice)),
        };
        if !is_kept {
            return unit;
        }
        units.keep(name.into(), unit)
    }

    /// In a deploy, a file may be missing, empty or cut short for a moment. A server must not keep
    /// that, whatever its `environment_timeout`.
    fn may_be_half_written(&self, parsed: &[Arc<Unit>]) -> bool {
        let is_empty = |unit: &Arc<Unit>| unit.source.text().is_empty();
        self.options.is_served && (parsed.is_empty() || parsed.iter().any(is_empty))
    }

    /// A text that an earlier snapshot has parsed is not parsed again.
    fn read_unit(&self, path: &Path, namespace: Option<&str>, log: &dyn Log) -> Result<Arc<Unit>> {
        let source = self.files.source(path)?;
        if !self.options.is_served {
            return self.parse(&source, namespace, log);
        }
        let key = str_format!("{} {}", namespace.unwrap_or_default(), source.name());
        let unit = match self.heritage.units.get(&key) {
            Some(known) if known.source.text() == source.text() => known.renewed(),
            _ => self.parse(&source, namespace, log)?,
        };
        self.heritage.units.replace(key, unit.clone());
        Ok(unit)
    }

    pub(crate) fn parse(
        &self,
        source: &Arc<Source>,
        namespace: Option<&str>,
        log: &dyn Log,
    ) -> Result<Arc<Unit>> {
        let parsed = bunraku_syntax::parse_manifest(source, self.syntax()).map_err(|error| {
            let name = self.name();
            error.framed(format_args!(
                "Could not parse for environment {name}: Syntax error: "
            ))
        })?;
        let program = reported(parsed, log);
        if let Some(namespace) = namespace {
            bunraku_syntax::check_module_file(&program, namespace)?;
        }
        let module = Str::from(
            namespace
                .and_then(|name| name.split("::").next())
                .unwrap_or_default(),
        );
        let definitions = program
            .definitions
            .into_iter()
            .map(|definition| Code::new(definition, module.clone()));
        Ok(Arc::new(Unit {
            source: program.source,
            body: program.body.into(),
            definitions: definitions.collect(),
        }))
    }

    pub(crate) fn template(&self, path: &Path, log: &dyn Log) -> Result<Arc<Template>> {
        self.templates.epp.get(&path.to_string_lossy(), |files| {
            self.parse_template(&files.source(path)?, log)
        })
    }

    pub(crate) fn parse_template(
        &self,
        source: &Arc<Source>,
        log: &dyn Log,
    ) -> Result<Arc<Template>> {
        let parsed = bunraku_syntax::parse_template(source, self.syntax())?;
        Ok(Arc::new(reported(parsed, log)))
    }
}

/// Logs the parser's warnings, and gives the tree.
fn reported<T>(parsed: Parsed<T>, log: &dyn Log) -> T {
    for warning in parsed.warnings {
        log.warn(warning);
    }
    parsed.tree
}
