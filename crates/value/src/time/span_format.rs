//! Timespans to and from text.
//!
//! The largest unit in a format takes all that the smaller ones cannot hold: with `%H:%M`, two days
//! are `48:00`.

use bunraku_base::{Result, bail, error};

use super::strftime::Directive;
use super::strptime::fraction;
use super::{NANOS_PER_SECOND as SECOND, Timespan};
use crate::number::take_digits;

/// The formats that are tried when none is given. A timespan prints in the first.
pub(super) const FORMATS: [&str; 8] = [
    "%D-%H:%M:%S.%-N",
    "%H:%M:%S.%-N",
    "%M:%S.%-N",
    "%S.%-N",
    "%D-%H:%M:%S",
    "%H:%M:%S",
    "%D-%H:%M",
    "%S",
];

struct Unit {
    letter: char,
    nanos: i128,
    /// How many of this unit make the next larger one.
    per_next: i128,
    /// The digits that it has unless the format gives a width.
    width: usize,
}

/// The largest first.
#[rustfmt::skip]
const UNITS: [Unit; 6] = [
    Unit { letter: 'D', nanos: 86_400 * SECOND, per_next: i128::MAX, width: 1 },
    Unit { letter: 'H', nanos: 3600 * SECOND, per_next: 24, width: 2 },
    Unit { letter: 'M', nanos: 60 * SECOND, per_next: 60, width: 2 },
    Unit { letter: 'S', nanos: SECOND, per_next: 60, width: 2 },
    Unit { letter: 'L', nanos: 1_000_000, per_next: 1000, width: 3 },
    Unit { letter: 'N', nanos: 1, per_next: SECOND, width: 9 },
];

enum Piece<'f> {
    Text(&'f str),
    /// With its position in `UNITS`.
    Field(Directive<'f>, usize),
}

/// The pieces, and the position of the largest unit among them.
fn pieces(format: &str) -> Result<(Vec<Piece<'_>>, usize)> {
    let mut pieces = Vec::new();
    let mut largest = UNITS.len();
    let mut rest = format;
    while let Some((text, after)) = rest.split_once('%') {
        rest = after;
        pieces.push(Piece::Text(text));
        let mut directive = Directive::take(&mut rest)?;
        let written = &after[..after.len() - rest.len()];
        if !directive.is_simple(written) {
            bail!("a Timespan has no %{written}: of the flags, use one of -, 0 and _");
        }
        // A zero after the one flag belongs to the width.
        if directive.flags.len() > 1 {
            directive.flags = &directive.flags[..1];
            directive.width.get_or_insert(0);
        }
        match UNITS
            .iter()
            .position(|unit| unit.letter == directive.letter)
        {
            Some(unit) => {
                largest = largest.min(unit);
                pieces.push(Piece::Field(directive, unit));
            }
            None if directive.letter == '%' => pieces.push(Piece::Text("%")),
            None => bail!(
                "a Timespan has no %{}: use %D, %H, %M, %S, %L or %N",
                directive.letter
            ),
        }
    }
    pieces.push(Piece::Text(rest));
    Ok((pieces, largest))
}

impl Timespan {
    pub fn strftime(self, format: &str) -> Result<String> {
        let (pieces, largest) = pieces(format)?;
        // Only the first field of that unit takes what the others cannot hold.
        let mut largest = Some(largest);
        let mut out = String::from(if self.seconds < 0 { "-" } else { "" });
        for piece in pieces {
            match piece {
                Piece::Text(text) => out += text,
                Piece::Field(directive, unit) => {
                    let is_largest = largest.take_if(|largest| *largest == unit).is_some();
                    out += &field(&directive, &UNITS[unit], is_largest, self.nanos().abs());
                }
            }
        }
        Ok(out)
    }

    /// By the first format that fits. No formats means the usual ones.
    pub fn parse(text: &str, formats: &[&str]) -> Result<Self> {
        let formats = if formats.is_empty() {
            &FORMATS
        } else {
            formats
        };
        for format in formats {
            let (pieces, largest) = pieces(format)?;
            if UNITS.get(largest).is_some_and(|unit| unit.nanos < SECOND) {
                bail!("the format '{format}' has a fraction but no whole unit");
            }
            if let Some(nanos) = read(text.strip_prefix('-').unwrap_or(text), &pieces, largest) {
                return Self::from_nanos(if text.starts_with('-') { -nanos } else { nanos });
            }
        }
        Err(error!("'{text}' is not a Timespan")
            .hint(format!("these formats were tried: {}", formats.join(", "))))
    }
}

/// One unit's part of a timespan that is `length` nanoseconds long.
fn field(directive: &Directive<'_>, unit: &Unit, is_largest: bool, length: i128) -> String {
    let width = directive.width.unwrap_or(unit.width);
    let mut count = length / unit.nanos;
    if !is_largest {
        count %= unit.per_next;
    }
    if unit.nanos >= SECOND {
        return directive.number(count, unit.width, '0');
    }
    if unit.letter == 'N' {
        count /= 10i128.pow(9u32.saturating_sub(width as u32));
    }
    // Puppet writes a fraction as a plain number, without the zeros that lead it.
    let digits = count.to_string();
    let trimmed = !is_largest && directive.flags.contains(['-', '_']);
    let digits = if trimmed {
        &digits[..digits.trim_end_matches('0').len().max(1)]
    } else {
        &digits
    };
    if directive.flags.contains('-') {
        digits.into()
    } else {
        format!("{digits:<width$}")
    }
}

/// The nanoseconds that the text spells, if all of it fits the pieces.
fn read(mut rest: &str, pieces: &[Piece<'_>], largest: usize) -> Option<i128> {
    let mut total = 0i128;
    for piece in pieces {
        match piece {
            Piece::Text(text) => rest = rest.strip_prefix(text)?,
            Piece::Field(directive, unit) => {
                let Unit { nanos, width, .. } = UNITS[*unit];
                if directive.flags.contains('_') {
                    rest = rest.trim_start();
                }
                let most = if *unit == largest {
                    20
                } else {
                    directive.width.unwrap_or(width)
                };
                let digits = take_digits(&mut rest, most)?;
                let part = if nanos < SECOND {
                    fraction(digits)?
                } else {
                    digits.parse::<i128>().ok()?.checked_mul(nanos)?
                };
                total = total.checked_add(part)?;
            }
        }
    }
    rest.is_empty().then_some(total)
}
