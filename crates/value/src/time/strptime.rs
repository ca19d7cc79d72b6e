//! Timestamps from text, by formats such as `%FT%T`.

use bunraku_base::{Result, bail, error};
use jiff::civil::Date;

use super::strftime::{DAYS, Directive, MONTHS, shorthand};
use super::{NANOS_PER_SECOND, Timestamp, zone};
use crate::number::take_digits;
use crate::text::is_space;

const ZONED_FORMATS: [&str; 5] = [
    "%FT%T.%N %Z",
    "%FT%T %Z",
    "%F %T.%N %Z",
    "%F %T %Z",
    "%F %Z",
];
const PLAIN_FORMATS: [&str; 5] = ["%FT%T.%N", "%FT%T", "%F %T.%N", "%F %T", "%F"];

impl Timestamp {
    /// By the first format that fits. No formats means the usual ones.
    pub fn parse(text: &str, formats: &[&str], time_zone: Option<&str>) -> Result<Self> {
        let usual = [ZONED_FORMATS, PLAIN_FORMATS].concat();
        let formats = match formats {
            [] if time_zone.is_some() => &PLAIN_FORMATS,
            [] => &usual[..],
            given => given,
        };
        for format in formats {
            if time_zone.is_some() && (format.contains("%z") || format.contains("%Z")) {
                bail!("the time zone is given twice: in the format '{format}' and on its own");
            }
            let mut fields = Fields {
                rest: text,
                ..Fields::default()
            };
            if fields.read(format).is_some() && fields.rest.is_empty() {
                let offset = match fields.zone.or(time_zone) {
                    Some(name) => zone::offset(name)?,
                    None => 0,
                };
                let seconds = fields
                    .seconds()
                    .ok_or_else(|| error!("'{text}' read as '{format}' gives no year"))?;
                return Self::from_nanos(
                    i128::from(seconds - i64::from(offset)) * NANOS_PER_SECOND + fields.nanos,
                );
            }
        }
        Err(error!("'{text}' is not a Timestamp")
            .hint(format!("these formats were tried: {}", formats.join(", "))))
    }
}

/// What has been read of a text so far, and the rest of it.
#[derive(Default)]
struct Fields<'t> {
    rest: &'t str,
    year: Option<i64>,
    century: Option<i64>,
    /// Counted from zero, like the day.
    month: i64,
    day: i64,
    hour: i64,
    afternoon: Option<bool>,
    minute: i64,
    second: i64,
    nanos: i128,
    zone: Option<&'t str>,
}

/// Up to nine digits after a decimal point, as nanoseconds.
pub(super) fn fraction(digits: &str) -> Option<i128> {
    format!("{digits:0<9.9}").parse().ok()
}

impl Fields<'_> {
    /// Since the start of 1970, without regard to the zone. `None` if no year was read.
    fn seconds(&self) -> Option<i64> {
        let year = match self.century {
            Some(century) => century * 100 + self.year? % 100,
            None => self.year?,
        };
        // A day past the end of its month runs into the next one.
        let first = Date::new(year.try_into().ok()?, self.month as i8 + 1, 1).ok()?;
        let days = first.duration_since(Date::constant(1970, 1, 1)).as_secs() / 86_400 + self.day;
        let hour = match self.afternoon {
            None => self.hour,
            Some(false) => self.hour % 12,
            Some(true) => self.hour % 12 + 12,
        };
        Some(((days * 24 + hour) * 60 + self.minute) * 60 + self.second)
    }

    fn number(&mut self, digits: usize, min: i64, max: i64) -> Option<i64> {
        take_digits(&mut self.rest, digits)?
            .parse()
            .ok()
            .filter(|number| (min..=max).contains(number))
    }

    /// A number that may be padded with a space.
    fn spaced(&mut self, min: i64, max: i64) -> Option<i64> {
        let unpadded = self.rest.strip_prefix(' ');
        self.rest = unpadded.unwrap_or(self.rest);
        self.number(if unpadded.is_some() { 1 } else { 2 }, min, max)
    }

    /// The position of the name that comes next, whole or by its first three letters.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let short = names.iter().map(|name| name.get(..3).unwrap_or(name));
        let mut all = names.iter().copied().enumerate().chain(short.enumerate());
        let (index, name) = all.find(|(_, name)| {
            self.rest
                .get(..name.len())
                .is_some_and(|at| at.eq_ignore_ascii_case(name))
        })?;
        self.rest = &self.rest[name.len()..];
        Some(index as i64)
    }

    /// Reads what `format` asks for. `None` if the text does not fit it.
    fn read(&mut self, mut format: &str) -> Option<()> {
        while let Some(letter) = format.chars().next() {
            format = &format[letter.len_utf8()..];
            match letter {
                '%' => {
                    let letter = Directive::take(&mut format).ok()?.letter;
                    let number_follows = format.strip_prefix('%').is_some_and(|next| {
                        next.starts_with(|one| "CDdeFHIjkLlMmNRrSTXxYy".contains(one))
                    });
                    match shorthand(letter) {
                        Some(expansion) => self.read(expansion)?,
                        None => self.field(letter, number_follows)?,
                    }
                }
                _ if is_space(letter) => self.rest = self.rest.trim_start_matches(is_space),
                _ => self.rest = self.rest.strip_prefix(letter)?,
            }
        }
        Some(())
    }

    /// `number_follows` says that digits come right after this field, which so must not take all.
    fn field(&mut self, letter: char, number_follows: bool) -> Option<()> {
        match letter {
            'Y' => self.year = Some(self.number(if number_follows { 4 } else { 9 }, 0, 9999)?),
            'y' => {
                let year = self.number(2, 0, 99)?;
                self.year = Some(year + if year < 69 { 2000 } else { 1900 });
            }
            'C' => self.century = Some(self.number(2, 0, 99)?),
            'm' => self.month = self.number(2, 1, 12)? - 1,
            'B' | 'b' | 'h' => self.month = self.name(&MONTHS)?,
            'd' | 'e' => self.day = self.spaced(1, 31)? - 1,
            'H' | 'k' => self.hour = self.spaced(0, 24)?,
            'I' | 'l' => self.hour = self.spaced(1, 12)?,
            'p' | 'P' => self.afternoon = Some(self.name(&["am", "pm"])? == 1),
            'M' => self.minute = self.number(2, 0, 59)?,
            'S' => self.second = self.number(2, 0, 60)?,
            'L' | 'N' => {
                let most = if !number_follows {
                    usize::MAX
                } else if letter == 'L' {
                    3
                } else {
                    9
                };
                self.nanos = fraction(take_digits(&mut self.rest, most)?)?;
            }
            'z' | 'Z' => {
                let end = self
                    .rest
                    .find(|one: char| !one.is_ascii_alphanumeric() && !"+-:".contains(one));
                let (zone, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
                self.zone = Some(zone);
                self.rest = rest;
                let name = zone.split(['+', '-']).next().unwrap_or_default();
                if zone.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphabetic()) {
                    return None;
                }
            }
            // These are read, but say nothing about the result.
            'A' | 'a' => _ = self.name(&DAYS)?,
            'j' => _ = self.number(3, 1, 366)?,
            'U' | 'W' | 'V' | 'u' | 'w' => _ = self.number(2, 0, 53)?,
            's' | 'Q' => _ = take_digits(&mut self.rest, usize::MAX)?,
            'n' | 't' => self.rest = self.rest.trim_start_matches(is_space),
            '%' => self.rest = self.rest.strip_prefix('%')?,
            _ => return None,
        }
        Some(())
    }
}
