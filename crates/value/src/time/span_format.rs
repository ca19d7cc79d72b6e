//! Timespans to and from text. The largest unit in a format takes all that does not fit the smaller ones.

use bunraku_base::{Result, bail, error};

use super::strftime::Directive;
use super::strptime::{fraction, take_digits};
use super::{NANOS_PER_SECOND as SECOND, Timespan};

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

/// Each unit's letter, its nanoseconds, how many of it make the next unit, and its usual width.
const UNITS: [(char, i128, i128, usize); 6] = [
    ('D', 86_400 * SECOND, i128::MAX, 1),
    ('H', 3600 * SECOND, 24, 2),
    ('M', 60 * SECOND, 60, 2),
    ('S', SECOND, 60, 2),
    ('L', 1_000_000, 1000, 3),
    ('N', 1, SECOND, 9),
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
        let directive = Directive::take(&mut rest)?;
        match UNITS.iter().position(|unit| unit.0 == directive.letter) {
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
        let write = |piece: &Piece<'_>| match piece {
            Piece::Text(text) => text.to_string(),
            Piece::Field(directive, unit) => {
                field(directive, *unit, *unit == largest, self.nanos().abs())
            }
        };
        Ok(if self.seconds < 0 { "-" } else { "" }.to_string()
            + &pieces.iter().map(write).collect::<String>())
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
            if UNITS.get(largest).is_some_and(|unit| unit.1 < SECOND) {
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

fn field(directive: &Directive<'_>, unit: usize, is_largest: bool, length: i128) -> String {
    let (letter, nanos, per_next, usual_width) = UNITS[unit];
    let width = directive.width.unwrap_or(usual_width);
    let count = if is_largest {
        length / nanos
    } else {
        length / nanos % per_next
    };
    if nanos >= SECOND {
        return directive.number(count, usual_width, '0');
    }
    // Puppet writes a fraction as a plain number, without the zeros that lead it.
    let digits = (if letter == 'N' {
        count / 10i128.pow(9u32.saturating_sub(width as u32))
    } else {
        count
    })
    .to_string();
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

fn read(mut rest: &str, pieces: &[Piece<'_>], largest: usize) -> Option<i128> {
    let mut total = 0i128;
    for piece in pieces {
        match piece {
            Piece::Text(text) => rest = rest.strip_prefix(text)?,
            Piece::Field(directive, unit) => {
                let (_, nanos, _, usual_width) = UNITS[*unit];
                if directive.flags.contains('_') {
                    rest = rest.trim_start();
                }
                let digits = take_digits(
                    &mut rest,
                    if *unit == largest {
                        20
                    } else {
                        directive.width.unwrap_or(usual_width)
                    },
                )?;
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
