//! The `file` type.

use bunraku_catalog::schema::PATH_IN_TITLE;

use crate::Accepts;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "file",
    summary: "A file, folder or link, or a whole tree of them.",
    title_patterns: &[(PATH_IN_TITLE, &["path"])],
    providers: &["posix"],
    attributes: &[
        namevar("path", "The absolute path."),
        property(
            "ensure",
            "file, directory, link, present or absent. Any other value is the target of a link.",
        )
        .accepts(Accepts::WordsOrAnything(&[
            "present",
            "absent",
            "file",
            "directory",
            "link",
        ])),
        property("content", "What the file holds."),
        property(
            "checksum_value",
            "The digest that the content must have, of the kind that checksum names.",
        ),
        property("target", "Where the link points."),
        property("owner", "The owner, by name or number."),
        property("group", "The group, by name or number."),
        property(
            "mode",
            "Permissions as a string, octal ('0644') or symbolic ('u=rw,go=r').",
        ),
        property("type", "What kind of thing is at the path. Only for audit."),
        property("seluser", "The user part of the SELinux label."),
        property("selrole", "The role part of the SELinux label."),
        property("seltype", "The type part of the SELinux label."),
        property("selrange", "The range part of the SELinux label."),
        property("ctime", "When the inode last changed. Only for audit."),
        property("mtime", "When the content last changed. Only for audit."),
        parameter(
            "backup",
            "Where replaced content goes: a filebucket's name, a suffix that starts with a dot, \
             or false.",
        ),
        parameter(
            "recurse",
            "true manages all that is below; remote, only what the source has.",
        ),
        parameter("recurselimit", "How many levels recursion descends."),
        parameter(
            "max_files",
            "Fails when recursion finds more entries than this. 0 only warns, -1 is silent.",
        ),
        parameter("replace", "false leaves existing content alone."),
        parameter("force", "Allows folders to be removed or replaced."),
        parameter(
            "ignore",
            "Shell patterns of names that recursion leaves out.",
        ),
        parameter(
            "links",
            "follow acts on what a link points to; manage, on the link.",
        ),
        parameter(
            "purge",
            "With recurse, removes entries that nothing manages.",
        ),
        parameter(
            "sourceselect",
            "Whether recursion copies the first source that exists, or all of them.",
        ),
        parameter(
            "show_diff",
            "false keeps this file's differences out of the log.",
        ),
        parameter(
            "staging_location",
            "The folder in which validate_cmd sees the new content.",
        ),
        parameter(
            "validate_cmd",
            "A command that must accept new content before it is installed. % stands for the file.",
        ),
        parameter(
            "validate_replacement",
            "The placeholder to use instead of %.",
        ),
        parameter("provider", "The implementation to use."),
        parameter(
            "checksum",
            "How content is compared: sha256, another digest, mtime, ctime or none.",
        ),
        parameter(
            "source",
            "Where content comes from: puppet:///modules/..., a path, or a file, http or https \
             URL. Of several, the first that exists.",
        ),
        parameter(
            "source_permissions",
            "Whether owner, group and mode are copied from the source: ignore, use or \
             use_when_creating.",
        ),
        parameter(
            "selinux_ignore_defaults",
            "true does not take missing parts of the label from the policy.",
        ),
    ],
    ..Description::PLAIN
};
