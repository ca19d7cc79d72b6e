//! Types that shape the run itself.

use super::description::{Description, namevar, parameter};

pub const RESOURCES: Description = Description {
    name: "resources",
    summary: "Settings for all resources of a type: above all, removing those that nothing \
              manages.",
    isomorphic: true,
    title_patterns: &[],
    providers: &[],
    attributes: &[
        namevar("name", "The name of the type."),
        parameter(
            "purge",
            "true removes the instances that are not in the catalog.",
        ),
        parameter(
            "unless_system_user",
            "Spares system users: true, or the highest number to spare.",
        ),
        parameter("unless_uid", "Numbers of users to spare."),
    ],
};

pub const SCHEDULE: Description = Description {
    name: "schedule",
    summary: "Says when the resources that name it may be applied.",
    isomorphic: true,
    title_patterns: &[],
    providers: &[],
    attributes: &[
        namevar("name", "The name that the schedule metaparameter uses."),
        parameter("range", "Times of day, such as '2:00 - 4:30'."),
        parameter(
            "periodmatch",
            "distance counts from the last run; number goes by the calendar.",
        ),
        parameter("period", "hourly, daily, weekly, monthly or never."),
        parameter("repeat", "How many times in a period."),
        parameter("weekday", "Days, by name or by number from 0 for Sunday."),
    ],
};

pub const STAGE: Description = Description {
    name: "stage",
    summary: "A group of classes that runs before or after others.",
    isomorphic: true,
    title_patterns: &[],
    providers: &[],
    attributes: &[namevar(
        "name",
        "The name that a class's stage metaparameter uses.",
    )],
};
