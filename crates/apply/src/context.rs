//! What a resource sees of the run.

use std::any::{Any, TypeId};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, Map, OrderedMap, Record, Result, Str, error, str_format};
use bunraku_system::Command;
use bunraku_types::Description;
use bunraku_value::Value;
use parking_lot::Mutex;

use crate::excerpt::excerpt;
use crate::execute::Execute;
use crate::{Declaration, Options, ResourceType, Resources, Services, types};

/// Such an error quotes the output of a command, and may need shortening.
const LONG_MESSAGE: usize = 10_000;

/// Handed to every method of a type or an instance.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub options: &'a Options,
    pub services: Services<'a>,
    pub resources: &'a Resources,
    pub(crate) caches: &'a Caches,
    /// The resource that is being worked on, and its property.
    pub(crate) subject: Option<usize>,
    pub(crate) property: Option<&'a str>,
}

/// What the resources of one run share, such as the list of installed packages. There is one
/// value for each Rust type, made when it is first asked for.
#[derive(Default)]
pub(crate) struct Caches(Mutex<Map<TypeId, Arc<dyn Any + Send + Sync>>>);

/// An attribute that one resource has set on another, as `concat_file` and modules' Ruby
/// types do. The transaction applies it once the setter's step is over.
pub(crate) struct Amendment {
    pub resource: usize,
    pub name: Str,
    pub value: Value,
}

/// Whether a plugin has asked that the rest of the run be left undone, as one that reboots does.
#[derive(Default)]
struct Stopped(bool);

/// How many resources have changed something so far, or have tried to.
#[derive(Default)]
pub(crate) struct ChangeCount(pub usize);

/// Each type that the run has looked for, and what was found.
#[derive(Default)]
pub(crate) struct KnownTypes(pub OrderedMap<Str, Option<Arc<dyn ResourceType>>>);

impl<'a> Context<'a> {
    /// The index in [`Resources::all`] of the resource that is being worked on.
    pub fn subject(&self) -> Option<usize> {
        self.subject
    }

    /// The same run, seen from another resource.
    pub fn about(self, subject: Option<usize>) -> Self {
        Self {
            subject,
            property: None,
            ..self
        }
    }

    pub fn declaration(&self) -> Option<&'a Declaration> {
        self.resources.declarations.get(self.subject?)
    }

    /// A resource's own `noop` wins over the setting, both ways.
    pub fn is_noop(&self) -> bool {
        self.declaration()
            .and_then(|declaration| declaration.flag("noop").ok()?)
            .unwrap_or(self.options.noop)
    }

    /// The level of the messages about this resource's changes.
    pub fn level(&self) -> Level {
        let name = self
            .declaration()
            .and_then(|declaration| declaration.get("loglevel")?.as_str());
        match name {
            Some("verbose") => Level::Info,
            name => name.and_then(Level::from_name).unwrap_or(Level::Notice),
        }
    }

    /// Like [`Self::report`], and the text is only made if the level is logged.
    pub fn say(&self, level: Level, message: fmt::Arguments<'_>) {
        if self.services.log.enabled(level) {
            self.report(level, Diagnostic::new(message.to_string()));
        }
    }

    /// Logs in the resource's name, without its secrets.
    pub fn report(&self, level: Level, diagnostic: Diagnostic) {
        let (Some(index), Some(declaration)) = (self.subject, self.declaration()) else {
            return self.services.log.write(Record::new(level, diagnostic));
        };
        let mut source = str_format!("/{}", self.resources.containment_path(index).join("/"));
        if let Some(property) = self.property {
            source = str_format!("{source}/{property}");
        }
        let diagnostic = if level == Level::Error && diagnostic.message().len() > LONG_MESSAGE {
            Diagnostic::new(excerpt(diagnostic.to_string(), self))
        } else {
            diagnostic
        };
        let diagnostic = declaration.locate(diagnostic);
        self.services.log.write(Record {
            level,
            source,
            diagnostic,
            tags: declaration.tags.clone(),
        });
    }

    /// A fact that is a string, by a dotted name. Empty if there is none.
    pub fn fact(&self, name: &str) -> &'a str {
        let mut parts = name.split('.');
        let root = parts
            .next()
            .and_then(|first| self.services.facts.get_str(first));
        root.and_then(|root| parts.try_fold(root, Value::get)?.as_str())
            .unwrap_or_default()
    }

    pub fn which(&self, program: &str) -> Option<PathBuf> {
        bunraku_system::which(program, &self.options.path)
    }

    /// Why a provider is unsuitable, if one of its programs is missing.
    pub fn missing(&self, programs: &[&str]) -> Option<String> {
        programs
            .iter()
            .find(|program| self.which(program).is_none())
            .map(|program| format!("{program} is not installed"))
    }

    /// Runs a program that must succeed.
    pub fn run(&self, words: &[&str]) -> Result<String> {
        Command::of(words).succeed(self)
    }

    /// Runs `work` on the run's one value of type `T`. That value is locked meanwhile, so `work`
    /// must not ask for it again.
    pub fn with_cache<T: Default + Send + 'static, R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut caches = self.caches.0.lock();
        let cache = caches
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(Mutex::<T>::default()))
            .clone();
        // Other caches stay free for other jobs.
        drop(caches);
        let cache = cache.downcast::<Mutex<T>>().unwrap_or_default();
        let mut value = cache.lock();
        work(&mut value)
    }

    /// While this stays the same, the run has left the machine as it was.
    pub(crate) fn change_count(&self) -> usize {
        self.with_cache(|count: &mut ChangeCount| count.0)
    }

    /// Sets an attribute of a resource that has not been applied yet.
    pub fn amend(&self, resource: usize, name: &str, value: Value) {
        let amendment = Amendment {
            resource,
            name: name.into(),
            value,
        };
        self.with_cache(|amendments: &mut Vec<Amendment>| amendments.push(amendment));
    }

    /// Skips every resource that has not had its turn. That is no failure.
    pub(crate) fn stop_run(&self) {
        self.with_cache(|stopped: &mut Stopped| stopped.0 = true);
    }

    pub(crate) fn is_run_stopped(&self) -> bool {
        self.with_cache(|stopped: &mut Stopped| stopped.0)
    }

    pub fn find_type(&self, name: &str) -> Result<Option<Arc<dyn ResourceType>>> {
        if let Some(known) = self.with_cache(|known: &mut KnownTypes| known.0.get(name).cloned()) {
            return Ok(known);
        }
        let found = types::find(name, self)?;
        self.with_cache(|known: &mut KnownTypes| known.0.insert(name.into(), found.clone()));
        Ok(found)
    }

    /// `None` for a type that is not native.
    pub(crate) fn description(&self, name: &str) -> Result<Option<&'static Description>> {
        Ok(self.find_type(name)?.and_then(|found| found.description()))
    }

    pub fn resource_type(&self, name: &str) -> Result<Arc<dyn ResourceType>> {
        self.find_type(name)?.ok_or_else(|| {
            error!("no implementation of the resource type '{name}' was found")
                .suggest(name, types::native_names())
        })
    }
}
