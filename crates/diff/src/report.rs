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
        ["failed", "changed", "unchanged"][self as usize]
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

/// What exactly these nodes have in common.
#[derive(Debug, Default)]
pub struct Group {
    pub nodes: Vec<Str>,
    pub error: Option<Str>,
    pub note: Option<Str>,
    /// Each as the first of the nodes has it. Another's file may differ in the lines that stay the same.
    pub changes: Vec<Arc<Change>>,
    /// For each change.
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
type Essence = (Str, Option<Str>, ChangeKind, Vec<Line>);

struct Shown {
    change: Arc<Change>,
    lines: Arc<[Line]>,
    nodes: Vec<Str>,
}

fn by_change(nodes: &[NodeOutcome]) -> Vec<Group> {
    let (mut shown, mut places) = (OrderedMap::<Essence, Shown>::default(), Map::default());
    for (node, change) in nodes
        .iter()
        .flat_map(|node| node.changes.iter().map(move |change| (node, change)))
    {
        let place = *places.entry(Arc::as_ptr(change)).or_insert_with(|| {
            let lines = lines::of(change);
            let telling = lines
                .iter()
                .filter(|(mark, _)| !matches!(mark, Mark::Same | Mark::Gap))
                .cloned()
                .collect();
            let entry = shown.entry((
                change.resource.clone(),
                change.parameter.clone(),
                change.kind,
                telling,
            ));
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
    shown.sort_by(|(a, ..), _, (b, ..), _| a.cmp(b));
    let mut groups = OrderedMap::<_, Group>::default();
    for Shown {
        change,
        lines,
        mut nodes,
    } in shown.into_values()
    {
        nodes.dedup();
        let group = groups.entry(nodes.clone()).or_insert(Group {
            nodes,
            ..Group::default()
        });
        group.changes.push(change);
        group.lines.push(lines);
    }
    groups.into_values().collect()
}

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
        match Status::ALL.map(|status| self.count(status)) {
            [0, 0, _] => 0,
            [0, ..] => 2,
            _ => 1,
        }
    }
}
