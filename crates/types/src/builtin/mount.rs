//! The `mount` type.

use crate::Accepts;
use crate::description::{Description, Feature, namevar, parameter, property};
use crate::values::text_of;

pub const DEFAULT_TARGET: &str = "/etc/fstab";

pub const DESCRIPTION: Description = Description {
    name: "mount",
    summary: "A file system's line in fstab, and whether it is mounted.",
    providers: &["parsed"],
    features: &[Feature {
        name: "refreshable",
        methods: &["remount"],
    }],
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
        property("fstype", "The kind of file system.").accepts(Accepts::ONE_WORD),
        property("options", "Mount options, separated by commas.").accepts(Accepts::ONE_WORD),
        property("pass", "Its place in the order of checks at boot."),
        property("atboot", "Solaris and AIX only.").accepts(Accepts::Boolean),
        property("dump", "Whether dump backs it up.").accepts(Accepts::Tested {
            expectation: "0 or 1",
            // Puppet looks for the digit anywhere in the value.
            test: |value| text_of(value).is_some_and(|text| text.contains(['0', '1'])),
        }),
        property("target", "The file, by default /etc/fstab.").default(DEFAULT_TARGET),
        parameter(
            "remounts",
            "false unmounts and mounts on a refresh, instead of remounting.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("true"),
        parameter("provider", "The implementation to use."),
    ],
    // A lone dash is no option, and some write it as the mount point of swap.
    rules: |declared| match declared.name("name")?.as_str() {
        "-" => Ok(()),
        _ => declared.operand("name").and(Ok(())),
    },
    ..Description::PLAIN
};
