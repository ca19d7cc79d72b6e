//! The `tidy` type.

use crate::description::{Description, namevar, parameter};

pub const DESCRIPTION: Description = Description {
    name: "tidy",
    summary: "Removes files by age, size or name.",
    isomorphic: false,
    attributes: &[
        namevar("path", "The file or folder to clean."),
        parameter("recurse", "true, or the number of levels to descend."),
        parameter(
            "max_files",
            "Fails when more entries than this are found. 0 only warns, -1 is silent.",
        ),
        parameter("matches", "Shell patterns, one of which a name must match."),
        parameter("backup", "Accepted, and without effect."),
        parameter(
            "age",
            "Removes what is at least this old: a number with s, m, h, d or w.",
        ),
        parameter(
            "size",
            "Removes what is at least this big: a number with b, k, m, g or t.",
        ),
        parameter("type", "Which time counts for age: atime, mtime or ctime."),
        parameter("rmdirs", "Removes folders too, once they are empty."),
    ],
    ..Description::PLAIN
};
