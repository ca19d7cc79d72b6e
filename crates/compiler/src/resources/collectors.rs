//! Collectors and `realize`. Both wait until the code that is running has ended, and then run again
//! after each round of defined types, which may declare more for them.

use std::borrow::Cow;
use std::fmt;

use bunraku_base::{Location, Result, Set, Str, error, with_stack};
use bunraku_catalog::Reference;
use bunraku_value::{Opaque, Value, ops};

use super::candidates::Indexes;
use super::imports::import_query;
use super::overrides::Override;
use super::{Parameters, Pending, ResourceId, ResourceTable};
use crate::Compiler;
use crate::scope::ScopeId;

/// What stands between `<|` and `|>`.
pub(crate) enum Query {
    /// A tag is in lower case.
    Equal(Str, Value),
    NotEqual(Str, Value),
    And(Box<[Query; 2]>),
    Or(Box<[Query; 2]>),
}

impl Query {
    /// A title never changes, unlike attributes and tags.
    fn tests_only_titles(&self) -> bool {
        match self {
            Self::Equal(name, _) | Self::NotEqual(name, _) => name == "title",
            Self::And(both) | Self::Or(both) => {
                with_stack(|| both.iter().all(Self::tests_only_titles))
            }
        }
    }

    fn matches(&self, resources: &ResourceTable, id: ResourceId) -> bool {
        let resource = &resources[id];
        let attribute = |name: &str| match name {
            "title" => Cow::Owned(Value::from(&resource.reference.title)),
            _ => resource
                .value(name)
                .map_or_else(Cow::default, Cow::Borrowed),
        };
        let part_matches = |part: &Self| with_stack(|| part.matches(resources, id));
        match self {
            Self::And(both) => both.iter().all(part_matches),
            Self::Or(both) => both.iter().any(part_matches),
            Self::Equal(name, tag) if name == "tag" => {
                matches!(tag, Value::Str(tag) if resources.has_tag(id, tag))
            }
            Self::Equal(name, Value::Str(title)) if name == "title" => {
                resource.reference.title.eq_ignore_ascii_case(title)
            }
            Self::Equal(name, wanted) => match &*attribute(name) {
                list @ Value::Array(_) => ops::is_in(wanted, list, &mut None).unwrap_or(false),
                value => ops::equals(value, wanted),
            },
            Self::NotEqual(name, unwanted) => !ops::equals(&attribute(name), unwanted),
        }
    }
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
    /// How many resources of its type need no further look, as their answer can't change.
    settled: usize,
    /// What stands before it in a chain, and takes its place if it collects nothing.
    pub fallback: Vec<Value>,
}

impl Collector {
    fn unsettled<'r>(&self, resources: &'r ResourceTable) -> &'r [ResourceId] {
        &resources.of_type(&self.type_name)[self.settled..]
    }

    /// The resources of this compile that it matches, and has not collected yet.
    fn new_matches(&mut self, resources: &ResourceTable, indexes: &mut Indexes) -> Vec<ResourceId> {
        let unsettled = self.unsettled(resources);
        if unsettled.is_empty() {
            return Vec::new();
        }
        let query = self.query.as_ref();
        if query.is_none_or(Query::tests_only_titles) {
            self.settled += unsettled.len();
        }
        let narrowed =
            query.and_then(|query| indexes.candidates(resources, &self.type_name, query));
        let candidates = narrowed.as_deref().unwrap_or(unsettled);
        let is_new_match = |&id: &ResourceId| {
            (!self.exported || resources[id].exported)
                && !self.seen.contains(&id)
                && query.is_none_or(|query| query.matches(resources, id))
        };
        candidates.iter().copied().filter(is_new_match).collect()
    }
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

impl Pending {
    pub fn realize(&mut self, reference: Reference, location: Option<Location>) {
        self.unrealized.push((reference, location));
    }

    /// Makes real those that `realize` has named, and that are declared by now.
    fn realize_declared(&mut self, resources: &mut ResourceTable) -> Result<()> {
        for (reference, location) in std::mem::take(&mut self.unrealized) {
            match resources.find(&reference)? {
                Some(id) => resources[id].is_virtual = false,
                None => self.unrealized.push((reference, location)),
            }
        }
        Ok(())
    }

    pub(super) fn check_all_are_realized(&self) -> Result<()> {
        match self.unrealized.first() {
            Some((reference, location)) => Err(error!(
                "cannot realize {reference}, which is never declared"
            )
            .phrased(format_args!(
                "Failed to realize virtual resources {reference}"
            ))
            .at(location.clone())),
            None => Ok(()),
        }
    }
}

impl Compiler {
    /// Gives the collector's place in the list.
    pub(crate) fn add_collector(
        &mut self,
        type_name: Str,
        exported: bool,
        query: Option<Query>,
        overrides: Parameters,
        location: Location,
    ) -> usize {
        let mut import = None;
        if exported {
            self.warn_of_missing_store();
            if self.store.collects {
                import = Some(import_query(&self.node.name, &type_name, query.as_ref()));
            }
        }
        self.pending.collectors.push(Collector {
            type_name,
            exported,
            import,
            query,
            overrides,
            scope: self.scopes.current_id(),
            location,
            collected: Vec::new(),
            seen: Set::default(),
            settled: 0,
            fallback: Vec::new(),
        });
        self.pending.collectors.len() - 1
    }

    /// Runs every collector once. Says whether that changed what a collector looks at, so that one
    /// may find more.
    pub(crate) fn evaluate_collectors(&mut self) -> Result<bool> {
        self.pending.realize_declared(&mut self.resources)?;
        let mut indexes = Indexes::default();
        for collector in &self.pending.collectors {
            if let Some(query) = &collector.query {
                indexes.expect(&collector.type_name, query);
            }
        }
        let count = self.resources.iter().len();
        let mut has_changed = false;
        for index in 0..self.pending.collectors.len() {
            let found = self.search(index, &mut indexes)?;
            if !found.is_empty() {
                has_changed |= self.take_in(index, found, &mut indexes)?;
            }
        }
        Ok(has_changed || self.resources.iter().len() > count)
    }

    /// What is new to a collector, here and from other nodes.
    fn search(&mut self, index: usize, indexes: &mut Indexes) -> Result<Vec<ResourceId>> {
        let collector = &mut self.pending.collectors[index];
        if collector.exported && !self.store.collects {
            return Ok(Vec::new());
        }
        let mut found = collector.new_matches(&self.resources, indexes);
        if let Some(query) = collector.import.take() {
            let type_name = collector.type_name.clone();
            let scope = collector.scope;
            let location = collector.location.clone();
            let imported = self.in_scope(scope, |this| this.import(&type_name, &query));
            found.extend(imported.map_err(|error| error.at(location))?);
        }
        Ok(found)
    }

    /// Makes them real, and applies the collector's overrides. Says whether it overrode an
    /// attribute that a query tests.
    fn take_in(
        &mut self,
        index: usize,
        found: Vec<ResourceId>,
        indexes: &mut Indexes,
    ) -> Result<bool> {
        let collector = &mut self.pending.collectors[index];
        collector.seen.extend(&found);
        collector.collected.extend(&found);
        for &id in &found {
            self.resources[id].is_virtual = false;
        }
        if collector.overrides.is_empty() {
            return Ok(false);
        }
        let setter = self.scopes[collector.scope].code;
        let location = collector.location.clone();
        // In Puppet, the defaults of the collector's scope travel with its overrides.
        let parameters = self.scopes.with_defaults(
            collector.overrides.clone(),
            &collector.type_name,
            collector.scope,
        );
        if !self.pending.privileged.contains(&setter) {
            self.pending.privileged.push(setter);
        }
        let is_tested = indexes.tests_any(&parameters);
        for id in found {
            let change = Override {
                reference: self.resources[id].reference.clone(),
                parameters: parameters.clone(),
                setter,
                location: location.clone(),
            };
            self.apply_override(id, change)?;
            if is_tested {
                indexes.enter_again(&self.resources, id, &parameters);
            }
        }
        Ok(is_tested)
    }
}
