//! A few connections, shared by all threads.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use bunraku_base::{Result, bail};

const CONNECTION_LIMIT: usize = 10;
pub(super) const WAIT_LIMIT: Duration = Duration::from_secs(60);

pub(super) type Cells<'a> = &'a [Option<&'a str>];

pub(super) trait Connection: Send {
    /// Parameters must first appear in the order of their numbers.
    fn query(
        &mut self,
        statement: &str,
        parameters: Cells<'_>,
        row: &mut dyn FnMut(Cells<'_>) -> Result<()>,
    ) -> Result<()>;

    fn is_alive(&mut self) -> bool;

    fn execute(&mut self, statement: &str, parameters: Cells<'_>) -> Result<()> {
        self.query(statement, parameters, &mut |_| Ok(()))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

type Connect = Box<dyn Fn() -> Result<Box<dyn Connection>> + Send + Sync>;

pub(super) struct Pool {
    pub dialect: Dialect,
    /// For errors. It holds no password.
    name: String,
    connect: Connect,
    /// Those that are free. None stands for one that is not open yet.
    free: Mutex<Vec<Option<Box<dyn Connection>>>>,
    freed: Condvar,
    /// SQLite has one writer at a time, and its own wait for that is a poll.
    writer: Mutex<()>,
}

impl Pool {
    pub fn new(dialect: Dialect, name: String, connect: Connect) -> Self {
        let free = Mutex::new((0..CONNECTION_LIMIT).map(|_| None).collect());
        Self {
            dialect,
            name,
            connect,
            free,
            freed: Condvar::new(),
            writer: Mutex::default(),
        }
    }

    pub fn read<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self
            .freed
            .wait_timeout_while(free, WAIT_LIMIT, |free| free.is_empty());
        let Some(mut slot) = waited.unwrap_or_else(PoisonError::into_inner).0.pop() else {
            bail!(
                "the store {} was busy past the limit of {WAIT_LIMIT:?}",
                self.name
            );
        };
        slot.take_if(|connection| !connection.is_alive());
        let connection = slot.take().map_or_else(&self.connect, Ok);
        let outcome = connection.and_then(|connection| work(&mut **slot.insert(connection)));
        self.free
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(slot);
        self.freed.notify_one();
        outcome.map_err(|error| error.context(format_args!("the store {}", self.name)))
    }

    /// All of `work`, or none of it.
    pub fn write<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let is_sqlite = self.dialect == Dialect::Sqlite;
        let _turn = is_sqlite.then(|| self.writer.lock().unwrap_or_else(PoisonError::into_inner));
        self.read(|connection| {
            connection.execute(
                if is_sqlite {
                    "BEGIN IMMEDIATE"
                } else {
                    "BEGIN"
                },
                &[],
            )?;
            let outcome = work(connection)
                .and_then(|value| connection.execute("COMMIT", &[]).map(|()| value));
            // It fails if the failure has ended the transaction already.
            outcome.inspect_err(|_| drop(connection.execute("ROLLBACK", &[])))
        })
    }
}
