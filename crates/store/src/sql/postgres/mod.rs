//! A store that several servers share.
//!
//! The library is asynchronous. Each connection has a small runtime of its own, which runs only
//! while a thread waits for the database, and lets that wait have a limit.

mod cells;
mod parameters;
mod passfile;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_base::{Diagnostic, DiagnosticKind, Result, error};
use bunraku_pki::tls;
use futures_util::TryStreamExt;
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use self::parameters::Parameters;
use super::pool::{Cells, Connection, Dialect, Pool, WAIT_LIMIT};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// After so long without an answer, a second connection tells a slow database from a frozen one.
const SILENCE_LIMIT: Duration = Duration::from_secs(20);
const STATEMENT_LIMIT: Duration = Duration::from_secs(30 * 60);

const TLS_HINT: &str = "name the database's CA with sslrootcert in store_url; sslmode=prefer there \
                        does without any check";

/// The library keeps the database's own words in the error's source.
fn failed(cause: tokio_postgres::Error) -> Diagnostic {
    let source = std::error::Error::source(&cause);
    let error = match source {
        Some(source) => error!("{cause}: {source}"),
        None => error!("{cause}"),
    };
    let of_socket = source.and_then(|source| source.downcast_ref::<std::io::Error>());
    let is_late = [SqlState::CANNOT_CONNECT_NOW, SqlState::TOO_MANY_CONNECTIONS];
    match cause.code() {
        Some(&SqlState::DISK_FULL) => error.of_kind(DiagnosticKind::DiskFull),
        Some(code) if !is_late.contains(code) => error,
        // The library has no other way to tell these.
        None if cause.to_string().contains("TLS") => error.hint(TLS_HINT),
        None if of_socket.is_none() && !cause.is_closed() => error,
        _ => error.of_kind(DiagnosticKind::Unreachable),
    }
}

fn silent(limit: Duration) -> Diagnostic {
    error!("the database has not answered within the limit of {limit:?}")
        .of_kind(DiagnosticKind::Unreachable)
}

struct Target {
    config: Config,
    tls: MakeRustlsConnect,
}

impl Target {
    async fn connect(&self) -> Result<Client> {
        // The library's own limit is for each host, and ends before the handshake.
        let each = *self.config.get_connect_timeout().unwrap_or(&CONNECT_LIMIT);
        let limit = each.saturating_mul(self.config.get_hosts().len().max(1) as u32);
        let made = timeout(limit, self.config.connect(self.tls.clone())).await;
        let (client, traffic) = made.map_err(|_| silent(limit))?.map_err(failed)?;
        tokio::spawn(traffic);
        Ok(client)
    }

    /// Waits for as long as the database shows that it is alive.
    async fn wait<T>(
        &self,
        step: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let start = Instant::now();
        let mut step = pin!(step);
        while start.elapsed() < STATEMENT_LIMIT {
            if let Ok(outcome) = timeout(SILENCE_LIMIT, &mut step).await {
                return outcome.map_err(failed);
            }
            self.connect().await?;
        }
        Err(silent(STATEMENT_LIMIT))
    }
}

pub(super) fn pool(url: &str, authorities: &[PathBuf]) -> Result<Pool> {
    let read = Parameters::read(url, &|name| std::env::var(name).ok());
    let read = read.and_then(|parameters| parameters.resolve(authorities));
    let (mut config, choices) = read.map_err(|error| error.context("the setting store_url"))?;
    if config.get_application_name().is_none() {
        config.application_name("bunraku");
    }
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(WAIT_LIMIT);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_LIMIT);
    }
    let database = config.get_dbname().or(config.get_user());
    let name = format!("'{}' in PostgreSQL", database.unwrap_or_default());
    let tls = MakeRustlsConnect::new(tls::as_chosen(choices)?);
    let target = Arc::new(Target { config, tls });
    let connect = move || -> Result<Box<dyn Connection>> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| error!("cannot connect: {cause}"))?;
        Ok(Box::new(Session {
            client: runtime.block_on(target.connect())?,
            target: target.clone(),
            is_lost: false,
            runtime,
        }))
    };
    Ok(Pool::new(Dialect::Postgres, name, Box::new(connect)))
}

struct Session {
    client: Client,
    target: Arc<Target>,
    /// A statement has got no answer, and every later one would wait behind it.
    is_lost: bool,
    runtime: Runtime,
}

impl Connection for Session {
    /// Nothing is prepared by name, so a pooler such as PgBouncer may stand between.
    fn query(
        &mut self,
        statement: &str,
        parameters: Cells<'_>,
        row: &mut dyn FnMut(Cells<'_>) -> Result<()>,
    ) -> Result<()> {
        if self.is_lost {
            return Err(silent(SILENCE_LIMIT));
        }
        let typed = parameters.iter().map(|cell| (cell, cells::type_of(*cell)));
        let outcome: Result<()> = self.runtime.block_on(async {
            let rows = self.client.query_typed_raw(statement, typed);
            let mut rows = pin!(self.target.wait(rows).await?);
            while let Some(found) = self.target.wait(rows.try_next()).await? {
                let cells = (0..found.len()).map(|index| found.try_get(index));
                row(&cells.collect::<Result<Vec<_>, _>>().map_err(failed)?)?;
            }
            Ok(())
        });
        if let Err(error) = &outcome {
            self.is_lost = error.kind() == DiagnosticKind::Unreachable;
        }
        outcome
    }

    fn is_alive(&mut self) -> bool {
        let ping = async { timeout(CONNECT_LIMIT, self.client.simple_query("")).await };
        !self.is_lost && matches!(self.runtime.block_on(ping), Ok(Ok(_)))
    }
}
