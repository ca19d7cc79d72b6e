//! Lengths of time, as settings have them.

use std::time::Duration;

/// Seconds, or a number with `s`, `m`, `h`, `d` or `y`.
pub fn duration(text: &str) -> Option<Duration> {
    let units = [
        ('s', 1),
        ('m', 60),
        ('h', 3600),
        ('d', 86_400),
        ('y', 365 * 86_400),
    ];
    let (digits, unit) = units
        .iter()
        .find_map(|&(letter, unit)| Some((text.strip_suffix(letter)?, unit)))
        .unwrap_or((text, 1));
    Some(Duration::from_secs(
        u64::from(digits.parse::<u32>().ok()?) * unit,
    ))
}
