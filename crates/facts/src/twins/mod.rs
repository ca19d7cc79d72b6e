//! Native stand-ins for the Ruby files of facts, each for the exact files that it was compared
//! with.

mod stdlib;

use std::path::Path;

use bunraku_value::Hash;
use sha2::{Digest, Sha256};

use crate::Options;
use crate::machine::Machine;

/// What a twin may read.
pub(crate) struct Known<'a> {
    pub machine: &'a Machine,
    pub facts: &'a Hash,
    pub options: &'a Options,
}

struct Twin {
    file: &'static str,
    /// The SHA-256 of each version of the file that the twin matches.
    digests: &'static [&'static str],
    resolve: fn(&Known<'_>) -> Hash,
}

const ALL: &[&[Twin]] = &[stdlib::TWINS];

/// The twin for a Ruby file, if its name and its content are both known.
pub(crate) fn find(path: &Path) -> Option<fn(&Known<'_>) -> Hash> {
    let twin = ALL
        .iter()
        .copied()
        .flatten()
        .find(|twin| path.ends_with(twin.file))?;
    let digest = hex::encode(Sha256::digest(std::fs::read(path).ok()?));
    twin.digests
        .contains(&digest.as_str())
        .then_some(twin.resolve)
}
