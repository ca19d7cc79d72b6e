//! A few connections, shared by all threads.

use std::time::Duration;

use bunraku_base::{Result, bail};
use bunraku_value::{Value, json};
use parking_lot::{Condvar, Mutex};

use super::placeholders;

const CONNECTION_LIMIT: usize = 10;
pub(super) const WAIT_LIMIT: Duration = Duration::from_secs(60);

const ROWS_AT_ONCE: usize = 100;

/// A parameter of a statement, or a column of its result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell<'a> {
    Null,
    Int(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

pub(super) type Cells<'a> = &'a [Cell<'a>];

impl<'a> Cell<'a> {
    /// True and false are 1 and 0. What is no number and no text is null.
    pub fn of(value: &'a Value) -> Self {
        match value {
            Value::Str(text) => Self::Text(text),
            Value::Int(number) => Self::Int(*number),
            Value::Bool(flag) => Self::Int(i64::from(*flag)),
            _ => Self::Null,
        }
    }

    /// Empty if it is no text.
    pub fn text(self) -> &'a str {
        match self {
            Self::Text(text) => text,
            _ => "",
        }
    }

    /// 0 if it is no number.
    pub fn int(self) -> i64 {
        match self {
            Self::Int(number) => number,
            _ => 0,
        }
    }

    pub fn value(self) -> Value {
        match self {
            Self::Int(number) => number.into(),
            Self::Text(text) => text.into(),
            Self::Null | Self::Bytes(_) => Value::Undef,
        }
    }

    /// The value whose JSON it holds.
    pub fn decoded(self) -> Result<Value> {
        match self {
            Self::Text(text) => json::parse(text, "a stored value"),
            _ => Ok(Value::Undef),
        }
    }
}

pub(super) trait Connection: Send {
    /// Parameters are written `$1`, `$2` and so on.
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

impl dyn Connection + '_ {
    /// What `read` makes of each row.
    pub fn all<T>(
        &mut self,
        statement: &str,
        parameters: Cells<'_>,
        mut read: impl FnMut(Cells<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.query(statement, parameters, &mut |cells| {
            rows.push(read(cells)?);
            Ok(())
        })?;
        Ok(rows)
    }

    /// The first column of the one row. `None` if there is none, or it is null.
    pub fn number(&mut self, statement: &str, parameters: Cells<'_>) -> Result<Option<i64>> {
        let found = self.all(statement, parameters, |cells| Ok(cells[0].value().as_int()))?;
        Ok(found.into_iter().flatten().next())
    }

    /// `ending` may say what to do on a conflict.
    pub fn insert<const WIDTH: usize>(
        &mut self,
        table: &str,
        rows: &[[Cell<'_>; WIDTH]],
        ending: &str,
    ) -> Result<()> {
        for rows in rows.chunks(ROWS_AT_ONCE) {
            let tuple = |row| format!("({})", placeholders(row * WIDTH, WIDTH));
            let tuples = Vec::from_iter((0..rows.len()).map(tuple)).join(", ");
            let statement = format!("INSERT INTO {table} VALUES {tuples} {ending}");
            self.execute(&statement, rows.as_flattened())?;
        }
        Ok(())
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
        if slot
            .as_mut()
            .is_some_and(|connection| !connection.is_alive())
        {
            *slot = None;
        }
        let connection = match slot.take() {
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

    /// Reads that all see the store as it was at one moment.
    pub fn snapshot<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let begin = match self.dialect {
            Dialect::Sqlite => "BEGIN",
            Dialect::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        };
        self.transaction(&[begin], work)
    }

    /// All of `work`, or none of it. Writers take turns, also between servers, since they share
    /// parts and tallies.
    pub fn write<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        match self.dialect {
            Dialect::Sqlite => {
                let _writing = self.writer.lock();
                self.transaction(&["BEGIN IMMEDIATE"], work)
            }
            Dialect::Postgres => {
                let lock = "SELECT pg_advisory_xact_lock(hashtext('bunraku'))::text";
                self.transaction(&["BEGIN", lock], work)
            }
        }
    }

    fn transaction<T>(
        &self,
        beginning: &[&str],
        work: impl FnOnce(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        self.read(|connection| {
            let attempt = || {
                for statement in beginning {
                    connection.execute(statement, &[])?;
                }
                let value = work(connection)?;
                connection.execute("COMMIT", &[])?;
                Ok(value)
            };
            let outcome = attempt();
            if outcome.is_err() {
                // This fails if the failure has ended the transaction already.
                let _ = connection.execute("ROLLBACK", &[]);
            }
            outcome
        })
    }
}
