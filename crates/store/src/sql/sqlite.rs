//! A store in one file.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, DiagnosticKind, Result, error};
use bunraku_system::create_folders;
use rusqlite::types::{Assign, ToSql, ValueRef};

use super::pool::{Cell, Cells, Connection, Dialect, Pool, WAIT_LIMIT};
use crate::IfMissing;

/// A connection may keep 8 MB of the file in memory.
const PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; \
                       PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 16000000";
const STATEMENTS_KEPT: usize = 128;

fn failed(cause: rusqlite::Error) -> Diagnostic {
    match cause.sqlite_error_code() {
        Some(rusqlite::ErrorCode::DiskFull) => error!("{cause}").of_kind(DiagnosticKind::DiskFull),
        _ => error!("{cause}"),
    }
}

pub(super) fn pool(path: PathBuf, if_missing: IfMissing) -> Result<Pool> {
    if !path.exists() {
        if if_missing == IfMissing::Fail {
            let error = error!("there is no store at {}", path.display());
            return Err(error.hint(
                "the server makes it when it starts; give this command the server's --confdir",
            ));
        }
        create(&path)?;
    }
    let name = path.display().to_string();
    let connect = move || -> Result<Box<dyn Connection>> {
        let connection = rusqlite::Connection::open(&path).map_err(failed)?;
        connection.busy_timeout(WAIT_LIMIT).map_err(failed)?;
        connection.execute_batch(PRAGMAS).map_err(failed)?;
        connection.set_prepared_statement_cache_capacity(STATEMENTS_KEPT);
        Ok(Box::new(connection))
    };
    Ok(Pool::new(Dialect::Sqlite, name, Box::new(connect)))
}

/// SQLite would make it readable by all. Its log files take this file's mode.
fn create(path: &Path) -> Result<()> {
    create_folders(path.parent().unwrap_or(path), 0o750)?;
    OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
        .map_err(|cause| Diagnostic::io("create the store", path, &cause))?;
    Ok(())
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        match *self {
            Self::Null => ValueRef::Null,
            Self::Int(number) => ValueRef::Integer(number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
        }
        .to_sql(target)
    }
}

fn cell(value: ValueRef<'_>) -> Result<Cell<'_>> {
    Ok(match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) => Cell::Int(number),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes),
        other => Cell::Text(other.as_str().map_err(|cause| error!("{cause}"))?),
    })
}

impl Connection for rusqlite::Connection {
    fn query(
        &mut self,
        statement: &str,
        parameters: Cells<'_>,
        row: &mut dyn FnMut(Cells<'_>) -> Result<()>,
    ) -> Result<()> {
        // To SQLite, `$2` is a name, and `?2` the second parameter.
        let statement = statement.replace('$', "?");
        let mut statement = self.prepare_cached(&statement).map_err(failed)?;
        let width = statement.column_count();
        let mut rows = statement
            .query(rusqlite::params_from_iter(parameters))
            .map_err(failed)?;
        while let Some(found) = rows.next().map_err(failed)? {
            let mut cells = Vec::with_capacity(width);
            for index in 0..width {
                cells.push(cell(found.get_ref(index).map_err(failed)?)?);
            }
            row(&cells)?;
        }
        Ok(())
    }

    fn empty_log(&mut self) -> Result<()> {
        let is_held = self.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        if is_held.map_err(failed)? {
            return Err(error!(
                "another program is using it, so its log stays beside it"
            ));
        }
        Ok(())
    }

    fn is_alive(&mut self) -> bool {
        true
    }
}
