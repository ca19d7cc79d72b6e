//! The summaries of the fleet, from tallies and indexes.

use std::cmp::Reverse;
use std::time::Duration;

use bunraku_base::{Map, Result, Str};
use bunraku_compiler::StoreReader;
use bunraku_value::{Value, hash, json};
use jiff::Timestamp;

use super::parts::PartKind;
use super::pool::{Cell, Connection};
use super::tallies::{self, TIME_STEP};
use super::{Database, digest, index_key, moment, packing};
use crate::fleet::{
    Cause, Change, ChangeKind, ChangedNode, Failure, Fleet, Health, NodeDetail, NodeSummary, Run,
    Runs, Spread, Status, Timing,
};
use crate::query::{Entity, Field};

const NAMES_SHOWN: usize = 5;
const RUNS_SHOWN: usize = 10;
const SPAN_LIMIT: usize = 10_000;

fn amount(count: usize) -> Cell<'static> {
    Cell::Int(i64::try_from(count).unwrap_or(i64::MAX))
}

fn optional_text(cell: Cell<'_>) -> Option<Str> {
    (cell != Cell::Null).then(|| cell.text().into())
}

impl Fleet for Database {
    fn status(&self, limit: usize) -> Result<Status> {
        let counts = self
            .pool
            .snapshot(|connection| health_counts(connection, self.silence_limit()))?;
        let mut attention = Vec::new();
        for (health, count) in &counts {
            if health.needs_attention() && *count > 0 {
                let fields = NodeSummary::FIELDS;
                let name = health.name();
                let limit = limit.min(*count);
                let query = format!("nodes[{fields}] {{ health = '{name}' limit {limit} }}");
                let rows = self.query(&query.into())?;
                attention.extend(rows.as_slice().iter().map(NodeSummary::from_row));
            }
        }
        Ok(Status {
            total: counts.iter().map(|(_, count)| count).sum(),
            counts,
            failures: self.failures(limit)?,
            attention,
        })
    }

    fn failures(&self, limit: usize) -> Result<Vec<Failure>> {
        self.pool.snapshot(|connection| {
            let causes = tallies::commonest(connection, tallies::CAUSES, limit)?;
            let failure = |(cause, count): (Str, usize)| failure(connection, &cause, count);
            causes.into_iter().map(failure).collect()
        })
    }

    fn failure(&self, id: &str) -> Result<Option<Failure>> {
        self.pool.snapshot(|connection| {
            let causes = tallies::all(connection, tallies::CAUSES)?;
            match causes.iter().find(|(cause, _)| digest(cause) == id) {
                Some((cause, count)) => failure(connection, cause, *count).map(Some),
                None => Ok(None),
            }
        })
    }

    fn failing_nodes(&self, id: &str, offset: usize, limit: usize) -> Result<Vec<Str>> {
        self.pool
            .read(|connection| failing_nodes(connection, id, offset, limit))
    }

    fn changes(&self, since: Timestamp, limit: usize) -> Result<Vec<Change>> {
        self.pool.snapshot(|connection| {
            let since = since.as_millisecond();
            let mut changes = Vec::new();
            let all = changes_since(connection, since)?;
            for (id, tally) in newest(connection, all, limit)? {
                changes.extend(change(connection, id, tally.nodes, since)?);
            }
            changes.sort_by_cached_key(|change| {
                (
                    Reverse(change.last),
                    change.resource_title.clone(),
                    change.id.clone(),
                )
            });
            changes.truncate(limit);
            Ok(changes)
        })
    }

    fn change(&self, id: &str, since: Timestamp) -> Result<Option<Change>> {
        self.pool.snapshot(|connection| {
            let since = since.as_millisecond();
            match changes_since(connection, since)?.remove(id) {
                Some(tally) => change(connection, id.into(), tally.nodes, since),
                None => Ok(None),
            }
        })
    }

    fn changed_nodes(
        &self,
        id: &str,
        since: Timestamp,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<ChangedNode>> {
        let since = since.as_millisecond();
        self.pool
            .read(|connection| changed_nodes(connection, id, since, offset, limit))
    }

    fn runs(&self, now: Timestamp, width: Duration, count: usize) -> Result<Vec<Runs>> {
        let width = i64::from(u32::try_from(width.as_millis()).unwrap_or(u32::MAX)).max(1);
        let count = count.min(SPAN_LIMIT) as i64;
        let first = (now.as_millisecond() / width + 1 - count) * width;
        let empty = |place| Runs {
            start: moment(first + place * width),
            ..Runs::default()
        };
        let mut spans: Vec<_> = (0..count).map(empty).collect();
        let mut add = |time: i64, outcome: &str, count| {
            let place = usize::try_from((time - first).div_euclid(width));
            if let Some(span) = place.ok().and_then(|place| spans.get_mut(place)) {
                span.add(outcome, count);
            }
        };
        self.pool.read(|connection| {
            if width % TIME_STEP != 0 {
                let statement = "SELECT ran, outcome FROM reports WHERE receive_time >= $1";
                return connection.query(statement, &[Cell::Int(first)], &mut |cells| {
                    add(cells[0].int(), cells[1].text(), 1);
                    Ok(())
                });
            }
            for (item, count) in tallies::since(connection, tallies::RUNS, first)? {
                let (time, outcome) = tallies::untimed(&item);
                add(time, outcome, count);
            }
            Ok(())
        })?;
        Ok(spans)
    }

    fn spread(&self, path: &[Value], limit: usize) -> Result<Spread> {
        let key = json::to_string(&path.to_vec().into())?;
        self.pool.snapshot(|connection| {
            let mut holders = tallies::one(connection, tallies::ACTIVE_PATHS, &key)?;
            let mut values = Vec::new();
            if holders > 0 {
                for (value, count) in
                    tallies::commonest(connection, &tallies::values_at(&key), limit)?
                {
                    values.push((Cell::Text(&value).decoded()?, count));
                }
            } else {
                values = structures_at(connection, path)?;
                holders = values.iter().map(|(_, count)| count).sum();
            }
            values.sort_by_cached_key(|(value, count)| (Reverse(*count), value.to_string()));
            values.truncate(limit);
            let listed: usize = values.iter().map(|(_, count)| count).sum();
            let all: usize = active_nodes(connection)?.values().sum();
            Ok(Spread {
                values,
                others: holders.saturating_sub(listed),
                missing: all.saturating_sub(holders),
            })
        })
    }

    fn node(&self, name: &str) -> Result<Option<NodeDetail>> {
        let fields: Value = NodeSummary::FIELDS.split(", ").collect();
        let rows = self.query(&Value::from(vec![
            "from".into(),
            "nodes".into(),
            vec!["extract".into(), fields].into(),
            Value::from_iter(["=", "certname", name]),
            Value::from_iter(["=", "node_state", "any"]),
        ]))?;
        let Some(summary) = rows.as_slice().first().map(NodeSummary::from_row) else {
            return Ok(None);
        };
        self.pool.snapshot(|connection| {
            let name = [Cell::Text(name)];
            let statement = "SELECT causes FROM nodes WHERE certname = $1";
            let causes = connection.all(statement, &name, |cells| cells[0].decoded())?;
            let causes = causes
                .iter()
                .filter_map(Value::as_array)
                .flat_map(|list| list.iter());
            let statement = format!(
                "SELECT hash, outcome, start_time, end_time, environment, configuration_version \
                 FROM reports WHERE node = (SELECT id FROM nodes WHERE certname = $1) \
                 ORDER BY end_time DESC LIMIT {RUNS_SHOWN}"
            );
            let runs = connection.all(&statement, &name, |cells| {
                Ok(Run {
                    report: cells[0].text().into(),
                    health: Health::named(cells[1].text()).unwrap_or(Health::Failed),
                    start: moment(cells[2].int()),
                    end: moment(cells[3].int()),
                    environment: optional_text(cells[4]),
                    configuration_version: optional_text(cells[5]),
                })
            })?;
            Ok(Some(NodeDetail {
                summary,
                causes: causes.map(Cause::from_value).collect(),
                runs,
            }))
        })
    }

    fn slowest_resources(&self, report: &str) -> Result<Vec<Timing>> {
        let statement = "SELECT body FROM reports WHERE hash = $1 LIMIT 1";
        let bodies = self.pool.read(|connection| {
            connection.all(statement, &[Cell::Text(report)], |cells| {
                packing::unpack(cells[0])
            })
        })?;
        let pairs = bodies
            .first()
            .and_then(|body| body.as_slice().get(2)?.as_array());
        let timing = |pair: &Value| {
            Some(Timing {
                resource: pair.as_slice().first()?.as_str()?.into(),
                seconds: pair.as_slice().get(1)?.as_f64()?,
            })
        };
        Ok(pairs
            .into_iter()
            .flat_map(|pairs| pairs.iter())
            .filter_map(timing)
            .collect())
    }
}

/// By the name of their health, with silence left aside.
fn active_nodes(connection: &mut dyn Connection) -> Result<Map<Str, usize>> {
    let mut counts = Map::default();
    for (group, count) in tallies::NODES.read(connection)? {
        let value = |field| tallies::NODES.value(&group, field).text();
        if value("node_state") == "active" {
            *counts.entry(value("health").into()).or_default() += count;
        }
    }
    Ok(counts)
}

fn health_counts(
    connection: &mut dyn Connection,
    silence_limit: i64,
) -> Result<Vec<(Health, usize)>> {
    let mut counts = active_nodes(connection)?;
    // Added to, the column cannot tempt the planner away from the index of times.
    let statement = "SELECT health || '', COUNT(*) FROM nodes WHERE report_received < $1 \
                     AND node_state = 'active' AND health <> 'disabled' GROUP BY 1";
    connection.query(statement, &[Cell::Int(silence_limit)], &mut |cells| {
        let silent = cells[1].int() as usize;
        let before = counts.entry(cells[0].text().into()).or_default();
        *before = before.saturating_sub(silent);
        *counts.entry(Health::Silent.name().into()).or_default() += silent;
        Ok(())
    })?;
    let count = |health: Health| (health, counts.get(health.name()).copied().unwrap_or(0));
    Ok(Health::ALL.map(count).into())
}

/// `cause` is as the tallies have it.
fn failure(connection: &mut dyn Connection, cause: &str, count: usize) -> Result<Failure> {
    let id = digest(cause);
    Ok(Failure {
        cause: Cause::from_value(&Cell::Text(cause).decoded()?),
        count,
        nodes: failing_nodes(connection, &id, 0, NAMES_SHOWN)?,
        id,
    })
}

fn failing_nodes(
    connection: &mut dyn Connection,
    id: &str,
    offset: usize,
    limit: usize,
) -> Result<Vec<Str>> {
    let statement =
        "SELECT certname FROM failures WHERE cause = $1 ORDER BY certname LIMIT $2 OFFSET $3";
    let cells = [Cell::Text(id), amount(limit), amount(offset)];
    connection.all(statement, &cells, |cells| Ok(cells[0].text().into()))
}

#[derive(Default)]
struct ChangeTally {
    /// When the change last happened: at first only the start of that step of time.
    last: i64,
    /// How many nodes had it.
    nodes: usize,
}

/// By the id of each change.
type ChangeTallies = Map<Str, ChangeTally>;

fn changes_since(connection: &mut dyn Connection, since: i64) -> Result<ChangeTallies> {
    let mut found = ChangeTallies::default();
    for (item, count) in tallies::since(connection, tallies::CHANGES, since)? {
        let (time, id) = tallies::untimed(&item);
        let tally = found.entry(id.into()).or_default();
        tally.last = tally.last.max(time);
        tally.nodes += count;
    }
    // The first step may begin before the time that was asked for.
    let statement = "SELECT change FROM changes WHERE ran >= $1 AND ran < $2";
    let early = [since / TIME_STEP * TIME_STEP, since].map(Cell::Int);
    connection.query(statement, &early, &mut |cells| {
        if let Some(tally) = found.get_mut(cells[0].text()) {
            tally.nodes = tally.nodes.saturating_sub(1);
        }
        Ok(())
    })?;
    found.retain(|_, tally| tally.nodes > 0);
    Ok(found)
}

/// The `limit` newest, and those that are as new as the last of them.
fn newest(
    connection: &mut dyn Connection,
    all: ChangeTallies,
    limit: usize,
) -> Result<Vec<(Str, ChangeTally)>> {
    let keep_newest = |found: &mut Vec<(Str, ChangeTally)>| {
        found.sort_unstable_by_key(|(_, tally)| Reverse(tally.last));
        if let Some((_, oldest)) = found.get(limit.saturating_sub(1)) {
            let oldest = oldest.last;
            found.retain(|(_, tally)| tally.last >= oldest);
        }
    };
    let mut found = Vec::from_iter(all);
    keep_newest(&mut found);
    // Within a step, only the changes' own times tell which is newer.
    for (id, tally) in &mut found {
        let statement = "SELECT MAX(ran) FROM changes WHERE change = $1";
        if let Some(last) = connection.number(statement, &[Cell::Text(id)])? {
            tally.last = last;
        }
    }
    keep_newest(&mut found);
    Ok(found)
}

fn changed_nodes(
    connection: &mut dyn Connection,
    id: &str,
    since: i64,
    offset: usize,
    limit: usize,
) -> Result<Vec<ChangedNode>> {
    let statement = "SELECT n.certname, c.ran, r.hash \
                     FROM changes c CROSS JOIN nodes n CROSS JOIN reports r \
                     WHERE c.change = $1 AND c.ran >= $2 AND n.id = c.node AND r.id = c.report \
                     ORDER BY c.ran DESC, c.node DESC LIMIT $3 OFFSET $4";
    let cells = [
        Cell::Text(id),
        Cell::Int(since),
        amount(limit),
        amount(offset),
    ];
    connection.all(statement, &cells, |cells| {
        Ok(ChangedNode {
            name: cells[0].text().into(),
            time: moment(cells[1].int()),
            report: cells[2].text().into(),
        })
    })
}

fn change(
    connection: &mut dyn Connection,
    id: Str,
    count: usize,
    since: i64,
) -> Result<Option<Change>> {
    let nodes = changed_nodes(connection, &id, since, 0, NAMES_SHOWN)?;
    let Some(latest) = nodes.first() else {
        return Ok(None);
    };
    let statement = "SELECT MIN(ran) FROM changes WHERE change = $1 AND ran >= $2";
    let first = connection.number(statement, &[Cell::Text(&id), Cell::Int(since)])?;
    let statement = "SELECT status, corrective_change, resource_type, resource_title, property, \
                     message, old_value, new_value, file, line FROM event_texts WHERE id = \
                     (SELECT said FROM changes WHERE change = $1 ORDER BY ran DESC, node DESC LIMIT 1)";
    let mut found = connection.all(statement, &[Cell::Text(&id)], |cells| {
        let event =
            hash! { "status" => cells[0].value(), "corrective_change" => cells[1].int() == 1 };
        Ok(Change {
            id: id.clone(),
            kind: ChangeKind::of_event(&event.into()).unwrap_or(ChangeKind::Intended),
            resource_type: cells[2].text().into(),
            resource_title: cells[3].text().into(),
            property: optional_text(cells[4]),
            count,
            nodes: nodes.iter().map(|node| node.name.clone()).collect(),
            first: first.map_or(latest.time, moment),
            last: latest.time,
            message: optional_text(cells[5]),
            old_value: cells[6].decoded()?,
            new_value: cells[7].decoded()?,
            file: optional_text(cells[8]),
            line: cells[9].value().as_int(),
            report: latest.report.clone(),
        })
    })?;
    Ok(found.pop())
}

/// The arrays and hashes at a path, each with its active nodes. Tallies have only leaves.
fn structures_at(connection: &mut dyn Connection, path: &[Value]) -> Result<Vec<(Value, usize)>> {
    let (Some((name, steps)), Some(value)) = (path.split_first(), Entity::Facts.field("value"))
    else {
        return Ok(Vec::new());
    };
    // Its place is the value's in a stored pair.
    let inner = Field {
        path: steps.to_vec(),
        place: 1,
        ..value
    };
    let statement = "SELECT p.data, (SELECT COUNT(*) FROM holdings h CROSS JOIN nodes n \
                     WHERE h.part = p.id AND n.id = h.node AND n.node_state = 'active') \
                     FROM parts p WHERE p.kind = $1 AND p.name = $2";
    let name = index_key(&name.to_string());
    let mut counts: Map<Value, usize> = Map::default();
    let cells = [Cell::Int(PartKind::Fact as i64), Cell::Text(&name)];
    connection.query(statement, &cells, &mut |cells| {
        if let Some(found) = inner.read(cells[0].decoded()?.as_slice()) {
            *counts.entry(found.clone()).or_default() += cells[1].int() as usize;
        }
        Ok(())
    })?;
    Ok(counts.into_iter().filter(|(_, count)| *count > 0).collect())
}
