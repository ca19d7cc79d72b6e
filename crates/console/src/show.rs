//! Numbers, lengths of time and values, as people read them.

use std::borrow::Borrow;

use bunraku_value::{Value, json};
use jiff::Timestamp;

/// In seconds.
const YEAR: usize = 365 * 86_400;

/// Such as "10,000".
pub(crate) fn number(count: impl Borrow<usize>) -> String {
    let digits = count.borrow().to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Such as "1 node" or "1,200 nodes".
pub(crate) fn amount(count: impl Borrow<usize>, noun: &str) -> String {
    let ending = if *count.borrow() == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", number(count))
}

/// A share that is neither none nor all never rounds to those.
pub(crate) fn share(part: usize, whole: usize) -> String {
    match part * 100 / whole.max(1) {
        0 if part > 0 => "<1%".into(),
        99 => "99%".into(),
        _ => format!("{:.0}%", part as f64 * 100.0 / whole.max(1) as f64),
    }
}

/// How long something took.
pub(crate) fn duration(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.0} ms", seconds.max(0.0) * 1000.0)
    } else if seconds < 60.0 {
        format!("{seconds:.1} s")
    } else {
        format!("{} min {} s", seconds as u64 / 60, seconds as u64 % 60)
    }
}

/// Such as "5 min ago" or "in 3 days".
pub(crate) fn relative(time: Timestamp, now: Timestamp) -> String {
    let seconds = now.as_second() - time.as_second();
    let length = match seconds.unsigned_abs() as usize {
        0..60 => return "just now".into(),
        short @ 60..3600 => format!("{} min", short / 60),
        medium @ 3600..172_800 => format!("{} h", medium / 3600),
        long @ 172_800..63_072_000 => amount(long / 86_400, "day"),
        longer => amount((longer + YEAR / 2) / YEAR, "year"),
    };
    if seconds > 0 {
        format!("{length} ago")
    } else {
        format!("in {length}")
    }
}

/// Text as it is, nothing for `undef`, and JSON for the rest.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::Undef => String::new(),
        Value::Array(_) | Value::Hash(_) => {
            json::to_string(value).unwrap_or_else(|_| value.to_string())
        }
        _ => value.to_string(),
    }
}

/// At most `limit` characters, and a mark if there were more.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_well() {
        assert_eq!(amount(1_234_567, "node"), "1,234,567 nodes");
        assert_eq!(amount(1, "node"), "1 node");
        assert_eq!(share(1, 10_000), "<1%");
        assert_eq!(share(9_999, 10_000), "99%");
        assert_eq!(share(0, 0), "0%");
        assert_eq!(duration(61.5), "1 min 1 s");
        assert_eq!(clipped("ééé", 2), "éé…");
        let at = |second| Timestamp::from_second(second).unwrap();
        assert_eq!(relative(at(0), at(7300)), "2 h ago");
        assert_eq!(relative(at(3 * 86_400), at(0)), "in 3 days");
    }
}
