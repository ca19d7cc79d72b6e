//! All rows of a store as chunks of bytes, and back, for backups. The chunks are the same for both
//! databases, so either can load those of the other.
//!
//! The first chunk is the version of the schema. Each other is the name of a table, and then whole
//! rows of it. A store keeps its version both ways, and is upgraded when it is next opened.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_settings::{Settings, keys};
use bunraku_system::{Access, Place, remove_if_present, sync_folder};

use super::pool::{Cell, Connection, Dialect, Pool};
use super::schema::{self, TABLES, VERSION};
use super::{migration, placeholders, postgres, sqlite};
use crate::IfMissing;

const CHUNK_SIZE: usize = 1 << 20;
const ROWS_AT_ONCE: usize = 100;

/// The tables of version 2, of which version 1 has the first four. Every column is text.
const OLD_TABLES: [(&str, &str); 6] = [
    (
        "nodes",
        "certname, last_seen, deactivated, expired, facts_environment, facts_timestamp, \
         catalog_environment, catalog_timestamp, latest_report",
    ),
    ("facts", "certname, name, value"),
    ("resources", "certname, digest, type, title, exported, data"),
    ("reports", "certname, hash, receive_time, data"),
    ("whole_parameters", "certname, type, title, data"),
    ("attendance", "attended"),
];

/// Is given each chunk in turn.
pub type Take<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Each with its list of columns. Version 0 is an empty database.
fn tables(version: i64) -> Result<Vec<(&'static str, String)>> {
    let old = |count| {
        OLD_TABLES
            .iter()
            .take(count)
            .map(|(name, columns)| (*name, columns.to_string()))
            .collect()
    };
    Ok(match version {
        0 => Vec::new(),
        1 => old(4),
        2 => old(OLD_TABLES.len()),
        VERSION => TABLES
            .iter()
            .map(|table| (table.name, table.column_list()))
            .collect(),
        _ => bail!(
            "the store's schema has the version {version}, and this program knows only {VERSION}: \
             upgrade Bunraku"
        ),
    })
}

/// A SQLite file and its logs.
pub fn sqlite_files(file: &Path) -> [PathBuf; 4] {
    ["", "-wal", "-shm", "-journal"].map(|ending| {
        let mut path = file.as_os_str().to_owned();
        path.push(ending);
        path.into()
    })
}

/// `None` if the store is not in PostgreSQL.
fn postgres_pool(settings: &Settings) -> Result<Option<Pool>> {
    let url = settings.get(keys::STORE_URL);
    url.map(|url| postgres::pool(&url, &crate::postgres_authorities(settings)))
        .transpose()
}

/// It makes no table, so it works in a snapshot.
fn version_of(connection: &mut dyn Connection, dialect: Dialect) -> Result<i64> {
    let is_there = match dialect {
        Dialect::Sqlite => "SELECT COUNT(*) FROM sqlite_master WHERE name = 'bunraku_schema'",
        Dialect::Postgres => "SELECT COUNT(to_regclass('bunraku_schema'))",
    };
    if connection.number(is_there, &[])? == Some(0) {
        return Ok(0);
    }
    migration::stored_version(connection)
}

/// Gives the store as it is at one moment, while servers go on writing to it.
pub fn write(settings: &Settings, take: Take<'_>) -> Result<()> {
    let pool = match postgres_pool(settings)? {
        Some(pool) => pool,
        None => sqlite::pool(settings.get(keys::STORE_FILE), IfMissing::Fail)?,
    };
    pool.snapshot(|connection| {
        let version = version_of(connection, pool.dialect)?;
        let tables = tables(version)?;
        take(version.to_string().as_bytes())?;
        for (name, columns) in tables {
            let mut chunk = Vec::new();
            encode(Cell::Text(name), &mut chunk);
            let head = chunk.len();
            connection.query(
                &format!("SELECT {columns} FROM {name}"),
                &[],
                &mut |cells| {
                    for cell in cells {
                        encode(*cell, &mut chunk);
                    }
                    if chunk.len() >= CHUNK_SIZE {
                        take(&chunk)?;
                        chunk.truncate(head);
                    }
                    Ok(())
                },
            )?;
            take(&chunk)?;
        }
        Ok(())
    })
}

fn version_in(first_chunk: &[u8]) -> Result<i64> {
    String::from_utf8_lossy(first_chunk)
        .parse()
        .map_err(|_| damaged())
}

/// Fails unless this program can load the store that starts so.
pub fn check_start(first_chunk: &[u8]) -> Result<()> {
    tables(version_in(first_chunk)?)?;
    Ok(())
}

/// Where the store of these settings is, if a server has used it.
pub fn existing_store(settings: &Settings) -> Result<Option<String>> {
    if crate::is_puppetdb(settings) {
        return Ok(Some("PuppetDB".into()));
    }
    let Some(pool) = postgres_pool(settings)? else {
        let files = sqlite_files(&settings.get(keys::STORE_FILE));
        let found = files.iter().find(|file| file.symlink_metadata().is_ok());
        return Ok(found.map(|file| file.display().to_string()));
    };
    // A load that was killed in its commit holds the writers' lock until that has ended.
    let is_used = pool.write(has_rows)?;
    Ok(is_used.then(|| "the database of store_url".into()))
}

fn has_rows(postgres: &mut dyn Connection) -> Result<bool> {
    for (name, _) in tables(version_of(postgres, Dialect::Postgres)?)? {
        let statement = format!("SELECT COUNT(*) FROM (SELECT 1 FROM {name} LIMIT 1) AS first");
        if postgres.number(&statement, &[])? != Some(0) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Makes the store from the chunks that `feed` gives: all of it, or nothing. A SQLite file gets the
/// owner of `access`.
pub fn load(
    settings: &Settings,
    access: Access,
    feed: &mut dyn FnMut(Take<'_>) -> Result<()>,
) -> Result<()> {
    if let Some(pool) = postgres_pool(settings)? {
        return pool.write(|connection| {
            if has_rows(connection)? {
                bail!("a server has begun to use it");
            }
            // Any command makes the tables, perhaps in another version.
            for (name, _) in tables(version_of(connection, pool.dialect)?)? {
                connection.execute(&format!("DROP TABLE {name}"), &[])?;
            }
            connection.execute("DROP TABLE IF EXISTS bunraku_schema", &[])?;
            fill(connection, pool.dialect, feed)
        });
    }
    let file = settings.get(keys::STORE_FILE);
    let partial = file.with_added_extension("partial");
    let discard = || -> Result<()> {
        for part in sqlite_files(&partial) {
            remove_if_present(&part)?;
        }
        Ok(())
    };
    discard()?;
    let mut build = || {
        let pool = sqlite::pool(partial.clone(), IfMissing::Create)?;
        pool.read(|connection| {
            // With a log, it would take twice the room.
            connection.execute("PRAGMA journal_mode = DELETE", &[])
        })?;
        pool.write(|connection| fill(connection, pool.dialect, feed))?;
        pool.close()?;
        Place::open(&partial)?.set_owner(access.owner, access.group)?;
        std::fs::rename(&partial, &file).map_err(|cause| Diagnostic::io("write", &file, &cause))
    };
    let outcome = build();
    discard()?;
    outcome?;
    sync_folder(file.parent().unwrap_or(&file))
}

fn fill(
    connection: &mut dyn Connection,
    dialect: Dialect,
    feed: &mut dyn FnMut(Take<'_>) -> Result<()>,
) -> Result<()> {
    let mut known = None;
    feed(&mut |chunk| {
        let Some(tables) = &known else {
            let version = version_in(chunk)?;
            known = Some(tables(version)?);
            return create(connection, dialect, version);
        };
        let cells = decode(chunk).ok_or_else(damaged)?;
        let (name, cells) = cells.split_first().ok_or_else(damaged)?;
        let table = tables.iter().find(|(known, _)| *known == name.text());
        let (name, columns) = table.ok_or_else(damaged)?;
        let width = columns.split(',').count();
        if !cells.len().is_multiple_of(width) {
            return Err(damaged());
        }
        for rows in cells.chunks(ROWS_AT_ONCE * width) {
            let tuple = |before| format!("({})", placeholders(before, width));
            let tuples = Vec::from_iter((0..rows.len()).step_by(width).map(tuple)).join(", ");
            connection.execute(
                &format!("INSERT INTO {name} ({columns}) VALUES {tuples}"),
                rows,
            )?;
        }
        Ok(())
    })
}

fn create(connection: &mut dyn Connection, dialect: Dialect, version: i64) -> Result<()> {
    if version == 0 {
        return Ok(());
    }
    connection.execute("CREATE TABLE bunraku_schema (version TEXT NOT NULL)", &[])?;
    connection.insert("bunraku_schema", &[[Cell::Text(&version.to_string())]], "")?;
    if version == VERSION {
        return schema::create(connection, dialect);
    }
    // Only the upgrade will read these, a node at a time.
    for (name, columns) in tables(version)? {
        let typed = columns.replace(',', " TEXT,");
        let first = columns.split(',').next().unwrap_or_default();
        connection.execute(&format!("CREATE TABLE {name} ({typed} TEXT)"), &[])?;
        connection.execute(
            &format!("CREATE INDEX restored_{name} ON {name} ({first})"),
            &[],
        )?;
    }
    Ok(())
}

fn damaged() -> Diagnostic {
    error!("the store in the backup is damaged")
}

/// A letter for its type; then, unless it is null, its number or the length of its bytes.
fn encode(cell: Cell<'_>, chunk: &mut Vec<u8>) {
    let (letter, number, bytes) = match cell {
        Cell::Null => return chunk.push(b'n'),
        Cell::Int(number) => (b'i', number, &[][..]),
        Cell::Text(text) => (b't', text.len() as i64, text.as_bytes()),
        Cell::Bytes(bytes) => (b'b', bytes.len() as i64, bytes),
    };
    chunk.push(letter);
    chunk.extend(number.to_be_bytes());
    chunk.extend(bytes);
}

fn decode(mut chunk: &[u8]) -> Option<Vec<Cell<'_>>> {
    let mut cells = Vec::new();
    while let Some(&letter) = chunk.split_off_first() {
        if letter == b'n' {
            cells.push(Cell::Null);
            continue;
        }
        let number = i64::from_be_bytes(chunk.split_off(..8)?.try_into().ok()?);
        let mut bytes = || chunk.split_off(..usize::try_from(number).ok()?);
        cells.push(match letter {
            b'i' => Cell::Int(number),
            b't' => Cell::Text(std::str::from_utf8(bytes()?).ok()?),
            b'b' => Cell::Bytes(bytes()?),
            _ => return None,
        });
    }
    Some(cells)
}
