//! The fields that a tree names: in tests, as columns, as groups and for the order.

use bunraku_base::{Result, bail, error};
use bunraku_value::Value;
use jiff::Timestamp;

use super::{is_headed, malformed};
use crate::query::field::STEP_SEPARATOR;
use crate::query::shape::{FUNCTIONS, Function, OrderKey, Sorting};
use crate::query::{Entity, Field, Kind, Shape, pattern, pql, time_format};

pub(super) fn named(entity: Entity, name: &str) -> Result<Field> {
    entity.field(name).ok_or_else(|| {
        let known = entity.fields().iter().map(|(name, _)| name);
        error!("'{name}' is not a field of {}", entity.name()).suggest(name, known)
    })
}

/// A field that can be tested, grouped by or ordered by.
pub(super) fn field(entity: Entity, written: &Value) -> Result<Field> {
    let field = any_field(entity, written)?;
    if field.kind == Kind::Expanded {
        let error = error!("'{}' of {} can only be shown", field.name, entity.name());
        return Err(error.hint("test the rows of events, facts, resources or edges instead"));
    }
    Ok(field)
}

fn any_field(entity: Entity, written: &Value) -> Result<Field> {
    let label = match (written, written.as_slice()) {
        (Value::Str(label), _) => label,
        (_, [_, name]) if is_headed(written, "parameter") => {
            return Ok(Field {
                path: vec![name.clone()],
                ..named(entity, "parameters")?
            });
        }
        _ => return Err(malformed(written)),
    };
    let parsed = pql::parse_field(label)?;
    let mut field = match parsed.name.as_str() {
        "tag" if entity == Entity::Resources => named(entity, "tags")?,
        name => named(entity, name)?,
    };
    field.label = label.clone();
    if !parsed.path.is_empty() && field.kind != Kind::Structure {
        bail!("'{}' of {} has no parts to name", field.name, entity.name());
    }
    if parsed.has_match {
        let mut steps: Vec<_> = parsed.path.iter().map(Value::to_string).collect();
        if field.name == "trusted" {
            steps.insert(0, field.name.into());
        }
        field.pattern = Some(pattern::compile(&steps.join(STEP_SEPARATOR))?);
    } else {
        field.path = parsed.path;
    }
    Ok(field)
}

/// A field, or `to_string()` of one.
fn column(entity: Entity, written: &Value) -> Result<Field> {
    let field = match written.as_slice() {
        [_, name, time, Value::Str(format)] if name.as_str() == Some("to_string") => {
            let time = field(entity, time)?;
            if time.kind != Kind::Time {
                bail!(
                    "to_string() is supported for times, and '{}' is none",
                    time.label
                );
            }
            time_format::format(Timestamp::UNIX_EPOCH, format)?;
            Field {
                label: "to_string".into(),
                format: Some(format.clone()),
                ..time
            }
        }
        _ => any_field(entity, written)?,
    };
    if field.pattern.is_some() {
        bail!("match() can stand only in a test");
    }
    Ok(field)
}

/// Adds the columns and the functions of an `extract`.
pub(super) fn extract(entity: Entity, columns: &Value, shape: &mut Shape) -> Result<()> {
    let columns = if is_headed(columns, "function") {
        std::slice::from_ref(columns)
    } else {
        columns.as_slice()
    };
    for written in columns {
        match written.as_slice() {
            [_, Value::Str(function), arguments @ ..]
                if is_headed(written, "function") && function != "to_string" =>
            {
                if !FUNCTIONS.contains(&function.as_str()) {
                    bail!("a query has no function '{function}'");
                }
                let argument = arguments.first().map(|first| field(entity, first));
                let argument = argument.transpose()?;
                let kind = argument.as_ref().map(|argument| argument.kind);
                match (function.as_str(), kind) {
                    ("count", _) | ("min" | "max", Some(_)) => {}
                    (_, Some(Kind::Number | Kind::Data | Kind::Structure)) => {}
                    _ => bail!("{function}() needs a field that holds numbers"),
                }
                shape.functions.push(Function {
                    name: function.clone(),
                    argument,
                });
            }
            _ => shape.columns.push(column(entity, written)?),
        }
    }
    Ok(())
}

/// Adds the groups and the order, which may name columns, and the usual columns if there are none.
pub(super) fn complete(
    entity: Entity,
    groups: &[Value],
    order: &[Value],
    shape: &mut Shape,
) -> Result<()> {
    if shape.columns.is_empty() && shape.functions.is_empty() {
        let usual = entity.usual_fields().iter();
        shape.columns = usual.filter_map(|(name, _)| entity.field(name)).collect();
    }
    let key = |written: &Value| {
        let is_named =
            |shown: &&Field| shown.format.is_some() && written.as_str() == Some("to_string");
        match shape.columns.iter().find(is_named) {
            Some(shown) => Ok(shown.clone()),
            None if is_headed(written, "function") => column(entity, written),
            None => {
                // This refuses a field that can only be shown.
                field(entity, written)?;
                column(entity, written)
            }
        }
    };
    shape.groups = groups.iter().map(key).collect::<Result<_>>()?;
    for entry in order {
        let (written, descends) = match entry.as_slice() {
            [written] => (written, false),
            [written, Value::Str(word)] if word.eq_ignore_ascii_case("asc") => (written, false),
            [written, Value::Str(word)] if word.eq_ignore_ascii_case("desc") => (written, true),
            _ => return Err(malformed(entry)),
        };
        let mut functions = shape.functions.iter();
        let key = match functions.position(|function| written.as_str() == Some(&function.name)) {
            Some(place) => OrderKey::Function(place),
            None => OrderKey::Field(key(written)?),
        };
        shape.order.push(Sorting { key, descends });
    }
    shape.check()
}
