//! Goes over the nodes on several threads, and again over those that collect from the others.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bunraku_base::{Result, Str, bail};
use bunraku_compiler::{Node, StoreReader};
use parking_lot::Mutex;

use crate::examine::{Changes, Examined, MaskedExports, Round};
use crate::exports::Exports;
use crate::{Report, Side};

/// A node may export what depends on what it collects, and each such link takes another round.
/// Exports that depend on the time never settle.
const ROUND_LIMIT: usize = 5;

/// The nodes to compare, and how to go about it.
pub struct Fleet<'a> {
    pub names: &'a [Str],
    /// Gives a node's facts. It is called when the node's turn comes, so that only a few nodes'
    /// facts are in memory at a time.
    pub node: &'a (dyn Fn(&Str) -> Result<Node> + Sync),
    /// What queries ask. Collectors get from it the exports of the nodes that are not compared.
    pub store: Option<Arc<dyn StoreReader>>,
    /// Whether nodes collect each other's exports.
    pub collects: bool,
    /// Is told how many of how many nodes of a round are done, and which was the last.
    pub progress: &'a (dyn Fn(usize, usize, &str) + Sync),
    /// Once it is set, no further node is begun.
    pub stop: &'a AtomicBool,
    pub threads: usize,
}

impl Fleet<'_> {
    /// Compiles every node under both sides. A node that fails is part of the report.
    pub fn diff(&self, sides: &[Side; 2]) -> Result<Report> {
        let changes = Changes::default();
        let masked_exports = MaskedExports::default();
        let mut examined = BTreeMap::<Str, Examined>::new();
        let mut exports = <[Arc<Exports>; 2]>::default();
        let mut due = self.names.to_vec();
        for number in 0..ROUND_LIMIT {
            let round = Round {
                fleet: self,
                sides,
                exports: &exports,
                is_first: number == 0,
                masked_exports: &masked_exports,
                changes: &changes,
            };
            let renewed = self.in_parallel(&due, |name| match examined.get(name) {
                Some(earlier) if round.confirms(earlier) => None,
                _ => Some((name.clone(), round.examine(name))),
            })?;
            examined.extend(renewed.into_iter().flatten());
            let collectors = examined.iter().filter(|(_, node)| node.collects());
            due = collectors.map(|(name, _)| name.clone()).collect();
            let found = exports_of(&examined);
            if due.is_empty() || (number > 0 && found == exports) {
                break;
            }
            exports = found;
        }
        let has_lacked_key = examined.values().any(|node| node.has_lacked_key);
        let outcomes = examined.into_values().map(|node| node.outcome).collect();
        let labels = sides.each_ref().map(|side| side.label.clone());
        Ok(Report {
            has_lacked_key,
            ..Report::new(labels, outcomes)
        })
    }

    fn in_parallel<T: Send>(
        &self,
        names: &[Str],
        each: impl Fn(&Str) -> T + Sync,
    ) -> Result<Vec<T>> {
        let begun = AtomicUsize::new(0);
        let results = Mutex::new(Vec::new());
        let next = || {
            if self.stop.load(Ordering::Relaxed) {
                return None;
            }
            names.get(begun.fetch_add(1, Ordering::Relaxed))
        };
        let work = || {
            while let Some(name) = next() {
                let result = each(name);
                let mut results = results.lock();
                results.push(result);
                (self.progress)(results.len(), names.len(), name);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.threads.min(names.len()) {
                // If the system refuses a thread, the others do its share.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        if self.stop.load(Ordering::Relaxed) {
            bail!("the diff was interrupted");
        }
        Ok(results.into_inner())
    }
}

/// For each side. A node that does not compile keeps the exports that it had, as on a server.
fn exports_of(examined: &BTreeMap<Str, Examined>) -> [Arc<Exports>; 2] {
    [0, 1].map(|side| {
        let latest = |node: &Examined| node.exports[..=side].iter().rev().find_map(Option::clone);
        let nodes = examined
            .iter()
            .filter_map(|(name, node)| Some((name.clone(), latest(node)?)));
        Arc::new(Exports::new(nodes.collect()))
    })
}
