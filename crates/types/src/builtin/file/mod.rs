//! The `file` type. `rules` checks its attributes together, and the other modules read values.

mod address;
mod mode;
mod rules;

use bunraku_catalog::schema::PATH_IN_TITLE;
use bunraku_value::Value;

pub use self::address::{Scheme, clean_path, split_source};
pub use self::mode::Mode;
pub(crate) use self::rules::not_absolute;
pub use self::rules::{Ensure, check_digest, ensures, path, targets};
use crate::Accepts;
use crate::description::{Description, namevar, parameter, property};
use crate::values::text_of;

/// The values of `checksum`.
pub const CHECKSUMS: &[&str] = &[
    "sha256",
    "sha256lite",
    "md5",
    "md5lite",
    "sha1",
    "sha1lite",
    "sha512",
    "sha384",
    "sha224",
    "mtime",
    "ctime",
    "none",
];

pub(crate) const MODE: Accepts = Accepts::Tested {
    expectation: "a string such as '0644' or 'u=rw,go=r'",
    test: |value| value.as_str().and_then(Mode::parse).is_some(),
};

pub(crate) const GROUP: Accepts = Accepts::Tested {
    expectation: "a name or a number",
    test: |value| value.is_truthy() && is_filled(value),
};

pub(crate) const BACKUP: Accepts = Accepts::Tested {
    expectation: "a filebucket's name, a suffix or false",
    test: |value| value.is_string() || value.as_bool().is_some(),
};

pub(crate) const COUNT: Accepts = Accepts::Tested {
    expectation: "0 or more",
    test: is_count,
};

fn is_filled(value: &Value) -> bool {
    text_of(value).is_some_and(|text| !text.is_empty())
}

pub(crate) fn is_count(value: &Value) -> bool {
    text_of(value).is_some_and(|text| !text.starts_with('+') && text.parse::<u64>().is_ok())
}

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
        ]))
        .aliases(&[("false", "absent")]),
        property("content", "What the file holds.").accepts(Accepts::Tested {
            expectation: "a string or a Binary",
            test: |value| value.as_bytes().is_some(),
        }),
        property(
            "checksum_value",
            "The digest that the content must have, of the kind that checksum names.",
        ),
        property("target", "Where the link points.").accepts(Accepts::Tested {
            expectation: "a path",
            test: is_filled,
        }),
        property("owner", "The owner, by name or number."),
        property("group", "The group, by name or number.").accepts(GROUP),
        property(
            "mode",
            "Permissions as a string, octal ('0644') or symbolic ('u=rw,go=r').",
        )
        .accepts(MODE),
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
        )
        .accepts(BACKUP)
        .default("false"),
        parameter(
            "recurse",
            "true manages all that is below; remote, only what the source has.",
        )
        .words(&["true", "false", "remote"])
        .default("false"),
        parameter("recurselimit", "How many levels recursion descends.").accepts(COUNT),
        parameter(
            "max_files",
            "Fails when recursion finds more entries than this. 0 only warns, -1 is silent.",
        )
        .accepts(Accepts::Tested {
            expectation: "-1 or more",
            test: |value| is_count(value) || value.to_string() == "-1",
        })
        .default("0"),
        parameter("replace", "false leaves existing content alone.")
            .accepts(Accepts::Boolean)
            .default("true"),
        parameter("force", "Allows folders to be removed or replaced.")
            .accepts(Accepts::Boolean)
            .default("false"),
        parameter(
            "ignore",
            "Shell patterns of names that recursion leaves out.",
        ),
        parameter(
            "links",
            "follow acts on what a link points to; manage, on the link.",
        )
        .words(&["follow", "manage"])
        .default("manage"),
        parameter(
            "purge",
            "With recurse, removes entries that nothing manages.",
        )
        .accepts(Accepts::Boolean)
        .default("false"),
        parameter(
            "sourceselect",
            "Whether recursion copies the first source that exists, or all of them.",
        )
        .words(&["first", "all"])
        .default("first"),
        parameter(
            "show_diff",
            "false keeps this file's differences out of the log.",
        )
        .accepts(Accepts::Boolean)
        .default("true"),
        parameter(
            "staging_location",
            "The folder in which validate_cmd sees the new content.",
        )
        .accepts(Accepts::ABSOLUTE_PATH),
        parameter(
            "validate_cmd",
            "A command that must accept new content before it is installed. % stands for the file.",
        ),
        parameter(
            "validate_replacement",
            "The placeholder to use instead of %.",
        )
        .default("%"),
        parameter("provider", "The implementation to use."),
        parameter(
            "checksum",
            "How content is compared: sha256, another digest, mtime, ctime or none.",
        )
        .accepts(Accepts::WordsOrAnything(CHECKSUMS)),
        parameter(
            "source",
            "Where content comes from: puppet:///modules/..., a path, or a file, http or https \
             URL. Of several, the first that exists.",
        ),
        parameter(
            "source_permissions",
            "Whether owner, group and mode are copied from the source: ignore, use or \
             use_when_creating.",
        )
        .words(&["use", "use_when_creating", "ignore"])
        .default("ignore"),
        parameter(
            "selinux_ignore_defaults",
            "true does not take missing parts of the label from the policy.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("false"),
    ],
    rules: rules::check,
    ..Description::PLAIN
};
