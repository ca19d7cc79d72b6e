//! A few connections, shared by all threads.

use std::time::Duration;

use bunraku_base::{Result, bail};
use parking_lot::{Condvar, Mutex};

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

    /// Moves all that is in a log beside the store into the store itself.
    fn empty_log(&mut self) -> Result<()> {
        Ok(())
    }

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

/// The right to one connection, which is `None` until it is first needed.
type Slot = Option<Box<dyn Connection>>;

pub(super) struct Pool {
    pub dialect: Dialect,
    /// For errors. It holds no password.
    name: String,
    connect: Connect,
    free: Mutex<Vec<Slot>>,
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
        let mut slot = self.take_slot()?;
        let outcome = self.connection_in(&mut slot).and_then(work);
        self.free.lock().push(slot);
        self.freed.notify_one();
        outcome.map_err(|error| error.context(format_args!("the store {}", self.name)))
    }

    fn take_slot(&self) -> Result<Slot> {
        let mut free = self.free.lock();
        self.freed
            .wait_while_for(&mut free, |free| free.is_empty(), WAIT_LIMIT);
        let Some(slot) = free.pop() else {
            bail!(
                "the store {} was busy past the limit of {WAIT_LIMIT:?}",
                self.name
            )
        };
        Ok(slot)
    }

    /// The slot's connection, opened anew if it has none or that one has died.
    fn connection_in<'s>(&self, slot: &'s mut Slot) -> Result<&'s mut dyn Connection> {
        let alive = slot
            .take()
            .and_then(|mut connection| connection.is_alive().then_some(connection));
        let connection = match alive {
            Some(connection) => connection,
            None => (self.connect)()?,
        };
        Ok(&mut **slot.insert(connection))
    }

    /// Ends the idle connections. SQLite's file then holds everything, without its log.
    pub fn close(&self) -> Result<()> {
        if self.dialect == Dialect::Sqlite {
            let _writing = self.writer.lock();
            self.read(|connection| connection.empty_log())?;
        }
        self.free.lock().fill_with(|| None);
        Ok(())
    }

    /// All of `work`, or none of it.
    pub fn write<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let is_sqlite = self.dialect == Dialect::Sqlite;
        let _writing = if is_sqlite {
            Some(self.writer.lock())
        } else {
            None
        };
        self.read(|connection| {
            connection.execute(
                if is_sqlite {
                    "BEGIN IMMEDIATE"
                } else {
                    "BEGIN"
                },
                &[],
            )?;
            let outcome = work(connection).and_then(|value| {
                connection.execute("COMMIT", &[])?;
                Ok(value)
            });
            if outcome.is_err() {
                // This fails if the failure has ended the transaction already.
                let _ = connection.execute("ROLLBACK", &[]);
            }
            outcome
        })
    }
}
