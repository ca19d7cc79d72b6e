//! Equality, order, `in` and matching.
//!
//! Where a regular expression matches, `captures` is set to the values of `$0`, `$1` and so on.

use std::cmp::Ordering;

use bunraku_base::{Regex, Result, bail, error, with_stack};

use crate::text::downcase;
use crate::{Array, SemVer, SemVerRange, Type, TypeKind, Value, big_int};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// The result of a comparison operator. Types are ordered by inclusion.
pub fn holds(comparison: Comparison, left: &Value, right: &Value) -> Result<bool> {
    if let (Value::Type(a), Value::Type(b)) = (left, right)
        && a.is_attribute() == b.is_attribute()
    {
        let within = b.is_assignable(a);
        let around = a.is_assignable(b);
        return Ok(match comparison {
            Comparison::Equal => within && around,
            Comparison::NotEqual => !(within && around),
            Comparison::Less => within && !around,
            Comparison::LessOrEqual => within,
            Comparison::Greater => around && !within,
            Comparison::GreaterOrEqual => around,
        });
    }
    Ok(match comparison {
        Comparison::Equal => equals(left, right),
        Comparison::NotEqual => !equals(left, right),
        _ if matches!(left, Value::Type(_)) => false,
        Comparison::Less => compare(left, right)?.is_lt(),
        Comparison::LessOrEqual => compare(left, right)?.is_le(),
        Comparison::Greater => compare(left, right)?.is_gt(),
        Comparison::GreaterOrEqual => compare(left, right)?.is_ge(),
    })
}

/// Equality that ignores the case of ASCII letters, and in which `1` is `1.0`.
///
/// The operator `==` is [`holds`], which differs from this for types.
pub fn equals(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Str(a), Value::Str(b)) => a.eq_ignore_ascii_case(b),
        _ => equal_by(left, right, equals),
    }
}

/// Ruby's `==`: case matters, and `1` is `1.0`.
pub fn ruby_equals(left: &Value, right: &Value) -> bool {
    equal_by(left, right, ruby_equals)
}

/// Equality of collections and numbers, with `same` for the elements.
fn equal_by(left: &Value, right: &Value, same: fn(&Value, &Value) -> bool) -> bool {
    match (left, right) {
        // In Puppet, a reference that has passed through an attribute is another kind of object.
        (Value::Type(a), Value::Type(b)) if a.is_attribute() != b.is_attribute() => false,
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && with_stack(|| a.iter().zip(b.iter()).all(|(a, b)| same(a, b)))
        }
        (Value::Hash(a), Value::Hash(b)) => {
            a.len() == b.len()
                && with_stack(|| {
                    a.iter()
                        .all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
                })
        }
        (
            Value::Int(_)
            | Value::BigInt(_)
            | Value::Float(_)
            | Value::Timespan(_)
            | Value::Timestamp(_),
            _,
        ) => compare_numbers(left, right) == Some(Ordering::Equal),
        _ => left == right,
    }
}

fn compare_numbers(left: &Value, right: &Value) -> Option<Ordering> {
    use Value::{Float, Int, Timespan, Timestamp};
    match (left, right) {
        (Int(a), Int(b)) => Some(a.cmp(b)),
        (Float(a), Float(b)) => a.partial_cmp(b),
        // The second step tells apart integers that round to the same float.
        (Int(a), Float(b)) => Some(
            (*a as f64)
                .partial_cmp(b)?
                .then_with(|| i128::from(*a).cmp(&(*b as i128))),
        ),
        (Value::BigInt(a), _) => big_int::compare(a, right),
        (_, Value::BigInt(b)) => big_int::compare(b, left).map(Ordering::reverse),
        (Timespan(a), Timespan(b)) => Some(a.cmp(b)),
        (Timestamp(a), Timestamp(b)) => Some(a.cmp(b)),
        (Timespan(a), Int(b)) => Some(a.whole_seconds().cmp(b)),
        (Timestamp(a), Int(b)) => Some(a.whole_seconds().cmp(b)),
        (Timespan(a), Float(b)) => a.seconds().partial_cmp(b),
        (Timestamp(a), Float(b)) => a.seconds().partial_cmp(b),
        (Float(_), Int(_)) | (Int(_) | Float(_), Timespan(_) | Timestamp(_)) => {
            compare_numbers(right, left).map(Ordering::reverse)
        }
        _ => None,
    }
}

/// The order that `<` and `>` go by. It ignores the case of ASCII letters.
pub fn compare(left: &Value, right: &Value) -> Result<Ordering> {
    let order = match (left, right) {
        (Value::Str(a), Value::Str(b)) => {
            let a = a.bytes().map(|byte| byte.to_ascii_lowercase());
            let b = b.bytes().map(|byte| byte.to_ascii_lowercase());
            Some(a.cmp(b))
        }
        (Value::SemVer(a), Value::SemVer(b)) => Some(a.precedence(b)),
        _ => compare_numbers(left, right),
    };
    order.ok_or_else(|| {
        error!(
            "{} and {} can't be put in order",
            left.described(),
            right.described()
        )
    })
}

/// Ruby's `<=>`.
pub fn ruby_compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        _ if left.is_string() && right.is_string() => Some(left.as_bytes().cmp(&right.as_bytes())),
        (Value::Symbol(a), Value::Symbol(b)) => Some(a.cmp(b)),
        (Value::SemVer(a), Value::SemVer(b)) => Some(a.precedence(b)),
        (Value::Array(a), Value::Array(b)) => {
            let mut orders = a
                .iter()
                .zip(b.iter())
                .map(|(a, b)| with_stack(|| ruby_compare(a, b)));
            orders
                .find(|order| *order != Some(Ordering::Equal))
                .unwrap_or(Some(a.len().cmp(&b.len())))
        }
        _ => compare_numbers(left, right)
            .or_else(|| ruby_equals(left, right).then_some(Ordering::Equal)),
    }
}

fn search(regex: &Regex, subject: &Value, captures: &mut Option<Array>) -> Result<bool> {
    let text = match subject {
        Value::Str(text) => text,
        Value::RawStr(_) => {
            bail!("a string that is not valid UTF-8 can't be matched with a regular expression")
        }
        _ => return Ok(false),
    };
    let Some(found) = regex.captures(text)? else {
        return Ok(false);
    };
    *captures = Some(found.groups(text).collect());
    Ok(true)
}

fn as_version(value: &Value) -> Option<SemVer> {
    match value {
        Value::SemVer(version) => Some(version.clone()),
        other => SemVer::parse(other.as_str()?).ok(),
    }
}

fn in_range(value: &Value, range: &SemVerRange) -> bool {
    as_version(value).is_some_and(|version| range.includes(&version))
}

/// Puppet asks only whether arguments for `Init[T]` have the right types, and not whether they
/// convert. That is known here for single values alone.
fn is_of_type(value: &Value, data_type: &Type) -> Result<bool> {
    let is_instance = data_type.is_instance(value);
    let is_several = match value {
        Value::Array(arguments) => !arguments.is_empty(),
        other => other.as_hash().is_some(),
    };
    if !is_instance
        && is_several
        && let TypeKind::Init {
            target: Some(target),
            ..
        } = data_type.resolved().kind()
        && !matches!(target.resolved().kind(), TypeKind::Object { .. })
    {
        let error = bunraku_base::error!(
            "matching {data_type} with arguments that do not convert is not supported"
        );
        return Err(error.of_kind(bunraku_base::DiagnosticKind::Unsupported));
    }
    Ok(is_instance)
}

/// Whether `value` matches an option of a `case` or a selector.
pub fn matches(value: &Value, pattern: &Value, captures: &mut Option<Array>) -> Result<bool> {
    Ok(match (value, pattern) {
        (_, Value::Default) => true,
        (_, Value::Regexp(regex)) => search(regex, value, captures)?,
        (_, Value::Type(data_type)) if !data_type.is_attribute() => is_of_type(value, data_type)?,
        (_, Value::SemVer(version)) => as_version(value).as_ref() == Some(version),
        (_, Value::SemVerRange(range)) => in_range(value, range),
        (Value::Array(values), Value::Array(patterns)) => {
            values.len() == patterns.len()
                && all_match(values.iter().zip(patterns.iter()), captures)?
        }
        (Value::Hash(values), Value::Hash(patterns)) => {
            let undef = Value::Undef;
            let pairs = patterns
                .iter()
                .map(|(key, pattern)| (values.get(key).unwrap_or(&undef), pattern));
            all_match(pairs, captures)?
        }
        _ => equals(pattern, value),
    })
}

fn all_match<'v>(
    pairs: impl Iterator<Item = (&'v Value, &'v Value)>,
    captures: &mut Option<Array>,
) -> Result<bool> {
    for (value, pattern) in pairs {
        if !with_stack(|| matches(value, pattern, captures))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// `value =~ pattern`.
pub fn match_operator(
    value: &Value,
    pattern: &Value,
    captures: &mut Option<Array>,
) -> Result<bool> {
    let regex = match pattern {
        Value::Type(data_type) => return is_of_type(value, data_type),
        Value::SemVerRange(range) => return Ok(in_range(value, range)),
        Value::Regexp(regex) => regex,
        Value::Str(source) => &Regex::new(source)?,
        other => bail!(
            "the right side of a match must be a regular expression or a type, not {}",
            other.described()
        ),
    };
    if !value.is_string() {
        bail!(
            "only a String can be matched with a regular expression, not {}",
            value.described()
        );
    }
    search(regex, value, captures)
}

/// `needle in haystack`.
pub fn is_in(needle: &Value, haystack: &Value, captures: &mut Option<Array>) -> Result<bool> {
    Ok(match (needle, haystack) {
        (Value::Str(needle), Value::Str(text)) => downcase(text).contains(&downcase(needle)),
        (Value::Regexp(regex), Value::Str(_) | Value::RawStr(_)) => {
            search(regex, haystack, captures)?
        }
        (Value::Int(number), Value::Binary(bytes)) => {
            u8::try_from(*number).is_ok_and(|byte| bytes.contains(&byte))
        }
        (_, Value::Binary(bytes)) => needle
            .as_bytes()
            .is_some_and(|part| part.is_empty() || bytes.windows(part.len()).any(|at| at == part)),
        (_, Value::Array(array)) => is_among(needle, array.iter(), captures)?,
        (_, Value::Hash(hash)) => is_among(needle, hash.keys(), captures)?,
        (_, Value::SemVerRange(range)) => in_range(needle, range),
        _ => false,
    })
}

fn is_among<'v>(
    needle: &Value,
    all: impl Iterator<Item = &'v Value>,
    captures: &mut Option<Array>,
) -> Result<bool> {
    for element in all {
        let found = match needle {
            Value::Regexp(_) | Value::Type(_) => matches(element, needle, captures)?,
            Value::Str(_) | Value::SemVer(_) => matches(needle, element, captures)?,
            _ => equals(element, needle),
        };
        if found {
            return Ok(true);
        }
    }
    Ok(false)
}
