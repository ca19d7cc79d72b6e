//! A store that several servers share.

use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::{Diagnostic, Result, Source, error};
use bunraku_pki::{Certificate, tls};
use postgres::config::SslMode;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::Type;
use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::pool::{Cells, Connection, Dialect, Pool, WAIT_LIMIT};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// The library keeps the database's own words in the error's source.
fn failed(cause: postgres::Error) -> Diagnostic {
    match std::error::Error::source(&cause) {
        Some(source) => error!("{cause}: {source}"),
        None => error!("{cause}"),
    }
}

pub(super) fn pool(url: &str, authorities: &[PathBuf]) -> Result<Pool> {
    // The library knows no `verify-full`, and here `require` verifies too.
    let parsed = url
        .replace("sslmode=verify-full", "sslmode=require")
        .parse::<Config>();
    let mut config = parsed.map_err(|cause| {
        failed(cause)
            .context("the setting store_url")
            .hint("write it as postgres://USER:PASSWORD@HOST/DATABASE")
    })?;
    config
        .application_name("bunraku")
        .tcp_user_timeout(WAIT_LIMIT);
    config.connect_timeout(
        config
            .get_connect_timeout()
            .copied()
            .unwrap_or(CONNECT_LIMIT),
    );
    let secure = MakeRustlsConnect::new(match config.get_ssl_mode() {
        SslMode::Require => {
            let more = authorities
                .iter()
                .filter(|file| file.is_file())
                .map(|file| Source::read_with(file, Certificate::all_from_pem));
            tls::for_the_web(&more.collect::<Result<Vec<_>>>()?.concat())?
        }
        // As with libpq: who would take no TLS at all need not know the peer.
        _ => tls::unverified()?,
    });
    let name = format!(
        "'{}' in PostgreSQL",
        config
            .get_dbname()
            .or(config.get_user())
            .unwrap_or_default()
    );
    let connect = move || -> Result<Box<dyn Connection>> {
        Ok(Box::new(config.connect(secure.clone()).map_err(failed)?))
    };
    Ok(Pool::new(Dialect::Postgres, name, Box::new(connect)))
}

impl Connection for Client {
    /// Nothing is prepared by name, so a pooler such as PgBouncer may stand between.
    fn query(
        &mut self,
        statement: &str,
        parameters: Cells<'_>,
        row: &mut dyn FnMut(Cells<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut rows = self
            .query_typed_raw(statement, parameters.iter().map(|cell| (cell, Type::TEXT)))
            .map_err(failed)?;
        while let Some(found) = rows.next().map_err(failed)? {
            row(&(0..found.len())
                .map(|index| found.try_get(index))
                .collect::<Result<Vec<_>, _>>()
                .map_err(failed)?)?;
        }
        Ok(())
    }

    fn is_alive(&mut self) -> bool {
        self.is_valid(CONNECT_LIMIT).is_ok()
    }
}
