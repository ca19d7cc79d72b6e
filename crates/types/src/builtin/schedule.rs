//! The `schedule` type: when a resource with a `schedule` may be applied.

use bunraku_base::{Result, Str, bail};
use jiff::civil::Time;
use jiff::{Timestamp, ZonedDateTime};

use crate::Declaration;
use crate::description::{Description, namevar, parameter};

/// The schedules that exist without being declared.
pub const PROVIDED: [&str; 6] = ["puppet", "hourly", "daily", "weekly", "monthly", "never"];

pub const DESCRIPTION: Description = Description {
    name: "schedule",
    summary: "Says when the resources that name it may be applied.",
    attributes: &[
        namevar("name", "The name that the schedule metaparameter uses."),
        parameter("range", "Times of day, such as '2:00 - 4:30'."),
        parameter(
            "periodmatch",
            "distance counts from the last run; number goes by the calendar.",
        )
        .words(&["number", "distance"])
        .default("distance"),
        parameter("period", "hourly, daily, weekly, monthly or never.")
            .words(&["hourly", "daily", "weekly", "monthly", "never"]),
        parameter("repeat", "How many times in a period.").default("1"),
        parameter("weekday", "Days, by name or by number from 0 for Sunday."),
    ],
    rules: |declared| Schedule::new(declared).and(Ok(())),
    ..Description::PLAIN
};

/// Each period, its length in seconds, and the `strftime` format that gives its number.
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

/// The attributes of a `schedule` resource.
pub struct Schedule {
    /// The start and the end of each.
    ranges: Vec<(Time, Time)>,
    /// From 0 for Sunday.
    weekdays: Vec<usize>,
    period: Option<&'static str>,
    /// `periodmatch => number`: once in each hour or day of the calendar, however close together.
    by_number: bool,
    repeat: i64,
}

/// Reads `HH`, `HH:MM` or `HH:MM:SS`.
fn time_of_day(text: &str) -> Option<Time> {
    let parts = text.trim().split(':').map(|part| part.parse().ok());
    match parts.collect::<Option<Vec<i8>>>()?[..] {
        [hour] => Time::new(hour, 0, 0, 0).ok(),
        [hour, minute] => Time::new(hour, minute, 0, 0).ok(),
        [hour, minute, second] => Time::new(hour, minute, second, 0).ok(),
        _ => None,
    }
}

fn range(text: &Str) -> Option<(Time, Time)> {
    let (start, end) = text.split_once('-')?;
    Some((time_of_day(start)?, time_of_day(end)?))
}

/// Reads a day's number, its name, or one of the usual short forms of that.
fn weekday(text: &Str) -> Option<usize> {
    if let [digit @ b'0'..=b'6'] = text.as_bytes() {
        return Some((digit - b'0').into());
    }
    let text = text.as_str().to_lowercase();
    let stem = text.strip_suffix("day").unwrap_or(&text);
    WEEKDAYS
        .iter()
        .position(|day| stem == &day[..3] || Some(stem) == day.strip_suffix("day"))
}

impl Schedule {
    pub fn new(declared: &Declaration) -> Result<Self> {
        let ranges: Option<_> = declared.texts("range")?.iter().map(range).collect();
        let weekdays: Option<_> = declared.texts("weekday")?.iter().map(weekday).collect();
        let schedule = Self {
            ranges: ranges.ok_or_else(|| declared.invalid("range", "like '2:00 - 4:30'"))?,
            weekdays: weekdays.ok_or_else(|| {
                declared.invalid("weekday", "a day's name, or a number from 0 to 6")
            })?,
            period: declared.word("period")?,
            by_number: declared.word("periodmatch")? == Some("number"),
            repeat: declared.integer("repeat")?.unwrap_or(1),
        };
        if schedule.repeat < 1 || (schedule.repeat > 1 && schedule.by_number) {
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
        let is_within = |&(start, end): &(Time, Time)| {
            if start < end {
                return (start..=end).contains(&time) && is_day(today);
            }
            let yesterday = (today + 6) % 7;
            (time >= start && is_day(today)) || (time <= end && is_day(yesterday))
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
        let elapsed = now.timestamp().as_second() - checked.as_second();
        if self.by_number {
            let then = checked.to_zoned_datetime(now.time_zone().clone());
            // Puppet's week has turned once the day's number has fallen, or after seven days.
            if self.period == Some("weekly") {
                let day = |time: &ZonedDateTime| time.weekday().to_sunday_zero_offset();
                return day(&then) > day(now) || elapsed > *seconds;
            }
            return then.strftime(number).to_string() != now.strftime(number).to_string();
        }
        elapsed >= seconds / self.repeat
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
