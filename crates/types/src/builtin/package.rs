//! The `package` type.

use crate::description::{Description, namevar, parameter, property};
use crate::{Accepts, Feature};

pub const DESCRIPTION: Description = Description {
    name: "package",
    summary: "A software package.",
    title_patterns: &[(r"(?m)(.*)", &["name"])],
    providers: &[
        "apk",
        "apt",
        "dnf",
        "dnfmodule",
        "dpkg",
        "gem",
        "pacman",
        "pip",
        "pip3",
        "puppet_gem",
        "rpm",
        "yum",
        "zypper",
    ],
    features: &[
        Feature {
            name: "installable",
            methods: &["install"],
        },
        Feature {
            name: "uninstallable",
            methods: &["uninstall"],
        },
        Feature {
            name: "upgradeable",
            methods: &["update", "latest"],
        },
        Feature {
            name: "purgeable",
            methods: &["purge"],
        },
        Feature {
            name: "reinstallable",
            methods: &["reinstall"],
        },
        Feature {
            name: "holdable",
            methods: &["hold", "unhold"],
        },
        Feature {
            name: "package_settings",
            methods: &["package_settings_insync?", "package_settings"],
        },
    ],
    attributes: &[
        namevar("name", "The name that the package manager knows."),
        namevar("provider", "The package manager."),
        namevar("command", "The gem or pip program to use."),
        property(
            "ensure",
            "installed, absent, purged, latest, a version or a range of versions.",
        )
        .accepts(Accepts::WordsOrAnything(&[
            "present", "absent", "purged", "disabled", "latest",
        ]))
        .aliases(&[("installed", "present")])
        .default("present"),
        property(
            "package_settings",
            "Settings that only some providers know.",
        ),
        property(
            "flavor",
            "The variant of a package, for providers that have them.",
        ),
        property("mark", "hold pins the installed version; none releases it.")
            .words(&["hold", "none"]),
        parameter("source", "The file or URL to install from."),
        parameter("instance", "Read-only, and unused on Linux."),
        parameter("status", "Read-only, and unused on Linux."),
        parameter("adminfile", "Solaris only."),
        parameter(
            "responsefile",
            "A file of answers to the package's questions (debconf).",
        ),
        parameter(
            "configfiles",
            "Whether an upgrade keeps or replaces edited configuration files.",
        )
        .words(&["keep", "replace"]),
        parameter("category", "Read-only, and unused on Linux."),
        parameter("platform", "Read-only, and unused on Linux."),
        parameter("root", "Read-only, and unused on Linux."),
        parameter("vendor", "Read-only, and unused on Linux."),
        parameter("description", "Read-only, and unused on Linux."),
        parameter("allowcdrom", "true lets apt use cdrom sources."),
        parameter("enable_only", "Enables a dnf module without installing it."),
        parameter(
            "install_only",
            "true for packages, such as kernels, of which several versions are installed at once.",
        ),
        parameter(
            "install_options",
            "More arguments for the install command: strings, or hashes that become key=value.",
        ),
        parameter(
            "uninstall_options",
            "More arguments for the removal command.",
        ),
        parameter(
            "allow_virtual",
            "Whether a package that provides the name will do.",
        )
        .accepts(Accepts::Boolean),
        parameter(
            "reinstall_on_refresh",
            "true installs the package again on a refresh, where the provider can.",
        ),
    ],
    ..Description::PLAIN
};
