//! Arrows, and the check that every relationship names a resource.

use bunraku_base::{Diagnostic, Location, Map, Result, bail, error, with_stack};
use bunraku_catalog::{Catalog, Reference};
use bunraku_syntax::ast::Arrow;
use bunraku_value::{Array, Value};

use super::{
    CollectorHandle, Parameter, Pending, Resource, ResourceId, ResourceTable, reference_in,
};
use crate::Compiler;

pub(super) const RELATIONSHIP_ATTRIBUTES: [&str; 4] = ["before", "notify", "require", "subscribe"];

/// Each operand is a reference or a collector.
pub(super) struct Relationship {
    sources: Vec<Value>,
    targets: Vec<Value>,
    attribute: &'static str,
    location: Location,
}

/// A resource at one end of an arrow.
enum End {
    Named(Reference),
    Collected(ResourceId),
}

/// What arrows add to arrays, by the array's identity. Resources that got one array from the same
/// attribute or default share it in Puppet, so an arrow from one of them counts for all.
#[derive(Default)]
pub(super) struct Additions(Map<usize, Addition>);

struct Addition {
    /// Held, so that no other array gets its identity.
    _array: Array,
    references: Vec<Value>,
}

impl Additions {
    fn add(&mut self, array: Array, references: &[Value]) {
        let entry = self.0.entry(array.identity());
        let addition = entry.or_insert(Addition {
            _array: array,
            references: Vec::new(),
        });
        addition.references.extend_from_slice(references);
    }

    pub fn to(&self, array: &Array) -> &[Value] {
        self.0
            .get(&array.identity())
            .map_or(&[], |addition| &addition.references)
    }
}

impl Compiler {
    /// One side of an arrow, as references and collectors.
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
}

impl Pending {
    fn collector_in(&self, operand: &Value) -> Option<usize> {
        let CollectorHandle(index) = operand.as_opaque()?;
        (*index < self.collectors.len()).then_some(*index)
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
            && let Some(index) = self.collector_in(only)
        {
            self.collectors[index].fallback = left.clone();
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
        self.relationships.push(Relationship {
            sources,
            targets,
            attribute,
            location,
        });
        next
    }

    /// `fallbacks` counts how many empty collectors may still be stepped over.
    fn ends_of(&self, operand: &Value, fallbacks: usize) -> Vec<End> {
        let Some(index) = self.collector_in(operand) else {
            return Vec::from_iter(reference_in(operand).map(End::Named));
        };
        let collector = &self.collectors[index];
        if collector.collected.is_empty() && fallbacks > 0 {
            let earlier = |operand| with_stack(|| self.ends_of(operand, fallbacks - 1));
            return collector.fallback.iter().flat_map(earlier).collect();
        }
        Vec::from_iter(collector.collected.iter().copied().map(End::Collected))
    }

    pub(super) fn evaluate_relationships(
        &mut self,
        resources: &mut ResourceTable,
    ) -> Result<Additions> {
        let mut additions = Additions::default();
        for arrow in std::mem::take(&mut self.relationships) {
            let resolve = |operands: &[Value], fallbacks| -> Vec<_> {
                let each = operands
                    .iter()
                    .map(|operand| self.ends_of(operand, fallbacks));
                each.filter(|ends| !ends.is_empty()).collect()
            };
            let all_sources = resolve(&arrow.sources, self.collectors.len());
            if all_sources.is_empty() {
                continue;
            }
            let all_targets = resolve(&arrow.targets, 0);
            for sources in &all_sources {
                for targets in &all_targets {
                    resources
                        .relate(sources, targets, arrow.attribute, &mut additions)
                        .map_err(|error| error.at(arrow.location.clone()))?;
                }
            }
        }
        Ok(additions)
    }
}

impl Resource {
    fn add_targets(&mut self, attribute: &str, targets: &Array, additions: &mut Additions) {
        let Some(parameter) = self.parameters.get_mut(attribute) else {
            self.parameters.set(Parameter {
                is_from_arrows: true,
                ..Parameter::new(attribute.into(), targets.clone().into(), self.declarer)
            });
            return;
        };
        match &mut parameter.value {
            Value::Array(earlier) if parameter.is_from_arrows => {
                earlier.make_mut().extend_from_slice(targets);
            }
            Value::Array(given) => additions.add(given.clone(), targets),
            given => {
                let earlier = Some(std::mem::take(given)).filter(|value| !value.is_undef());
                let array = Array::from_iter(earlier);
                additions.add(array.clone(), targets);
                *given = array.into();
                parameter.setter = self.declarer;
            }
        }
    }
}

impl ResourceTable {
    /// Adds each target to `attribute` of each source.
    fn relate(
        &mut self,
        sources: &[End],
        targets: &[End],
        attribute: &str,
        additions: &mut Additions,
    ) -> Result<()> {
        let sources: Vec<_> = sources
            .iter()
            .map(|source| self.declared(source))
            .collect::<Result<_>>()?;
        let mut texts = Vec::with_capacity(targets.len());
        for target in targets {
            let id = self.declared(target)?;
            let reference = match target {
                End::Named(reference) => reference,
                End::Collected(_) => &self[id].reference,
            };
            texts.push(reference.to_text().into());
        }
        let texts = Array::from(texts);
        for source in sources {
            self[source].add_targets(attribute, &texts, additions);
        }
        Ok(())
    }

    fn declared(&self, end: &End) -> Result<ResourceId> {
        let reference = match end {
            End::Named(reference) => reference,
            End::Collected(id) => return Ok(*id),
        };
        self.find_related(reference)?.ok_or_else(|| {
            let phrase = format!("Could not find resource '{reference}' for relationship");
            self.undeclared(reference).phrased(phrase)
        })
    }

    /// As `find`, but Puppet lets no relationship name the main class.
    fn find_related(&self, reference: &Reference) -> Result<Option<ResourceId>> {
        let found = self.find(reference)?;
        if found == Some(ResourceId::MAIN) {
            let error = error!("a relationship cannot name Class[Main]");
            return Err(error.phrased("Could not find resource 'Class[Main]'"));
        }
        Ok(found)
    }

    fn undeclared(&self, reference: &Reference) -> bunraku_base::Diagnostic {
        let siblings = self.of_type(&reference.type_name).iter();
        let titles = siblings.map(|&id| &self[id].reference.title);
        error!("a relationship names {reference}, which is never declared")
            .suggest(&reference.title, titles)
    }

    /// Checks the metaparameters `before`, `require` and their like of one resource.
    pub(super) fn check_relationships(&self, resource: &Resource) -> Result<()> {
        for name in RELATIONSHIP_ATTRIBUTES {
            let given = resource.parameters.get(name);
            let Some(parameter) = given.filter(|given| !given.is_from_arrows) else {
                continue;
            };
            self.check_targets(name, &parameter.value)
                .map_err(|error| {
                    error
                        .context(format_args!("'{name}' of {}", resource.reference))
                        .at(parameter.location.clone())
                        .at(resource.location.clone())
                })?;
        }
        Ok(())
    }

    fn check_targets(&self, name: &str, targets: &Value) -> Result<()> {
        for value in targets.as_slice().iter().filter(|value| !value.is_undef()) {
            if let Value::Array(_) = value {
                with_stack(|| self.check_targets(name, value))?;
                continue;
            }
            let Some(reference) = reference_in(value).or_else(|| Reference::parse(value.as_str()?))
            else {
                bail!(
                    "{} is not a reference such as Package['name']",
                    value.code()
                );
            };
            if let Some(text) = value.as_str()
                && !is_spelt_as_puppet_finds(text, &reference)
            {
                let phrase = format!("Could not find resource '{text}' in parameter '{name}'");
                let error = error!("a relationship names '{text}', which is not spelt as declared");
                return Err(error.hint(format!("write '{reference}'")).phrased(phrase));
            }
            if self.find_related(&reference)?.is_none() {
                let phrase = format!("Could not find resource '{reference}' in parameter '{name}'");
                return Err(self.undeclared(&reference).phrased(phrase));
            }
        }
        Ok(())
    }
}

/// In the text of a reference, Puppet capitalizes the type, and a class's name, only if that does not
/// start with a capital. It drops no leading `::`.
fn is_spelt_as_puppet_finds(text: &str, reference: &Reference) -> bool {
    let is_found = |written: &str, spelt: &str| {
        written == spelt
            || !written.starts_with(|first: char| first.is_ascii_uppercase() || first == ':')
    };
    let Some((type_name, title)) = text.trim_end_matches(']').split_once('[') else {
        return true;
    };
    let names_a_class = reference.type_name == "Class" && reference.title != "main";
    is_found(type_name, &reference.type_name)
        && (!names_a_class || is_found(title, &reference.title))
}

impl Compiler {
    /// The relationships of `catalog`, which this has just made, that name a resource which stayed
    /// virtual. Puppet compiles them, and every agent refuses them.
    pub fn unrealized_relationships(&self, catalog: &Catalog) -> Vec<(Reference, Diagnostic)> {
        if !self.resources.iter().any(|resource| resource.is_virtual) {
            return Vec::new();
        }
        let is_virtual = |target: &Reference| {
            let found = self.resources.find(target).ok().flatten();
            found.is_some_and(|id| self.resources[id].is_virtual)
        };
        let mut faults = Vec::new();
        for resource in &catalog.resources {
            let own = &resource.reference;
            for name in RELATIONSHIP_ATTRIBUTES {
                let texts = resource
                    .parameters
                    .get(name)
                    .map_or(&[][..], Value::as_slice);
                let targets = texts
                    .iter()
                    .filter_map(|text| Reference::parse(text.as_str()?));
                for target in targets.filter(is_virtual) {
                    let error = error!("{own}: its {name} names {target}, which stays virtual")
                        .at(resource.location.clone())
                        .hint("realize or collect it")
                        .phrased(format!("Could not retrieve dependency '{target}' of {own}"));
                    faults.push((own.clone(), error));
                }
            }
        }
        faults
    }
}
