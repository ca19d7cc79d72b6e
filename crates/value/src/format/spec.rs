//! The flags, width and precision of one `%` directive.

use bunraku_base::{Result, bail};

use crate::number::take_digits;

/// The widest field, and the most digits, that a format may ask for.
const WIDTH_LIMIT: usize = 10_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spec {
    /// `-`: the padding goes on the right.
    pub left: bool,
    /// `0`: a number is padded with zeros.
    pub zeros: bool,
    /// `+`: a positive number gets that sign.
    pub plus: bool,
    /// A space: a positive number gets one in place of a sign.
    pub space: bool,
    /// `#`: the other form, such as `0x` before hexadecimal digits.
    pub alternate: bool,
    pub width: Option<usize>,
    pub precision: Option<usize>,
}

impl Spec {
    /// Turns on the flag `letter`. False if there is no such flag.
    pub fn set_flag(&mut self, letter: char) -> bool {
        match letter {
            '-' => self.left = true,
            '0' => self.zeros = true,
            '+' => self.plus = true,
            ' ' => self.space = true,
            '#' => self.alternate = true,
            _ => return false,
        }
        true
    }

    /// Cuts text to the precision and pads it to the width.
    pub fn text(&self, text: &str) -> String {
        let cut = self
            .precision
            .and_then(|most| text.char_indices().nth(most));
        self.padded(cut.map_or(text, |(end, _)| &text[..end]))
    }

    pub fn padded(&self, text: &str) -> String {
        let padding = " ".repeat(self.width.unwrap_or(0).saturating_sub(text.chars().count()));
        if self.left {
            [text, &padding].concat()
        } else {
            padding + text
        }
    }

    pub fn sign(&self, negative: bool) -> &'static str {
        if negative {
            "-"
        } else if self.plus {
            "+"
        } else if self.space {
            " "
        } else {
            ""
        }
    }

    /// Pads a number; with the flag `0`, by putting `filler` between `prefix` and `digits`.
    pub fn number(&self, prefix: &str, filler: &str, digits: &str) -> String {
        let width = if self.zeros && !self.left {
            self.width.unwrap_or(0)
        } else {
            0
        };
        let missing = width.saturating_sub(prefix.len() + digits.len());
        self.padded(&[prefix, &filler.repeat(missing), digits].concat())
    }
}

pub(super) fn limited(count: u64) -> Result<usize> {
    if count > WIDTH_LIMIT as u64 {
        bail!("a width or precision of {count} is past the limit of {WIDTH_LIMIT}");
    }
    Ok(count as usize)
}

/// Takes the digits that `rest` starts with.
pub(super) fn take_count(rest: &mut &str) -> Result<Option<usize>> {
    match take_digits(rest, usize::MAX) {
        Some(digits) => limited(digits.parse().unwrap_or(u64::MAX)).map(Some),
        None => Ok(None),
    }
}
