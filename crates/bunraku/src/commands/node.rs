//! `node`: the nodes in the server's store.

use bunraku_base::{Result, error};
use bunraku_settings::Section;
use bunraku_store::Store;
use bunraku_value::Value;
use jiff::Timestamp;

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
    const ABOUT: &str = "List the nodes of a server, or deactivate them";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        match self.action {
            Action::List { all, format } => {
                let store = cx.server_store()?;
                let state = if all { "any" } else { "active" };
                let query = format!("nodes {{ node_state = '{state}' order by certname }}");
                let nodes = store.query(&query.into())?;
                match format {
                    Some(TextOrJson::Json) => Format::Console.print(&nodes)?,
                    _ => output::print(&table(nodes.as_slice()))?,
                }
                Ok(0)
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

fn table(nodes: &[Value]) -> String {
    let mut rows = vec![["NODE", "LAST RUN", "STATUS", "ENVIRONMENT"].map(String::from)];
    rows.extend(nodes.iter().map(row));
    let width = |column: usize| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.max().unwrap_or(0)
    };
    let [name_width, time_width, status_width] = [0, 1, 2].map(width);
    let mut text = String::new();
    for [name, time, status, environment] in &rows {
        text += &format!(
            "{name:name_width$}  {time:time_width$}  {status:status_width$}  {environment}\n"
        );
    }
    text
}

fn row(node: &Value) -> [String; 4] {
    // Nodes wrote these, so they are escaped.
    let field = |key| Some(node.get(key)?.as_str()?.escape_debug().to_string());
    let time = match field("report_timestamp").and_then(|time| time.parse::<Timestamp>().ok()) {
        Some(time) => time.strftime("%F %T UTC").to_string(),
        None => "never".into(),
    };
    let mut status = field("latest_report_status").unwrap_or("no report".into());
    for (key, note) in [
        ("latest_report_noop", "noop"),
        ("deactivated", "deactivated"),
        ("expired", "expired"),
    ] {
        if node.get(key).is_some_and(Value::is_truthy) {
            status += &format!(", {note}");
        }
    }
    let environment = [
        "report_environment",
        "catalog_environment",
        "facts_environment",
    ]
    .into_iter()
    .find_map(field);
    [
        field("certname").unwrap_or_default(),
        time,
        status,
        environment.unwrap_or_default(),
    ]
}
