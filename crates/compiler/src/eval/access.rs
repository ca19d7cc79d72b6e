//! `value[keys]`. The value crate does most of it; references to resources and classes need the
//! compile.

use bunraku_base::{Result, Str, bail, error, names, str_format};
use bunraku_syntax::ast::Access;
use bunraku_value::{Type, TypeKind, Value, ops};

use crate::resources::reference_in;
use crate::{Compiler, Flow};

impl Compiler {
    pub(super) fn access(&mut self, access: &Access) -> Flow<Value> {
        let target = self.evaluate(&access.target)?;
        // The commonest form needs no list of keys.
        if let (Value::Hash(hash), [key]) = (&target, &access.keys[..]) {
            return Ok(hash.get(&self.evaluate(key)?).cloned().unwrap_or_default());
        }
        // In brackets, `*` makes an array and does not spread it.
        let mut keys = Vec::with_capacity(access.keys.len());
        for key in &access.keys {
            keys.push(self.evaluate(key)?);
        }
        match &target {
            Value::Type(data_type) => match data_type.kind() {
                TypeKind::Resource { title: Some(_), .. } | TypeKind::Class(Some(_)) => {
                    return Ok(self.read_attributes(&target, keys)?);
                }
                TypeKind::Resource {
                    type_name: Some(type_name),
                    ..
                } => return Ok(references(type_name, &keys)?),
                TypeKind::Resource { .. } => return Ok(typed_references(&keys)?),
                TypeKind::Class(None) => return Ok(one_or_many(&keys, class_reference)?),
                _ => {}
            },
            Value::Opaque(opaque) if let Some(element) = opaque.member("[]", &keys) => {
                return Ok(element?);
            }
            Value::Str(_) => {
                // A string's index may be written as text, even where arithmetic would object.
                for key in &mut keys {
                    if let Some(number) = key.as_str().and_then(bunraku_value::number::parse) {
                        *key = number;
                    }
                }
            }
            Value::Array(_) => {
                let place = access
                    .keys
                    .first()
                    .map_or(access.target.span, |key| key.span);
                // Adding zero makes a number of text, with the warning or error that arithmetic
                // gives.
                for key in keys.iter_mut().filter(|key| key.as_str().is_some()) {
                    *key =
                        self.calculate(ops::Arithmetic::Add, key.clone(), &Value::Int(0), place)?;
                }
            }
            _ => {}
        }
        Ok(ops::access(&target, &keys)?)
    }

    /// `File['/x']['mode']`.
    fn read_attributes(&mut self, target: &Value, keys: Vec<Value>) -> Result<Value> {
        let reference =
            reference_in(target).ok_or_else(|| error!("{target} is not a reference"))?;
        let Some(id) = self.resources.find(&reference)? else {
            return Err(error!("{reference} is not declared at this point")
                .hint("its attributes can be read only after its declaration"));
        };
        let resource = &self.resources[id];
        let read = |key: &Value| {
            let name = key.to_string();
            self.loaded.check_attribute_name(resource, &name)?;
            Ok(resource.value(&name).cloned().unwrap_or_default())
        };
        match &keys[..] {
            [only] if only.as_array().is_none() => read(only),
            _ => Value::from(keys).flattened().iter().map(read).collect(),
        }
    }
}

/// One key gives one reference; several, or an array, give an array. `undef` gives none.
fn one_or_many(keys: &[Value], make: impl Fn(&Value) -> Result<Value>) -> Result<Value> {
    match keys {
        [Value::Undef] => Ok(Value::Undef),
        [only] if only.as_array().is_none() => make(only),
        _ => keys
            .iter()
            .flat_map(Value::flattened)
            .filter(|key| !key.is_undef())
            .map(|key| make(&key))
            .collect(),
    }
}

/// `File[titles…]`.
fn references(type_name: &Str, titles: &[Value]) -> Result<Value> {
    one_or_many(titles, |title| match title {
        Value::Str(title) => Ok(Type::new(TypeKind::Resource {
            type_name: Some(type_name.clone()),
            title: Some(title.clone()),
        })
        .into()),
        other => bail!(
            "the title in a reference to {type_name} must be a String, not {}",
            other.described()
        ),
    })
}

/// `Resource[type]` and `Resource[type, titles…]`.
fn typed_references(keys: &[Value]) -> Result<Value> {
    let Some((first, titles)) = keys.split_first() else {
        bail!("Resource[] needs a type")
    };
    let type_name = match (first, first.as_type().map(Type::kind)) {
        (Value::Str(name), _) if is_class_name(&names::canonical(name)) => {
            // As in Puppet, `Resource['::file']` is another type than `File`.
            let root = if name.starts_with("::") { "::" } else { "" };
            str_format!(
                "{root}{}",
                names::capitalize_segments(&names::canonical(name))
            )
        }
        (
            _,
            Some(TypeKind::Resource {
                type_name: Some(name),
                ..
            }),
        ) => name.clone(),
        _ => bail!("{} does not name a resource type", first.code()),
    };
    if titles.is_empty() {
        return Ok(Type::new(TypeKind::Resource {
            type_name: Some(type_name),
            title: None,
        })
        .into());
    }
    references(&type_name, titles)
}

fn class_reference(name: &Value) -> Result<Value> {
    match name.as_str().map(names::canonical) {
        Some(name) if is_class_name(&name) => Ok(Type::new(TypeKind::Class(Some(name))).into()),
        Some(_) => bail!("{} is not a valid name for a class", name.code()),
        None => bail!(
            "the name in a reference to a class must be a String, not {}",
            name.described()
        ),
    }
}

fn is_class_name(name: &str) -> bool {
    names::segments(name).enumerate().all(|(index, segment)| {
        segment.starts_with(|letter: char| {
            letter.is_ascii_lowercase() || (letter == '_' && index == 0)
        }) && segment
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}
