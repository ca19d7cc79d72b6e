//! The outcome for every node, and the groups of nodes that have the same changes.

use std::sync::Arc;

use bunraku_base::{Map, OrderedMap, Str};

use crate::lines::{self, Line, Mark};
use crate::{Change, ChangeKind};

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
}

/// Some nodes, and the changes or the message that they and no others have.
#[derive(Debug, Default)]
pub struct Group {
    pub nodes: Vec<Str>,
    pub error: Option<Str>,
    pub note: Option<Str>,
    /// Each as the first of the nodes has it. On another node, a file may differ in the lines
    /// that did not change.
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
}

/// What makes two changes the same to a reader.
#[derive(PartialEq, Eq, Hash)]
struct Essence {
    resource: Str,
    parameter: Option<Str>,
    kind: ChangeKind,
    /// Without the unchanged lines and the line numbers.
    lines: Vec<Line>,
}

impl Essence {
    fn of(change: &Change, lines: &[Line]) -> Self {
        let is_telling = |line: &&Line| !matches!(line.mark, Mark::Same | Mark::Gap);
        Self {
            resource: change.resource.clone(),
            parameter: change.parameter.clone(),
            kind: change.kind,
            lines: lines.iter().filter(is_telling).cloned().collect(),
        }
    }
}

/// A change as it is shown, with all the nodes that have it.
struct Shown {
    change: Arc<Change>,
    lines: Arc<[Line]>,
    nodes: Vec<Str>,
}

/// The changes that differ to a reader, sorted by resource.
fn distinct_changes(nodes: &[NodeOutcome]) -> impl Iterator<Item = Shown> {
    let mut shown = OrderedMap::<Essence, Shown>::default();
    // The index in `shown` of each shared change, so that its lines are worked out once.
    let mut places = Map::default();
    for node in nodes {
        for change in &node.changes {
            let place = *places.entry(Arc::as_ptr(change)).or_insert_with(|| {
                let lines = lines::of(change);
                let entry = shown.entry(Essence::of(change, &lines));
                let place = entry.index();
                entry.or_insert(Shown {
                    change: change.clone(),
                    lines: lines.into(),
                    nodes: Vec::new(),
                });
                place
            });
            shown[place].nodes.push(node.name.clone());
        }
    }
    shown.sort_by(|a, _, b, _| a.resource.cmp(&b.resource));
    shown.into_values()
}

/// Puts together the changes that the very same nodes have.
fn by_change(nodes: &[NodeOutcome]) -> Vec<Group> {
    let mut groups = OrderedMap::<_, Group>::default();
    for mut shown in distinct_changes(nodes) {
        shown.nodes.dedup();
        let group = groups.entry(shown.nodes.clone()).or_insert(Group {
            nodes: shown.nodes,
            ..Group::default()
        });
        group.changes.push(shown.change);
        group.lines.push(shown.lines);
    }
    groups.into_values().collect()
}

/// Puts together the nodes that have the same error and note.
fn by_message(nodes: &[NodeOutcome]) -> Vec<Group> {
    let mut groups = OrderedMap::<_, Group>::default();
    for node in nodes
        .iter()
        .filter(|node| node.error.is_some() || node.note.is_some())
    {
        let new = || Group {
            error: node.error.clone(),
            note: node.note.clone(),
            ..Group::default()
        };
        groups
            .entry((&node.error, &node.note))
            .or_insert_with(new)
            .nodes
            .push(node.name.clone());
    }
    groups.into_values().collect()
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
