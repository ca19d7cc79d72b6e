//! Our own store. SQLite and PostgreSQL get the same statements.
//!
//! `schema` says what the tables hold. What many nodes have alike, such as a resource or the value
//! of a fact, is kept once, as one of the `parts`. Every `write` keeps the `tallies` in step, so
//! that `read` and `fleet` can count without visiting each node.

mod attendance;
pub mod dump;
mod fleet;
mod migration;
mod packing;
mod parts;
mod pool;
mod postgres;
mod read;
mod schema;
mod sqlite;
mod tallies;
mod write;

use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::{Result, Str};
use bunraku_system::checksum;
use jiff::Timestamp;

use self::pool::Pool;
use crate::IfMissing;

/// A longer text is not put into an index: PostgreSQL's entries have a limit.
const KEY_LIMIT: usize = 120;

pub(crate) struct Database {
    pool: Pool,
    options: Options,
}

pub(crate) struct Options {
    /// Without storeconfigs no catalog is stored, and an empty answer would mislead.
    pub has_resources: bool,
    /// A node whose last report is older than this is silent.
    pub silence: Duration,
    /// The name of this server.
    pub producer: Str,
    pub blocklist: crate::Blocklist,
}

impl Database {
    pub fn sqlite(path: PathBuf, if_missing: IfMissing, options: Options) -> Result<Self> {
        Self::prepared(sqlite::pool(path, if_missing)?, options)
    }

    /// `authorities` are files of certificates to trust beside the system's.
    pub fn postgres(url: &str, authorities: &[PathBuf], options: Options) -> Result<Self> {
        Self::prepared(postgres::pool(url, authorities)?, options)
    }

    fn prepared(pool: Pool, options: Options) -> Result<Self> {
        migration::upgrade(&pool)?;
        Ok(Self { pool, options })
    }

    /// A node is silent if its last report came before this.
    fn silence_limit(&self) -> i64 {
        let limit = Timestamp::now().checked_sub(self.options.silence);
        limit.map_or(0, Timestamp::as_millisecond)
    }
}

/// Times are stored as milliseconds since 1970.
fn moment(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

fn digest(text: &str) -> Str {
    let checksum = checksum::of_bytes("sha1", text.as_bytes());
    checksum::split(&checksum).1.into()
}

/// What stands for `text` in an index: itself, or its digest.
fn index_key(text: &str) -> Str {
    if text.len() > KEY_LIMIT || text.contains('\0') {
        digest(text)
    } else {
        text.into()
    }
}

/// `1, 2, 3`, for a statement. Numbers need no parameters.
fn number_list(numbers: impl IntoIterator<Item = i64>) -> String {
    let texts: Vec<_> = numbers.into_iter().map(|n| n.to_string()).collect();
    texts.join(", ")
}

/// `$3, $4, $5`, for `count` parameters after `before` others.
fn placeholders(before: usize, count: usize) -> String {
    (before + 1..=before + count)
        .map(|number| format!("${number}"))
        .collect::<Vec<_>>()
        .join(", ")
}
