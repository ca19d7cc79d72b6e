//! Numbers from text, by the rules of the language and by those of Ruby's several conversions.

use crate::text::is_space;
use crate::{Value, big_int};

/// A number as the language reads one: decimal, `0x` hexadecimal, `0` octal or a float, with a sign
/// and blanks.
pub fn parse(text: &str) -> Option<Value> {
    let (negative, digits) = split_sign(text.trim_matches([' ', '\t']));
    let digits = digits.trim_start_matches([' ', '\t']);
    if let Some(hex) = digits
        .strip_prefix("0x")
        .or_else(|| digits.strip_prefix("0X"))
    {
        return integer(negative, hex, 16).map(Value::Int);
    }
    if all_digits(digits) {
        let radix = if digits.starts_with('0') { 8 } else { 10 };
        return integer(negative, digits, radix).map(Value::Int);
    }
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    let exponent = exponent.strip_prefix('-').unwrap_or(exponent);
    if !all_digits(whole) || !all_digits(fraction) || !all_digits(exponent) {
        return None;
    }
    let number: f64 = digits.parse().ok()?;
    if !number.is_finite() {
        return None;
    }
    Some(Value::Float(if negative { -number } else { number }))
}

pub(crate) fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Takes the digits that `rest` starts with, but no more than `most`. `None` if there are none.
pub(crate) fn take_digits<'t>(rest: &mut &'t str, most: usize) -> Option<&'t str> {
    let count = rest
        .bytes()
        .take(most)
        .take_while(u8::is_ascii_digit)
        .count();
    let (digits, after) = rest.split_at(count);
    *rest = after;
    (!digits.is_empty()).then_some(digits)
}

/// Whether the text starts with `-`, and the text without its sign.
pub(crate) fn split_sign(text: &str) -> (bool, &str) {
    (
        text.starts_with('-'),
        text.strip_prefix(['-', '+']).unwrap_or(text),
    )
}

fn integer(negative: bool, digits: &str, radix: u32) -> Option<i64> {
    big_integer(negative, digits, radix)?.as_int()
}

fn big_integer(negative: bool, digits: &str, radix: u32) -> Option<Value> {
    // The parser would take a second sign.
    if digits.starts_with(['+', '-']) {
        return None;
    }
    if negative {
        big_int::parse(&format!("-{digits}"), radix)
    } else {
        big_int::parse(digits, radix)
    }
}

/// Takes out underscores, which Ruby allows singly between digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |letter: char| letter.is_digit(radix);
    let fits = |(at, _): (usize, _)| {
        text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit)
    };
    text.match_indices('_')
        .all(fits)
        .then(|| text.replace('_', ""))
}

/// As [`ruby_big_integer`], for a number that fits in 64 bits.
pub fn ruby_integer(text: &str, radix: Option<u32>) -> Option<i64> {
    ruby_big_integer(text, radix)?.as_int()
}

/// Ruby's `Integer(text, radix)`. Without a radix, a prefix decides.
pub fn ruby_big_integer(text: &str, radix: Option<u32>) -> Option<Value> {
    let (negative, digits) = split_sign(text.trim_matches(is_space));
    let prefixed = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'b' | b'B', ..] => Some(2),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'd' | b'D', ..] => Some(10),
        _ => None,
    };
    let (digits, radix) = match prefixed.filter(|found| radix.is_none_or(|wanted| wanted == *found))
    {
        Some(radix) => (&digits[2..], radix),
        None => (
            digits,
            radix.unwrap_or(if digits.starts_with('0') { 8 } else { 10 }),
        ),
    };
    if !(2..=36).contains(&radix) {
        return None;
    }
    big_integer(negative, &without_underscores(digits, radix)?, radix)
}

/// Ruby's `Float(text)`.
pub fn ruby_float(text: &str) -> Option<f64> {
    let text = text.trim_matches(is_space);
    if text.contains(['x', 'X']) {
        return ruby_integer(text, None).map(|number| number as f64);
    }
    if float_prefix(text) != text {
        return None;
    }
    text.replace('_', "").parse().ok()
}

/// Ruby's `String#to_i`: the number that the text starts with, or 0. `None` if it needs more than
/// 64 bits.
pub fn leading_integer(text: &str) -> Option<i64> {
    let (negative, rest) = split_sign(text.trim_start_matches(is_space));
    let rest = rest
        .strip_prefix("0d")
        .or_else(|| rest.strip_prefix("0D"))
        .unwrap_or(rest);
    match &rest[..digit_run(rest)] {
        "" => Some(0),
        digits => integer(negative, &digits.replace('_', ""), 10),
    }
}

/// Ruby's `String#to_f`.
pub fn leading_float(text: &str) -> f64 {
    float_prefix(text.trim_start_matches(is_space))
        .replace('_', "")
        .parse()
        .unwrap_or(0.0)
}

/// The length of the leading digits, with single underscores between them.
fn digit_run(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    (0..bytes.len())
        .take_while(|&at| is_digit(at) || (at > 0 && bytes[at] == b'_' && is_digit(at + 1)))
        .count()
}

/// The longest start of the text that has the form of a float.
fn float_prefix(text: &str) -> &str {
    let mut end = text.len() - split_sign(text).1.len();
    end += digit_run(&text[end..]);
    if let Some(length @ 1..) = text[end..].strip_prefix('.').map(digit_run) {
        end += 1 + length;
    }
    if let Some((_, exponent)) = text[end..].strip_prefix(['e', 'E']).map(split_sign)
        && digit_run(exponent) > 0
    {
        end = text.len() - exponent.len() + digit_run(exponent);
    }
    &text[..end]
}

/// A number without its sign.
pub fn absolute(number: &Value) -> Option<Value> {
    if let Value::Float(number) = number {
        return Some(number.abs().into());
    }
    let (_, magnitude) = number.as_big_int()?.into_parts();
    Some(num_bigint::BigInt::from(magnitude).into())
}

/// The whole part of a finite float, as an `Integer` of any size.
pub fn whole_part(number: f64) -> Option<Value> {
    match truncate(number) {
        Some(small) => Some(small.into()),
        None => big_int::truncate(number).map(Value::from),
    }
}

/// The whole part of a float, if it fits.
pub fn truncate(number: f64) -> Option<i64> {
    (number >= i64::MIN as f64 && number < -(i64::MIN as f64)).then_some(number as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_language_reads_four_forms() {
        for (text, number) in [
            (" 2 ", Value::Int(2)),
            ("-0x10", (-16).into()),
            ("010", 8.into()),
            ("1e2", 1e2.into()),
        ] {
            assert_eq!(parse(text), Some(number), "{text}");
        }
        for text in [
            "",
            "08",
            "1.",
            ".5",
            "0x",
            "0x+1",
            "1_0",
            "9223372036854775808",
            "nan",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn ruby_is_strict_or_takes_a_prefix() {
        assert_eq!(
            (ruby_integer("0b1_01", None), ruby_integer("1__0", None)),
            (Some(5), None)
        );
        assert_eq!((ruby_float(".5e1"), ruby_float("1.x")), (Some(5.0), None));
        assert_eq!(
            (leading_integer(" -1_2ab"), leading_float("1.5e")),
            (Some(-12), 1.5)
        );
    }
}
