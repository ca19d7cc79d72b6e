//! Entities whose fields are all columns: nodes and what they have one of, reports, and events.

use bunraku_base::{OrderedMap, Result};
use bunraku_value::Value;

use super::select::{Select, in_windows};
use super::{Reading, columns};
use crate::fleet::Health;
use crate::query::{Entity, Field, Filter, Query};
use crate::sql::pool::Dialect;
use crate::sql::schema::{NODES_BY_NAME, NODES_BY_TIME};

/// These tell the events apart of which `distinct_resources` keeps the last.
const DISTINCT_BY: [&str; 5] = [
    "certname",
    "resource_type",
    "resource_title",
    "property",
    "name",
];

/// The tables of a statement, in the order in which SQLite will go through them.
struct Source {
    from: &'static str,
    /// Columns that give all rows one order.
    keys: &'static [&'static str],
}

fn narrows(query: &Query, field: &str) -> bool {
    query.filter.candidates_for(field).is_some()
}

fn wants_latest(query: &Query) -> bool {
    let wanted = query.filter.candidates_for("latest_report?");
    wanted.is_some_and(|wanted| wanted.iter().all(|value| value.is_truthy()))
}

/// The field that a page is sorted by first, and whether it descends.
fn first_key(query: &Query) -> Option<(&Field, bool)> {
    query.shape.page_end()?;
    let first = query.shape.order.first()?;
    Some((first.field()?, first.descends))
}

/// Whether it wants the newest rows of the latest reports. Those are among the newest of all.
fn wants_newest(query: &Query) -> bool {
    let is_open = |field: &&Field| ["latest_report?", "node_state"].contains(&field.name);
    let is_indexed = |name| ["timestamp", "end_time", "start_time", "receive_time"].contains(&name);
    first_key(query).is_some_and(|(field, descends)| descends && is_indexed(field.name))
        && query.filter.fields().iter().all(is_open)
}

/// Chooses the table to start from, and adds what joins the others to it.
fn source(reading: &Reading<'_>, select: &mut Select<'_>) -> Source {
    let query = reading.query;
    match query.entity {
        Entity::Reports => return of_reports(query, select),
        Entity::Events => return of_events(query, select),
        Entity::Factsets => select.require("n.facts_timestamp IS NOT NULL"),
        Entity::Catalogs => select.require("n.catalog_timestamp IS NOT NULL"),
        Entity::CatalogInputs => select.require("n.inputs_produced IS NOT NULL"),
        _ => narrow_by_health(reading, select),
    }
    Source {
        from: "nodes n",
        keys: &["n.certname"],
    }
}

/// The field is worked out from two columns, which have an index each.
fn narrow_by_health(reading: &Reading<'_>, select: &mut Select<'_>) {
    let Some(wanted) = reading.query.filter.candidates_for("health") else {
        return;
    };
    let is_silent = |health: &&Value| health.as_str() == Some(Health::Silent.name());
    if !wanted.iter().any(is_silent) {
        let names = wanted.into_iter().map(|name| name.to_string().into());
        select.narrow("n.health", names.collect());
    } else if wanted.len() == 1 {
        let limit = reading.silence_limit;
        select.require(format!(
            "n.id IN (SELECT id FROM nodes WHERE report_received < {limit})"
        ));
    }
}

fn of_reports(query: &Query, select: &mut Select<'_>) -> Source {
    let keys = &["r.id"];
    let of_nodes = ["certname", "node_state", "latest_report?"];
    if !query
        .field_names()
        .iter()
        .any(|name| of_nodes.contains(name))
    {
        return Source {
            from: "reports r",
            keys,
        };
    }
    select.require("n.id = r.node");
    if wants_latest(query) {
        select.require("r.id = n.latest_report");
    }
    let is_by_name = first_key(query).is_some_and(|(field, _)| field.name == "certname");
    let is_of_latest = wants_latest(query) && !wants_newest(query);
    let starts_at_nodes =
        !narrows(query, "hash") && (is_of_latest || is_by_name || narrows(query, "certname"));
    let from = if starts_at_nodes {
        "nodes n CROSS JOIN reports r"
    } else {
        "reports r CROSS JOIN nodes n"
    };
    Source { from, keys }
}

fn of_events(query: &Query, select: &mut Select<'_>) -> Source {
    select.require("n.id = r.node AND r.id = e.report AND t.id = e.said");
    let is_page = query.shape.page_end().is_some();
    let tests = |fields: &[&str]| {
        query
            .filter
            .fields()
            .iter()
            .any(|f| fields.contains(&f.name))
    };
    let of_texts = [
        "status",
        "resource_type",
        "resource_title",
        "containing_class",
    ];
    let from = if narrows(query, "report") {
        "reports r CROSS JOIN nodes n CROSS JOIN events e CROSS JOIN event_texts t"
    } else if wants_latest(query) && !wants_newest(query) {
        select.require("e.report = n.latest_report");
        "nodes n CROSS JOIN events e CROSS JOIN reports r CROSS JOIN event_texts t"
    } else if narrows(query, "certname") {
        "nodes n CROSS JOIN reports r CROSS JOIN events e CROSS JOIN event_texts t"
    } else if tests(&["run_start_time", "run_end_time", "report_receive_time"]) {
        "reports r CROSS JOIN events e CROSS JOIN event_texts t CROSS JOIN nodes n"
    } else if !is_page
        && !tests(&["timestamp"])
        && of_texts.iter().any(|field| narrows(query, field))
    {
        "event_texts t CROSS JOIN events e CROSS JOIN reports r CROSS JOIN nodes n"
    } else {
        "events e CROSS JOIN event_texts t CROSS JOIN reports r CROSS JOIN nodes n"
    };
    Source {
        from,
        keys: &["e.report", "e.place"],
    }
}

impl Reading<'_> {
    /// An `ORDER BY` that ends with `keys`. The gatherer is told if it gives the query's order.
    pub(super) fn ordering(&mut self, select: &Select<'_>, keys: &[&str]) -> String {
        let shape = &self.query.shape;
        if shape.is_grouped() {
            return String::new();
        }
        let mut terms = match select.order(self) {
            Some(terms) => {
                self.gatherer.expect_order();
                terms
            }
            None => Vec::new(),
        };
        // In the same direction, one index serves both.
        let descends = terms.last().is_some_and(|term| term.contains(" DESC"));
        let direction = if descends { " DESC" } else { "" };
        for key in keys {
            // Where all rows are read, the sign leaves the choice of an index to the conditions.
            let is_free = self.gatherer.room().is_none() && *key != "n.certname";
            terms.push(format!(
                "{}{key}{direction}",
                if is_free { "+" } else { "" }
            ));
        }
        format!("ORDER BY {}", terms.join(", "))
    }

    /// The table `nodes`, as `n`. For a page, SQLite is told the index that gives its order: left to
    /// itself, it sorts all nodes.
    pub(super) fn nodes_in_order(&self, select: &Select<'_>) -> String {
        let query = self.query;
        let is_narrowed =
            select.has_subquery() || narrows(query, "health") || narrows(query, "certname");
        if self.dialect != Dialect::Sqlite || query.shape.page_end().is_none() || is_narrowed {
            return "nodes n".into();
        }
        let column = first_key(query).and_then(|(field, _)| select.expression(field));
        let index = match column.as_deref() {
            None | Some("n.certname") => Some(NODES_BY_NAME),
            Some(column) => NODES_BY_TIME
                .into_iter()
                .find_map(|(known, index)| (known == column).then_some(index)),
        };
        index.map_or("nodes n".into(), |index| {
            format!("nodes n INDEXED BY {index}")
        })
    }

    pub(super) fn scan_tables(&mut self) -> Result<()> {
        let query = self.query;
        let mut select = Select::new(self);
        let Source { from, keys } = source(self, &mut select);
        select.test(query.filter.conjuncts());
        select.read(query.shape.fields());
        let is_exact = select.rest.is_empty();
        let mut row = query.entity.blank_row();
        if is_exact && query.shape.is_grouped() && query.shape.fields().all(columns::is_plain) {
            // Rows that are alike come as one.
            let places: Vec<_> = (1..=select.width())
                .map(|place| place.to_string())
                .collect();
            let word = if places.is_empty() { "" } else { "GROUP BY" };
            let statement =
                select.statement("COUNT(*)", from, &format!("{word} {}", places.join(", ")));
            select.run(self.connection, &statement, |cells| {
                select.fill(&mut row, cells)?;
                self.gatherer
                    .add_times(&row, cells[select.width()].int() as usize)
            })?;
            return Ok(());
        }
        let from = match from {
            "nodes n" => self.nodes_in_order(&select),
            joined => joined.into(),
        };
        let statement = select.statement("1", &from, &self.ordering(&select, keys));
        in_windows(&mut self.gatherer, is_exact, |gatherer, window| {
            select.run(self.connection, &format!("{statement}{window}"), |cells| {
                select.fill(&mut row, cells)?;
                if select.admits(&row)? {
                    gatherer.add(&row)?;
                }
                Ok(())
            })
        })
    }

    /// The filter judges the events that remain, except where it asks for the latest reports.
    pub(super) fn distinct_events(&mut self) -> Result<()> {
        let query = self.query;
        let (start, end) = query.distinct.unwrap_or_default();
        let field = |name: &&str| Entity::Events.field(name);
        let identity: Vec<Field> = DISTINCT_BY.iter().filter_map(field).collect();
        let is_early = |test: &&Filter| {
            let is_allowed = |name| name == "latest_report?" || DISTINCT_BY.contains(&name);
            test.fields().iter().all(|field| is_allowed(field.name))
        };
        let mut select = Select::new(self);
        select.require("n.id = r.node AND r.id = e.report AND t.id = e.said");
        let [start, end] = [start, end].map(|time| time.as_millisecond());
        select.require(format!("e.happened BETWEEN {start} AND {end}"));
        select.test(query.filter.conjuncts().iter().filter(is_early));
        select.read(query.fields().into_iter().chain(&identity));
        let from = "events e CROSS JOIN event_texts t CROSS JOIN reports r CROSS JOIN nodes n";
        let statement = select.statement("1", from, "ORDER BY e.happened");
        let mut latest = OrderedMap::<Vec<Value>, _>::default();
        select.run(self.connection, &statement, |cells| {
            let mut row = query.entity.blank_row();
            select.fill(&mut row, cells)?;
            if select.admits(&row)? {
                latest.insert(
                    identity.iter().map(|field| field.shown(&row)).collect(),
                    row,
                );
            }
            Ok(())
        })?;
        for row in latest.values() {
            self.offer(row)?;
        }
        Ok(())
    }
}
