//! Our own store. SQLite and PostgreSQL get the same statements, and every column is text.

mod attendance;
mod pool;
mod postgres;
mod read;
mod schema;
mod sqlite;
mod write;

use std::path::PathBuf;

use bunraku_base::Result;

use self::pool::Pool;
use crate::IfMissing;

pub(crate) struct Database {
    pool: Pool,
    /// Without storeconfigs no catalog is stored, and an empty answer would mislead.
    has_resources: bool,
}

impl Database {
    pub fn sqlite(path: PathBuf, if_missing: IfMissing, has_resources: bool) -> Result<Self> {
        Self::prepared(sqlite::pool(path, if_missing)?, has_resources)
    }

    /// `authorities` are files of certificates to trust beside the system's.
    pub fn postgres(url: &str, authorities: &[PathBuf], has_resources: bool) -> Result<Self> {
        Self::prepared(postgres::pool(url, authorities)?, has_resources)
    }

    fn prepared(pool: Pool, has_resources: bool) -> Result<Self> {
        pool.write(|connection| schema::upgrade(connection, pool.dialect))?;
        Ok(Self {
            pool,
            has_resources,
        })
    }
}

/// `$3, $4, $5`, for `count` parameters after `before` others.
fn placeholders(before: usize, count: usize) -> String {
    (before + 1..=before + count)
        .map(|number| format!("${number}"))
        .collect::<Vec<_>>()
        .join(", ")
}
