//! Installs several packages with one command.
//!
//! Each package is still evaluated by itself afterwards. It then sees the state from before the
//! batch, so that its events are the same as without batching.

use bunraku_base::{Level, Map, Result, Set, Str, str_format};

use super::{Installed, Package, Wanted};
use crate::{Context, Instance, Offer};

#[derive(Default)]
struct Batches {
    /// The earlier state of each batched package that is yet to be evaluated, by provider and name.
    before: Map<(&'static str, Str), Installed>,
    /// Those that can be part of no batch, and those of one that failed.
    alone: Set<Str>,
}

impl Wanted {
    /// Whether all that it takes is the manager's plain command to install a name.
    fn is_plain_install(&self) -> bool {
        let extras = [&self.source, &self.responsefile, &self.flavor];
        matches!(self.ensure.as_str(), "present" | "latest")
            && extras.iter().all(|extra| extra.is_none())
            && self.mark.is_none()
            && self.check_operands().is_ok()
    }
}

impl Package {
    /// Says whether this package can join a batch. Only packages with the same provider and options
    /// share one.
    pub(super) fn offer_to_batch(&mut self, cx: &Context) -> Result<Offer> {
        // An earlier package may come to provide a virtual name.
        let may_be_virtual = self.declares_allow_virtual && self.wanted.allows_virtual;
        let is_plain = self.wanted.is_plain_install() && self.ensure.len() == 1 && !may_be_virtual;
        let Some(provider) = self.provider else {
            return Ok(Offer::Alone);
        };
        if !cx.options.batch_packages || !is_plain {
            return Ok(Offer::Alone);
        }
        let name = self.wanted.name.clone();
        let is_settled = |batches: &mut Batches| {
            batches.alone.contains(&name)
                || batches.before.contains_key(&(provider.name, name.clone()))
        };
        if cx.with_cache(is_settled) || self.manager.is_none() && self.why_unsuitable(cx)?.is_some()
        {
            return Ok(Offer::Alone);
        }
        let (manager, wanted, _) = self.parts()?;
        if !manager.can_batch() {
            return Ok(Offer::Alone);
        }
        let Wanted {
            install_options,
            replaces_configuration,
            allows_cdrom,
            ..
        } = wanted;
        Ok(match manager.look_up(wanted, cx)? {
            Some(found) if found.is_present() && wanted.ensure == "present" => Offer::Idle,
            Some(found) if found.is_present() || found.is_held => Offer::Alone,
            _ => {
                let group = str_format!(
                    "{} {install_options:?} {replaces_configuration} {allows_cdrom}",
                    provider.name
                );
                Offer::Joins { group, name }
            }
        })
    }

    /// Returns the names of the batched packages that are yet to be evaluated.
    pub(super) fn install_batch(&mut self, names: &[Str], cx: &Context) -> Vec<Str> {
        if let Err(problem) = self.try_batch(names, cx) {
            let problem = problem.message();
            cx.say(
                Level::Info,
                format_args!("the packages go one by one, since together they failed: {problem}"),
            );
            cx.with_cache(|batches: &mut Batches| batches.alone.extend(names.iter().cloned()));
        }

        cx.with_cache(|batches: &mut Batches| {
            batches
                .before
                .keys()
                .map(|(_, name)| name.clone())
                .collect()
        })
    }

    fn try_batch(&mut self, names: &[Str], cx: &Context) -> Result<()> {
        let provider = self.provider.map_or("", |provider| provider.name);
        let (manager, wanted, _) = self.parts()?;
        let batch = manager.plan_batch(wanted, names, cx)?;
        cx.with_cache(|batches: &mut Batches| batches.alone.extend(batch.alone));
        let names = batch.together;
        if names.len() < 2 {
            return Ok(());
        }
        for name in &names {
            let one = Wanted {
                name: name.clone(),
                ..wanted.clone()
            };
            let found = manager.look_up(&one, cx)?;
            let found = found.unwrap_or_else(|| Installed::new(name, "purged"));
            cx.with_cache(|batches: &mut Batches| {
                batches.before.insert((provider, name.clone()), found)
            });
        }
        manager.install_all(wanted, &names, cx)
    }

    /// If this package was in a batch, puts its earlier state in the place of what was found.
    pub(super) fn recall_batch(&mut self, cx: &Context) -> Result<()> {
        let key = (
            self.provider.map_or("", |provider| provider.name),
            self.wanted.name.clone(),
        );
        let before = cx.with_cache(|batches: &mut Batches| batches.before.remove(&key));
        if let Some(before) = before {
            let (manager, wanted, _) = self.parts()?;
            let now = manager.query(wanted, cx)?;
            self.came_with_batch = now.is_some_and(|now| now.is_present());
            self.found = before;
        }
        Ok(())
    }
}
