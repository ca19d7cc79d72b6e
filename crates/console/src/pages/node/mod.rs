//! One node: how it is, and a tab each for its runs, facts, classes and resources.

mod facts;
mod resources;

use askama::Template;
use bunraku_base::Result;
use bunraku_store::fleet::{Cause, ChangeKind, NodeSummary};
use bunraku_value::Value;

use super::node_table::summaries;
use super::run::Run;
use super::{Outcome, Problem, Visit};
use crate::address::{self, Address};
use crate::paging::{Pager, Window};
use crate::parts::{self, Choice, Choices};
use crate::select::{Row, Select};
use crate::show::{clipped, plain};

struct Tab {
    /// As the address has it.
    name: &'static str,
    label: &'static str,
    /// What its filter asks for, if it has one.
    prompt: Option<&'static str>,
}

const TABS: [Tab; 4] = [
    Tab {
        name: "",
        label: "Runs",
        prompt: None,
    },
    Tab {
        name: "facts",
        label: "Facts",
        prompt: Some("Filter by name or value"),
    },
    Tab {
        name: "classes",
        label: "Classes",
        prompt: Some("Filter by name"),
    },
    Tab {
        name: "resources",
        label: "Resources",
        prompt: Some("Filter by type or title"),
    },
];

/// The line of facts under the name. Each entry joins the values at its paths.
const OUTLINE: [(&str, &[&[&str]]); 5] = [
    ("System", &[&["os", "name"], &["os", "release", "full"]]),
    ("Address", &[&["networking", "ip"]]),
    ("Processors", &[&["processors", "count"]]),
    ("Memory", &[&["memory", "system", "total"]]),
    ("Agent", &[&["clientversion"]]),
];

#[derive(Template)]
#[template(path = "node.html")]
struct Node<'a> {
    address: &'a Address,
    node: NodeSummary,
    causes: Vec<Cause>,
    outline: Vec<(&'static str, String)>,
    tabs: Choices,
    prompt: Option<&'static str>,
    /// What a template has made, and so escaped.
    tab: String,
}

#[derive(Template)]
#[template(path = "node_runs.html")]
struct Runs {
    runs: Vec<Run>,
    pager: Pager,
}

pub(super) fn show(visit: &Visit<'_>) -> Outcome {
    let name = visit.address.get("name");
    let Some((node, causes)) = find(visit, name)? else {
        return Err(Problem::missing(
            "There is no such node",
            format!("'{name}' has sent no facts and no report, or has been forgotten."),
        ));
    };
    let inventory = Select::of_node("inventory", name).first(visit.store, "facts")?;
    let inventory = inventory.unwrap_or_default();
    let facts = inventory.field("facts");
    let asked = TABS.iter().find(|tab| tab.name == visit.address.get("tab"));
    let current = asked.unwrap_or(&TABS[0]);
    let choice = |tab: &Tab| Choice {
        label: tab.label.into(),
        address: address::node(name).with("tab", tab.name),
        is_current: tab.name == current.name,
    };
    let page = Node {
        address: &visit.address,
        node,
        causes,
        outline: outline(facts),
        tabs: Choices {
            label: "Parts of the node",
            look: "tabs",
            choices: TABS.iter().map(choice).collect(),
        },
        prompt: current.prompt,
        tab: match current.name {
            "facts" => facts::tab(visit, facts).to_string(),
            "classes" => resources::classes(visit, name)?.to_string(),
            "resources" => resources::others(visit, name)?.to_string(),
            _ => runs(visit, name)?.to_string(),
        },
    };
    Ok(visit.page(name, &page))
}

fn find(visit: &Visit<'_>, name: &str) -> Result<Option<(NodeSummary, Vec<Cause>)>> {
    if visit.store.is_puppetdb() {
        let node = summaries(visit, &Select::of_node("nodes", name), 0, 1)?.pop();
        return Ok(node.map(|node| (node, Vec::new())));
    }
    let detail = visit.store.fleet()?.node(name)?;
    Ok(detail.map(|detail| (detail.summary, detail.causes)))
}

fn outline(facts: &Value) -> Vec<(&'static str, String)> {
    let text_at = |path: &&[&str]| plain(path.iter().fold(facts, |part, name| part.field(name)));
    let mut outline = Vec::new();
    for (label, paths) in OUTLINE {
        let text = paths.iter().map(text_at).collect::<Vec<_>>().join(" ");
        if !text.trim().is_empty() {
            outline.push((label, clipped(&text, 60)));
        }
    }
    outline
}

fn runs(visit: &Visit<'_>, name: &str) -> Result<Runs> {
    let window = Window::of(&visit.address, 25);
    let reports = Select::of_node("reports", name).descending("end_time");
    let mut rows = reports.rows(visit.store, Run::FIELDS, window.offset(), window.size + 1)?;
    Ok(Runs {
        pager: window.trim(&mut rows),
        runs: rows.iter().map(Run::from_row).collect(),
    })
}
