//! The attributes of one resource, default or override.

use bunraku_base::{Location, OrderedMap, Result, Str, bail, error, with_stack};
use bunraku_value::{Hash, Type, TypeKind, Value};

use crate::load::CodeId;
use crate::scope::Scopes;

#[derive(Clone)]
pub(crate) struct Parameter {
    pub name: Str,
    /// `undef` is kept, because it keeps a resource default away.
    pub value: Value,
    pub location: Option<Location>,
    /// The code that set it.
    pub setter: CodeId,
    /// It was written with `+>`.
    pub appends: bool,
    /// Only arrows have set it, so it is an array of checked references, each as text.
    pub is_from_arrows: bool,
}

impl Parameter {
    pub fn new(name: Str, value: Value, setter: CodeId) -> Self {
        Self {
            name,
            value,
            location: None,
            setter,
            appends: false,
            is_from_arrows: false,
        }
    }
}

/// In the order in which they were first set. There are few, so a search is quicker than a table.
#[derive(Clone, Default)]
pub(crate) struct Parameters(Vec<Parameter>);

impl Parameters {
    /// With room for one more, such as an arrow adds.
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity + 1))
    }

    pub fn get(&self, name: &str) -> Option<&Parameter> {
        self.0.iter().find(|parameter| parameter.name == name)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Parameter> {
        self.0.iter_mut().find(|parameter| parameter.name == name)
    }

    /// Those that are not `undef`.
    pub fn defined(&self) -> impl Iterator<Item = &Parameter> {
        self.0
            .iter()
            .filter(|parameter| !parameter.value.is_undef())
    }

    /// Gives the parameter that it replaced.
    pub fn set(&mut self, parameter: Parameter) -> Option<Parameter> {
        match self.get_mut(&parameter.name) {
            Some(known) => Some(std::mem::replace(known, parameter)),
            None => {
                // Most resources get one or two more, so doubling their room would waste most of
                // it.
                if self.0.len() < 8 {
                    self.0.reserve_exact(1);
                }
                self.0.push(parameter);
                None
            }
        }
    }

    pub fn reserve(&mut self, more: usize) {
        self.0.reserve_exact(more);
    }

    /// Adds one whose name is known to be new.
    pub fn push_new(&mut self, parameter: Parameter) {
        self.0.push(parameter);
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0.iter_mut().map(|parameter| &mut parameter.value)
    }

    pub fn overlaid(mut self, over: Self) -> Self {
        for parameter in over {
            self.set(parameter);
        }
        self
    }
}

impl std::ops::Deref for Parameters {
    type Target = [Parameter];

    fn deref(&self) -> &[Parameter] {
        &self.0
    }
}

impl IntoIterator for Parameters {
    type Item = Parameter;
    type IntoIter = std::vec::IntoIter<Parameter>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl FromIterator<Parameter> for Parameters {
    fn from_iter<I: IntoIterator<Item = Parameter>>(distinct: I) -> Self {
        Self(distinct.into_iter().collect())
    }
}

impl Scopes {
    /// An attribute that the current scope's code sets.
    pub fn parameter(
        &self,
        name: Str,
        value: &Value,
        location: Option<Location>,
    ) -> Result<Parameter> {
        let value = as_attribute(value, &mut 0)?;
        Ok(Parameter {
            location,
            ..Parameter::new(name, value, self.current().code)
        })
    }

    /// The same for each entry of a hash.
    pub fn parameters_from(
        &self,
        attributes: &Hash,
        location: &Option<Location>,
    ) -> Result<Parameters> {
        let mut parameters = Parameters::with_capacity(attributes.len());
        for (name, value) in attributes.iter() {
            let (Value::Str(name) | Value::Symbol(name)) = name else {
                bail!(
                    "the name of an attribute must be a String, not {}",
                    name.described()
                );
            };
            parameters.set(self.parameter(name.clone(), value, location.clone())?);
        }
        Ok(parameters)
    }
}

/// How many arrays and hashes one attribute may hold. Shared parts count each time.
const COLLECTION_LIMIT: usize = 2_000_000;

/// A parameter's default is treated as an attribute is. Most need no copy for that.
pub(super) fn as_default(value: Value) -> Result<Value> {
    let would_differ = |part: &Value| match part {
        Value::Array(_) | Value::Hash(_) => !part.is_unshared(),
        Value::Type(_) | Value::BigInt(_) | Value::Iterator(_) => true,
        _ => false,
    };
    if value.any_part(&would_differ) {
        as_attribute(&value, &mut 0)
    } else {
        Ok(value)
    }
}

/// Puppet copies a value that goes into an attribute, which YAML's anchors show, and spells its
/// references plainly.
fn as_attribute(value: &Value, count: &mut usize) -> Result<Value> {
    if matches!(value, Value::Array(_) | Value::Hash(_)) {
        *count += 1;
        if *count > COLLECTION_LIMIT {
            bail!("this value holds more than the limit of {COLLECTION_LIMIT} arrays and hashes");
        }
    }
    Ok(match value {
        Value::Array(array) => with_stack(|| {
            array
                .iter()
                .map(|element| as_attribute(element, count))
                .collect::<Result<_>>()
        })?,
        Value::Hash(hash) => {
            let mut copy = OrderedMap::with_capacity_and_hasher(hash.len(), Default::default());
            for (key, value) in hash.iter() {
                let key = with_stack(|| as_attribute(key, count))?;
                copy.insert(key, with_stack(|| as_attribute(value, count))?);
            }
            Hash::from(copy).into()
        }
        Value::Type(reference) if is_reference(value) => reference.as_attribute().into(),
        Value::BigInt(_) => {
            let error = error!("an Integer past 64 bits cannot be the value of an attribute");
            return Err(error.hint("make a string of it with String(…)"));
        }
        Value::Iterator(_) => {
            bail!(
                "an iterator cannot be the value of an attribute: make an array of it with Array(…)"
            )
        }
        other => other.clone(),
    })
}

/// Whether it names a resource type or a class, with or without a title.
pub(super) fn is_reference(value: &Value) -> bool {
    matches!(
        value.as_type().map(Type::kind),
        Some(
            TypeKind::Resource {
                type_name: Some(_),
                ..
            } | TypeKind::Class(Some(_))
        )
    )
}
