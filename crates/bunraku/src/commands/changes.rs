//! `changes`: what has changed on the nodes, with one entry for each change however many had it.

use bunraku_base::{Result, duration, error};
use bunraku_settings::Section;
use bunraku_store::fleet::Change;
use bunraku_store::query::parse_time;
use bunraku_store::timestamp_text;
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

use super::{Invocation, Subcommand};
use crate::output::fleet::{self as shown, count_of_nodes, plain};
use crate::output::{self, TextOrJson};

#[derive(clap::Args)]
pub struct Changes {
    /// How far back to look, as 90m, 12h or 7d, or a time in UTC, as 2030-01-31T22:00
    #[arg(long, value_name = "TIME", default_value = "24h")]
    since: String,
    /// Show at most so many changes
    #[arg(long, value_name = "COUNT", default_value_t = 100)]
    limit: usize,
    /// The form of the output
    #[arg(long)]
    format: Option<TextOrJson>,
}

impl Subcommand for Changes {
    const NAME: &str = "changes";
    const ABOUT: &str = "Show what has changed on a server's nodes, and what has drifted";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let since = start(&self.since)?;
        let store = cx.server_store()?;
        let mut changes = store
            .fleet()?
            .changes(since, self.limit.saturating_add(1))?;
        if changes.len() > self.limit {
            changes.truncate(self.limit);
            let warning = error!("Only the newest {} changes are shown", self.limit);
            cx.log().warn(warning.hint("raise --limit to see more"));
        }
        match self.format {
            Some(TextOrJson::Json) => {
                shown::print_json(Value::from_iter(changes.iter().map(as_value)))?
            }
            _ if changes.is_empty() => {
                output::print_line(&format!(
                    "Nothing has changed since {}.",
                    shown::time(Some(since))
                ))?;
            }
            _ => output::print(&String::from_iter(changes.iter().map(as_text)))?,
        }
        Ok(0)
    }
}

fn start(since: &str) -> Result<Timestamp> {
    match duration(since) {
        Some(age) => Ok(Timestamp::now()
            .checked_sub(age)
            .unwrap_or_default()
            .max(Timestamp::UNIX_EPOCH)),
        None => parse_time(since)
            .map_err(|error| error.hint("give --since as 12h, or as 2030-01-31T22:00")),
    }
}

fn as_value(change: &Change) -> Hash {
    hash! {
        "kind" => change.kind.name(),
        "resource_type" => &change.resource_type,
        "resource_title" => &change.resource_title,
        "property" => change.property.as_ref(),
        "count" => change.count,
        "nodes" => Value::from_iter(&change.nodes),
        "first" => timestamp_text(change.first),
        "last" => timestamp_text(change.last),
        "message" => change.message.as_ref(),
        "old_value" => change.old_value.clone(),
        "new_value" => change.new_value.clone(),
        "file" => change.file.as_ref(),
        "line" => change.line,
        "report" => &change.report,
    }
}

fn as_text(change: &Change) -> String {
    let resource = plain(&format!(
        "{}[{}]",
        change.resource_type, change.resource_title
    ));
    let time = shown::time(Some(change.last));
    let kind = change.kind.name();
    let nodes = count_of_nodes(change.count);
    let mut text = format!("{time}  {kind:8}  {resource} on {nodes}\n");
    let details = [
        change
            .message
            .as_deref()
            .or(change.property.as_deref())
            .map(plain),
        shown::place(change.file.as_deref(), change.line).map(|place| format!("at {place}")),
        Some(format!(
            "on {}",
            shown::some_names(&change.nodes, change.count)
        )),
    ];
    for detail in details.into_iter().flatten() {
        text += &format!("    {detail}\n");
    }
    text
}
