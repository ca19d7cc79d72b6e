//! The `cron` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "cron",
    summary: "A job in a user's crontab.",
    providers: &["crontab"],
    attributes: &[
        namevar("name", "The name in the comment above the job."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("command", "What to run."),
        property(
            "special",
            "A word such as reboot or daily, instead of times.",
        ),
        property("minute", "Minutes, from 0 to 59."),
        property("hour", "Hours, from 0 to 23."),
        property("weekday", "Days of the week, by name or from 0 to 7."),
        property("month", "Months, by name or from 1 to 12."),
        property("monthday", "Days of the month, from 1 to 31."),
        property("environment", "Lines of NAME=value to put before the job."),
        property("user", "Who runs the job."),
        property("target", "Whose crontab holds it, by default that user's."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
