//! When a resource with a `schedule` may be applied.

use bunraku_base::{Result, bail};
use jiff::civil::Time;
use jiff::{Timestamp, ZonedDateTime};

use crate::Declaration;

const PERIODS: [(&str, i64, &str); 4] = [
    ("hourly", 3600, "%H"),
    ("daily", 86_400, "%d"),
    ("weekly", 604_800, "%U"),
    ("monthly", 2_592_000, "%m"),
];
const WEEKDAYS: [&str; 7] = [
    "sunday",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
];

pub struct Schedule {
    ranges: Vec<(Time, Time)>,
    /// From 0 for Sunday.
    weekdays: Vec<usize>,
    period: Option<&'static str>,
    by_number: bool,
    repeat: i64,
}

fn time_of_day(text: &str) -> Option<Time> {
    let parts = text
        .trim()
        .split(':')
        .map(|part| part.parse().ok())
        .collect::<Option<Vec<i8>>>()?;
    let part = |index: usize| parts.get(index).copied().unwrap_or(0);
    Time::new(part(0), part(1), part(2), 0)
        .ok()
        .filter(|_| parts.len() <= 3)
}

impl Schedule {
    pub fn new(declared: &Declaration) -> Result<Self> {
        let range = |text: &str| {
            text.split_once('-')
                .and_then(|(start, end)| time_of_day(start).zip(time_of_day(end)))
        };
        let weekday = |text: &str| {
            let text = text.to_lowercase();
            let named = || {
                WEEKDAYS
                    .iter()
                    .position(|day| text.len() >= 3 && day.starts_with(&text))
            };
            text.parse()
                .ok()
                .filter(|number| *number < 7)
                .or_else(named)
        };
        let ranges = declared
            .texts("range")?
            .iter()
            .map(|text| range(text))
            .collect::<Option<_>>();
        let weekdays = declared
            .texts("weekday")?
            .iter()
            .map(|text| weekday(text))
            .collect::<Option<_>>();
        let schedule = Self {
            ranges: ranges.ok_or_else(|| declared.invalid("range", "like '2:00 - 4:30'"))?,
            weekdays: weekdays.ok_or_else(|| {
                declared.invalid("weekday", "a day's name, or a number from 0 to 6")
            })?,
            period: declared
                .choice("period", &["hourly", "daily", "weekly", "monthly", "never"])?,
            by_number: declared.choice("periodmatch", &["number", "distance"])? == Some("number"),
            repeat: declared.integer("repeat")?.unwrap_or(1),
        };
        if schedule.repeat < 1 || schedule.repeat > 1 && schedule.by_number {
            bail!("repeat must be 1 or more, and can be more only with periodmatch => distance");
        }
        Ok(schedule)
    }

    /// `checked` is when the resource was last applied.
    pub fn allows(&self, checked: Option<Timestamp>, now: &ZonedDateTime) -> bool {
        let time = now.time();
        let today = now.weekday().to_sunday_zero_offset().unsigned_abs().into();
        let is_day = |day: usize| self.weekdays.is_empty() || self.weekdays.contains(&day);
        // A range that passes midnight belongs to the day on which it starts.
        let is_within = |&(start, end): &(Time, Time)| match start < end {
            true => (start..=end).contains(&time) && is_day(today),
            false => time >= start && is_day(today) || time <= end && is_day((today + 6) % 7),
        };
        let is_open = if self.ranges.is_empty() {
            is_day(today)
        } else {
            self.ranges.iter().any(is_within)
        };
        is_open
            && self.period != Some("never")
            && checked.is_none_or(|checked| self.is_due(checked, now))
    }

    fn is_due(&self, checked: Timestamp, now: &ZonedDateTime) -> bool {
        let Some((_, seconds, number)) =
            PERIODS.iter().find(|(name, ..)| Some(*name) == self.period)
        else {
            return true;
        };
        if self.by_number {
            return checked
                .to_zoned_datetime(now.time_zone().clone())
                .strftime(number)
                .to_string()
                != now.strftime(number).to_string();
        }
        now.timestamp().as_second() - checked.as_second() >= seconds / self.repeat
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_days_and_periods_decide() {
        // A Saturday.
        let now = "2030-01-05T01:30:00Z"
            .parse::<Timestamp>()
            .unwrap()
            .to_zoned_datetime(jiff::tz::TimeZone::UTC);
        let checked = "2030-01-04T23:00:00Z".parse().ok();
        let table: [(&[(&str, &str)], bool); 7] = [
            (&[("range", "1 - 2")], true),
            (&[("range", "2:00 - 4:00")], false),
            (&[("range", "22:00 - 4:00"), ("weekday", "Fri")], true),
            (&[("range", "22:00 - 4:00"), ("weekday", "6")], false),
            (&[("period", "daily")], false),
            (&[("period", "daily"), ("repeat", "12")], true),
            (&[("period", "daily"), ("periodmatch", "number")], true),
        ];
        for (attributes, expected) in table {
            let declared = attributes
                .iter()
                .fold(Declaration::new("schedule", "s"), |one, (name, value)| {
                    one.with(name, *value)
                });
            assert_eq!(
                Schedule::new(&declared).unwrap().allows(checked, &now),
                expected,
                "{attributes:?}"
            );
        }
    }
}
