//! Collectors and `realize`.

use std::borrow::Cow;
use std::fmt;

use bunraku_base::{Location, Result, Set, Str, error, with_stack};
use bunraku_catalog::Reference;
use bunraku_value::{Opaque, Value, ops};

use super::candidates::Indexes;
use super::overrides::Override;
use super::{Parameters, ResourceId};
use crate::Compiler;
use crate::scope::ScopeId;

pub(crate) enum Query {
    /// A tag is in lower case.
    Equal(Str, Value),
    NotEqual(Str, Value),
    And(Box<[Query; 2]>),
    Or(Box<[Query; 2]>),
}

pub(super) struct Collector {
    type_name: Str,
    exported: bool,
    /// What it is still to ask the store, which it does once.
    import: Option<Value>,
    query: Option<Query>,
    overrides: Parameters,
    scope: ScopeId,
    location: Location,
    pub collected: Vec<ResourceId>,
    seen: Set<ResourceId>,
    /// What stands before it in a chain, and takes its place if it collects nothing.
    pub fallback: Vec<Value>,
}

/// The value of a collector expression, for arrows.
pub(crate) struct CollectorHandle(pub usize);

impl Opaque for CollectorHandle {
    fn class_name(&self) -> &str {
        "Collector"
    }
}

impl fmt::Display for CollectorHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a collector")
    }
}

impl Compiler {
    pub(crate) fn add_collector(
        &mut self,
        type_name: Str,
        exported: bool,
        query: Option<Query>,
        overrides: Parameters,
        location: Location,
    ) -> usize {
        if exported {
            self.warn_of_missing_store();
        }
        let (collected, seen, fallback) = Default::default();
        let import =
            (exported && self.collects).then(|| self.import_query(&type_name, query.as_ref()));
        let collector = Collector {
            type_name,
            exported,
            import,
            query,
            overrides,
            scope: self.scope,
            location,
            collected,
            seen,
            fallback,
        };
        self.pending.collectors.push(collector);
        self.pending.collectors.len() - 1
    }

    /// Makes a virtual resource real, once the code that is running has ended.
    pub fn realize(&mut self, reference: Reference) {
        self.pending
            .unrealized
            .push((reference, self.call_location()));
    }

    /// Runs every collector once. Says whether that changed what a collector looks at, so that one may find more.
    pub(crate) fn evaluate_collectors(&mut self) -> Result<bool> {
        for (reference, location) in std::mem::take(&mut self.pending.unrealized) {
            match self.find_resource(&reference)? {
                Some(id) => self.resources[id].is_virtual = false,
                None => self.pending.unrealized.push((reference, location)),
            }
        }
        let mut indexes = Indexes::default();
        for collector in &self.pending.collectors {
            collector
                .query
                .iter()
                .for_each(|query| indexes.expect(&collector.type_name, query));
        }
        let count = self.resources.iter().len();
        let mut has_changed = false;
        for index in 0..self.pending.collectors.len() {
            has_changed |= self.run_collector(index, &mut indexes)?;
        }
        Ok(has_changed || self.resources.iter().len() > count)
    }

    /// Says whether it overrode an attribute that a query tests.
    fn run_collector(&mut self, index: usize, indexes: &mut Indexes) -> Result<bool> {
        let collector = &self.pending.collectors[index];
        let narrowed = collector
            .query
            .as_ref()
            .and_then(|query| self.candidates(indexes, &collector.type_name, query));
        let of_type = narrowed
            .as_deref()
            .unwrap_or_else(|| self.resources.of_type(&collector.type_name));
        let candidates = if collector.exported && !self.collects {
            &[]
        } else {
            of_type
        };
        let is_new_match = |id: &ResourceId| {
            (!collector.exported || self.resources[*id].exported)
                && !collector.seen.contains(id)
                && collector
                    .query
                    .as_ref()
                    .is_none_or(|query| self.answers(*id, query))
        };
        let mut found: Vec<_> = candidates.iter().copied().filter(is_new_match).collect();
        let collector = &mut self.pending.collectors[index];
        if let Some(query) = collector.import.take() {
            let type_name = collector.type_name.clone();
            let scope = collector.scope;
            let location = collector.location.clone();
            let imported = self.within(scope, &self.source.clone(), |this| {
                this.import(&type_name, &query)
            });
            found.extend(imported.map_err(|error| error.at(location))?);
        }
        if found.is_empty() {
            return Ok(false);
        }
        let collector = &self.pending.collectors[index];
        let setter = self.scopes[collector.scope].code;
        let location = collector.location.clone();
        let has_overrides = !collector.overrides.is_empty();
        // In Puppet, the defaults of the collector's scope travel with its overrides.
        let parameters = self.with_defaults(
            collector.overrides.clone(),
            &collector.type_name,
            collector.scope,
        );
        if has_overrides && !self.pending.privileged.contains(&setter) {
            self.pending.privileged.push(setter);
        }
        let is_tested = has_overrides && indexes.tests_any(&parameters);
        for &id in &found {
            self.resources[id].is_virtual = false;
            if has_overrides {
                let reference = self.resources[id].reference.clone();
                self.apply_override(
                    id,
                    Override {
                        reference,
                        parameters: parameters.clone(),
                        setter,
                        location: location.clone(),
                    },
                )?;
            }
            if is_tested {
                self.enter_again(indexes, id, &parameters);
            }
        }
        let collector = &mut self.pending.collectors[index];
        collector.seen.extend(&found);
        collector.collected.extend(found);
        Ok(is_tested)
    }

    fn answers(&self, id: ResourceId, query: &Query) -> bool {
        let resource = &self.resources[id];
        let attribute = |name: &str| match name {
            "title" => Cow::Owned(Value::from(&resource.reference.title)),
            _ => resource
                .value(name)
                .map_or_else(Cow::default, Cow::Borrowed),
        };
        match query {
            Query::And(both) => with_stack(|| both.iter().all(|part| self.answers(id, part))),
            Query::Or(both) => with_stack(|| both.iter().any(|part| self.answers(id, part))),
            Query::Equal(name, tag) if name == "tag" => {
                matches!(tag, Value::Str(tag) if self.has_tag(id, tag))
            }
            Query::Equal(name, Value::Str(title)) if name == "title" => {
                resource.reference.title.eq_ignore_ascii_case(title)
            }
            Query::Equal(name, wanted) => match &*attribute(name) {
                list @ Value::Array(_) => ops::is_in(wanted, list, &mut None).unwrap_or(false),
                value => ops::equals(value, wanted),
            },
            Query::NotEqual(name, unwanted) => !ops::equals(&attribute(name), unwanted),
        }
    }

    pub(super) fn check_all_are_realized(&mut self) -> Result<()> {
        match self.pending.unrealized.drain(..).next() {
            Some((reference, location)) => {
                Err(error!("cannot realize {reference}, which is never declared").at(location))
            }
            None => Ok(()),
        }
    }
}
