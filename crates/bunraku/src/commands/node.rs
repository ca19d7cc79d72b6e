//! `node`: the nodes in the server's store.

use bunraku_base::{Level, Log, Record, Result, error};
use bunraku_store::Store;
use bunraku_value::Value;
use clap::{Arg, ArgMatches};

use super::{Command, Run, option, switch, text, texts};
use crate::output::{self, Format};
use crate::settings::Section;
use crate::store;

pub const COMMAND: Command = Command {
    name: "node",
    about: "List the nodes of a server, or deactivate them",
    section: Section::Server,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    command.subcommand_required(true).subcommands([
        clap::Command::new("list")
            .about("Show each node's last run")
            .args([
                switch("all", "Show inactive nodes too"),
                option("format", "FORMAT", "The form of the output").value_parser(["text", "json"]),
            ]),
        clap::Command::new("deactivate")
            .about("Hide nodes and their exported resources, until they run again")
            .arg(
                Arg::new("NODE")
                    .required(true)
                    .num_args(1..)
                    .help("The names of their certificates"),
            ),
    ])
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let store = store::open(run)?;
    match matches.subcommand() {
        Some(("list", matches)) => list(&*store, matches).map(|()| 0),
        Some((_, matches)) => {
            let mut status = 0;
            for name in texts(matches, "NODE") {
                if store.deactivate(name)? {
                    run.log
                        .say(Level::Notice, format_args!("Deactivated {name}"));
                } else {
                    run.log.write(Record::new(
                        Level::Error,
                        error!("the store has no node '{name}'")
                            .hint("'node list' shows those it has"),
                    ));
                    status = 1;
                }
            }
            Ok(status)
        }
        None => Ok(1),
    }
}

fn list(store: &dyn Store, matches: &ArgMatches) -> Result<()> {
    let state = if matches.get_flag("all") {
        "any"
    } else {
        "active"
    };
    let nodes =
        store.query(&format!("nodes {{ node_state = '{state}' order by certname }}").into())?;
    if text(matches, "format") == Some("json") {
        return Format::Console.print(&nodes);
    }
    let heading = ["NODE", "LAST RUN", "STATUS", "ENVIRONMENT"].map(String::from);
    let rows: Vec<_> = std::iter::once(heading)
        .chain(nodes.as_slice().iter().map(cells))
        .collect();
    let widths: [usize; 3] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let line = |[name, time, status, environment]: &[String; 4]| {
        format!(
            "{name:0$}  {time:1$}  {status:2$}  {environment}\n",
            widths[0], widths[1], widths[2]
        )
    };
    output::print(&rows.iter().map(line).collect::<String>())
}

/// Nodes wrote these, so they are escaped.
fn cells(node: &Value) -> [String; 4] {
    let field = |key| {
        node.get(key)
            .and_then(Value::as_str)
            .map(|text| text.escape_debug().to_string())
    };
    let time = field("report_timestamp").and_then(|time| time.parse::<jiff::Timestamp>().ok());
    let notes = [
        ("latest_report_noop", "noop"),
        ("deactivated", "deactivated"),
        ("expired", "expired"),
    ];
    let notes = notes
        .into_iter()
        .filter(|(key, _)| node.get(key).is_some_and(Value::is_truthy))
        .map(|(_, note)| format!(", {note}"));
    [
        field("certname").unwrap_or_default(),
        time.map_or("never".into(), |time| {
            time.strftime("%F %T UTC").to_string()
        }),
        field("latest_report_status").unwrap_or("no report".into()) + &notes.collect::<String>(),
        [
            "report_environment",
            "catalog_environment",
            "facts_environment",
        ]
        .into_iter()
        .find_map(field)
        .unwrap_or_default(),
    ]
}
