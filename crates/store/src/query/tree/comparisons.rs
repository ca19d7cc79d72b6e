//! Tests of one field against one value. A test that could never hold is refused.

use bunraku_base::{Result, bail, error, names};
use bunraku_value::Value;
use jiff::Timestamp;

use super::columns::field;
use super::is_headed;
use crate::query::filter::StepPattern;
use crate::query::{Entity, Field, Filter, Kind, Operator, pattern};
use crate::timestamp_text;

/// A time in a query. Without a zone it is in UTC, and a date alone means its first moment.
pub fn parse_time(text: &str) -> Result<Timestamp> {
    let mut moments = ["", "Z", "T00:00Z"].into_iter();
    let moment = moments.find_map(|end| format!("{text}{end}").parse().ok());
    moment.ok_or_else(|| error!("'{text}' is not a time"))
}

/// `value` in the form in which rows have the field.
pub(super) fn operand(field: &Field, value: &Value) -> Result<Value> {
    Ok(match (field.kind, value) {
        (Kind::Time, Value::Str(text)) => timestamp_text(parse_time(text)?).into(),
        (Kind::Text, Value::Str(state)) if field.name == "node_state" => {
            match state.to_lowercase().as_str() {
                known @ ("active" | "inactive" | "any") => known.into(),
                _ => bail!("node_state is 'active', 'inactive' or 'any', and never '{state}'"),
            }
        }
        (Kind::List, tag) if field.label == "tag" => names::lowercase(&tag.to_string()).into(),
        (Kind::Text | Kind::List, Value::Str(_))
        | (Kind::Number, Value::Int(_) | Value::Float(_))
        | (Kind::Flag, Value::Bool(_))
        | (Kind::Path, Value::Array(_))
        | (Kind::Data | Kind::Structure, _) => value.clone(),
        // A collector may write a title as a number.
        (Kind::Text | Kind::List, Value::Int(_)) => value.to_string().into(),
        _ => bail!("'{}' cannot be compared with {}", field.label, value.code()),
    })
}

pub(super) fn read(
    entity: Entity,
    operator: &str,
    written: &Value,
    value: &Value,
) -> Result<Filter> {
    let field = field(entity, written)?;
    Ok(match (operator, value) {
        ("null?", Value::Bool(wanted)) if field.pattern.is_none() => Filter::IsNull(field, *wanted),
        ("=", Value::Undef) if field.is_whole() => Filter::IsNull(field, true),
        ("=", Value::Str(kind))
            if entity == Entity::Reports && field.name == "type" && kind == "any" =>
        {
            Filter::All(Vec::new())
        }
        ("=", _) => equality(field, value, is_headed(written, "parameter"))?,
        ("~", Value::Str(text)) => match field.kind {
            Kind::List if field.label == "tag" => {
                Filter::Match(field, pattern::compile(&names::lowercase(text))?)
            }
            Kind::Text | Kind::List | Kind::Data | Kind::Structure => {
                Filter::Match(field, pattern::compile(text)?)
            }
            _ => bail!("'~' matches text, and '{}' holds none", field.label),
        },
        ("~>", Value::Array(steps)) if field.kind == Kind::Path => {
            let read = |step: &Value| {
                let text = step.to_string();
                // PuppetDB anchors the patterns of this one entity.
                if entity == Entity::FactPaths {
                    return Ok(StepPattern {
                        regex: pattern::compile_whole(&text)?,
                        is_index: None,
                    });
                }
                let is_index = text.parse::<u64>().is_ok().then(|| !step.is_string());
                Ok(StepPattern {
                    regex: pattern::compile(&text)?,
                    is_index,
                })
            };
            Filter::MatchSteps(field, steps.iter().map(read).collect::<Result<_>>()?)
        }
        _ => {
            let is_ordered = match field.kind {
                Kind::Number | Kind::Time | Kind::Structure => true,
                _ => field.kind == Kind::Data && value.as_f64().is_some(),
            };
            match Operator::of(operator) {
                Some(operator) if is_ordered => {
                    let bound = operand(&field, value)?;
                    Filter::Compare(field, operator, bound)
                }
                Some(_) => bail!(
                    "'{operator}' compares numbers and times, and not '{}' with {}",
                    field.label,
                    value.code()
                ),
                None => bail!(
                    "'{operator}' cannot test '{}' with {}",
                    field.label,
                    value.code()
                ),
            }
        }
    })
}

/// A parameter that is written as `["parameter", NAME]` must be equal as a whole.
fn equality(field: Field, value: &Value, is_exact: bool) -> Result<Filter> {
    let value = operand(&field, value)?;
    let is_index = |step: &Value| step.to_string().parse::<usize>().is_ok();
    if field.name == "node_state" && value.as_str() == Some("any") {
        Ok(Filter::AnyState)
    } else if field.kind == Kind::Structure && !is_exact && !field.path.iter().any(is_index) {
        Ok(Filter::Contains(field, value))
    } else {
        Ok(Filter::Equal(field, value))
    }
}
