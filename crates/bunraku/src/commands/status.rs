//! `status`: the fleet on one screen.

use bunraku_base::Result;
use bunraku_settings::Section;
use bunraku_store::fleet::{self, Failure, Health};
use bunraku_value::{Hash, Value, hash};

use super::{Invocation, Subcommand};
use crate::output::fleet::{self as shown, count_of_nodes};
use crate::output::{self, TextOrJson};

#[derive(clap::Args)]
pub struct Status {
    /// Show at most so many causes, and so many nodes of each kind
    #[arg(long, value_name = "COUNT", default_value_t = 5)]
    limit: usize,
    /// The form of the output
    #[arg(long)]
    format: Option<TextOrJson>,
}

impl Subcommand for Status {
    const NAME: &str = "status";
    const ABOUT: &str = "Show how a server's nodes are doing, and why some fail";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let store = cx.server_store()?;
        let fleet = store.fleet()?;
        let status = fleet.status(self.limit)?;
        let has_more = fleet.failures(self.limit.saturating_add(1))?.len() > self.limit;
        match self.format {
            Some(TextOrJson::Json) => shown::print_json(as_value(&status, has_more))?,
            _ => output::print(&as_text(&status, has_more))?,
        }
        Ok(0)
    }
}

fn as_value(status: &fleet::Status, has_more_causes: bool) -> Hash {
    let failure = |failure: &Failure| {
        let mut value = failure
            .cause
            .to_value()
            .as_hash()
            .cloned()
            .unwrap_or_default();
        value.insert("count", failure.count);
        value.insert("nodes", Value::from_iter(&failure.nodes));
        value
    };
    let counts = status
        .counts
        .iter()
        .map(|(health, count)| (health.name(), *count));
    hash! {
        "total" => status.total,
        "counts" => counts.collect::<Hash>(),
        "failures" => status.failures.iter().map(failure).collect::<Value>(),
        "has_more_failures" => has_more_causes,
        "attention" => status.attention.iter().map(shown::node_value).collect::<Value>(),
    }
}

fn as_text(status: &fleet::Status, has_more_causes: bool) -> String {
    if status.total == 0 {
        return "No node has run against this server yet.\n".into();
    }
    let present = status.counts.iter().filter(|(_, count)| *count > 0);
    let line = |(health, count): &(Health, usize)| {
        [
            format!("{count:>6}"),
            health.name().into(),
            health.meaning().into(),
        ]
    };
    let mut text = format!("{}\n", count_of_nodes(status.total));
    text += &shown::table("", &present.map(line).collect::<Vec<_>>());
    if !status.failures.is_empty() {
        text += "\nFailures, by cause\n";
    }
    for failure in &status.failures {
        let indent = " ".repeat(8);
        text += &format!(
            "{:>6}  {}",
            failure.count,
            shown::cause(&failure.cause, &indent)
        );
        text += &format!(
            "{indent}on {}\n",
            shown::some_names(&failure.nodes, failure.count)
        );
    }
    if has_more_causes {
        text += "        There are more causes: raise --limit to see them.\n";
    }
    let needy = status
        .counts
        .iter()
        .filter(|(health, _)| health.needs_attention());
    let needy: usize = needy.map(|(_, count)| count).sum();
    if needy > 0 {
        let listed = status.attention.len();
        text += &format!("\nNeeding attention: {}", count_of_nodes(needy));
        if listed < needy {
            text += &format!(", of which {listed} are listed ('node list' has all)");
        }
        text += &format!("\n{}", shown::nodes("  ", &status.attention));
    }
    text
}
