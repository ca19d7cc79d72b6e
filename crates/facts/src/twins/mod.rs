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
    /// As in `known_files.txt`.
    name: &'static str,
    resolve: fn(&Known<'_>) -> Hash,
}

const KNOWN_FILES: &str = include_str!("known_files.txt");
const ALL: &[&[Twin]] = &[stdlib::TWINS];

/// The twin for a Ruby file, if its name and its content are both known.
pub(crate) fn find(path: &Path) -> Option<fn(&Known<'_>) -> Hash> {
    let file = format!(" facter/{} ", path.file_name()?.to_str()?);
    if !KNOWN_FILES.contains(&file) {
        return None;
    }
    let start = hex::encode(Sha256::digest(std::fs::read(path).ok()?)) + &file;
    let rest = KNOWN_FILES
        .lines()
        .find_map(|line| line.strip_prefix(&start))?;
    let name = rest.split(' ').next()?;
    let mut twins = ALL.iter().copied().flatten();
    twins
        .find(|twin| twin.name == name)
        .map(|twin| twin.resolve)
}
