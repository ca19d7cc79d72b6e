//! The `filebucket` type.

use crate::description::{Description, namevar, parameter};

pub const DESCRIPTION: Description = Description {
    name: "filebucket",
    summary: "A store for the former content of files, local or on a server.",
    attributes: &[
        namevar("name", "The name that a file's backup attribute uses."),
        parameter("server", "The server that holds the bucket."),
        parameter("port", "That server's port."),
        parameter(
            "path",
            "The folder of a local bucket, or false for a remote one.",
        ),
    ],
    ..Description::PLAIN
};
