//! For other programs.

use bunraku_base::Result;
use bunraku_value::{Hash, Value, hash};

use crate::{Change, Report, Status};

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
    let whole = hash! {
        "version" => VERSION,
        "from" => &report.labels[0],
        "to" => &report.labels[1],
        "summary" => Status::ALL.into_iter().map(|status| (status.name(), report.count(status))).collect::<Hash>(),
        "nodes" => nodes.collect::<Hash>(),
        "groups" => groups.collect::<Value>(),
    };
    bunraku_value::json::to_pretty(&whole.into())
}
