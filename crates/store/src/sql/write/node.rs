//! A node's own row, and what the tallies say of it.

use bunraku_base::Result;
use bunraku_value::{Value, json};
use jiff::Timestamp;

use super::Writer;
use crate::Command;
use crate::fleet::Health;
use crate::sql::parts::{self, PartKind};
use crate::sql::pool::Cell;
use crate::sql::schema::NODES;
use crate::sql::{digest, placeholders, tallies};

/// The cells of a row of the table `nodes`.
#[derive(Clone)]
struct Row(Vec<Value>);

impl Row {
    fn place(column: &str) -> Option<usize> {
        let place = NODES.columns.iter().position(|(name, _)| *name == column);
        debug_assert!(place.is_some(), "nodes have no column {column}");
        place
    }

    fn get(&self, column: &str) -> &Value {
        Self::place(column).map_or(&Value::Undef, |place| &self.0[place])
    }

    fn is_active(&self) -> bool {
        self.get("node_state").as_str() == Some("active")
    }

    /// In JSON. Those of an inactive node do not count.
    fn causes(&self) -> Result<Vec<String>> {
        match Cell::of(self.get("causes")).decoded()? {
            Value::Array(causes) if self.is_active() => {
                causes.iter().map(json::to_string).collect()
            }
            _ => Ok(Vec::new()),
        }
    }
}

pub(in crate::sql) struct Node {
    pub id: i64,
    /// As the table has it. `None` for a new node.
    stored: Option<Row>,
    row: Row,
}

impl Node {
    pub fn get(&self, column: &str) -> &Value {
        self.row.get(column)
    }

    pub fn set(&mut self, column: &str, value: impl Into<Value>) {
        if let Some(place) = Row::place(column) {
            self.row.0[place] = Cell::of(&value.into()).value();
        }
    }

    pub fn set_time(&mut self, column: &str, time: Timestamp) {
        self.set(column, time.as_millisecond());
    }

    pub fn is_active(&self) -> bool {
        self.row.is_active()
    }

    /// Whether what this column dates is to give way to the command: it is undated, or no newer.
    pub fn is_older(&self, column: &str, command: &Command) -> bool {
        let time = self.get(column).as_int();
        command.is_own || time.is_none_or(|time| time <= command.produced.as_millisecond())
    }
}

impl Writer<'_> {
    pub fn node(&mut self, name: &str) -> Result<Option<Node>> {
        let statement = format!(
            "SELECT {} FROM nodes WHERE certname = $1",
            NODES.column_list()
        );
        let mut found = self
            .connection
            .all(&statement, &[Cell::Text(name)], |cells| {
                let row = Row(cells.iter().map(|cell| cell.value()).collect());
                Ok(Node {
                    id: cells[0].int(),
                    stored: Some(row.clone()),
                    row,
                })
            })?;
        Ok(found.pop())
    }

    pub fn node_or_new(&mut self, name: &str, seen: Timestamp) -> Result<Node> {
        if let Some(node) = self.node(name)? {
            return Ok(node);
        }
        let id = self.next_id("nodes")?;
        let mut node = Node {
            id,
            stored: None,
            row: Row(vec![Value::Undef; NODES.columns.len()]),
        };
        node.set("id", id);
        node.set("certname", name);
        node.set("node_state", "active");
        node.set("health", Health::Unreported.name());
        node.set_time("last_seen", seen);
        Ok(node)
    }

    pub(super) fn next_id(&mut self, table: &str) -> Result<i64> {
        let statement = format!("SELECT MAX(id) FROM {table}");
        Ok(self.connection.number(&statement, &[])?.unwrap_or(0) + 1)
    }

    pub fn save(&mut self, node: Node) -> Result<()> {
        self.count_node(node.stored.as_ref(), Some(&node.row))?;
        let Some(stored) = &node.stored else {
            let cells: Vec<_> = node.row.0.iter().map(Cell::of).collect();
            let statement = format!(
                "INSERT INTO nodes VALUES ({})",
                placeholders(0, cells.len())
            );
            return self.connection.execute(&statement, &cells);
        };
        let mut cells = vec![Cell::Int(node.id)];
        let mut updates = Vec::new();
        for (((column, _), old), new) in NODES.columns.iter().zip(&stored.0).zip(&node.row.0) {
            if old != new {
                cells.push(Cell::of(new));
                updates.push(format!("{column} = ${}", cells.len()));
            }
        }
        if updates.is_empty() {
            return Ok(());
        }
        let statement = format!("UPDATE nodes SET {} WHERE id = $1", updates.join(", "));
        self.connection.execute(&statement, &cells)
    }

    pub(super) fn delete(&mut self, node: &Node) -> Result<()> {
        self.count_node(node.stored.as_ref(), None)?;
        let statement = "DELETE FROM nodes WHERE id = $1";
        self.connection.execute(statement, &[Cell::Int(node.id)])
    }

    /// Replaces what the tallies and the table `failures` say of a row.
    fn count_node(&mut self, old: Option<&Row>, new: Option<&Row>) -> Result<()> {
        let causes = |row: Option<&Row>| row.map_or(Ok(Vec::new()), Row::causes);
        let has_other_causes = causes(old)? != causes(new)?;
        let steps = [
            (
                old,
                -1,
                "DELETE FROM failures WHERE cause = $1 AND certname = $2",
            ),
            (new, 1, "INSERT INTO failures VALUES ($1, $2)"),
        ];
        for (row, sign, statement) in steps {
            let Some(row) = row else { continue };
            let values = |columns: &[&str]| columns.iter().map(|c| row.get(c).clone()).collect();
            self.tallies
                .add_row(&tallies::NODES, values(tallies::NODES.fields), sign)?;
            let resources = sign * row.get("resource_count").as_int().unwrap_or(0);
            let group = values(&["node_state", "catalog_environment"]);
            self.tallies
                .add_row(&tallies::RESOURCES, group, resources)?;
            if has_other_causes {
                for cause in row.causes()? {
                    self.tallies.add(tallies::CAUSES, &cause, sign);
                    let id = digest(&cause);
                    let cells = [Cell::Text(&id), Cell::of(row.get("certname"))];
                    self.connection.execute(statement, &cells)?;
                }
            }
        }
        Ok(())
    }

    /// A word from after a node became inactive makes it active again.
    pub(super) fn hear_from(&mut self, node: &mut Node, command: &Command) -> Result<()> {
        let last_seen = node.get("last_seen").as_int().unwrap_or(0);
        node.set(
            "last_seen",
            last_seen.max(command.received.as_millisecond()),
        );
        if node.is_older("deactivated", command) && node.is_older("expired", command) {
            node.set("deactivated", Value::Undef);
            node.set("expired", Value::Undef);
            self.set_active(node, true)?;
        }
        Ok(())
    }

    /// Makes a node inactive. `column` is `deactivated` or `expired`, and keeps its first time.
    pub fn retire(&mut self, node: &mut Node, column: &str, time: Timestamp) -> Result<()> {
        if node.get(column).is_undef() {
            node.set_time(column, time);
        }
        self.set_active(node, false)
    }

    fn set_active(&mut self, node: &mut Node, is_active: bool) -> Result<()> {
        if node.is_active() == is_active {
            return Ok(());
        }
        let facts = parts::held(self.connection, node.id, &[PartKind::Fact])?;
        let reports = self.report_groups(node)?;
        let states = if is_active {
            ["inactive", "active"]
        } else {
            ["active", "inactive"]
        };
        for (state, sign) in states.into_iter().zip([-1, 1]) {
            node.set("node_state", state);
            for (_, fact) in &facts {
                self.count_fact(node, fact, sign)?;
            }
            for (group, count) in &reports {
                let values = [&[state.into()], &group[..]].concat();
                self.tallies
                    .add_row(&tallies::REPORTS, values, sign * count)?;
            }
        }
        Ok(())
    }

    /// The node's reports, by the fields of their tally that follow its state.
    fn report_groups(&mut self, node: &Node) -> Result<Vec<(Vec<Value>, i64)>> {
        let columns = tallies::REPORTS.fields[1..].join(", ");
        let statement =
            format!("SELECT COUNT(*), {columns} FROM reports WHERE node = $1 GROUP BY {columns}");
        self.connection
            .all(&statement, &[Cell::Int(node.id)], |cells| {
                let group = cells[1..].iter().map(|cell| cell.value()).collect();
                Ok((group, cells[0].int()))
            })
    }
}
