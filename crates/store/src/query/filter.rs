//! Which rows a query wants.
//!
//! As in SQL, and so in PuppetDB, a test of something undefined is neither true nor false, and
//! neither is its opposite. That third verdict is `None`.

use std::cmp::Ordering;

use bunraku_base::{Regex, Result, Set, with_stack};
use bunraku_value::Value;

use super::jsonb::{self, compare, contains, is_equal};
use super::{Field, Kind};

pub(crate) enum Filter {
    /// With none, it is true.
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Equal(Field, Value),
    /// `=` on a part of a structure: an array or a hash may have more than is asked for.
    Contains(Field, Value),
    Compare(Field, Operator, Value),
    Match(Field, Regex),
    /// Each step of a fact's path against its pattern.
    MatchSteps(Field, Vec<StepPattern>),
    IsNull(Field, bool),
    /// `node_state = "any"`, which admits every row.
    AnyState,
    In(Vec<Field>, Set<Vec<Value>>),
}

/// What one step of a fact's path must be like.
pub(crate) struct StepPattern {
    pub regex: Regex,
    /// `None` if it may be an index or a key.
    pub is_index: Option<bool>,
}

impl StepPattern {
    fn matches(&self, step: &Value) -> Result<bool> {
        let is_of_kind = self
            .is_index
            .is_none_or(|is_index| is_index != step.is_string());
        Ok(is_of_kind && self.regex.is_match(&step.to_string())?)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Operator {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Operator {
    pub fn of(sign: &str) -> Option<Self> {
        let all = [Self::Less, Self::AtMost, Self::Greater, Self::AtLeast];
        all.into_iter().find(|known| known.sign() == sign)
    }

    pub fn sign(self) -> &'static str {
        ["<", "<=", ">", ">="][self as usize]
    }

    fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

/// What is no text is matched as JSON.
fn matches(pattern: &Regex, value: &Value) -> Result<bool> {
    match value {
        Value::Str(text) => pattern.is_match(text),
        Value::Undef => Ok(false),
        other => pattern.is_match(&jsonb::text(other)?),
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

/// The verdict of `test` on what the field stands for in this row.
fn judge(
    field: &Field,
    row: &[Value],
    mut test: impl FnMut(&Value) -> Result<bool>,
) -> Result<Option<bool>> {
    if let Some(pattern) = &field.pattern {
        return any(&field.matching_leaves(pattern, row)?, test).map(Some);
    }
    match (field.read(row), field.kind) {
        (Some(Value::Array(list)), Kind::List) => any(list.iter(), test).map(Some),
        (Some(value), Kind::Data | Kind::Structure) => test(value).map(Some),
        (Some(Value::Undef), _) => Ok(None),
        (Some(value), _) => test(value).map(Some),
        // To PuppetDB, `["parameter", NAME]` is a subquery, which finds nothing.
        (None, _) if field.label == field.name => Ok(Some(false)),
        (None, _) => Ok(None),
    }
}

/// `and` if the deciding verdict is false, and `or` if it is true.
fn combine(parts: &[Filter], deciding: bool, row: &[Value]) -> Result<Option<bool>> {
    let mut verdict = Some(!deciding);
    for part in parts {
        match with_stack(|| part.verdict(row))? {
            Some(found) if found == deciding => return Ok(Some(deciding)),
            Some(_) => {}
            None => verdict = None,
        }
    }
    Ok(verdict)
}

impl Filter {
    /// `and`, with none of its parts being another.
    pub fn all(parts: Vec<Self>) -> Self {
        let flat = parts.into_iter().flat_map(|part| match part {
            Self::All(inner) => inner,
            other => vec![other],
        });
        Self::All(flat.collect())
    }

    /// The tests that a row must all pass.
    pub fn conjuncts(&self) -> &[Self] {
        match self {
            Self::All(parts) => parts,
            other => std::slice::from_ref(other),
        }
    }

    pub fn admits(&self, row: &[Value]) -> Result<bool> {
        Ok(self.verdict(row)? == Some(true))
    }

    fn verdict(&self, row: &[Value]) -> Result<Option<bool>> {
        match self {
            Self::All(parts) => combine(parts, false, row),
            Self::Any(parts) => combine(parts, true, row),
            Self::Not(part) => Ok(with_stack(|| part.verdict(row))?.map(|holds| !holds)),
            Self::Equal(field, wanted) => judge(field, row, |value| Ok(is_equal(value, wanted))),
            Self::Contains(field, wanted) => {
                let verdict = judge(field, row, |value| Ok(contains(value, wanted)))?;
                Ok(verdict.or(Some(false)))
            }
            Self::Compare(field, operator, bound) => judge(field, row, |value| {
                // The value of a fact is compared only if it is a number.
                let is_comparable = field.kind != Kind::Data || value.as_f64().is_some();
                Ok(is_comparable && operator.holds(compare(value, bound)))
            }),
            Self::Match(field, pattern) => {
                let verdict = judge(field, row, |value| matches(pattern, value))?;
                let is_column = field.kind != Kind::Structure;
                Ok(if is_column {
                    verdict.or(Some(false))
                } else {
                    verdict
                })
            }
            Self::MatchSteps(field, patterns) => {
                let steps = row[field.place].as_slice();
                let fails = |(pattern, step): (&StepPattern, &Value)| Ok(!pattern.matches(step)?);
                let fits =
                    steps.len() == patterns.len() && !any(patterns.iter().zip(steps), fails)?;
                Ok(Some(fits))
            }
            Self::AnyState => Ok(Some(true)),
            Self::IsNull(field, wanted) => {
                Ok(field.read(row).map(|value| value.is_undef() == *wanted))
            }
            Self::In(_, tuples) if tuples.is_empty() => Ok(Some(false)),
            Self::In(fields, tuples) => match fields.as_slice() {
                [field] => judge(field, row, |value| {
                    Ok(tuples.contains(std::slice::from_ref(value)))
                }),
                _ => {
                    let tuple: Vec<_> = fields.iter().map(|field| field.shown(row)).collect();
                    Ok(Some(tuples.contains(&tuple)))
                }
            },
        }
    }

    /// Values of which every admitted row has one in this field, if the filter shows that much. An
    /// index can use them.
    pub fn candidates_for(&self, name: &str) -> Option<Vec<&Value>> {
        let is_named = |field: &Field| field.name == name && field.is_whole();
        // A fact's path starts with its name.
        let starts_with_it = |field: &Field| field.kind == Kind::Path && name == "name";
        with_stack(|| match self {
            Self::Equal(field, value) if is_named(field) => Some(vec![value]),
            Self::Equal(field, steps) if starts_with_it(field) => {
                Some(vec![steps.as_slice().first()?])
            }
            Self::In(fields, tuples) => {
                let place = fields
                    .iter()
                    .position(|f| is_named(f) || starts_with_it(f))?;
                let values = tuples.iter().map(|tuple| match &tuple[place] {
                    Value::Array(steps) if starts_with_it(&fields[place]) => steps.first(),
                    value => Some(value),
                });
                values.collect()
            }
            Self::All(parts) => parts
                .iter()
                .filter_map(|part| part.candidates_for(name))
                .min_by_key(Vec::len),
            Self::Any(parts) => {
                let each = parts.iter().map(|part| part.candidates_for(name));
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        })
    }

    /// Visits the tests that are made of no others.
    fn each_test<'f>(&'f self, visit: &mut dyn FnMut(&'f Self)) {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                for part in parts {
                    with_stack(|| part.each_test(visit));
                }
            }
            Self::Not(part) => with_stack(|| part.each_test(visit)),
            test => visit(test),
        }
    }

    /// Those that it tests.
    pub fn fields(&self) -> Vec<&Field> {
        let mut found = Vec::new();
        self.each_test(&mut |test| match test {
            Self::In(fields, _) => found.extend(fields),
            Self::Equal(field, _)
            | Self::Contains(field, _)
            | Self::Compare(field, ..)
            | Self::Match(field, _)
            | Self::MatchSteps(field, _)
            | Self::IsNull(field, _) => found.push(field),
            Self::All(_) | Self::Any(_) | Self::Not(_) | Self::AnyState => {}
        });
        found
    }

    /// Whether it says which nodes count, active or not.
    pub fn names_state(&self) -> bool {
        let mut takes_any = false;
        self.each_test(&mut |test| takes_any |= matches!(test, Self::AnyState));
        takes_any || self.fields().iter().any(|field| field.name == "node_state")
    }
}
