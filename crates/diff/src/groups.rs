//! Puts together the nodes that have the same changes, or the same messages.

use std::sync::Arc;

use bunraku_base::{Map, OrderedMap, Set, Str};

use crate::lines::{self, Line, Mark};
use crate::{Change, ChangeKind, Group, NodeOutcome};

/// A change that is collected from fewer nodes is shown for each of them.
const FEWEST_FOLDED_EXPORTERS: usize = 10;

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

/// A change as it is shown, with the places of all the nodes that have it.
struct Shown {
    change: Arc<Change>,
    lines: Arc<[Line]>,
    nodes: Vec<usize>,
}

impl Shown {
    fn new(change: Arc<Change>) -> Self {
        Self {
            lines: lines::of(&change).into(),
            change,
            nodes: Vec::new(),
        }
    }

    fn essence(&self) -> Essence {
        Essence::of(&self.change, &self.lines)
    }
}

/// The changes that differ to a reader.
fn distinct_changes(nodes: &[NodeOutcome]) -> Vec<Shown> {
    let mut shown = OrderedMap::<Essence, Shown>::default();
    // The index in `shown` of each shared change, so that its lines are worked out once.
    let mut places = Map::default();
    for (index, node) in nodes.iter().enumerate() {
        for change in &node.changes {
            let place = *places.entry(Arc::as_ptr(change)).or_insert_with(|| {
                let new = Shown::new(change.clone());
                let entry = shown.entry(new.essence());
                let place = entry.index();
                entry.or_insert(new);
                place
            });
            shown[place].nodes.push(index);
        }
    }
    shown.into_values().collect()
}

/// Whose names and addresses a change is folded by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    /// The one node that has the change.
    Own,
    /// The node that exports the resource to those that have the change.
    Exporter,
}

/// Changes that are the same once each is folded.
struct Alike {
    folded: Shown,
    originals: Vec<Shown>,
    /// The place of the node that each original is folded by.
    subjects: Set<usize>,
}

/// Joins the changes that differ only by the names and addresses of the nodes that they are about.
/// A change that is like no other stays as it is.
fn folded(changes: Vec<Shown>, nodes: &[NodeOutcome]) -> Vec<Shown> {
    let exporter_of =
        |shown: &Shown| match (shown.change.resource.strip_prefix("@@"), &shown.nodes[..]) {
            (Some(resource), &[exporter]) => Some((Str::from(resource), exporter)),
            _ => None,
        };
    let exporters: Map<_, _> = changes.iter().filter_map(exporter_of).collect();
    let mut all = Vec::new();
    let mut kinds = OrderedMap::<(Subject, Essence), Alike>::default();
    for shown in changes {
        let (subject, node, whose) = match (exporters.get(&shown.change.resource), &shown.nodes[..])
        {
            (Some(&exporter), having) if having != [exporter] => {
                (Subject::Exporter, exporter, "exporter's ")
            }
            (_, &[only]) => (Subject::Own, only, ""),
            _ => {
                all.push(shown);
                continue;
            }
        };
        let change = nodes[node].identity.fold_change(&shown.change, whose);
        if change == *shown.change {
            all.push(shown);
            continue;
        }
        let folded = Shown::new(Arc::new(change));
        let alike = kinds.entry((subject, folded.essence())).or_insert(Alike {
            folded,
            originals: Vec::new(),
            subjects: Set::default(),
        });
        alike.subjects.insert(node);
        alike.originals.push(shown);
    }
    for ((subject, _), alike) in kinds {
        all.extend(alike.into_shown(subject));
    }
    all
}

impl Alike {
    /// The folded change, or else the originals if they are few.
    fn into_shown(self, subject: Subject) -> Vec<Shown> {
        let Self {
            mut folded,
            originals,
            subjects,
        } = self;
        let count = subjects.len();
        match subject {
            Subject::Own if count < 2 => return originals,
            Subject::Exporter if count < FEWEST_FOLDED_EXPORTERS => return originals,
            Subject::Own => {}
            Subject::Exporter => {
                let remark = Line::new(Mark::Remark, format!("(collected from {count} exporters)"));
                folded.lines = folded.lines.iter().cloned().chain([remark]).collect();
            }
        }
        folded.nodes = originals.into_iter().flat_map(|each| each.nodes).collect();
        folded.nodes.sort_unstable();
        vec![folded]
    }
}

/// Puts together the changes that the very same nodes have.
pub(crate) fn by_change(nodes: &[NodeOutcome]) -> Vec<Group> {
    let mut groups = OrderedMap::<_, Group>::default();
    let mut changes = folded(distinct_changes(nodes), nodes);
    changes.sort_by(|a, b| a.change.resource.cmp(&b.change.resource));
    for mut shown in changes {
        shown.nodes.dedup();
        let group = groups.entry(shown.nodes.clone()).or_insert_with(|| Group {
            nodes: shown
                .nodes
                .iter()
                .map(|&index| nodes[index].name.clone())
                .collect(),
            ..Group::default()
        });
        group.changes.push(shown.change);
        group.lines.push(shown.lines);
    }
    groups.into_values().collect()
}

/// Puts together the nodes that have the same error and note, as they are or else once folded.
pub(crate) fn by_message(nodes: &[NodeOutcome]) -> Vec<Group> {
    let mut same = OrderedMap::<_, Vec<&NodeOutcome>>::default();
    for node in nodes
        .iter()
        .filter(|node| node.error.is_some() || node.note.is_some())
    {
        same.entry([node.error.clone(), node.note.clone()])
            .or_default()
            .push(node);
    }
    let mut alike = OrderedMap::<_, Vec<&NodeOutcome>>::default();
    for (mut messages, nodes) in same {
        if let [only] = nodes[..] {
            messages = messages.map(|text| Some(only.identity.fold(&text?, "")));
        }
        alike.entry(messages).or_default().extend(nodes);
    }
    let group = |(messages, nodes): ([Option<Str>; 2], Vec<&NodeOutcome>)| {
        let [error, note] = match nodes[..] {
            [only] => [only.error.clone(), only.note.clone()],
            _ => messages,
        };
        let nodes = nodes.iter().map(|node| node.name.clone()).collect();
        Group {
            nodes,
            error,
            note,
            ..Group::default()
        }
    };
    alike.into_iter().map(group).collect()
}
