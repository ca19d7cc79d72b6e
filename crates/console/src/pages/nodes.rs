//! The list of nodes, with its search.

use askama::Template;
use bunraku_base::{Result, bail, error};
use bunraku_store::fleet::{Health, NodeSummary};
use bunraku_value::Value;

use super::node_table::{NodeTable, USUAL_COLUMNS, facts_of, summaries};
use super::{Outcome, Problem, Visit, query};
use crate::address::{self, Address};
use crate::csv;
use crate::paging::{Pager, Window};
use crate::parts::{self, Choices, machine_time};
use crate::search::{self, Term};
use crate::select::Select;
use crate::show::amount;

const EXAMPLES: [(&str, &str); 7] = [
    (
        "web os.family=Debian",
        "A part of the name, and a fact's value",
    ),
    ("os.release.major!=13", "Any other value, or none"),
    ("processors.count>=8", "Numbers, with <, <=, > and >="),
    (
        "kernelrelease~^6\\.1",
        "A regular expression; !~ is its opposite",
    ),
    (
        "mountpoints.\"/\".filesystem=\"xfs\"",
        "Quotes, for spaces and dots",
    ),
    (
        "class=ssh environment=production",
        "A class, and the environment",
    ),
    ("+networking.ip", "No filter, only one more column"),
];
const ORDERS: [(&str, &str); 3] = [
    ("", "By name"),
    ("newest", "Newest run"),
    ("oldest", "Oldest run"),
];

#[derive(Template)]
#[template(path = "nodes.html")]
struct Nodes<'a> {
    address: &'a Address,
    orders: Choices,
    healths: Choices,
    /// Each word of the search, and the address without it.
    filters: Vec<(&'a str, Address)>,
    refusal: Option<String>,
    total: usize,
    /// There are more than `total`.
    is_uncounted: bool,
    table: NodeTable,
    pager: Pager,
}

/// What an address asks for.
struct Asked<'a> {
    terms: Vec<Term<'a>>,
    nodes: Select,
    /// Paths of facts.
    columns: Vec<String>,
}

impl<'a> Asked<'a> {
    fn read(visit: &'a Visit<'_>) -> Result<Self> {
        let terms = search::terms(visit.address.get("q"))?;
        let mut nodes = Select::from("nodes");
        if let Some(name) = visit.address.given("health") {
            let health = Health::named(name).ok_or_else(|| error!("'{name}' is no health"))?;
            nodes = nodes.equal("health", health.name());
        }
        let mut columns = Vec::new();
        for term in &terms {
            if let Some(condition) = &term.condition {
                nodes = nodes.when(condition.clone());
            }
            if let Some(path) = term.fact.as_ref().map(ToString::to_string)
                && !columns.contains(&path)
            {
                columns.push(path);
            }
        }
        if columns.is_empty() {
            columns.extend(USUAL_COLUMNS.map(String::from));
        }
        let nodes = match visit.address.get("order") {
            "newest" => nodes.descending("report_timestamp"),
            "oldest" => nodes.ascending("report_timestamp"),
            _ => nodes.ascending("certname"),
        };
        Ok(Self {
            terms,
            nodes,
            columns,
        })
    }

    fn filters(&self, address: &Address) -> Vec<(&'a str, Address)> {
        let filter = |term: &Term<'a>| {
            let texts = self.terms.iter().map(|other| other.text);
            let others: Vec<_> = texts.filter(|text| *text != term.text).collect();
            (term.text, address.with("q", others.join(" ")))
        };
        self.terms.iter().map(filter).collect()
    }
}

impl<'a> Nodes<'a> {
    /// After a failure, the page still shows the search that was typed.
    fn fill(&mut self, visit: &'a Visit<'_>, window: Window) -> Result<()> {
        let address = &visit.address;
        let asked = Asked::read(visit)?;
        self.filters = asked.filters(address);
        // Counting what a search finds means trying every node, and a page needs only the first.
        let is_search = asked.terms.iter().any(|term| term.condition.is_some());
        let mut nodes;
        if is_search && address.given("count").is_none() {
            nodes = summaries(visit, &asked.nodes, window.offset(), window.size + 1)?;
            self.is_uncounted = nodes.len() > window.size;
            self.pager = window.trim(&mut nodes);
            self.total = window.offset() + nodes.len();
        } else {
            self.total = asked.nodes.count(visit.store)?;
            let window = window.within(self.total);
            nodes = summaries(visit, &asked.nodes, window.offset(), window.size)?;
            self.pager = window.pager(self.total);
        }
        self.table = NodeTable::new(visit, nodes, asked.columns)?;
        Ok(())
    }
}

pub(super) fn list(visit: &Visit<'_>) -> Outcome {
    let address = &visit.address;
    let window = Window::of(address, 50);
    let mut healths = Vec::new();
    if !visit.store.is_puppetdb() {
        healths.push(("", "All"));
        healths.extend(Health::ALL.map(|health| (health.name(), parts::label(health))));
    }
    let mut page = Nodes {
        address,
        orders: parts::switch(address, "order", address.get("order"), &ORDERS),
        healths: parts::switch(address, "health", address.get("health"), &healths),
        filters: Vec::new(),
        refusal: None,
        total: 0,
        is_uncounted: false,
        table: NodeTable::new(visit, Vec::new(), Vec::new())?,
        pager: window.pager(0),
    };
    match page.fill(visit, window) {
        Ok(()) => Ok(visit.page("Nodes", &page)),
        Err(error) if address.given("q").is_none() && address.given("health").is_none() => {
            Err(error.into())
        }
        Err(error) => {
            page.refusal = Some(error.to_string());
            Ok(visit.page("Nodes", &page).with_status(400))
        }
    }
}

pub(super) fn export(visit: &Visit<'_>) -> Outcome {
    let asked = Asked::read(visit).map_err(Problem::refused)?;
    let rows = exported_rows(visit, &asked).map_err(Problem::refused)?;
    let own = ["certname", "health", "last_run", "environment"];
    let mut columns = own.map(String::from).to_vec();
    columns.extend(asked.columns);
    Ok(csv::download("nodes", &columns, &rows))
}

fn exported_rows(visit: &Visit<'_>, asked: &Asked<'_>) -> Result<Vec<Vec<Value>>> {
    let nodes = summaries(visit, &asked.nodes, 0, query::EXPORT_LIMIT + 1)?;
    if nodes.len() > query::EXPORT_LIMIT {
        bail!(
            "an export has a limit of {}",
            amount(query::EXPORT_LIMIT, "row")
        );
    }
    let facts = facts_of(visit, &nodes, &asked.columns)?;
    let row = |(node, facts): (NodeSummary, Vec<Value>)| {
        let mut row = vec![
            node.name.into(),
            node.health.name().into(),
            node.last_run.map(machine_time).into(),
            node.environment.into(),
        ];
        row.extend(facts);
        row
    };
    Ok(nodes.into_iter().zip(facts).map(row).collect())
}
