//! The flags, width and precision of one `%` directive.

use bunraku_base::{Result, bail};

/// The widest field, and the most digits, that a format may ask for.
const WIDTH_LIMIT: usize = 10_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spec {
    pub left: bool,
    pub zeros: bool,
    pub plus: bool,
    pub space: bool,
    pub alternate: bool,
    pub width: Option<usize>,
    pub precision: Option<usize>,
}

impl Spec {
    /// Whether `letter` was a flag.
    pub fn set_flag(&mut self, letter: char) -> bool {
        *match letter {
            '-' => &mut self.left,
            '0' => &mut self.zeros,
            '+' => &mut self.plus,
            ' ' => &mut self.space,
            '#' => &mut self.alternate,
            _ => return false,
        } = true;
        true
    }

    /// Cuts text to the precision and pads it to the width.
    pub fn text(&self, text: &str) -> String {
        self.padded(
            self.precision
                .and_then(|most| text.char_indices().nth(most))
                .map_or(text, |(end, _)| &text[..end]),
        )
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
        [(negative, "-"), (self.plus, "+"), (self.space, " ")]
            .into_iter()
            .find(|(on, _)| *on)
            .map_or("", |(_, sign)| sign)
    }

    /// Pads a number; with the flag `0`, by putting `filler` between `prefix` and `digits`.
    pub fn number(&self, prefix: &str, filler: &str, digits: &str) -> String {
        let missing = if self.zeros && !self.left {
            self.width.unwrap_or(0)
        } else {
            0
        };
        self.padded(
            &[
                prefix,
                &filler.repeat(missing.saturating_sub(prefix.len() + digits.len())),
                digits,
            ]
            .concat(),
        )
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
    let digits;
    (digits, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    (!digits.is_empty())
        .then(|| limited(digits.parse().unwrap_or(u64::MAX)))
        .transpose()
}
