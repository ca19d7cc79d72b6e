//! PuppetDB's commands, which are the writes to our own store.

use std::ops::RangeInclusive;

use bunraku_base::{Result, Str, bail, error};
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

use crate::query::parse_time;
use crate::report::list;

/// One change to one node.
#[derive(Clone)]
pub struct Command {
    pub(crate) action: Action,
    pub(crate) node: Str,
    /// In the form that PuppetDB documents for the command.
    pub(crate) payload: Value,
    /// By the clock of whoever made it.
    pub(crate) produced: Timestamp,
    pub(crate) received: Timestamp,
    /// It was made here and now, so it is the newest whatever the clocks say.
    pub(crate) is_own: bool,
    /// What PuppetDB's form lacks: a report's `slowest` resources and its `hash`, and a catalog's
    /// `secrets`, which are triples of a type, a title and parameters.
    pub(crate) extras: Hash,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Action {
    ReplaceFacts,
    ReplaceCatalog,
    StoreReport,
    DeactivateNode,
    ReplaceCatalogInputs,
    ConfigureExpiration,
    /// Ours alone: the agent is disabled, with this `message`.
    NoteDisabled,
}

/// Each with the versions that are understood.
const NAMES: [(&str, Action, RangeInclusive<i64>); 6] = [
    ("replace facts", Action::ReplaceFacts, 4..=5),
    ("replace catalog", Action::ReplaceCatalog, 6..=9),
    ("store report", Action::StoreReport, 6..=8),
    ("deactivate node", Action::DeactivateNode, 3..=3),
    (
        "replace catalog inputs",
        Action::ReplaceCatalogInputs,
        1..=1,
    ),
    ("configure expiration", Action::ConfigureExpiration, 1..=1),
];

impl Command {
    /// As a client sends it. The words of `name` may be joined by `_`.
    pub fn parse(name: &str, version: i64, payload: Value) -> Result<Self> {
        let name = name.replace('_', " ");
        let Some((_, action, versions)) = NAMES.into_iter().find(|(known, ..)| *known == name)
        else {
            let known = NAMES.map(|(known, ..)| known);
            return Err(error!("there is no command '{name}'").suggest(&name, known));
        };
        if !versions.contains(&version) {
            let (first, last) = versions.into_inner();
            bail!("'{name}' is supported in the versions {first} to {last}, and not in {version}");
        }
        check(action, &payload).map_err(|error| error.context(format_args!("'{name}'")))?;
        let received = Timestamp::now();
        let produced = match payload.get("producer_timestamp").and_then(Value::as_str) {
            Some(text) => parse_time(text)?,
            None => received,
        };
        Ok(Self {
            action,
            node: text(&payload, "certname")?.into(),
            payload,
            produced,
            received,
            is_own: false,
            extras: Hash::default(),
        })
    }

    /// Notes that the node's agent is disabled, until its next report.
    pub fn disabled(node: &str, message: &str) -> Self {
        Self::own(Action::NoteDisabled, node, hash! { "message" => message })
    }

    pub(crate) fn own(action: Action, node: &str, payload: Hash) -> Self {
        let now = Timestamp::now();
        Self {
            action,
            node: node.into(),
            payload: payload.into(),
            produced: now,
            received: now,
            is_own: true,
            extras: Hash::default(),
        }
    }

    /// The node that it is about.
    pub fn node(&self) -> &str {
        &self.node
    }

    /// As if it had come when it was made, which keeps the times of imported data.
    pub fn backdated(self) -> Self {
        Self {
            received: self.produced.min(self.received),
            ..self
        }
    }

    /// A field of the payload.
    pub(crate) fn get(&self, key: &str) -> Value {
        self.payload.get(key).cloned().unwrap_or_default()
    }
}

fn text<'v>(source: &'v Value, key: &str) -> Result<&'v str> {
    let found = source.get(key).and_then(Value::as_str);
    found.ok_or_else(|| error!("'{key}' must be text"))
}

fn items<'v>(source: &'v Value, key: &str) -> Result<&'v [Value]> {
    match source.get(key) {
        Some(Value::Array(items)) => Ok(items),
        _ => bail!("'{key}' must be a list"),
    }
}

fn check_tuples(tuples: &[Value], width: usize, what: &str) -> Result<()> {
    let is_fit = |tuple: &Value| {
        let parts = tuple.as_slice();
        parts.len() == width && parts.iter().all(Value::is_string)
    };
    if !tuples.iter().all(is_fit) {
        bail!("each of the {what} must be a list of {width} texts");
    }
    Ok(())
}

/// Whether it has all that the store relies on.
fn check(action: Action, payload: &Value) -> Result<()> {
    if text(payload, "certname")?.is_empty() {
        bail!("'certname' is empty");
    }
    match action {
        Action::ReplaceFacts => {
            if payload.get("values").and_then(Value::as_hash).is_none() {
                bail!("'values' must be an object");
            }
            check_tuples(list(payload, "package_inventory"), 3, "packages")?;
        }
        Action::ReplaceCatalog => {
            let ends = items(payload, "edges")?.iter().flat_map(|edge| {
                ["source", "target"].map(|end| edge.get(end).unwrap_or(&Value::Undef))
            });
            for resource in items(payload, "resources")?.iter().chain(ends) {
                text(resource, "type")?;
                text(resource, "title")?;
            }
        }
        Action::StoreReport => {
            parse_time(text(payload, "start_time")?)?;
            parse_time(text(payload, "end_time")?)?;
            items(payload, "resources")?;
            if text(payload, "type").is_ok_and(|kind| kind != "agent") {
                bail!("only the reports of agents are supported");
            }
        }
        Action::ReplaceCatalogInputs => check_tuples(items(payload, "inputs")?, 2, "inputs")?,
        Action::ConfigureExpiration => {
            let facts = payload.get("expire").and_then(|expire| expire.get("facts"));
            if facts.and_then(Value::as_bool).is_none() {
                bail!("'facts' in 'expire' must be true or false");
            }
        }
        Action::DeactivateNode | Action::NoteDisabled => {}
    }
    Ok(())
}
