//! The `filebucket` type.

use crate::Accepts;
use crate::description::{Description, namevar, parameter};

pub const DESCRIPTION: Description = Description {
    name: "filebucket",
    summary: "A store for the former content of files, local or on a server.",
    attributes: &[
        namevar("name", "The name that a file's backup attribute uses."),
        parameter(
            "server",
            "With path => false, the server that holds the bucket.",
        ),
        parameter("port", "That server's port."),
        parameter(
            "path",
            "The folder of a local bucket, or false for a remote one.",
        )
        .accepts(Accepts::Tested {
            expectation: "an absolute path, or false",
            test: |value| value.as_bool() == Some(false) || Accepts::ABSOLUTE_PATH.allows(value),
        }),
    ],
    ..Description::PLAIN
};
