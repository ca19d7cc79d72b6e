//! `new` for `Integer`, `Float`, `Numeric` and `Boolean`.

use bunraku_base::Result;

use super::{by_name, unfit};
use crate::Value;
use crate::number::{self, all_digits, ruby_big_integer, split_sign};
use crate::text::is_space;

/// The text without a `+` and without the blanks that may follow its sign, and then its digits.
fn signed(text: &str) -> (String, &str) {
    let (negative, rest) = split_sign(text);
    let digits = rest.trim_start_matches(is_space);
    let sign = if negative { "-" } else { "" };
    (format!("{sign}{digits}"), digits)
}

/// Whether nothing but spaces and tabs stands between the sign, if any, and the digits.
fn has_plain_gap(text: &str) -> bool {
    let (_, rest) = split_sign(text);
    !rest.trim_start_matches([' ', '\t']).starts_with(is_space)
}

/// Puppet lets any white space lead a number, but only spaces and tabs follow a sign.
fn has_broken_sign(text: &str) -> bool {
    text.starts_with(['+', '-']) && !has_plain_gap(text)
}

/// Whether the digits start with `0x` or `0b`.
fn is_prefixed(digits: &str) -> bool {
    match digits.as_bytes() {
        [b'0', b'x' | b'X', rest @ ..] => rest.iter().all(u8::is_ascii_hexdigit),
        [b'0', b'b' | b'B', rest @ ..] => rest.iter().all(|digit| matches!(digit, b'0' | b'1')),
        _ => false,
    }
}

/// Applies the argument `abs`, and turns a failed conversion into an error.
fn finish(
    type_name: &str,
    arguments: &[Value],
    number: Option<Value>,
    absolute: Option<Value>,
) -> Result<Value> {
    let number = match (number, absolute) {
        (number, None | Some(Value::Bool(false))) => number,

        (Some(number), Some(Value::Bool(true))) => number::absolute(&number),
        _ => None,
    };
    number.ok_or_else(|| unfit(type_name, arguments))
}

/// A number, a boolean or a time as a number.
fn plain(from: &Value) -> Option<Value> {
    match from {
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => Some(from.clone()),
        Value::Bool(flag) => Some(i64::from(*flag).into()),
        Value::Timestamp(time) => Some(time.seconds().into()),
        Value::Timespan(span) => Some(span.seconds().into()),
        _ => None,
    }
}

pub(super) fn integer(arguments: &[Value]) -> Result<Value> {
    let [from, radix, absolute] = by_name("Integer", arguments, ["from", "radix", "abs"])?;
    let radix = match radix {
        None | Some(Value::Default) => None,
        Some(Value::Int(radix @ (2 | 8 | 10 | 16))) => Some(radix as u32),
        Some(_) => return Err(unfit("Integer", arguments).hint("the radix can be 2, 8, 10 or 16")),
    };
    let number = match from.unwrap_or_default() {
        Value::Str(text) if has_broken_sign(&text) => None,
        Value::Str(text) => {
            let (text, digits) = signed(&text);
            if all_digits(digits) || is_prefixed(digits) {
                ruby_big_integer(&text, radix)
            } else {
                None
            }
        }
        Value::Float(number) => number::whole_part(number),
        Value::Timestamp(time) => Some(time.whole_seconds().into()),
        Value::Timespan(span) => Some(span.whole_seconds().into()),
        other => plain(&other),
    };
    finish("Integer", arguments, number, absolute)
}

/// A leading zero is allowed only where the rest could be octal.
fn from_text(written: &str) -> Option<Value> {
    let (text, digits) = signed(written);
    // Binary digits are known only at the very start.
    if (digits.starts_with("0b") || digits.starts_with("0B")) && digits != written {
        return None;
    }
    if is_prefixed(digits) || all_digits(digits) {
        return ruby_big_integer(&text, None);
    }
    let padded =
        digits.starts_with('0') && digits[1..].starts_with(|next: char| next.is_ascii_digit());
    if padded || text.ends_with(is_space) || digits.starts_with(['-', '+']) {
        return None;
    }
    number::parse(&text)
}

fn float_from_text(text: &str) -> Option<f64> {
    let (number, digits) = signed(text);
    if !all_digits(digits) {
        return from_text(text)?.as_f64();
    }
    // Digits with a leading zero must be valid as octal, and yet are read as decimal.
    if digits.starts_with('0') && from_text(text).is_none() {
        return None;
    }
    number.parse().ok()
}

pub(super) fn float(arguments: &[Value]) -> Result<Value> {
    let [from, absolute] = by_name("Float", arguments, ["from", "abs"])?;
    let number = match from.unwrap_or_default() {
        Value::Str(text) if has_broken_sign(&text) => None,
        Value::Str(text) => float_from_text(&text),
        other => plain(&other).and_then(|number| number.as_f64()),
    };
    finish("Float", arguments, number.map(Value::Float), absolute)
}

pub(super) fn numeric(arguments: &[Value]) -> Result<Value> {
    let [from, absolute] = by_name("Numeric", arguments, ["from", "abs"])?;
    let number = match from.unwrap_or_default() {
        Value::Str(text) if !has_plain_gap(&text) => None,
        Value::Str(text) => from_text(&text),
        other => plain(&other),
    };
    finish("Numeric", arguments, number, absolute)
}

pub(super) fn boolean(from: &Value) -> Result<bool> {
    let flag = match from.as_str().map(str::to_ascii_lowercase).as_deref() {
        Some("true" | "yes" | "y") => Some(true),
        Some("false" | "no" | "n") => Some(false),
        _ => from.as_bool().or(from.as_f64().map(|number| number != 0.0)),
    };
    flag.ok_or_else(|| {
        unfit("Boolean", std::slice::from_ref(from))
            .hint("the words are true, false, yes, no, y and n")
    })
}
