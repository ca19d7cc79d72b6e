//! The classes and the resources of a node's latest catalog.

use askama::Template;
use bunraku_base::Result;
use bunraku_settings::keys;
use bunraku_value::Value;

use crate::address::{self, Address};
use crate::pages::Visit;
use crate::paging::{Pager, Window};
use crate::parts;
use crate::select::{Row, Select, clause, contains, joined};
use crate::show::{clipped, plain};

const FIELDS: &str = "type, title, exported, file, line, parameters";
const VALUE_LIMIT: usize = 4000;

#[derive(Template)]
#[template(path = "node_resources.html")]
pub(super) struct Resources {
    resources: Vec<Resource>,
    is_filtered: bool,
    pager: Pager,
}

struct Resource {
    /// By this, a refresh knows what was unfolded.
    id: String,
    name: String,
    is_exported: bool,
    location: String,
    parameters: Vec<(String, String)>,
    /// For a class, the nodes that have it.
    alike: Option<Address>,
}

impl Resource {
    fn from_row(row: &Value) -> Self {
        let is_class = row.text("type") == "Class";
        let name = if is_class {
            row.text("title").to_lowercase()
        } else {
            format!("{}[{}]", row.text("type"), row.text("title"))
        };
        let parameters = row.field("parameters").as_hash().into_iter();
        let parameters = parameters
            .flat_map(|hash| hash.iter())
            .map(|(name, value)| (name.to_string(), clipped(&plain(value), VALUE_LIMIT)));
        Self {
            id: hex::encode(&name),
            alike: is_class.then(|| address::to("nodes").with("q", format_args!("class={name}"))),
            name,
            is_exported: row.is("exported"),
            location: parts::location_in(row),
            parameters: parameters.collect(),
        }
    }
}

pub(super) fn classes(visit: &Visit<'_>, node: &str) -> Result<Resources> {
    // Every catalog has these two.
    let is_implicit = clause![
        "in",
        "title",
        clause!["array", clause!["main", "Main", "Settings"]]
    ];
    let classes = Select::of_node("resources", node).equal("type", "Class");
    tab(visit, classes.when(clause!["not", is_implicit]))
}

pub(super) fn others(visit: &Visit<'_>, node: &str) -> Result<Resources> {
    let is_frame = clause![
        "in",
        "type",
        clause!["array", clause!["Class", "Stage", "Node"]]
    ];
    let resources = Select::of_node("resources", node);
    tab(visit, resources.when(clause!["not", is_frame]))
}

fn tab(visit: &Visit<'_>, mut resources: Select) -> Result<Resources> {
    let filter = visit.address.get("q").trim();
    let mut is_filtered = !filter.is_empty();
    if is_filtered {
        let tests = [contains("type", filter), contains("title", filter)];
        resources = resources.when(joined("or", &tests));
    }
    let resources = resources.ascending("type").ascending("title");
    let window = Window::of(&visit.address, 100);
    let mut rows = match resources.rows(visit.store, FIELDS, window.offset(), window.size + 1) {
        // The store refuses what it does not keep, and the empty tab says how to get it.
        Err(_) if !visit.settings.get(keys::STORECONFIGS) => {
            is_filtered = false;
            Vec::new()
        }
        rows => rows?,
    };
    Ok(Resources {
        pager: window.trim(&mut rows),
        resources: rows.iter().map(Resource::from_row).collect(),
        is_filtered,
    })
}
