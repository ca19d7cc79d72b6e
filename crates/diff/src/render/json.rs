//! The report as JSON, for other programs.
//!
//! The values in it are Puppet's, so Ruby's JSON writes it: a float then reads as in a catalog.

use bunraku_base::Result;
use bunraku_value::{Hash, Value, hash};

use crate::{Change, Report, Status};

/// The version of the format.
const VERSION: i64 = 1;

fn change(change: &Change) -> Hash {
    hash! {
        "resource" => &change.resource,
        "change" => change.kind.name(),
        "parameter" => change.parameter.as_ref(),
        "from" => change.from.clone(),
        "to" => change.to.clone(),
        "secret" => change.is_secret,
    }
}

pub fn json(report: &Report) -> Result<String> {
    let nodes = report.nodes.iter().map(|node| {
        let outcome = hash! {
            "status" => node.status.name(),
            "changes" => node.changes.iter().map(|each| change(each)).collect::<Value>(),
            "error" => node.error.as_ref(),
            "note" => node.note.as_ref(),
        };
        (&node.name, outcome)
    });
    let groups = report.groups.iter().map(|group| {
        hash! {
            "nodes" => group.nodes.iter().collect::<Value>(),
            "changes" => group.changes.iter().map(|each| change(each)).collect::<Value>(),
            "error" => group.error.as_ref(),
            "note" => group.note.as_ref(),
        }
    });
    let summary: Hash = Status::ALL
        .into_iter()
        .map(|status| (status.name(), report.count(status)))
        .collect();
    let whole = hash! {
        "version" => VERSION,
        "from" => &report.labels[0],
        "to" => &report.labels[1],
        "summary" => summary,
        "nodes" => nodes.collect::<Hash>(),
        "groups" => groups.collect::<Value>(),
    };
    bunraku_value::json::to_pretty(&whole.into())
}
