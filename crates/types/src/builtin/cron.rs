//! The `cron` type.

use bunraku_base::{Result, Str, bail, str_format};
use bunraku_value::Value;

use crate::description::{Description, namevar, parameter, property};
use crate::values::text_of;
use crate::{Accepts, Declaration, Matching};

pub const DESCRIPTION: Description = Description {
    name: "cron",
    summary: "A job in a user's crontab.",
    providers: &["crontab"],
    attributes: &[
        namevar("name", "The name in the comment above the job."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("command", "What to run.").accepts(Accepts::STRING),
        property(
            "special",
            "A word such as reboot or daily, instead of times.",
        )
        .words(&[
            "reboot", "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly",
            "absent",
        ]),
        property("minute", "Minutes, from 0 to 59.").matching(Matching::List),
        property("hour", "Hours, from 0 to 23.").matching(Matching::List),
        property("weekday", "Days of the week, by name or from 0 to 7.").matching(Matching::List),
        property("month", "Months, by name or from 1 to 12.").matching(Matching::List),
        property("monthday", "Days of the month, from 1 to 31.").matching(Matching::List),
        property("environment", "Lines of NAME=value to put before the job.")
            .accepts(Accepts::Tested {
                expectation: "of the form NAME=value, or absent",
                test: |value| {
                    let text = value.as_str().unwrap_or_default();
                    text == "absent" || text.lines().any(is_setting)
                },
            })
            .matching(Matching::Set),
        property("user", "Who runs the job."),
        property("target", "Whose crontab holds it, by default that user's."),
        parameter("provider", "The implementation to use."),
    ],
    rules,
    ..Description::PLAIN
};

/// One of the five columns that say when a job runs.
pub struct Time {
    pub property: &'static str,
    lowest: usize,
    highest: usize,
    /// The names of the numbers from the lowest on, with spaces between.
    names: &'static str,
}

const WEEKDAYS: &str = "sunday monday tuesday wednesday thursday friday saturday";
const MONTHS: &str =
    "january february march april may june july august september october november december";

/// In the order of a crontab's columns.
pub const TIMES: [Time; 5] = [
    Time::new("minute", 0, 59, ""),
    Time::new("hour", 0, 23, ""),
    Time::new("monthday", 1, 31, ""),
    Time::new("month", 1, 12, MONTHS),
    Time::new("weekday", 0, 7, WEEKDAYS),
];

/// Whether the line is like `NAME=value`.
pub fn is_setting(line: &str) -> bool {
    let name = line.split_once('=').map_or("", |(name, _)| name.trim());
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    !name.is_empty() && name.chars().all(is_allowed)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Such as `2-6`, `2-6/2` or `*/2`.
fn is_range(text: &str) -> bool {
    let has_limits = |range: &str| {
        range
            .split_once('-')
            .is_some_and(|(first, last)| is_digits(first) && is_digits(last))
    };
    match text.split_once('/') {
        Some((range, step)) => is_digits(step) && (range == "*" || has_limits(range)),
        None => has_limits(text),
    }
}

impl Time {
    const fn new(
        property: &'static str,
        lowest: usize,
        highest: usize,
        names: &'static str,
    ) -> Self {
        Self {
            property,
            lowest,
            highest,
            names,
        }
    }

    /// One element as a crontab has it. A number keeps its leading zero, and a name becomes a number.
    fn element(&self, value: &Value) -> Option<Str> {
        let text = text_of(value)?;
        if text == "absent" || text == "*" {
            return Some("*".into());
        }
        let is_within = |number| (self.lowest..=self.highest).contains(&number);
        if is_range(&text) || is_digits(&text) && text.parse().is_ok_and(is_within) {
            return Some(text);
        }
        let lower = text.as_str().to_lowercase();
        let mut names = self.names.split_whitespace();
        let index = names.position(|name| lower == name || lower == name[..3])?;
        Some(str_format!("{}", index + self.lowest))
    }

    /// What the manifest gives, as a column of a crontab. `None` if it is not managed.
    pub fn column(&self, declared: &Declaration) -> Result<Option<String>> {
        let Some(value) = declared.get(self.property) else {
            return Ok(None);
        };
        let elements = value.as_slice().iter().map(|one| self.element(one));
        let Some(elements) = elements.collect::<Option<Vec<_>>>() else {
            let expectation = format!(
                "a number from {} to {}, a range such as 1-5 or */5, or an array of these",
                self.lowest, self.highest
            );
            return Err(declared.invalid(self.property, &expectation));
        };
        if elements.is_empty() || elements.iter().any(|element| element == "*") {
            return Ok(Some("*".into()));
        }
        Ok(Some(elements.join(",")))
    }
}

fn rules(declared: &Declaration) -> Result<()> {
    let special = declared.word("special")?;
    let is_special = special.is_some_and(|word| word != "absent");
    for time in &TIMES {
        if time.column(declared)?.is_some_and(|column| column != "*") && is_special {
            bail!("a job can't have both special and {}", time.property);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_written_as_puppet_writes_them() {
        let column = |index: usize, elements: &[&str]| {
            let value: Value = elements.iter().copied().collect();
            let declared = Declaration::new("cron", "job").with(TIMES[index].property, value);
            TIMES[index].column(&declared).ok().flatten()
        };
        assert_eq!(column(0, &["05", "10-20/2"]).unwrap(), "05,10-20/2");
        assert_eq!(column(1, &["absent"]).unwrap(), "*");
        assert_eq!(column(3, &["JAN", "december"]).unwrap(), "1,12");
        assert_eq!(column(4, &["Sun", "7"]).unwrap(), "0,7");
        for refused in ["60", "0,30", "5/2", "mon", "+5", ""] {
            assert_eq!(column(0, &[refused]), None, "{refused}");
        }
    }
}
