//! What text without quotes means to Psych.

use crate::Value;
use crate::number::{all_digits, take_digits};
use crate::text::cut;

pub(super) enum Meaning {
    Text,
    Value(Value),
    Date,
    /// Such as `2024-02-30`. Psych refuses to read it, and yet writes it without quotes.
    NoSuchDate,
    /// Such as `0x_`, on which Psych fails.
    BrokenNumber,
    HugeInteger,
}

pub(super) fn meaning(text: &str) -> Meaning {
    let value = match text.as_bytes() {
        [] => Some(Value::Undef),
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] if !text.contains('\n') => {
            return number_or_date(text);
        }
        [b':', _, ..] if !text.contains('\n') => {
            Some(Value::Symbol(symbol_name(&text[1..]).into()))
        }
        bytes if bytes.len() <= 5 => keyword(text),
        _ => None,
    };
    value.map_or(Meaning::Text, Meaning::Value)
}

fn keyword(text: &str) -> Option<Value> {
    let word = text.strip_suffix('\n').unwrap_or(text);
    let among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if text == "~" || among(&["null"]) {
        Some(Value::Undef)
    } else if among(&["yes", "true", "on"]) {
        Some(true.into())
    } else if among(&["no", "false", "off"]) {
        Some(false.into())
    } else {
        None
    }
}

fn symbol_name(text: &str) -> &str {
    let quoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.rsplit_once(quote));
    quoted.map_or(text, |(name, _)| name.strip_prefix(':').unwrap_or(name))
}

fn number_or_date(text: &str) -> Meaning {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    if let Some(exists) = date(text) {
        if exists {
            Meaning::Date
        } else {
            Meaning::NoSuchDate
        }
    } else if unsigned.eq_ignore_ascii_case(".inf") {
        Meaning::Value((f64::INFINITY * f64::from(sign)).into())
    } else if text.eq_ignore_ascii_case(".nan") {
        Meaning::Value(f64::NAN.into())
    } else if unsigned.contains(':') {
        base_60(unsigned, sign).unwrap_or(Meaning::Text)
    } else if unsigned.contains('.') {
        float(unsigned, sign).unwrap_or(Meaning::Text)
    } else {
        integer(unsigned, sign).unwrap_or(Meaning::Text)
    }
}

fn digits_and(text: &str, separators: &[u8]) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_digit() || separators.contains(&byte))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_digit())
}

fn integer(text: &str, sign: i32) -> Option<Meaning> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'b', ..] => (2, &text[2..]),
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', ..] => (8, text),
        _ if text.split([',', '_']).all(starts_with_digit) => (10, text),
        _ => return None,
    };
    let is_allowed = |letter: char| letter.is_digit(radix) || matches!(letter, ',' | '_');
    if digits.is_empty() || !digits.chars().all(is_allowed) {
        return None;
    }
    let mut digits = digits.replace([',', '_'], "");
    if digits.is_empty() {
        return Some(Meaning::BrokenNumber);
    }
    if sign < 0 {
        digits.insert(0, '-');
    }
    Some(crate::big_int::parse(&digits, radix).map_or(Meaning::HugeInteger, Meaning::Value))
}

fn float(text: &str, sign: i32) -> Option<Meaning> {
    let (whole, rest) = text.split_once('.')?;
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
    let valid = (whole.is_empty() || starts_with_digit(whole))
        && digits_and(whole, b"_,")
        && digits_and(fraction, b"")
        && exponent.strip_prefix(['+', '-']).is_some_and(all_digits);
    if !valid || text == "." {
        return None;
    }
    Some(match text.replace([',', '_'], "").parse::<f64>() {
        Ok(number) => Meaning::Value((number * f64::from(sign)).into()),
        Err(_) => Meaning::BrokenNumber,
    })
}

/// A number in base 60. Psych reads `12:30` as hours and minutes, which makes 45,000 seconds, and
/// applies a sign to the hours alone.
fn base_60(text: &str, sign: i32) -> Option<Meaning> {
    let (whole, fraction) = cut(text, '.');
    let (hours, rest) = whole.split_once(':')?;
    let is_sixtieth =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    let parts: Vec<_> = rest.split(':').collect();
    let valid = starts_with_digit(hours)
        && digits_and(hours, b"_")
        && digits_and(fraction.unwrap_or(""), b"_");
    if !valid || parts.len() > 2 || !parts.iter().copied().all(is_sixtieth) {
        return None;
    }
    // As in Ruby's `to_i`, a double underscore ends the number.
    let leading = |digits: &str| {
        digits
            .split("__")
            .next()
            .unwrap_or_default()
            .replace('_', "")
    };
    let hours = leading(hours)
        .parse::<i64>()
        .ok()
        .and_then(|hours| hours.checked_mul(3600 * i64::from(sign)));
    let lesser: i64 = parts
        .iter()
        .zip([60, 1])
        .map(|(part, unit)| part.parse().unwrap_or(0) * unit)
        .sum();
    let Some(seconds) = hours.and_then(|hours| hours.checked_add(lesser)) else {
        return Some(Meaning::HugeInteger);
    };
    let Some(fraction) = fraction else {
        return Some(Meaning::Value(seconds.into()));
    };
    let fraction: f64 = format!("0.{}", leading(fraction)).parse().ok()?;
    let unit = if parts.len() == 1 { 60.0 } else { 1.0 };
    Some(Meaning::Value((seconds as f64 + fraction * unit).into()))
}

/// Takes a number of `least` to `most` digits from the front.
fn take_number(text: &mut &str, least: usize, most: usize) -> Option<u32> {
    let digits = take_digits(text, most)?;
    if digits.len() < least {
        return None;
    }
    digits.parse().ok()
}

/// Takes `mark`, and then a number of `least` to two digits.
fn take_after(text: &mut &str, mark: char, least: usize) -> Option<u32> {
    *text = text.strip_prefix(mark)?;
    take_number(text, least, 2)
}

/// For text with the form of a date, whether there is such a day and time.
fn date(text: &str) -> Option<bool> {
    let mut rest = text.strip_prefix('-').unwrap_or(text);
    let mut date = || {
        Some((
            take_number(&mut rest, 4, 4)?,
            take_after(&mut rest, '-', 1)?,
            take_after(&mut rest, '-', 1)?,
        ))
    };
    let (year, month, day) = date()?;
    let is_in_range = (1..=12).contains(&month) && (1..=31).contains(&day);
    if !rest.is_empty() {
        return Some(time_of_day(rest)? && is_in_range);
    }
    if month > 12 || day > 31 || text.starts_with('-') {
        return None;
    }
    let last_day = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    Some(is_in_range && day <= last_day)
}

/// For text with the form of a time, with a fraction and a zone or without, whether there is one.
fn time_of_day(text: &str) -> Option<bool> {
    let mut rest = match text.as_bytes() {
        [b'T' | b't', ..] => &text[1..],
        [b' ' | b'\t', ..] => text.trim_ascii_start(),
        _ => return None,
    };
    let mut take_time = || {
        let hour = take_number(&mut rest, 1, 2)?;
        let minute = take_after(&mut rest, ':', 2)?;
        let second = take_after(&mut rest, ':', 2)?;
        Some((hour, minute, second))
    };
    let exists = matches!(take_time()?, (..24, ..60, ..=60) | (24, 0, 0));
    if let Some(fraction) = rest.strip_prefix('.') {
        rest = fraction.trim_start_matches(|letter: char| letter.is_ascii_digit());
    }
    (rest.is_empty() || is_zone(rest.trim_ascii_start())).then_some(exists)
}

fn is_zone(text: &str) -> bool {
    let Some(mut rest) = text.strip_prefix(['+', '-']) else {
        return text == "Z";
    };
    let has_hours = take_number(&mut rest, 1, 2).is_some();
    let minutes = rest.strip_prefix(':').unwrap_or(rest);
    has_hours && minutes.len() <= 2 && digits_and(minutes, b"")
}
