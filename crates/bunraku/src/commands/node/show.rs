//! `node show`: one node, its latest run, and those before.

use bunraku_base::{Result, error};
use bunraku_store::fleet::{Cause, NodeDetail, Run};
use bunraku_store::{Store, stored_facts, timestamp_text};
use bunraku_value::{Hash, Value, hash};

use crate::output::fleet::{self as shown, plain};
use crate::output::{self, TextOrJson};

/// The facts that say most about a machine.
const FACTS: [&str; 6] = [
    "os.name",
    "os.release.full",
    "kernelrelease",
    "networking.ip",
    "clientversion",
    "system_uptime.uptime",
];
const EVENT_FIELDS: &str = "status, resource_type, resource_title, property, message, \
                            corrective_change, file, line";
const EVENTS_SHOWN: usize = 20;

pub(super) fn show(store: &dyn Store, name: &str, format: Option<TextOrJson>) -> Result<()> {
    let unknown =
        || error!("the store has no node '{name}'").hint("'node list' shows those it has");
    let node = store.fleet()?.node(name)?.ok_or_else(unknown)?;
    let facts = chosen_facts(store, name)?;
    let report = node.summary.report.as_deref().unwrap_or_default();
    let query = format!("events[{EVENT_FIELDS}] {{ report = '{report}' and node_state = 'any' }}");
    let events = store.query(&query.into())?;
    let Some(TextOrJson::Json) = format else {
        return output::print(&as_text(&node, &facts, events.as_slice()));
    };
    let mut value = shown::node_value(&node.summary);
    value.insert(
        "causes",
        node.causes.iter().map(Cause::to_value).collect::<Value>(),
    );
    value.insert("facts", facts);
    value.insert("events", events);
    value.insert("runs", node.runs.iter().map(run_value).collect::<Value>());
    shown::print_json(value)
}

fn chosen_facts(store: &dyn Store, name: &str) -> Result<Hash> {
    let stored = stored_facts(store, Some(name))?.pop();
    let all = Value::from(stored.map(|stored| stored.facts));
    let find = |path: &'static str| {
        let value = path.split('.').try_fold(&all, Value::get)?;
        Some((path, value.clone()))
    };
    Ok(FACTS.into_iter().filter_map(find).collect())
}

fn run_value(run: &Run) -> Hash {
    hash! {
        "report" => &run.report,
        "health" => run.health.name(),
        "start_time" => timestamp_text(run.start),
        "end_time" => timestamp_text(run.end),
        "environment" => run.environment.as_ref(),
        "configuration_version" => run.configuration_version.as_ref(),
    }
}

fn as_text(node: &NodeDetail, facts: &Hash, events: &[Value]) -> String {
    let summary = &node.summary;
    let mut text = format!("{} {}\n", plain(&summary.name), summary.health.meaning());
    let mut rows = vec![
        ["status".into(), shown::condition(summary)],
        ["last run".into(), shown::time(summary.last_run)],
        [
            "environment".into(),
            plain(summary.environment.as_deref().unwrap_or_default()),
        ],
    ];
    rows.extend(
        facts
            .iter()
            .map(|(name, value)| [name.to_string(), plain(&value.to_string())]),
    );
    text += &shown::table("  ", &rows);
    if !node.causes.is_empty() {
        text += "\nFailures\n";
    }
    for cause in &node.causes {
        text += &format!("  {}", shown::cause(cause, "    "));
    }
    if !events.is_empty() {
        let rows: Vec<_> = events.iter().take(EVENTS_SHOWN).map(event_row).collect();
        text += &format!("\nIn the last run\n{}", shown::table("  ", &rows));
    }
    if events.len() > EVENTS_SHOWN {
        text += &format!(
            "  and {} more, which --format json has\n",
            events.len() - EVENTS_SHOWN
        );
    }
    if !node.runs.is_empty() {
        let rows: Vec<_> = node.runs.iter().map(run_row).collect();
        text += &format!("\nRuns\n{}", shown::table("  ", &rows));
    }
    text
}

fn event_row(event: &Value) -> [String; 3] {
    let text = |key| plain(event.get(key).and_then(Value::as_str).unwrap_or_default());
    let resource = format!("{}[{}]", text("resource_type"), text("resource_title"));
    [text("status"), resource, text("message")]
}

fn run_row(run: &Run) -> [String; 4] {
    let seconds = run.end.duration_since(run.start).as_secs_f64();
    let version = plain(run.configuration_version.as_deref().unwrap_or_default());
    [
        shown::time(Some(run.end)),
        run.health.name().into(),
        format!("{seconds:5.1} s"),
        version,
    ]
}
