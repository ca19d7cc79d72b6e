//! Values that Marshal has no form for. Each crosses as an array that starts with its kind.

use std::fmt;
use std::sync::Arc;

use bunraku_base::{Map, OrderedMap, OrderedSet, Result, Str, bail, error, with_stack};
use bunraku_value::{Hash, Object, Opaque, Type, TypeKind, Value};

use crate::protocol::Loan;

/// A Ruby object that is no value of the language. Puppet code can pass it on, and back to Ruby,
/// until the end of the work that made it.
pub struct RubyObject {
    id: i64,
    class: Str,
    text: Str,
}

impl Opaque for RubyObject {
    fn class_name(&self) -> &str {
        &self.class
    }
}

impl fmt::Display for RubyObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The values that Ruby knows by a number.
#[derive(Clone, Default)]
pub(crate) struct Handles {
    /// Those that stay in Rust, each known by its place here.
    kept: OrderedSet<Value>,
    /// The arrays and hashes that the running requests were lent. Each is known by its identity,
    /// which no other can get while it is held here.
    lent: Map<usize, Value>,
}

impl Handles {
    pub fn len(&self) -> usize {
        self.kept.len()
    }

    fn handle(&mut self, value: Value) -> Value {
        self.kept.insert_full(value).0.into()
    }

    /// What crosses for a loan.
    pub(super) fn lend(&mut self, Loan(value): &Loan) -> Value {
        let mut numbered = OrderedMap::default();
        number_parts(value, false, &mut numbered);
        let table = numbered
            .iter()
            .map(|(number, part)| (*number, part.clone()));
        let table = (!numbered.is_empty()).then(|| Hash::from_iter(table));
        self.lent.extend(numbered);
        vec![value.clone(), table.into()].into()
    }

    pub fn end_loans(&mut self) {
        self.lent.clear();
    }

    /// The array that stands for a value.
    pub(super) fn describe(&mut self, value: &Value) -> Value {
        let text = || Value::from(value.to_string());
        match value {
            Value::Sensitive(inner) => described("sensitive", [Value::clone(inner)]),
            Value::Binary(bytes) => described("binary", [Value::RawStr(bytes.clone())]),
            Value::Timestamp(_)
            | Value::Timespan(_)
            | Value::SemVer(_)
            | Value::SemVerRange(_)
            | Value::Uri(_) => described("text", [value.type_name().into(), text()]),
            Value::Object(object) => {
                let fields = [
                    object.data_type().into(),
                    value.type_name().into(),
                    attributes_of(object).into(),
                    object.init_hash().into(),
                    text(),
                ];
                described("object", fields)
            }
            Value::Type(data_type) => self.describe_type(data_type),
            Value::Iterator(sequence) if let Ok(elements) = sequence.to_array() => elements.into(),
            _ if let Some(object) = value.as_opaque::<RubyObject>() => {
                described("ruby", [object.id.into()])
            }
            Value::Opaque(opaque) => {
                let class = opaque.class_name().into();
                described("handle", [self.handle(value.clone()), text(), class])
            }
            _ => described("handle", [self.handle(value.clone()), text()]),
        }
    }

    fn describe_type(&mut self, data_type: &Type) -> Value {
        let reference = |type_name: Value, title: Value| {
            described(
                "reference",
                [type_name, title, data_type.is_attribute().into()],
            )
        };
        // Ruby has a class for each family.
        let family = match data_type.kind() {
            TypeKind::Resource {
                type_name: Some(name),
                title,
            } => return reference(name.into(), title.as_ref().into()),
            TypeKind::Class(Some(name)) => return reference("Class".into(), name.into()),
            TypeKind::Alias(_) => "TypeAlias",
            TypeKind::Object { .. } => "Object",
            TypeKind::TypeSet(_) => "TypeSet",
            _ => data_type.name(),
        };
        let value = Value::from(data_type.clone());
        let text = value.to_string();
        let handle = self.handle(value);
        described(
            "type",
            [family.into(), handle, data_type.name().into(), text.into()],
        )
    }

    /// The value that an array from Ruby stands for.
    pub(super) fn rebuild(&self, description: &[Value]) -> Result<Value> {
        let (kind, fields) = description
            .split_first()
            .ok_or_else(|| error!("Ruby sent a value without a kind"))?;
        Ok(match (kind.as_str().unwrap_or_default(), fields) {
            ("sensitive", [inner]) => Value::sensitive(inner.clone()),
            ("binary", [text]) if let Some(bytes) = text.as_bytes() => Value::Binary(bytes.into()),
            ("text", [Value::Str(name), text]) if let Some(wanted) = Type::builtin(name) => {
                crate::services::create(&wanted, std::slice::from_ref(text))?
            }
            ("object", [Value::Type(wanted), Value::Hash(attributes)]) => {
                match wanted.resolved().kind() {
                    TypeKind::Object {
                        definition: Some(definition),
                        ..
                    } => Value::Object(Object::from_hash(definition, attributes)?),
                    _ => bail!("{wanted} is not an object type"),
                }
            }
            ("reference", [Value::Str(name), title, is_attribute]) => {
                let title = title.as_str().map(Str::from);
                let reference = Type::new(match name.as_str() {
                    "Class" => {
                        TypeKind::Class(title.as_deref().map(bunraku_base::names::canonical))
                    }
                    _ => TypeKind::Resource {
                        type_name: Some(name.clone()),
                        title,
                    },
                });
                if is_attribute.is_truthy() {
                    reference.as_attribute().into()
                } else {
                    reference.into()
                }
            }
            ("handle", [Value::Int(id)]) if let Some(known) = self.kept.get_index(*id as usize) => {
                known.clone()
            }
            ("lent", [Value::Int(number)])
                if let Some(lent) = self.lent.get(&(*number as usize)) =>
            {
                lent.clone()
            }
            ("ruby", [Value::Int(id), Value::Str(class), Value::Str(text)]) => {
                Value::Opaque(Arc::new(RubyObject {
                    id: *id,
                    class: class.clone(),
                    text: text.clone(),
                }))
            }
            _ => bail!("Ruby sent a value of the unknown kind '{kind}'"),
        })
    }
}

/// Collects the arrays and hashes that anything but the loan may hold. A change to another is
/// Ruby's own affair.
fn number_parts(value: &Value, is_in_shared: bool, found: &mut OrderedMap<usize, Value>) {
    let Some(identity) = value.identity() else {
        return;
    };
    let is_shared = is_in_shared || !value.is_unshared();
    if is_shared && found.insert(identity, value.clone()).is_some() {
        return;
    }
    let visit = |part| number_parts(part, is_shared, found);
    with_stack(|| match value {
        Value::Hash(hash) => hash.values().for_each(visit),
        array => array.as_slice().iter().for_each(visit),
    });
}

fn described<const N: usize>(kind: &str, fields: [Value; N]) -> Value {
    std::iter::once(kind.into()).chain(fields).collect()
}

fn attributes_of(object: &Object) -> Hash {
    let attributes = object.definition().attributes().iter();
    attributes
        .filter_map(|attribute| Some((&attribute.name, object.get(&attribute.name)?.clone())))
        .collect()
}
