//! The `scheduled_task` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "scheduled_task",
    summary: "A task of the Windows scheduler.",
    attributes: &[
        namevar("name", "The name of the task."),
        property("ensure", "A setting of the task."),
        property("enabled", "A setting of the task."),
        property("command", "A setting of the task."),
        property("working_dir", "A setting of the task."),
        property("arguments", "A setting of the task."),
        property("description", "A setting of the task."),
        property("user", "A setting of the task."),
        property("compatibility", "A setting of the task."),
        property("trigger", "A setting of the task."),
        parameter("password", "The password of its user."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
