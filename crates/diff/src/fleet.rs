//! Compiles each node under both versions, on several threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bunraku_base::{Diagnostic, Level, Result, Set, Str, bail};
use bunraku_compiler::{Compiled, Node};
use parking_lot::Mutex;

use crate::compare::compare;
use crate::cycles::Cycle;
use crate::secrets::Secrets;
use crate::{Change, NodeOutcome, Report, Side, Status, cycles};

/// The nodes to compare, and how to go about it.
pub struct Fleet<'a> {
    pub names: &'a [Str],
    /// Gives a node's facts. It is called when the node's turn comes, so that only a few nodes'
    /// facts are in memory at a time.
    pub node: &'a (dyn Fn(&Str) -> Result<Node> + Sync),
    /// Is told how many nodes are done, and which was the last.
    pub progress: &'a (dyn Fn(usize, &str) + Sync),
    /// Once it is set, no further node is begun.
    pub stop: &'a AtomicBool,
    pub threads: usize,
}

/// The distinct changes so far, so that nodes with the same change hold one copy of it.
#[derive(Default)]
struct Changes(Mutex<Set<Arc<Change>>>);

impl Changes {
    fn share(&self, change: Change) -> Arc<Change> {
        let mut all = self.0.lock();
        if let Some(known) = all.get(&change) {
            return known.clone();
        }
        let change = Arc::new(change);
        all.insert(change.clone());
        change
    }
}

impl Fleet<'_> {
    /// Compiles every node under both sides. A node that fails is part of the report.
    pub fn diff(&self, [from, to]: &[Side; 2]) -> Result<Report> {
        let begun = AtomicUsize::new(0);
        let changes = Changes::default();
        let outcomes = Mutex::new(Vec::new());
        let next = || {
            if self.stop.load(Ordering::Relaxed) {
                return None;
            }
            self.names.get(begun.fetch_add(1, Ordering::Relaxed))
        };
        let work = || {
            while let Some(name) = next() {
                let mut outcome = NodeOutcome {
                    name: name.clone(),
                    ..NodeOutcome::default()
                };
                let examined = (self.node)(name)
                    .and_then(|node| examine([from, to], &node, &changes, &mut outcome));
                if let Err(error) = examined {
                    outcome.status = Status::Failed;
                    outcome.error = Some(explain(&error, to, &Secrets::default()));
                }
                let mut outcomes = outcomes.lock();
                outcomes.push(outcome);
                (self.progress)(outcomes.len(), name);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.threads.min(self.names.len()) {
                // If the system refuses a thread, the others do its share.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        if self.stop.load(Ordering::Relaxed) {
            bail!("the diff was interrupted");
        }
        let labels = [from.label.clone(), to.label.clone()];
        Ok(Report::new(labels, outcomes.into_inner()))
    }
}

/// An error as text that is the same on every run, and that holds no secret.
fn explain(error: &Diagnostic, side: &Side, secrets: &Secrets) -> Str {
    let text = error.render(Level::Error, false);
    secrets.scrub(&side.without_folder(text.strip_prefix("Error: ").unwrap_or(&text)))
}

/// Compiles one node under both sides, and fills in its `outcome`.
fn examine(
    sides: [&Side; 2],
    node: &Node,
    shared: &Changes,
    outcome: &mut NodeOutcome,
) -> Result<()> {
    let [old, new] = sides.map(|side| side.compile(node));
    let secrets = || Secrets::of([&old, &new].into_iter().flatten());
    if let (Ok(old), Ok(new)) = (&old, &new) {
        outcome.changes = compare(sides, [old, new])?
            .into_iter()
            .map(|change| shared.share(change))
            .collect();
    }
    let mut notes = Vec::new();
    match (&old, &new) {
        (Err(_), Err(_)) => notes.push(format!(
            "It does not compile under {} either.",
            sides[0].label
        )),
        (Err(error), Ok(_)) => notes.push(format!(
            "It compiles again, and there is no earlier catalog to compare. Under {}: {}",
            sides[0].label,
            explain(error, sides[0], &secrets())
        )),
        (Ok(_), _) => {}
    }
    match &new {
        Err(error) => outcome.error = Some(explain(error, sides[1], &secrets())),
        Ok(new) => {
            let NewCycles { gained, kept } = cycles_of(old.as_ref().ok(), new);
            if !gained.is_empty() {
                let error = format!("it gains a dependency cycle: {}", describe(&gained));
                outcome.error = Some(secrets().scrub(&error));
            }
            if !kept.is_empty() {
                let paths = describe(&kept);
                notes.push(format!(
                    "It has a dependency cycle under both versions: {paths}"
                ));
            }
        }
    }
    if !notes.is_empty() {
        outcome.note = Some(secrets().scrub(&notes.join("\n")));
    }
    outcome.status = match outcome.error {
        Some(_) => Status::Failed,
        None if old.is_err() || !outcome.changes.is_empty() => Status::Changed,
        None => Status::Unchanged,
    };
    Ok(())
}

/// The cycles of the new catalog.
struct NewCycles {
    gained: Vec<Cycle>,
    /// Those that share a resource with a cycle of the old catalog.
    kept: Vec<Cycle>,
}

fn cycles_of(old: Option<&Compiled>, new: &Compiled) -> NewCycles {
    let now = cycles::find(&new.catalog);
    let before = match old {
        Some(old) if !now.is_empty() => cycles::find(&old.catalog),
        _ => Vec::new(),
    };
    let was_there = |cycle: &Cycle| {
        before
            .iter()
            .any(|earlier| !earlier.members.is_disjoint(&cycle.members))
    };
    let (kept, gained) = now.into_iter().partition(was_there);
    NewCycles { gained, kept }
}

fn describe(cycles: &[Cycle]) -> String {
    let path = |cycle: &Cycle| {
        let steps: Vec<_> = cycle.path.iter().map(ToString::to_string).collect();
        steps.join(" -> ")
    };
    let paths: Vec<_> = cycles.iter().map(path).collect();
    paths.join("\nand: ")
}
