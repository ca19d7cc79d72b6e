//! Which rows a query wants.

use std::cmp::Ordering;

use bunraku_base::{Regex, Result, Set, Str, names, with_stack};
use bunraku_value::Value;

/// A field of a row, or a part of one: `facts.os.family`.
#[derive(Clone)]
pub(crate) struct Field {
    /// As the query wrote it, which is its key in the result.
    pub label: Str,
    pub name: Str,
    /// Keys and indexes.
    pub path: Vec<Value>,
}

impl Field {
    pub fn plain(name: &str) -> Self {
        Self {
            label: name.into(),
            name: name.into(),
            path: Vec::new(),
        }
    }

    pub fn read<'r>(&self, row: &'r Value) -> Option<&'r Value> {
        self.path
            .iter()
            .try_fold(row.get(&self.name)?, |outer, step| match (outer, step) {
                (Value::Array(list), Value::Int(index)) => list.get(usize::try_from(*index).ok()?),
                (Value::Array(list), Value::Str(index)) => list.get(index.parse::<usize>().ok()?),
                _ => outer.get(step.as_str()?),
            })
    }

    pub fn is_time(&self) -> bool {
        ["timestamp", "_time", "deactivated", "expired"]
            .iter()
            .any(|end| self.name.ends_with(end))
    }
}

pub(crate) enum Filter {
    /// With none, it is true.
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Equal(Field, Value),
    Compare(Field, Value, fn(Ordering) -> bool),
    Match(Field, Regex),
    /// Each step of a fact's path against its pattern.
    MatchSteps(Field, Vec<Regex>),
    IsNull(Field, bool),
    /// Admits every row, and still counts as a test of its field.
    Always(Field),
    In(Vec<Field>, Set<Vec<Value>>),
}

/// Numbers with numbers, and text with text.
pub(crate) fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
        (Value::Str(left), Value::Str(right)) => Some(left.cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
    }
}

/// A test of `tag` holds if it does for any tag.
fn candidates<'r>(field: &Field, row: &'r Value) -> &'r [Value] {
    match field.name.as_str() {
        "tag" | "tags" => row.get("tags").map_or(&[], Value::as_slice),
        _ => field.read(row).map_or(&[], std::slice::from_ref),
    }
}

/// `Iterator::any`, with a test that may fail.
fn any<T>(
    items: impl IntoIterator<Item = T>,
    mut test: impl FnMut(T) -> Result<bool>,
) -> Result<bool> {
    for item in items {
        if test(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Filter {
    pub fn equal(field: Field, value: Value) -> Self {
        match (field.name.as_str(), value.as_str()) {
            ("node_state", Some("any")) => Self::Always(field),
            ("tag", Some(tag)) => Self::Equal(field, names::lowercase(tag).into()),
            _ => Self::Equal(field, value),
        }
    }

    pub fn admits(&self, row: &Value) -> Result<bool> {
        Ok(match self {
            Self::All(parts) => !with_stack(|| any(parts, |part| Ok(!part.admits(row)?)))?,
            Self::Any(parts) => with_stack(|| any(parts, |part| part.admits(row)))?,
            Self::Not(part) => !with_stack(|| part.admits(row))?,
            Self::Equal(field, wanted) => candidates(field, row)
                .iter()
                .any(|value| compare(value, wanted).map_or(value == wanted, Ordering::is_eq)),
            Self::Compare(field, bound, holds) => field
                .read(row)
                .and_then(|value| compare(value, bound))
                .is_some_and(holds),
            Self::Match(field, pattern) => any(candidates(field, row), |value| match value {
                Value::Str(text) => pattern.is_match(text),
                Value::Undef => Ok(false),
                // Inside a structure, PuppetDB matches the text of the JSON.
                other if !field.path.is_empty() => {
                    pattern.is_match(&bunraku_value::json::to_string(other)?)
                }
                _ => Ok(false),
            })?,
            Self::MatchSteps(field, patterns) => {
                let steps = field.read(row).map_or(&[][..], Value::as_slice);
                let fails =
                    |(pattern, step): (&Regex, &Value)| Ok(!pattern.is_match(&step.to_string())?);
                steps.len() == patterns.len() && !any(patterns.iter().zip(steps), fails)?
            }
            Self::Always(_) => true,
            Self::IsNull(field, wanted) => field
                .read(row)
                .is_some_and(|value| value.is_undef() == *wanted),
            Self::In(fields, tuples) => match fields.as_slice() {
                [field] => candidates(field, row)
                    .iter()
                    .any(|value| tuples.contains(std::slice::from_ref(value))),
                _ => (fields
                    .iter()
                    .map(|field| field.read(row).cloned())
                    .collect::<Option<Vec<_>>>())
                .is_some_and(|tuple| tuples.contains(&tuple)),
            },
        })
    }

    /// Values of which every admitted row has one in this field, if the filter shows that much. An
    /// index can use them.
    pub fn candidates_for(&self, name: &str) -> Option<Vec<&Value>> {
        let is_it = |field: &Field| field.name == name && field.path.is_empty();
        with_stack(|| match self {
            Self::Equal(field, value) if is_it(field) => Some(vec![value]),
            Self::Equal(field, Value::Array(steps)) if field.name == "path" && name == "name" => {
                Some(vec![steps.first()?])
            }
            Self::In(fields, tuples) if matches!(&fields[..], [only] if is_it(only)) => {
                Some(tuples.iter().flatten().collect())
            }
            Self::All(parts) => parts
                .iter()
                .filter_map(|part| part.candidates_for(name))
                .min_by_key(Vec::len),
            Self::Any(parts) => Some(
                parts
                    .iter()
                    .map(|part| part.candidates_for(name))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            ),
            _ => None,
        })
    }

    pub fn gather_fields<'f>(&'f self, found: &mut Vec<&'f Field>) {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                for part in parts {
                    with_stack(|| part.gather_fields(found));
                }
            }
            Self::Not(part) => with_stack(|| part.gather_fields(found)),
            Self::In(fields, _) => found.extend(fields),
            Self::Equal(field, _)
            | Self::Compare(field, ..)
            | Self::Match(field, _)
            | Self::MatchSteps(field, _)
            | Self::IsNull(field, _)
            | Self::Always(field) => found.push(field),
        }
    }
}
