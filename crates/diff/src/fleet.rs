//! Compiles each node under both versions, on several threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bunraku_base::{Diagnostic, Level, Result, Set, Str, bail};
use bunraku_compiler::{Compiled, Node};

use crate::compare::compare;
use crate::secrets::Secrets;
use crate::{Change, NodeOutcome, Report, Side, Status, cycles};

pub struct Fleet<'a> {
    pub names: &'a [Str],
    /// Is asked once for each name, so that only a few nodes' facts are in memory at a time.
    pub node: &'a (dyn Fn(&Str) -> Result<Node> + Sync),
    /// Is told how many nodes are done, and which was the last.
    pub progress: &'a (dyn Fn(usize, &str) + Sync),
    /// Once it is set, no further node is begun.
    pub stop: &'a AtomicBool,
    pub threads: usize,
}

/// Nodes with the same change hold one copy of it.
#[derive(Default)]
struct Changes(Mutex<Set<Arc<Change>>>);

impl Changes {
    fn share(&self, change: Change) -> Arc<Change> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(&change).cloned().unwrap_or_else(|| {
            let change = Arc::new(change);
            all.insert(change.clone());
            change
        })
    }
}

impl Fleet<'_> {
    pub fn diff(&self, [from, to]: &[Side; 2]) -> Result<Report> {
        let begun = AtomicUsize::new(0);
        let changes = Changes::default();
        let outcomes = Mutex::new(Vec::new());
        let next = || {
            self.names
                .get(begun.fetch_add(1, Ordering::Relaxed))
                .filter(|_| !self.stop.load(Ordering::Relaxed))
        };
        let work = || {
            while let Some(name) = next() {
                let mut outcome = NodeOutcome {
                    name: name.clone(),
                    ..NodeOutcome::default()
                };
                if let Err(error) = (self.node)(name)
                    .and_then(|node| examine([from, to], &node, &changes, &mut outcome))
                {
                    outcome.status = Status::Failed;
                    outcome.error = Some(explain(&error, to, &Secrets::default()));
                }
                let mut outcomes = outcomes.lock().unwrap_or_else(PoisonError::into_inner);
                outcomes.push(outcome);
                (self.progress)(outcomes.len(), name);
            }
        };
        std::thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            (1..self.threads.min(self.names.len()))
                .for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, work));
            work();
        });
        if self.stop.load(Ordering::Relaxed) {
            bail!("the diff was interrupted");
        }
        let outcomes = outcomes
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        Ok(Report::new(
            [from.label.clone(), to.label.clone()],
            outcomes,
        ))
    }
}

fn explain(error: &Diagnostic, side: &Side, secrets: &Secrets) -> Str {
    let text = error.render(Level::Error, false);
    secrets.scrub(&side.without_folder(text.strip_prefix("Error: ").unwrap_or(&text)))
}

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
            let [gained, kept] = cycles_of(old.as_ref().ok(), new);
            outcome.error =
                gained.map(|path| secrets().scrub(&format!("it gains a dependency cycle: {path}")));
            notes.extend(
                kept.map(|path| format!("It has a dependency cycle under both versions: {path}")),
            );
        }
    }
    outcome.note = (!notes.is_empty()).then(|| secrets().scrub(&notes.join("\n")));
    outcome.status = match outcome.error {
        Some(_) => Status::Failed,
        None if old.is_err() || !outcome.changes.is_empty() => Status::Changed,
        None => Status::Unchanged,
    };
    Ok(())
}

/// The cycles that are new, and those that touch an earlier one, as text.
fn cycles_of(old: Option<&Compiled>, new: &Compiled) -> [Option<String>; 2] {
    let now = cycles::find(&new.catalog);
    let before = old
        .filter(|_| !now.is_empty())
        .map(|old| cycles::find(&old.catalog))
        .unwrap_or_default();
    let (kept, gained): (Vec<_>, Vec<_>) = now.iter().partition(|cycle| {
        before
            .iter()
            .any(|earlier| !earlier.members.is_disjoint(&cycle.members))
    });
    let path = |cycle: &&cycles::Cycle| {
        cycle
            .path
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" -> ")
    };
    [gained, kept].map(|cycles| {
        (!cycles.is_empty()).then(|| cycles.iter().map(path).collect::<Vec<_>>().join("\nand: "))
    })
}
