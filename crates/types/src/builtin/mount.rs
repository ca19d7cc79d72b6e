//! The `mount` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "mount",
    summary: "A file system's line in fstab, and whether it is mounted.",
    providers: &["parsed"],
    attributes: &[
        namevar("name", "The mount point."),
        property(
            "ensure",
            "mounted, unmounted, defined (or present), or absent.",
        )
        .words(&["defined", "unmounted", "absent", "mounted"])
        .aliases(&[("present", "defined")]),
        property("device", "What is mounted."),
        property("blockdevice", "Solaris only."),
        property("fstype", "The kind of file system."),
        property("options", "Mount options, separated by commas."),
        property("pass", "Its place in the order of checks at boot."),
        property("atboot", "Solaris and AIX only."),
        property("dump", "Whether dump backs it up."),
        property("target", "The file, by default /etc/fstab."),
        parameter(
            "remounts",
            "false unmounts and mounts on a refresh, instead of remounting.",
        ),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
