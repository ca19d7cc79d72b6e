//! Lengths of time as settings spell them, such as `30m`.

use std::time::Duration;

/// Each suffix, and the seconds that it stands for.
const UNITS: [(char, u64); 5] = [
    ('s', 1),
    ('m', 60),
    ('h', 3600),
    ('d', 86_400),
    ('y', 365 * 86_400),
];

/// Reads a number of seconds, or a number followed by `s`, `m`, `h`, `d` or `y`.
pub fn duration(text: &str) -> Option<Duration> {
    let (digits, unit) = UNITS
        .iter()
        .find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))
        .unwrap_or((text, 1));
    let count: u32 = digits.parse().ok()?;
    Some(Duration::from_secs(u64::from(count) * unit))
}
