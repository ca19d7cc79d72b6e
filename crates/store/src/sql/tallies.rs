//! Counts that every write keeps up to date, so that a summary need not visit each node.

use bunraku_base::{Map, Result, Str, str_format};
use bunraku_value::{Value, json};

use super::index_key;
use super::pool::{Cell, Connection};

/// Runs and changes are counted in steps of so many milliseconds.
pub(super) const TIME_STEP: i64 = 5 * 60 * 1000;

/// Rows of an entity, counted by fields that have few values. An item lists those values.
pub(super) struct Breakdown {
    pub topic: &'static str,
    pub fields: &'static [&'static str],
}

pub(super) const NODES: Breakdown = Breakdown {
    topic: "nodes",
    fields: &[
        "node_state",
        "health",
        "facts_environment",
        "catalog_environment",
        "report_environment",
        "latest_report_status",
        "latest_report_noop",
        "latest_report_noop_pending",
        "cached_catalog_status",
        "facts_producer",
        "catalog_producer",
    ],
};

pub(super) const RESOURCES: Breakdown = Breakdown {
    topic: "resources",
    fields: &["node_state", "environment"],
};

pub(super) const REPORTS: Breakdown = Breakdown {
    topic: "reports",
    fields: &[
        "node_state",
        "environment",
        "status",
        "noop",
        "noop_pending",
        "producer",
    ],
};

/// Nodes by the names of their facts.
pub(super) const FACT_NAMES: &str = "fact names";
/// Nodes by pairs of the path of a fact's leaf and its type.
pub(super) const FACT_PATHS: &str = "fact paths";
/// Active nodes by the paths of their facts' leaves.
pub(super) const ACTIVE_PATHS: &str = "active paths";
/// Active nodes by the causes of their failure.
pub(super) const CAUSES: &str = "causes";
/// Reports by a [`timed`] outcome.
pub(super) const RUNS: &str = "runs";
/// Rows of the table `changes`, by a [`timed`] change.
pub(super) const CHANGES: &str = "changes";

/// The topic that counts active nodes by the value at this path, which is in JSON.
pub(super) fn values_at(path: &str) -> Str {
    index_key(path)
}

/// An item that sorts by the step of time in which something happened.
pub(super) fn timed(time: i64, what: &str) -> Str {
    str_format!("{:010} {what}", time.max(0) / TIME_STEP)
}

/// The start of the step, and what happened.
pub(super) fn untimed(item: &str) -> (i64, &str) {
    let (step, what) = item.split_once(' ').unwrap_or_default();
    (step.parse().unwrap_or(0) * TIME_STEP, what)
}

/// What a transaction will add to the tallies at its end.
#[derive(Default)]
pub(super) struct Pending(Map<(Str, Str), i64>);

impl Pending {
    pub fn add(&mut self, topic: &str, item: &str, amount: i64) {
        *self.0.entry((topic.into(), item.into())).or_default() += amount;
    }

    pub fn add_row(&mut self, of: &Breakdown, values: Vec<Value>, amount: i64) -> Result<()> {
        self.add(of.topic, &json::to_string(&values.into())?, amount);
        Ok(())
    }

    pub fn write(self, connection: &mut dyn Connection) -> Result<()> {
        let changed = self.0.iter().filter(|(_, amount)| **amount != 0);
        let mut keyed: Vec<_> = changed
            .map(|((topic, item), amount)| (topic, index_key(item), item, *amount))
            .collect();
        keyed.sort_unstable();
        let mut rows = Vec::new();
        for (topic, key, item, amount) in &keyed {
            let whole = if key == *item {
                Cell::Null
            } else {
                Cell::Text(item)
            };
            rows.push([
                Cell::Text(topic),
                Cell::Text(key),
                Cell::Int(*amount),
                whole,
            ]);
        }
        let ending =
            "ON CONFLICT (topic, item) DO UPDATE SET total = tallies.total + excluded.total";
        connection.insert("tallies", &rows, ending)?;
        let mut lowered: Vec<_> = rows
            .iter()
            .filter(|row| row[2].int() < 0)
            .map(|row| row[0])
            .collect();
        lowered.dedup();
        for topics in lowered.chunks(100) {
            let list = super::placeholders(0, topics.len());
            let statement = format!("DELETE FROM tallies WHERE topic IN ({list}) AND total <= 0");
            connection.execute(&statement, topics)?;
        }
        Ok(())
    }
}

/// Each item of a topic with its count, in the order of the items.
pub(super) fn all(connection: &mut dyn Connection, topic: &str) -> Result<Vec<(Str, usize)>> {
    let statement =
        "SELECT COALESCE(whole, item), total FROM tallies WHERE topic = $1 ORDER BY item";
    connection.all(statement, &[Cell::Text(topic)], entry)
}

/// The items with the greatest counts.
pub(super) fn commonest(
    connection: &mut dyn Connection,
    topic: &str,
    limit: usize,
) -> Result<Vec<(Str, usize)>> {
    let statement = "SELECT COALESCE(whole, item), total FROM tallies WHERE topic = $1 \
                     ORDER BY total DESC, item DESC LIMIT $2";
    let limit = Cell::Int(i64::try_from(limit).unwrap_or(i64::MAX));
    connection.all(statement, &[Cell::Text(topic), limit], entry)
}

/// The [`timed`] items from the step that holds `time` onwards.
pub(super) fn since(
    connection: &mut dyn Connection,
    topic: &str,
    time: i64,
) -> Result<Vec<(Str, usize)>> {
    let statement = "SELECT item, total FROM tallies WHERE topic = $1 AND item >= $2";
    connection.all(
        statement,
        &[Cell::Text(topic), Cell::Text(&timed(time, ""))],
        entry,
    )
}

pub(super) fn one(connection: &mut dyn Connection, topic: &str, item: &str) -> Result<usize> {
    let statement = "SELECT total FROM tallies WHERE topic = $1 AND item = $2";
    let found = connection.number(
        statement,
        &[Cell::Text(topic), Cell::Text(&index_key(item))],
    )?;
    Ok(found.unwrap_or(0) as usize)
}

fn entry(cells: &[Cell<'_>]) -> Result<(Str, usize)> {
    Ok((cells[0].text().into(), cells[1].int() as usize))
}

impl Breakdown {
    /// The values of its fields for each group, as the tables have them, and the group's size.
    pub fn read(&self, connection: &mut dyn Connection) -> Result<Vec<(Value, usize)>> {
        let group = |(item, count): (Str, usize)| Ok((Cell::Text(&item).decoded()?, count));
        all(connection, self.topic)?
            .into_iter()
            .map(group)
            .collect()
    }

    /// One field of a group that [`Breakdown::read`] gave.
    pub fn value<'g>(&self, group: &'g Value, field: &str) -> Cell<'g> {
        let place = self.fields.iter().position(|known| *known == field);
        let value = place.and_then(|place| group.as_slice().get(place));
        value.map_or(Cell::Null, Cell::of)
    }
}
