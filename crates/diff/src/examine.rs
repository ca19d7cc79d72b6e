//! One node under both versions of the code, from its facts to its outcome.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use bunraku_base::{Diagnostic, Level, Map, Result, Set, Str};
use bunraku_compiler::Node;
use bunraku_hiera::Secrecy;
use parking_lot::Mutex;

use crate::compare::compare;
use crate::cycles::{self, Cycle};
use crate::exports::{Collection, Exports, Imports, NodeExports, OtherNodes};
use crate::identity::Identity;
use crate::secrets::Secrets;
use crate::version::{Compilation, Mask, Version};
use crate::{Change, Fleet, NodeOutcome, Side, Status};

/// How many of a catalog's refusals are shown.
const REFUSALS_SHOWN: usize = 20;

/// The distinct changes so far, so that nodes with the same change hold one copy of it.
#[derive(Default)]
pub(crate) struct Changes(Mutex<Set<Arc<Change>>>);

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

/// The exports that nodes have with stand-ins for their secrets, by side and node.
pub(crate) type MaskedExports = Mutex<Map<(usize, Str), Arc<OnceLock<Arc<NodeExports>>>>>;

/// What is kept of a node once its catalogs are dropped. The arrays have an element for each side.
#[derive(Default)]
pub(crate) struct Examined {
    pub outcome: NodeOutcome,
    /// Nothing if it did not compile.
    pub exports: [Option<Arc<NodeExports>>; 2],
    pub has_lacked_key: bool,
    collections: [Vec<Collection>; 2],
    /// Its outcome can't be shown until the nodes that it collects from have been compiled.
    is_provisional: bool,
}

impl Examined {
    pub fn collects(&self) -> bool {
        self.collections.iter().any(|each| !each.is_empty())
    }
}

/// One pass over the nodes.
pub(crate) struct Round<'a> {
    pub fleet: &'a Fleet<'a>,
    pub sides: &'a [Side; 2],
    /// What the earlier rounds have found.
    pub exports: &'a [Arc<Exports>; 2],
    pub is_first: bool,
    pub masked_exports: &'a MaskedExports,
    pub changes: &'a Changes,
}

impl Round<'_> {
    fn is_for_puppetdb(&self) -> bool {
        self.fleet
            .store
            .as_ref()
            .is_some_and(|store| store.is_puppetdb())
    }

    fn other_nodes(&self, exports: Arc<Exports>) -> OtherNodes {
        OtherNodes::new(self.fleet.store.clone(), exports)
    }

    /// Whether the node's collectors would be told the same in this round.
    pub fn confirms(&self, earlier: &Examined) -> bool {
        let mut sides = self.exports.iter().zip(&earlier.collections);
        !earlier.is_provisional
            && sides.all(|(exports, collections)| {
                let others = self.other_nodes(exports.clone());
                collections.iter().all(|each| others.confirms(each))
            })
    }

    /// A node that fails has that as its outcome.
    pub fn examine(&self, name: &Str) -> Examined {
        let mut examined = Examined::default();
        examined.outcome.name = name.clone();
        let result = (self.fleet.node)(name).and_then(|node| self.fill(&node, &mut examined));
        if let Err(error) = result {
            examined.outcome.status = Status::Failed;
            examined.outcome.error = Some(explain(&error, &self.sides[1]));
        }
        examined
    }

    fn fill(&self, node: &Node, examined: &mut Examined) -> Result<()> {
        let is_provisional = Cell::new(false);
        let versions = [
            self.version(0, node, &is_provisional)?,
            self.version(1, node, &is_provisional)?,
        ];
        examined.outcome.identity = Identity::of(node);
        let judged = self.judge(&versions, &mut examined.outcome);
        for (index, version) in versions.into_iter().enumerate() {
            let exports = |compiled| {
                Arc::new(NodeExports::of(
                    compiled,
                    version.may_hold_secrets(),
                    self.is_for_puppetdb(),
                ))
            };
            examined.exports[index] = version.real.compiled.as_ref().ok().map(exports);
            examined.has_lacked_key |= version.real.has_lacked_key;
            examined.collections[index] = version.real.imports.collections;
        }
        examined.is_provisional = is_provisional.get();
        judged
    }

    /// Compiles the node under the side at `index`.
    fn version<'v>(
        &'v self,
        index: usize,
        node: &'v Node,
        is_provisional: &'v Cell<bool>,
    ) -> Result<Version<'v>> {
        let side = &self.sides[index];
        let code = side.code_for(node)?;
        let others = self.other_nodes(self.exports[index].clone());
        let real = Compilation::run(&code, node, others, self.fleet.collects, Secrecy::Watched)?;
        let mut exporters = real.imports.exporters.iter();
        if !code.has_revealed.load(Ordering::Relaxed)
            && exporters.all(|name| self.harmless_exports(index, name).is_some())
        {
            return Ok(Version::new(side, code, real, None));
        }
        let mask: Mask<'v> = Box::new(move |imports: &Imports| {
            if self.is_first && !imports.exporters.is_empty() {
                is_provisional.set(true);
                return None;
            }
            let exports = imports
                .exporters
                .iter()
                .map(|name| (name.clone(), self.masked_exports(index, name)));
            self.compile_masked(index, node, Exports::new(exports.collect()))
        });
        Ok(Version::new(side, code, real, Some(mask)))
    }

    fn compile_masked(&self, index: usize, node: &Node, exports: Exports) -> Option<Compilation> {
        let code = self.sides[index].code_for(node).ok()?;
        let others = self.other_nodes(Arc::new(exports)).without_stored_exports();
        Compilation::run(&code, node, others, self.fleet.collects, Secrecy::Masked).ok()
    }

    /// The node's real exports, if they are known to hold no secret.
    fn harmless_exports(&self, index: usize, name: &Str) -> Option<&Arc<NodeExports>> {
        self.exports[index]
            .by_node
            .get(name)
            .filter(|exports| !exports.may_hold_secrets)
    }

    /// The node's exports with stand-ins for its secrets. For this it collects nothing itself, since
    /// nodes may collect from each other.
    fn masked_exports(&self, index: usize, name: &Str) -> Arc<NodeExports> {
        if let Some(exports) = self.harmless_exports(index, name) {
            return exports.clone();
        }
        let compile = || {
            let node = (self.fleet.node)(name).ok()?;
            let masked = self.compile_masked(index, &node, Exports::default())?;
            Some(NodeExports::of(
                &masked.compiled.ok()?,
                false,
                self.is_for_puppetdb(),
            ))
        };
        let slot = self
            .masked_exports
            .lock()
            .entry((index, name.clone()))
            .or_default()
            .clone();
        slot.get_or_init(|| Arc::new(compile().unwrap_or_default()))
            .clone()
    }

    fn judge(&self, versions: &[Version<'_>; 2], outcome: &mut NodeOutcome) -> Result<()> {
        // Gathered at first need: most nodes have nothing to show.
        let gathered = OnceCell::new();
        let secrets = || gathered.get_or_init(|| Secrets::of(versions));
        let [old, new] = versions;
        if let (Ok(before), Ok(after)) = (&old.real.compiled, &new.real.compiled) {
            let changes = compare(versions, [before, after], &secrets)?;
            outcome.changes = changes
                .into_iter()
                .map(|change| self.changes.share(change))
                .collect();
        }
        let Verdict { errors, notes } = Verdict::of(old, new);
        let shown =
            |lines: Vec<String>| (!lines.is_empty()).then(|| secrets().scrub(&lines.join("\n")));
        outcome.error = shown(errors);
        outcome.note = shown(notes);
        outcome.status = match outcome.error {
            Some(_) => Status::Failed,
            None if old.real.compiled.is_err() || !outcome.changes.is_empty() => Status::Changed,
            None => Status::Unchanged,
        };
        Ok(())
    }
}

/// An error as text that is the same on every run.
fn explain(error: &Diagnostic, side: &Side) -> Str {
    let text = error.render(Level::Error, false);
    side.without_folder(text.strip_prefix("Error: ").unwrap_or(&text))
}

/// What there is to say of a node besides its changes.
#[derive(Default)]
struct Verdict {
    errors: Vec<String>,
    notes: Vec<String>,
}

impl Verdict {
    fn of(old: &Version<'_>, new: &Version<'_>) -> Self {
        let mut verdict = Self::default();
        let environment = new.code.environment.name();
        if environment != new.side.environment_name() {
            verdict.notes.push(format!(
                "The classifier puts it in the environment {environment}, so it does not get this \
                 code. To see what it would do there, use --environment {environment}."
            ));
        }
        verdict.add_compile_errors(old, new);
        verdict.add_refusals(old, new);
        verdict.add_cycles(old, new);
        let mut versions = [new, old].into_iter();
        if let Some(cause) =
            versions.find_map(|each| Some(explain(each.masking_error()?, each.side)))
        {
            verdict.notes.push(format!(
                "Its titles and values are not shown, since the code fails with stand-ins for its secrets: {cause}"
            ));
        }
        verdict
    }

    fn add_compile_errors(&mut self, old: &Version<'_>, new: &Version<'_>) {
        let label = &old.side.label;
        match (&old.real.compiled, &new.real.compiled) {
            (Err(_), Err(_)) => self
                .notes
                .push(format!("It does not compile under {label} either.")),
            (Err(error), Ok(_)) => self.notes.push(format!(
                "It compiles again, and there is no earlier catalog to compare. Under {label}: {}",
                explain(&old.shown_error(error), old.side)
            )),
            (Ok(_), _) => {}
        }
        if let Err(error) = &new.real.compiled {
            self.errors
                .push(explain(&new.shown_error(error), new.side).into());
            if new.real.has_lacked_key {
                self.notes.push(
                    "It had stand-ins for values of eyaml, since there is no private key.".into(),
                );
            }
        }
    }

    fn add_refusals(&mut self, old: &Version<'_>, new: &Version<'_>) {
        let refusals = &new.real.refusals;
        for refusal in refusals.iter().take(REFUSALS_SHOWN) {
            let cause = explain(&new.shown_refusal(refusal), new.side);
            self.errors
                .push(format!("its agent would refuse the catalog: {cause}"));
        }
        if refusals.len() > REFUSALS_SHOWN {
            self.errors
                .push(format!("and {} more", refusals.len() - REFUSALS_SHOWN));
        }
        if !refusals.is_empty() && !old.real.refusals.is_empty() {
            self.notes.push(format!(
                "Its catalog is refused under {} too.",
                old.side.label
            ));
        }
    }

    fn add_cycles(&mut self, old: &Version<'_>, new: &Version<'_>) {
        let cycles_of = |version: &Version<'_>| match &version.real.compiled {
            Ok(compiled) => cycles::find(&compiled.catalog, &[]),
            Err(_) => Vec::new(),
        };
        let now = cycles_of(new);
        if now.is_empty() {
            return;
        }
        let before = cycles_of(old);
        let was_there = |cycle: &Cycle| {
            before
                .iter()
                .any(|earlier| !earlier.members.is_disjoint(&cycle.members))
        };
        let (kept, gained): (Vec<_>, Vec<_>) = now.into_iter().partition(was_there);
        if !gained.is_empty() {
            self.errors.push(format!(
                "it gains a dependency cycle: {}",
                describe(&gained, new)
            ));
        }
        if !kept.is_empty() {
            self.notes.push(format!(
                "It has a dependency cycle under both versions: {}",
                describe(&kept, new)
            ));
        }
    }
}

fn describe(cycles: &[Cycle], version: &Version<'_>) -> String {
    let path = |cycle: &Cycle| {
        let steps = cycle
            .path
            .iter()
            .map(|step| version.shown_name((false, step)).to_string());
        steps.collect::<Vec<_>>().join(" -> ")
    };
    let paths: Vec<_> = cycles.iter().map(path).collect();
    paths.join("\nand: ")
}
