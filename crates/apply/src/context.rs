//! What a resource sees of the run.

use std::any::{Any, TypeId};
use std::fmt;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use bunraku_base::{Diagnostic, Level, Map, Record, Result, Str, error, str_format};
use bunraku_system::Command;
use bunraku_value::Value;

use crate::execute::Execute;
use crate::{Declaration, Options, ResourceType, Resources, Services, types};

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

/// What the resources of one run share, one value of each type.
#[derive(Default)]
pub(crate) struct Caches(Mutex<Map<TypeId, Arc<dyn Any + Send + Sync>>>);

/// Attributes that one resource has set on another.
#[derive(Default)]
pub(crate) struct Amendments(pub Vec<(usize, Str, Value)>);

#[derive(Default)]
pub(crate) struct KnownTypes(pub bunraku_base::OrderedMap<Str, Option<Arc<dyn ResourceType>>>);

impl<'a> Context<'a> {
    pub fn subject(&self) -> Option<usize> {
        self.subject
    }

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

    pub fn is_noop(&self) -> bool {
        self.declaration()
            .and_then(|declaration| declaration.flag("noop").ok()?)
            .unwrap_or(self.options.noop)
    }

    /// The level of the messages about this resource's changes.
    pub fn level(&self) -> Level {
        match self
            .declaration()
            .and_then(|declaration| declaration.get("loglevel")?.as_str())
        {
            Some("verbose") => Level::Info,
            name => name.and_then(Level::from_name).unwrap_or(Level::Notice),
        }
    }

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

    /// An obstacle, if one of a provider's programs is missing.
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

    /// `work` must not ask for the same cache again.
    pub fn with_cache<T: Default + Send + 'static, R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut caches = self.caches.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cache = caches
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(Mutex::<T>::default()))
            .clone();
        drop(caches);
        work(
            &mut cache
                .downcast::<Mutex<T>>()
                .unwrap_or_default()
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    /// Sets an attribute of a resource that has not been applied yet.
    pub fn amend(&self, resource: usize, name: &str, value: Value) {
        self.with_cache(|amendments: &mut Amendments| {
            amendments.0.push((resource, name.into(), value))
        });
    }

    pub fn find_type(&self, name: &str) -> Result<Option<Arc<dyn ResourceType>>> {
        if let Some(known) = self.with_cache(|known: &mut KnownTypes| known.0.get(name).cloned()) {
            return Ok(known);
        }
        let found = types::find(name, self)?;
        self.with_cache(|known: &mut KnownTypes| known.0.insert(name.into(), found.clone()));
        Ok(found)
    }

    pub fn resource_type(&self, name: &str) -> Result<Arc<dyn ResourceType>> {
        self.find_type(name)?.ok_or_else(|| {
            error!("no implementation of the resource type '{name}' was found")
                .suggest(name, types::native_names())
        })
    }
}
