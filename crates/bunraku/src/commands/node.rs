//! `node`: the nodes in the server's store.

mod show;

use bunraku_base::{Result, error};
use bunraku_settings::{Section, keys};
use bunraku_store::Store;
use bunraku_store::fleet::{Health, NodeSummary};
use bunraku_store::query::usual_fields;
use bunraku_value::Value;

use super::{Invocation, Subcommand};
use crate::output::{self, Format, TextOrJson};

#[derive(clap::Args)]
pub struct Node {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each node's last run
    List {
        /// Show inactive nodes too
        #[arg(long)]
        all: bool,
        /// The form of the output
        #[arg(long)]
        format: Option<TextOrJson>,
    },
    /// Show one node: why it fails, what its last run did, and its earlier runs
    Show {
        /// The name of its certificate
        #[arg(value_name = "NODE")]
        name: String,
        /// The form of the output
        #[arg(long)]
        format: Option<TextOrJson>,
    },
    /// Retire nodes: their certificates, facts, exported resources and reports
    Clean(super::node_clean::Clean),
    /// Hide nodes and their exported resources, until they run again
    Deactivate {
        /// The names of their certificates
        #[arg(value_name = "NODE", required = true)]
        names: Vec<String>,
    },
}

impl Subcommand for Node {
    const NAME: &str = "node";
    const ABOUT: &str = "List, show, deactivate or clean the nodes of a server";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        match self.action {
            Action::List { all, format } => {
                let nodes = list(&*cx.server_store()?, all, cx)?;
                match format {
                    Some(TextOrJson::Json) => Format::Console.print(&nodes.into())?,
                    _ => {
                        let nodes: Vec<_> = nodes.iter().map(NodeSummary::from_row).collect();
                        output::print(&output::fleet::nodes("", &nodes))?;
                    }
                }
                Ok(0)
            }
            Action::Show { name, format } => {
                show::show(&*cx.server_store()?, &name, format).map(|()| 0)
            }
            Action::Deactivate { names } => deactivate(&*cx.server_store()?, &names, cx),
            Action::Clean(clean) => Ok(clean.run(cx)),
        }
    }
}

fn deactivate(store: &dyn Store, names: &[String], cx: &Invocation) -> Result<u8> {
    let mut status = 0;
    for name in names {
        if store.deactivate(name)? {
            cx.notice(format_args!("Deactivated {name}"));
        } else {
            let error = error!("the store has no node '{name}'");
            cx.terminal
                .error(error.hint("'node list' shows those it has"));
            status = 1;
        }
    }
    Ok(status)
}

/// The rows of `nodes`, each with its `health`.
fn list(store: &dyn Store, all: bool, cx: &Invocation) -> Result<Vec<Value>> {
    let mut fields = usual_fields("nodes")?;
    if !store.is_puppetdb() {
        fields.extend(["health", "disabled_message"]);
    }
    let fields = fields.join(", ");
    let state = if all { "any" } else { "active" };
    let query = format!("nodes[{fields}] {{ node_state = '{state}' order by certname }}");
    let mut nodes = store.query(&query.into())?.as_slice().to_vec();
    if store.is_puppetdb() {
        for node in &mut nodes {
            let health = Health::of_node(node, cx.settings.get(keys::NODE_SILENCE));
            if let Value::Hash(row) = node {
                row.insert("health", health.name());
            }
        }
    }
    Ok(nodes)
}
