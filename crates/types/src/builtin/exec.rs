//! The `exec` type.

use crate::Matching;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "exec",
    summary: "Runs a command, unless a guard says that there is no need.",
    isomorphic: false,
    providers: &["posix", "shell"],
    attributes: &[
        namevar(
            "command",
            "A command line, or an array of a program and its arguments.",
        ),
        property("returns", "The exit statuses that mean success.").matching(Matching::List),
        parameter("path", "The folders in which programs are looked for."),
        parameter("user", "Who runs the command."),
        parameter("group", "The group that it runs with."),
        parameter("cwd", "The folder that it runs in."),
        parameter(
            "logoutput",
            "When its output is logged: true, false or on_failure.",
        ),
        parameter(
            "refresh",
            "What to run on a refresh, instead of the command.",
        ),
        parameter("environment", "Variables to set, each as NAME=value."),
        parameter("umask", "The umask, in octal."),
        parameter(
            "timeout",
            "Seconds after which the command is stopped. 0 waits for ever.",
        )
        .default("300"),
        parameter("tries", "How often a failing command is tried."),
        parameter("try_sleep", "Seconds between tries."),
        parameter("refreshonly", "true runs the command only on a refresh."),
        parameter(
            "creates",
            "Paths. If one of them exists, the command does not run.",
        ),
        parameter(
            "unless",
            "Commands. If one of them succeeds, the command does not run.",
        ),
        parameter(
            "onlyif",
            "Commands that must all succeed for the command to run.",
        ),
        parameter(
            "provider",
            "posix needs a program as the first word; shell takes any shell code.",
        ),
    ],
    ..Description::PLAIN
};
