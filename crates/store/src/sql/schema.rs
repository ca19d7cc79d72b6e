//! The tables. A release never changes a version; it adds one.

use bunraku_base::{Result, bail};

use super::pool::{Connection, Dialect};

/// The statements that lead to version 1, then those that lead to version 2, and so on.
const VERSIONS: &[&[&str]] = &[
    &[
        "CREATE TABLE nodes (
        certname TEXT PRIMARY KEY, last_seen TEXT NOT NULL, deactivated TEXT, expired TEXT,
        facts_environment TEXT, facts_timestamp TEXT, catalog_environment TEXT,
        catalog_timestamp TEXT, latest_report TEXT)",
        "CREATE TABLE facts (
        certname TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (certname, name))",
        "CREATE INDEX facts_by_name ON facts (name)",
        "CREATE TABLE resources (
        certname TEXT NOT NULL, digest TEXT NOT NULL, type TEXT NOT NULL, title TEXT NOT NULL,
        exported TEXT NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (certname, digest))",
        "CREATE INDEX resources_by_type ON resources (type, exported)",
        "CREATE TABLE reports (
        certname TEXT NOT NULL, hash TEXT NOT NULL, receive_time TEXT NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (certname, hash))",
        "CREATE INDEX reports_by_time ON reports (receive_time)",
    ],
    &[
        "CREATE TABLE whole_parameters (
        certname TEXT NOT NULL, type TEXT NOT NULL, title TEXT NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (certname, type, title))",
        "CREATE TABLE attendance (attended TEXT NOT NULL)",
    ],
];

pub(super) fn upgrade(connection: &mut dyn Connection, dialect: Dialect) -> Result<()> {
    if dialect == Dialect::Postgres {
        // Servers may start at the same moment.
        connection.execute(
            "SELECT pg_advisory_xact_lock(hashtext('bunraku'))::text",
            &[],
        )?;
    }
    connection.execute(
        "CREATE TABLE IF NOT EXISTS bunraku_schema (version TEXT NOT NULL)",
        &[],
    )?;
    let mut version = 0;
    connection.query("SELECT version FROM bunraku_schema", &[], &mut |cells| {
        version = version.max(
            cells[0]
                .and_then(|text| text.parse().ok())
                .unwrap_or(usize::MAX),
        );
        Ok(())
    })?;
    if version > VERSIONS.len() {
        bail!(
            "its schema has the version {version}, and this program knows only {}: \
 upgrade Bunraku",
            VERSIONS.len()
        );
    }
    // Both must sort by bytes, so that they give rows in one order.
    let text = if dialect == Dialect::Postgres {
        "TEXT COLLATE \"C\""
    } else {
        "TEXT"
    };
    for (statements, number) in VERSIONS.iter().zip(1u32..).skip(version) {
        for statement in *statements {
            connection.execute(&statement.replace("TEXT", text), &[])?;
        }
        connection.execute(
            "INSERT INTO bunraku_schema VALUES ($1)",
            &[Some(&number.to_string())],
        )?;
    }
    Ok(())
}
