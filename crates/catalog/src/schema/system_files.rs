//! Types that edit the system's tables and settings.

use super::description::{Description, namevar, parameter, property};

pub const AUGEAS: Description = Description {
    name: "augeas",
    summary: "Changes part of a configuration file through an Augeas lens.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["augeas"],
    attributes: &[
        namevar("name", "Any name."),
        property("returns", "The expected result. Leave it alone."),
        parameter("context", "What relative paths start from."),
        parameter(
            "onlyif",
            "A condition on the tree: get, values or match, a path and a comparison.",
        ),
        parameter(
            "changes",
            "Commands such as set, rm, ins and mv, as an array or one to a line.",
        ),
        parameter("root", "The folder that stands for /."),
        parameter("load_path", "More folders of lenses."),
        parameter("force", "true saves even if nothing would change."),
        parameter("type_check", "true checks the lenses' types."),
        parameter("lens", "The only lens to use, together with incl."),
        parameter("incl", "The only file to load, together with lens."),
        parameter("show_diff", "false keeps the differences out of the log."),
        parameter("provider", "The implementation to use."),
    ],
};

pub const CRON: Description = Description {
    name: "cron",
    summary: "A job in a user's crontab.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["crontab"],
    attributes: &[
        namevar("name", "The name in the comment above the job."),
        property("ensure", "present or absent."),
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
};

pub const HOST: Description = Description {
    name: "host",
    summary: "A line of the hosts file.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["parsed"],
    attributes: &[
        namevar("name", "The host's name."),
        property("ensure", "present or absent."),
        property("ip", "Its IPv4 or IPv6 address."),
        property("host_aliases", "Its other names."),
        property("comment", "A comment at the end of the line."),
        property("target", "The file, by default /etc/hosts."),
        parameter("provider", "The implementation to use."),
    ],
};

pub const MOUNT: Description = Description {
    name: "mount",
    summary: "A file system's line in fstab, and whether it is mounted.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["parsed"],
    attributes: &[
        namevar("name", "The mount point."),
        property(
            "ensure",
            "mounted, unmounted, defined (or present), or absent.",
        ),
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
};

pub const SELBOOLEAN: Description = Description {
    name: "selboolean",
    summary: "A switch of the SELinux policy.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["getsetsebool"],
    attributes: &[
        namevar("name", "The name of the switch."),
        property("value", "on or off."),
        parameter("persistent", "true keeps the value across a reboot."),
        parameter("provider", "The implementation to use."),
    ],
};

pub const SELMODULE: Description = Description {
    name: "selmodule",
    summary: "A module of the SELinux policy.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["semodule"],
    attributes: &[
        namevar("name", "The name of the module."),
        property("ensure", "present or absent."),
        property(
            "syncversion",
            "true loads the module again when its file has another version.",
        ),
        parameter("selmoduledir", "The folder that holds NAME.pp."),
        parameter("selmodulepath", "The path of the module's file."),
        parameter("provider", "The implementation to use."),
    ],
};
