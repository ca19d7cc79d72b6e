//! Arrows, and the check that every relationship names a resource.

use bunraku_base::{Diagnostic, Location, Map, Result, bail, error, with_stack};
use bunraku_catalog::Reference;
use bunraku_syntax::ast::Arrow;
use bunraku_value::{Array, Value};

use super::{CollectorHandle, Parameter, ResourceId, reference_in};
use crate::Compiler;

pub(super) const RELATIONSHIP_ATTRIBUTES: [&str; 4] = ["before", "notify", "require", "subscribe"];

/// Each operand is a reference or a collector.
pub(super) struct Relationship {
    sources: Vec<Value>,
    targets: Vec<Value>,
    attribute: &'static str,
    location: Location,
}

/// What arrows add to arrays, by the array's identity. Resources that got one array from the same attribute
/// or default share it in Puppet, so an arrow from one of them counts for all.
pub(super) type Additions = Map<usize, (Array, Vec<Value>)>;

impl Compiler {
    pub(crate) fn chain_operands(&mut self, operand: &Value) -> Result<Vec<Value>> {
        let check = |value: Value| match &value {
            Value::Str(text) => match self.parse_type(text).map(Value::Type) {
                Ok(reference) if reference_in(&reference).is_some() => Ok(reference),
                _ => bail!("'{text}' is not a reference such as Package['name']"),
            },
            _ if reference_in(&value).is_some()
                || value.as_opaque::<CollectorHandle>().is_some() =>
            {
                Ok(value)
            }
            _ => bail!(
                "an arrow joins resources, references and collectors, not {}",
                value.described()
            ),
        };
        operand.flattened().into_iter().map(check).collect()
    }

    /// Gives what the next arrow of a chain starts from. An empty link is stepped over.
    pub(crate) fn chain(
        &mut self,
        left: Vec<Value>,
        right: Vec<Value>,
        arrow: Arrow,
        location: Location,
    ) -> Vec<Value> {
        if let [only] = right.as_slice()
            && let Some(collector) = only
                .as_opaque::<CollectorHandle>()
                .and_then(|handle| self.pending.collectors.get_mut(handle.0))
        {
            collector.fallback = left.clone();
        }
        let next = if right.is_empty() {
            left.clone()
        } else {
            right.clone()
        };
        let (sources, targets) = if arrow.points_left {
            (right, left)
        } else {
            (left, right)
        };
        let attribute = if arrow.refreshes { "notify" } else { "before" };
        self.pending.relationships.push(Relationship {
            sources,
            targets,
            attribute,
            location,
        });
        next
    }

    /// `fallbacks` counts how many empty collectors may still be stepped over.
    fn references_of(&self, operand: &Value, fallbacks: usize) -> Vec<Reference> {
        let Some(collector) = operand
            .as_opaque::<CollectorHandle>()
            .and_then(|handle| self.pending.collectors.get(handle.0))
        else {
            return reference_in(operand).into_iter().collect();
        };
        if collector.collected.is_empty() && fallbacks > 0 {
            return with_stack(|| {
                collector
                    .fallback
                    .iter()
                    .flat_map(|earlier| self.references_of(earlier, fallbacks - 1))
                    .collect()
            });
        }
        collector
            .collected
            .iter()
            .map(|&id| self.resources[id].reference.clone())
            .collect()
    }

    pub(super) fn evaluate_relationships(&mut self) -> Result<Additions> {
        let mut additions = Additions::default();
        for Relationship {
            sources,
            targets,
            attribute,
            location,
        } in std::mem::take(&mut self.pending.relationships)
        {
            let sources: Vec<_> = sources
                .iter()
                .map(|source| self.references_of(source, self.pending.collectors.len()))
                .collect();
            let targets: Vec<_> = targets
                .iter()
                .map(|target| self.references_of(target, 0))
                .collect();
            for (sources, targets) in sources
                .iter()
                .flat_map(|sources| targets.iter().map(move |targets| (sources, targets)))
            {
                if sources.is_empty() || targets.is_empty() {
                    continue;
                }
                let mut find = |reference| {
                    self.declared(reference)
                        .map_err(|error| error.at(location.clone()))
                };
                let sources = sources.iter().map(&mut find).collect::<Result<Vec<_>>>()?;
                targets
                    .iter()
                    .try_for_each(|target| find(target).map(drop))?;
                let targets: Vec<Value> = targets
                    .iter()
                    .map(|target| target.to_text().into())
                    .collect();
                for source in sources {
                    let array = self.array_attribute(source, attribute);
                    additions
                        .entry(array.identity())
                        .or_insert((array, Vec::new()))
                        .1
                        .extend_from_slice(&targets);
                }
            }
        }
        Ok(additions)
    }

    /// Makes an attribute an array, unless it is one.
    fn array_attribute(&mut self, id: ResourceId, name: &str) -> Array {
        let resource = &mut self.resources[id];
        let array = match resource.value(name) {
            Some(Value::Array(array)) => return array.clone(),
            other => other.cloned().into_iter().collect::<Array>(),
        };
        let location = resource
            .parameters
            .get(name)
            .and_then(|parameter| parameter.location.clone());
        let parameter = Parameter {
            name: name.into(),
            value: array.clone().into(),
            location,
            setter: resource.declarer,
            appends: false,
        };
        resource.parameters.set(parameter);
        array
    }

    fn declared(&mut self, reference: &Reference) -> Result<ResourceId> {
        self.find_resource(reference)?
            .ok_or_else(|| self.undeclared(reference))
    }

    fn undeclared(&self, reference: &Reference) -> Diagnostic {
        let titles = self
            .resources
            .of_type(&reference.type_name)
            .iter()
            .map(|&id| &self.resources[id].reference.title);
        error!("a relationship names {reference}, which is never declared")
            .suggest(&reference.title, titles)
    }

    pub(super) fn check_relationships(&mut self, id: ResourceId) -> Result<()> {
        for name in RELATIONSHIP_ATTRIBUTES {
            let resource = &self.resources[id];
            let Some(values) = resource.value(name).map(Value::flattened) else {
                continue;
            };
            for value in values.iter().filter(|value| !value.is_undef()) {
                let reference = reference_in(value).or_else(|| Reference::parse(value.as_str()?));
                let checked = match reference {
                    Some(reference) => self.declared(&reference).map(drop),
                    None => Err(error!(
                        "{} is not a reference such as Package['name']",
                        value.code()
                    )),
                };
                checked.map_err(|error| {
                    let resource = &self.resources[id];
                    let location = resource
                        .parameters
                        .get(name)
                        .and_then(|parameter| parameter.location.clone());
                    error
                        .context(format_args!("'{name}' of {}", resource.reference))
                        .at(location.or(resource.location.clone()))
                })?;
            }
        }
        Ok(())
    }
}
