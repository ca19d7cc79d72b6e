//! `kernel`, `kernelrelease`, `kernelversion` and `kernelmajversion`.

pub(super) use bunraku_system::kernel::{hardware, name, release};

/// At most this many of the numbers that the release starts with.
pub(super) fn version(parts: usize) -> String {
    let release = release();
    let numbers = release
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .next()
        .unwrap_or_default();
    numbers
        .split('.')
        .filter(|number| !number.is_empty())
        .take(parts)
        .collect::<Vec<_>>()
        .join(".")
}
