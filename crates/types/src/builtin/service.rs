//! The `service` type.

use crate::description::{Description, namevar, parameter, property};
use crate::{Accepts, Feature};

pub const DESCRIPTION: Description = Description {
    name: "service",
    summary: "A daemon: whether it runs, and whether it starts at boot.",
    providers: &[
        "base", "debian", "init", "openrc", "redhat", "service", "systemd",
    ],
    features: &[
        Feature {
            name: "refreshable",
            methods: &["restart"],
        },
        Feature {
            name: "enableable",
            methods: &["enable", "disable", "enabled?"],
        },
        Feature {
            name: "maskable",
            methods: &["mask"],
        },
    ],
    attributes: &[
        namevar("name", "The name that the service manager knows."),
        property("ensure", "running or stopped.")
            .words(&["running", "stopped"])
            .aliases(&[("true", "running"), ("false", "stopped")]),
        property("enable", "true, false or mask.")
            .words(&["true", "false", "manual", "mask", "delayed"]),
        property("logonaccount", "Windows only."),
        property("flags", "OpenBSD only."),
        parameter("logonpassword", "Windows only."),
        parameter(
            "binary",
            "The daemon's program, where there is no service manager.",
        ),
        parameter(
            "hasstatus",
            "false looks in the process table, instead of asking the init script.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("true"),
        parameter("path", "The folders that hold init scripts."),
        parameter(
            "pattern",
            "The regular expression to look for in the process table.",
        ),
        parameter("restart", "The command that restarts it."),
        parameter("start", "The command that starts it."),
        parameter("status", "A command that succeeds if it runs."),
        parameter("stop", "The command that stops it."),
        parameter("control", "HP-UX only."),
        parameter(
            "hasrestart",
            "false stops and starts, instead of restarting.",
        )
        .accepts(Accepts::TRUE_OR_FALSE),
        parameter("manifest", "Solaris only."),
        parameter("timeout", "Windows only."),
        parameter("provider", "The service manager."),
    ],
    ..Description::PLAIN
};
