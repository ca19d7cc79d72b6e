//! Chooses a version of each module that is needed, such that every requirement holds.
//!
//! It is a search with backjumping: a dead end names the choices that led to it, and the search
//! goes back to the latest of those, past any that played no part.

use std::ops::ControlFlow;

use bunraku_base::{Diagnostic, Map, OrderedMap, Result, Set, Str, bail, error, with_stack};
use bunraku_value::SemVer;

use crate::api::{Forge, Release};
use crate::installed::Installed;
use crate::metadata::{Metadata, Need};
use crate::parallel;

const STEP_LIMIT: usize = 100_000;
const MODULE_LIMIT: usize = 1_000;

/// All is by short name, since two modules of one name can't both be installed.
#[derive(Default)]
pub(crate) struct Problem {
    /// Each with who needs it, for messages.
    pub needs: Vec<(Need, String)>,
    /// Each is kept if it will do, or else upgraded within its major version. What they need is
    /// respected.
    pub installed: OrderedMap<Str, Installed>,
    /// These meet every need for their name, since they come from an archive or git.
    pub given: Set<Str>,
    /// Tried before the newest.
    pub preferred: Map<Str, SemVer>,
    /// What these need is left out.
    pub without_dependencies: Set<Str>,
}

#[derive(Clone)]
enum Choice {
    Keep(Metadata),
    Fetch(Release),
}

impl Choice {
    fn metadata(&self) -> &Metadata {
        match self {
            Self::Keep(metadata) | Self::Fetch(Release { metadata, .. }) => metadata,
        }
    }
}

#[derive(Clone)]
struct Demand {
    need: Need,
    /// For a person.
    by: String,
    /// The choice that brought it, if one did.
    cause: Option<Str>,
}

impl Demand {
    fn admits(&self, metadata: &Metadata) -> bool {
        self.need.name == metadata.name && self.need.versions.includes(&metadata.version)
    }
}

struct Search<'a, 'w> {
    problem: &'a Problem,
    forge: &'a Forge<'w>,
    demands: Vec<Demand>,
    chosen: OrderedMap<Str, Choice>,
    steps: usize,
    /// The first dead end, which is that of the versions that a person would expect.
    conflict: Option<Diagnostic>,
}

/// The choices of which one must change before the search can succeed.
type Culprits = Set<Str>;

/// The releases to fetch.
pub(crate) fn resolve(problem: &Problem, forge: &Forge) -> Result<Vec<Release>> {
    let demands = problem.needs.iter().map(|(need, by)| Demand {
        need: need.clone(),
        by: by.clone(),
        cause: None,
    });
    let mut search = Search {
        problem,
        forge,
        demands: demands.collect(),
        chosen: OrderedMap::default(),
        steps: 0,
        conflict: None,
    };
    if search.solve()?.is_some() {
        return Err(search
            .conflict
            .unwrap_or_else(|| error!("no versions of these modules fit together")));
    }
    let mut releases = Vec::new();
    for choice in search.chosen.into_values() {
        if let Choice::Fetch(release) = choice {
            releases.push(release);
        }
    }
    Ok(releases)
}

impl Search<'_, '_> {
    fn is_open(&self, demand: &Demand) -> bool {
        let name = &demand.need.name.short;
        !self.problem.given.contains(name)
            && self
                .chosen
                .get(name)
                .is_none_or(|choice| !demand.admits(choice.metadata()))
    }

    /// What the modules that are there ask of a new release of `name`.
    fn bystanders(&self, name: &Str) -> Vec<Demand> {
        let modules = self
            .problem
            .installed
            .values()
            .filter_map(|module| module.metadata.as_ref());
        let needs = modules.flat_map(|module| module.needs.iter().map(move |need| (need, module)));
        let relevant = needs.filter(|(need, _)| need.name.short == *name);
        relevant
            .map(|(need, module)| Demand {
                need: need.clone(),
                by: format!("the installed {module}"),
                cause: None,
            })
            .collect()
    }

    fn releases(
        &self,
        need: &Need,
        demands: &[Demand],
        installed: Option<&Metadata>,
    ) -> Result<Vec<Choice>> {
        let bystanders = self.bystanders(&need.name.short);
        let preferred = self.problem.preferred.get(&need.name.short);
        let is_compatible = |new: &SemVer| {
            installed.is_none_or(|old| {
                old.version.numbers()[0] == new.numbers()[0] && new.precedence(&old.version).is_gt()
            })
        };
        let mut releases = self.forge.releases(&need.name)?.to_vec();
        releases.retain(|Release { metadata, .. }| {
            is_compatible(&metadata.version)
                && demands.iter().all(|demand| demand.admits(metadata))
                && bystanders
                    .iter()
                    .all(|demand| demand.need.versions.includes(&metadata.version))
        });
        releases.sort_by_key(|release| Some(&release.metadata.version) != preferred);
        Ok(releases.into_iter().map(Choice::Fetch).collect())
    }

    /// `None` once every demand is met.
    fn solve(&mut self) -> Result<Option<Culprits>> {
        self.steps += 1;
        if self.steps > STEP_LIMIT || self.chosen.len() > MODULE_LIMIT {
            bail!(
                "the search for versions is past the limit of {STEP_LIMIT} steps or {MODULE_LIMIT} modules"
            );
        }
        let open = self.demands.iter().filter(|demand| self.is_open(demand));
        let is_broken = |demand: &&Demand| self.chosen.contains_key(&demand.need.name.short);
        let Some(Demand { need, .. }) = open
            .clone()
            .find(is_broken)
            .or_else(|| open.clone().next())
            .cloned()
        else {
            return Ok(None);
        };
        let name = &need.name.short;
        let demands: Vec<Demand> = self
            .demands
            .iter()
            .filter(|demand| demand.need.name.short == *name)
            .cloned()
            .collect();
        let mut culprits: Culprits = demands
            .iter()
            .filter_map(|demand| demand.cause.clone())
            .collect();
        let present = self.problem.installed.get(name);
        let installed = present.and_then(|module| module.metadata.as_ref());
        if self.chosen.contains_key(name) {
            culprits.insert(name.clone());
        } else if present.is_none() || installed.is_some_and(|metadata| metadata.name == need.name)
        {
            self.ask_ahead()?;
            let kept =
                installed.filter(|metadata| demands.iter().all(|demand| demand.admits(metadata)));
            if let Some(kept) = kept
                && let ControlFlow::Break(outcome) =
                    self.try_choice(name, Choice::Keep(kept.clone()), &mut culprits)?
            {
                return Ok(outcome);
            }
            // The Forge is asked only if what is installed won't do.
            for choice in self.releases(&need, &demands, installed)? {
                if let ControlFlow::Break(outcome) = self.try_choice(name, choice, &mut culprits)? {
                    return Ok(outcome);
                }
            }
        }
        if self.conflict.is_none() {
            self.conflict = Some(self.explain(&need, &demands)?);
        }
        Ok(Some(culprits))
    }

    /// Breaks with the outcome, unless another choice for `name` may help. Then it adds to
    /// `culprits` the other choices that stood in the way.
    fn try_choice(
        &mut self,
        name: &Str,
        choice: Choice,
        culprits: &mut Culprits,
    ) -> Result<ControlFlow<Option<Culprits>>> {
        match self.attempt(name, choice)? {
            Some(deeper) if deeper.contains(name) => {
                culprits.extend(deeper.into_iter().filter(|one| one != name));
                Ok(ControlFlow::Continue(()))
            }
            outcome => Ok(ControlFlow::Break(outcome)),
        }
    }

    /// Makes a choice and searches on. If that fails, the choice is taken back.
    fn attempt(&mut self, name: &Str, choice: Choice) -> Result<Option<Culprits>> {
        let metadata = choice.metadata();
        let known = self.demands.len();
        if !self.problem.without_dependencies.contains(name) {
            for need in &metadata.needs {
                self.demands.push(Demand {
                    need: need.clone(),
                    by: metadata.to_string(),
                    cause: Some(name.clone()),
                });
            }
        }
        self.chosen.insert(name.clone(), choice);
        let outcome = with_stack(|| self.solve())?;
        if outcome.is_some() {
            self.demands.truncate(known);
            self.chosen.pop();
        }
        Ok(outcome)
    }

    /// Fetches side by side the lists that the next steps will want.
    fn ask_ahead(&self) -> Result<()> {
        let open = self
            .demands
            .iter()
            .filter(|demand| self.is_open(demand))
            .map(|demand| &demand.need.name);
        let unknown = open.filter(|name| {
            !self.problem.installed.contains_key(&name.short) && !self.forge.knows(name)
        });
        let names: Vec<_> = unknown
            .collect::<bunraku_base::OrderedSet<_>>()
            .into_iter()
            .collect();
        parallel::map(&names, |name| self.forge.releases(name))?;
        Ok(())
    }

    fn explain(&self, need: &Need, demands: &[Demand]) -> Result<Diagnostic> {
        let name = &need.name;
        let present = self.problem.installed.get(&need.name.short);
        let problem = match present.map(|module| (module.root.display(), &module.metadata)) {
            Some((root, Some(metadata))) if metadata.name == *name => error!(
                "{metadata} in {root} will not do, nor will a later release of its major version"
            )
            .hint(format!("'module upgrade {name}' goes further")),
            Some((root, _)) => error!("{name} is needed, but another module is in {root}"),
            None if self.forge.releases(name)?.is_empty() => {
                error!("{} has no module {name}", self.forge.shown())
            }
            None => error!("no release of {name} meets every requirement"),
        };
        let all = demands.iter().cloned().chain(self.bystanders(&name.short));
        Ok(all.fold(problem, |problem, Demand { need, by, .. }| {
            problem.hint(format!("{by} needs {} {}", need.name, need.versions))
        }))
    }
}
