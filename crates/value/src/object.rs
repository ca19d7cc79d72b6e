//! Instances of `Object` types.

use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use parking_lot::Mutex;

use crate::types::{Attribute, AttributeKind, ObjectType, deferred_type, error_type};
use crate::{Array, Hash, Type, TypeKind, Value};

/// An instance of an `Object` type, such as `Deferred`, `Error` or a module's own.
#[derive(Clone)]
pub struct Object(Arc<Instance>);

struct Instance {
    /// What `annotate()` has attached, by the annotation's type. This is the only part of any value
    /// that can change.
    annotations: Mutex<Hash>,
    definition: Arc<ObjectType>,
    /// One for each of the definition's attributes.
    values: Array,
}

impl Object {
    /// Takes the attributes by position, or by name in one hash.
    pub fn new(definition: &Arc<ObjectType>, arguments: &[Value]) -> Result<Self> {
        let by_position = || {
            let settable = definition.settable_attributes();
            if arguments.len() > settable.len() {
                bail!(
                    "{} takes at most {} arguments, not {}",
                    definition.name(),
                    settable.len(),
                    arguments.len()
                );
            }
            let named = settable
                .iter()
                .zip(arguments)
                .map(|(attribute, value)| (&attribute.name, value.clone()));
            Self::from_hash(definition, &named.collect())
        };
        match arguments {
            [Value::Hash(hash)] => {
                Self::from_hash(definition, hash).or_else(|error| by_position().map_err(|_| error))
            }
            _ => by_position(),
        }
    }

    /// Takes the attributes by name, checks their types and fills in the defaults.
    pub fn from_hash(definition: &Arc<ObjectType>, given: &Hash) -> Result<Self> {
        let name = definition.name();
        let settable = definition.settable_attributes();
        let is_settable = |key: &Value| {
            settable
                .iter()
                .any(|known| key.as_str() == Some(&known.name))
        };
        if let Some(key) = given.keys().find(|key| !is_settable(key)) {
            let error = error!("{name} has no attribute {} that can be set", key.code());
            return Err(error.suggest(
                &key.to_string(),
                settable.iter().map(|known| known.name.as_str()),
            ));
        }
        let value_of = |attribute: &Attribute| match given.get_str(&attribute.name) {
            Some(value) => {
                let subject = format_args!("the attribute '{}' of {name}", attribute.name);
                attribute.data_type.check(value, subject)?;
                Ok(value.clone())
            }
            None if attribute.kind == AttributeKind::Derived => Ok(Value::Undef),
            None if let Some(default) = &attribute.default => Ok(default.clone()),
            None => Err(error!("{name} needs the attribute '{}'", attribute.name)),
        };
        let values = definition.attributes().iter().map(value_of);
        Ok(Self::of(definition, values.collect::<Result<_>>()?))
    }

    fn of(definition: &Arc<ObjectType>, values: Vec<Value>) -> Self {
        Self(Arc::new(Instance {
            definition: definition.clone(),
            values: values.into(),
            annotations: Mutex::default(),
        }))
    }

    pub fn error(message: &str, kind: &str, details: Hash, issue_code: &str) -> Self {
        Self::of(
            error_type(),
            vec![
                message.into(),
                kind.into(),
                details.into(),
                issue_code.into(),
            ],
        )
    }

    /// What `annotate()` has attached to this instance under `kind`, or `undef`.
    pub fn annotation(&self, kind: &Type) -> Value {
        let annotations = self.0.annotations.lock();
        annotations.get(&Value::from(kind.clone())).cloned().into()
    }

    pub fn annotate(&self, kind: &Type, annotation: Value) {
        self.0.annotations.lock().insert(kind.clone(), annotation);
    }

    pub fn deferred(function: &str, arguments: Vec<Value>) -> Self {
        Self::of(deferred_type(), vec![function.into(), arguments.into()])
    }

    /// An `Error` of these attributes, unchecked: a plan's details hold results, which are not
    /// `Data`.
    pub fn error_with_any_details(attributes: &Hash) -> Self {
        let values = error_type()
            .attributes()
            .iter()
            .map(|attribute| attributes.get_str(&attribute.name).cloned().into());
        Self::of(error_type(), values.collect())
    }

    /// The function's name and its arguments, if this is a `Deferred`.
    pub fn as_deferred(&self) -> Option<(&str, &[Value])> {
        match &self.0.values[..] {
            [Value::Str(name), arguments] if Arc::ptr_eq(&self.0.definition, deferred_type()) => {
                Some((
                    name,
                    arguments.as_array().map_or(&[], |arguments| arguments),
                ))
            }
            _ => None,
        }
    }

    pub fn definition(&self) -> &Arc<ObjectType> {
        &self.0.definition
    }

    pub fn data_type(&self) -> Type {
        TypeKind::Object {
            definition: Some(self.0.definition.clone()),
            arguments: Vec::new(),
        }
        .into()
    }

    pub fn values(&self) -> &[Value] {
        &self.0.values
    }

    /// The values of the attributes that equality goes by.
    pub(crate) fn compared_values(&self) -> impl Iterator<Item = &Value> {
        let names = self.0.definition.equality().iter();
        names.filter_map(|name| self.get(name))
    }

    /// As [`Array::parts`].
    pub(crate) fn parts(&self) -> usize {
        self.0.values.parts()
    }

    /// What `$object.name` gives.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let name = if name == "message" && self.0.definition.name() == "Error" {
            "msg"
        } else {
            name
        };
        let is_wanted = |attribute: &Attribute| {
            attribute.name == name && attribute.kind != AttributeKind::Derived
        };
        let index = self.0.definition.attributes().iter().position(is_wanted)?;
        self.0.values.get(index)
    }

    /// The attributes that differ from their defaults: enough to make this object again.
    pub fn init_hash(&self) -> Hash {
        let attributes = self.0.definition.attributes().iter();
        attributes
            .zip(self.values())
            .filter(|(attribute, value)| {
                attribute.is_settable() && attribute.default.as_ref() != Some(value)
            })
            .map(|(attribute, value)| (&attribute.name, value.clone()))
            .collect()
    }
}

impl std::fmt::Debug for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", Value::from(self.clone()))
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        let same = |name: &bunraku_base::Str| match (self.get(name), other.get(name)) {
            (Some(a), Some(b)) => crate::ops::ruby_equals(a, b),
            _ => true,
        };
        self.0.definition == other.0.definition && self.0.definition.equality().iter().all(same)
    }
}
