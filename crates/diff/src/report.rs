//! The outcome for every node, and the groups of nodes that have the same changes.

use std::sync::Arc;

use bunraku_base::Str;

use crate::Change;
use crate::groups::{by_change, by_message};
use crate::identity::Identity;
use crate::lines::Line;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    Failed,
    Changed,
    #[default]
    Unchanged,
}

impl Status {
    pub const ALL: [Self; 3] = [Self::Failed, Self::Changed, Self::Unchanged];

    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Changed => "changed",
            Self::Unchanged => "unchanged",
        }
    }
}

#[derive(Debug, Default)]
pub struct NodeOutcome {
    pub name: Str,
    pub status: Status,
    pub changes: Vec<Arc<Change>>,
    /// Why it has failed.
    pub error: Option<Str>,
    /// What else a reader should know, such as that it did not compile before.
    pub note: Option<Str>,
    pub(crate) identity: Identity,
}

/// Some nodes, and the changes or the message that they and no others have.
#[derive(Debug, Default)]
pub struct Group {
    pub nodes: Vec<Str>,
    pub error: Option<Str>,
    pub note: Option<Str>,
    /// Each as the first of the nodes has it. On another node, a file may differ in the lines
    /// that did not change. Where the nodes' own names or addresses differ, words such as `<name>`
    /// stand for them.
    pub changes: Vec<Arc<Change>>,
    /// The lines of each change, in the same order.
    pub(crate) lines: Vec<Arc<[Line]>>,
}

#[derive(Debug)]
pub struct Report {
    /// The names of the two versions.
    pub labels: [Str; 2],
    /// In the order of their names.
    pub nodes: Vec<NodeOutcome>,
    /// Failures first, then the largest.
    pub groups: Vec<Group>,
    /// Whether stand-ins took the place of values of eyaml, for want of the key.
    pub has_lacked_key: bool,
}

impl Report {
    pub fn new(labels: [Str; 2], mut nodes: Vec<NodeOutcome>) -> Self {
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        let mut groups: Vec<_> = by_message(&nodes)
            .into_iter()
            .chain(by_change(&nodes))
            .collect();
        groups.sort_by_key(|group| (group.error.is_none(), std::cmp::Reverse(group.nodes.len())));
        Self {
            labels,
            nodes,
            groups,
            has_lacked_key: false,
        }
    }

    pub fn count(&self, status: Status) -> usize {
        self.nodes
            .iter()
            .filter(|node| node.status == status)
            .count()
    }

    /// 1 for any failure, or else 2 for any change, or else 0.
    pub fn exit_status(&self) -> u8 {
        if self.count(Status::Failed) > 0 {
            1
        } else if self.count(Status::Changed) > 0 {
            2
        } else {
            0
        }
    }
}
