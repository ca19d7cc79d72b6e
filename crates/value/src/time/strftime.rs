//! Ruby's `strftime`.

use bunraku_base::{Result, bail, error};
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::{Timestamp, zone};

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const DAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
/// The calendar repeats every 400 years.
const CYCLE_SECONDS: i64 = 146_097 * 86_400;
const WIDTH_LIMIT: usize = 4096;

/// What a directive that combines others stands for.
pub(super) fn shorthand(letter: char) -> Option<&'static str> {
    Some(match letter {
        'c' => "%a %b %e %H:%M:%S %Y",
        'D' | 'x' => "%m/%d/%y",
        'F' => "%Y-%m-%d",
        'T' | 'X' => "%H:%M:%S",
        'R' => "%H:%M",
        'r' => "%I:%M:%S %p",
        'v' => "%e-%^b-%Y",
        _ => return None,
    })
}

/// `%`, flags, a width, colons and a letter.
pub(super) struct Directive<'f> {
    pub flags: &'f str,
    pub width: Option<usize>,
    colons: usize,
    pub letter: char,
}

impl<'f> Directive<'f> {
    /// Takes the directive that follows a `%`.
    pub fn take(rest: &mut &'f str) -> Result<Self> {
        let take_all = |rest: &mut &'f str, allowed: &str| {
            let length = rest
                .find(|one| !allowed.contains(one))
                .unwrap_or(rest.len());
            let (taken, after) = rest.split_at(length);
            *rest = after;
            taken
        };
        let flags = take_all(rest, "-0^#_");
        let digits = take_all(rest, "0123456789");
        let colons = match rest.as_bytes() {
            [b':', b'z', ..] => 1,
            [b':', b':', b'z', ..] => 2,
            [b':', b':', b':', b'z', ..] => 3,
            _ => 0,
        };
        *rest = &rest[colons..];
        // These ask for a locale's other forms, which Ruby ignores.
        if let [b'E', letter, ..] = rest.as_bytes()
            && b"cCxXyY".contains(letter)
        {
            *rest = &rest[1..];
        } else if let [b'O', letter, ..] = rest.as_bytes()
            && b"deHkIlmMSuUVwWy".contains(letter)
        {
            *rest = &rest[1..];
        }
        let width = (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX));
        if width > Some(WIDTH_LIMIT) {
            bail!("a width of {digits} is past the limit of {WIDTH_LIMIT}");
        }
        let letter = rest
            .chars()
            .next()
            .ok_or_else(|| error!("the format ends within a directive"))?;
        *rest = &rest[letter.len_utf8()..];
        Ok(Self {
            flags,
            width,
            colons,
            letter,
        })
    }

    /// Whether it has at most one flag, which is for padding. `written` is its text.
    pub fn is_simple(&self, written: &str) -> bool {
        let mut flags = self.flags.chars();
        let is_one_padding =
            flags.next().is_none_or(|flag| "-0_".contains(flag)) && flags.all(|flag| flag == '0');
        is_one_padding && !written.contains(['E', 'O'])
    }

    /// The last of the flags `0` and `_`.
    fn padding(&self) -> Option<char> {
        self.flags.chars().rfind(|flag| "0_".contains(*flag))
    }

    /// Pads a number. `usual_padding` is `0` for zeros or `_` for spaces, as the flags are.
    pub fn number(&self, number: i128, usual_width: usize, usual_padding: char) -> String {
        let width = self.width.unwrap_or(usual_width);
        match self.padding().unwrap_or(usual_padding) {
            _ if self.flags.contains('-') => number.to_string(),
            '0' => format!("{number:0width$}"),
            _ => format!("{number:width$}"),
        }
    }

    fn text(&self, text: &str) -> String {
        let text = match self.letter {
            'p' | 'Z' if self.flags.contains('#') => text.to_lowercase(),
            _ if self.flags.contains(['^', '#']) => text.to_uppercase(),
            _ => text.into(),
        };
        if self.flags.contains('-') || text.is_empty() {
            return text;
        }
        self.padded(&text)
    }

    /// The text of a directive that combines others, on which `#` and `-` have no effect.
    fn combined(&self, text: &str) -> String {
        if self.flags.contains('^') {
            self.padded(&text.to_uppercase())
        } else {
            self.padded(text)
        }
    }

    fn padded(&self, text: &str) -> String {
        let width = self.width.unwrap_or(0);
        // Here a `-` takes an earlier `0` back.
        if self.flags.chars().rfind(|flag| "0_-".contains(*flag)) == Some('0') {
            format!("{text:0>width$}")
        } else {
            format!("{text:>width$}")
        }
    }
}

/// A timestamp as a date and time in some zone.
struct Moment {
    instant: Timestamp,
    /// Moved to within 400 years of 1970, since `jiff` knows fewer years than a timestamp holds.
    local: DateTime,
    /// The years that `local` was moved by.
    skipped_years: i128,
    /// Seconds east of Greenwich. `None` for UTC itself.
    offset: Option<i32>,
}

impl Timestamp {
    pub fn strftime(self, format: &str, time_zone: Option<&str>) -> Result<String> {
        let offset = time_zone.map(zone::offset).transpose()?;
        let seconds = self.seconds.saturating_add(offset.unwrap_or(0).into());
        let shifted = jiff::Timestamp::from_second(seconds % CYCLE_SECONDS).unwrap_or_default();
        let skipped_years = i128::from(seconds / CYCLE_SECONDS) * 400;
        let moment = Moment {
            instant: self,
            skipped_years,
            local: Offset::UTC.to_datetime(shifted),
            offset,
        };
        moment.format(format)
    }
}

impl Moment {
    fn format(&self, format: &str) -> Result<String> {
        let mut out = String::new();
        let mut rest = format;
        while let Some((text, start)) = rest.split_once('%') {
            rest = start;
            out.push_str(text);

            let directive = Directive::take(&mut rest)?;
            let field = match shorthand(directive.letter) {
                Some(expansion) => Some(directive.combined(&self.format(expansion)?)),
                None => self.number(&directive).or_else(|| self.text(&directive)),
            };
            match field {
                Some(field) => out.push_str(&field),
                // An unknown directive stays as it is written.
                None => out.extend(["%", &start[..start.len() - rest.len()]]),
            }
        }
        Ok(out + rest)
    }

    fn number(&self, directive: &Directive<'_>) -> Option<String> {
        let time = self.local;
        let week = self.local.date().iso_week_date();
        let year = i128::from(time.year()) + self.skipped_years;
        let weeks = |weekday: i8| (time.day_of_year() + 6 - i16::from(weekday)) / 7;
        let (number, width): (i128, _) = match directive.letter {
            'Y' => (year, if year < 0 { 5 } else { 4 }),
            'C' => (year.div_euclid(100), 2),
            'y' => (time.year().rem_euclid(100).into(), 2),
            'm' => (time.month().into(), 2),
            'd' | 'e' => (time.day().into(), 2),
            'j' => (time.day_of_year().into(), 3),
            'H' | 'k' => (time.hour().into(), 2),
            'I' | 'l' => (((time.hour() + 11) % 12 + 1).into(), 2),
            'M' => (time.minute().into(), 2),
            'S' => (time.second().into(), 2),
            's' => (self.instant.seconds.into(), 1),
            'u' => (time.weekday().to_monday_one_offset().into(), 1),
            'w' => (time.weekday().to_sunday_zero_offset().into(), 1),
            'G' => (
                i128::from(week.year()) + self.skipped_years,
                if year < 0 { 5 } else { 4 },
            ),
            'g' => (week.year().rem_euclid(100).into(), 2),
            'V' => (week.week().into(), 2),
            'U' => (weeks(time.weekday().to_sunday_zero_offset()).into(), 2),
            'W' => (weeks(time.weekday().to_monday_zero_offset()).into(), 2),
            _ => return None,
        };
        let padding = if "ekl".contains(directive.letter) {
            '_'
        } else {
            '0'
        };
        Some(directive.number(number, width, padding))
    }

    fn text(&self, directive: &Directive<'_>) -> Option<String> {
        let month = MONTHS[self.local.month() as usize - 1];
        let day = DAYS[self.local.weekday().to_sunday_zero_offset() as usize];
        let afternoon = usize::from(self.local.hour() >= 12);
        Some(directive.text(match directive.letter {
            'L' | 'N' => {
                let width = directive
                    .width
                    .unwrap_or(if directive.letter == 'L' { 3 } else { 9 });
                return Some(format!(
                    "{:0<width$.width$}",
                    format!("{:09}", self.instant.nanos)
                ));
            }
            'z' => return Some(self.zone_offset(directive)),
            'Z' => self.offset.map_or("UTC", |_| ""),
            'B' => month,
            'b' | 'h' => &month[..3],
            'A' => day,
            'a' => &day[..3],
            'p' => ["AM", "PM"][afternoon],
            'P' => ["am", "pm"][afternoon],
            'n' => "\n",
            't' => "\t",
            '%' => "%",
            _ => return None,
        }))
    }

    fn zone_offset(&self, directive: &Directive<'_>) -> String {
        let offset = self.offset.unwrap_or(0);
        let is_unpadded = directive.flags.contains('-');
        // With `-`, UTC is `-0000`, which RFC 3339 has for an unknown zone.
        let is_negative = offset < 0 || (is_unpadded && self.offset.is_none());
        let sign = if is_negative { '-' } else { '+' };
        let hours = offset.abs() / 3600;
        let minutes = offset.abs() / 60 % 60;
        let seconds = offset.abs() % 60;
        let tail = match directive.colons {
            0 => format!("{minutes:02}"),
            3 if minutes == 0 && seconds == 0 => String::new(),
            1 | 3 => format!(":{minutes:02}"),
            _ => format!(":{minutes:02}:{seconds:02}"),
        };
        let width = directive
            .width
            .unwrap_or(0)
            .saturating_sub(tail.len() + 1)
            .max(2);
        if directive.flags.chars().rfind(|flag| "-0_".contains(*flag)) == Some('_') {
            format!("{:>1$}{tail}", format!("{sign}{hours}"), width + 1)
        } else {
            format!("{sign}{hours:0width$}{tail}")
        }
    }
}
