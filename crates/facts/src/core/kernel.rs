//! `kernel`, `kernelrelease`, `kernelversion` and `kernelmajversion`.

use rustix::system::uname;

pub(super) fn name() -> String {
    uname().sysname().to_string_lossy().into_owned()
}

pub(super) fn release() -> String {
    uname().release().to_string_lossy().into_owned()
}

pub(super) fn hardware() -> String {
    uname().machine().to_string_lossy().into_owned()
}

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
