//! The interface between the `package` type and package managers.

use std::sync::Arc;

use bunraku_base::{Map, Result, Str, bail};
use bunraku_value::Value;

use super::{Wanted, apk, apt, dnf_module, dpkg, gem, pacman, pip, rpm, yum, zypper};
use crate::{Context, ForeignProvider};

/// Between the versions of an RPM package, as Puppet reports them.
pub(super) const VERSION_SEPARATOR: &str = "; ";

/// What a manager knows of one package, which may be that it is absent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Installed {
    /// For a virtual package, the name of the real one that provides it.
    pub name: Str,
    /// `absent`, `purged`, `disabled`, or the installed versions.
    pub state: Value,
    pub is_held: bool,
    pub flavor: Option<Str>,
    /// The version of a Python package whose `state` is a commit.
    pub release: Option<Str>,
}

impl Installed {
    pub fn new(name: &str, state: impl Into<Value>) -> Self {
        Self {
            name: name.into(),
            state: state.into(),
            is_held: false,
            flavor: None,
            release: None,
        }
    }

    pub fn is_present(&self) -> bool {
        !matches!(self.state.as_str(), Some("absent" | "purged" | "disabled"))
    }

    /// The installed versions. Gems and kernels can have several.
    pub fn versions(&self) -> impl Iterator<Item = &str> {
        let versions = if self.is_present() {
            self.state.as_slice()
        } else {
            &[]
        };
        let texts = versions.iter().filter_map(Value::as_str);
        texts.flat_map(|text| text.split(VERSION_SEPARATOR))
    }
}

/// What can be done with packages that follow each other.
#[derive(Debug, Default)]
pub(super) struct Batch {
    /// The first of them, which one command installs with the same result as a command for each.
    pub together: Vec<Str>,
    /// Those that can be part of no batch.
    pub alone: Vec<Str>,
}

/// A package manager, such as apt or pip.
#[allow(unused_variables)]
pub(super) trait Manager: Send {
    /// The key under which its listing is cached, so that two pips keep theirs apart.
    fn program(&self) -> &str;

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>>;

    /// A name as the manager compares it.
    fn key(&self, name: &str) -> Str {
        name.into()
    }

    /// The package as it is now. `None` if the manager knows nothing of it.
    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        let key = self.key(&wanted.name);
        let mut packages = self.list(cx)?.into_iter();
        Ok(packages.find(|package| self.key(&package.name) == key))
    }

    /// As in Puppet, what was installed when the manager was first asked is taken from that listing.
    /// So a package that another one has upgraded still has its event, and sends its refreshes.
    fn look_up(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        match prefetched(self, cx)?.get(&self.key(&wanted.name)) {
            Some(found) => Ok(Some(found.clone())),
            None => self.query(wanted, cx),
        }
    }

    /// The newest version on offer.
    fn latest(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>>;

    /// Whether an installed version meets `requirement`, though the two differ as text.
    fn satisfies(&mut self, found: &Installed, requirement: &str, cx: &Context) -> Result<bool> {
        Ok(false)
    }

    /// Installs, upgrades or downgrades, as `wanted.ensure` says.
    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()>;

    fn can_batch(&self) -> bool {
        false
    }

    /// `names` are missing, and have the options of `wanted`.
    fn plan_batch(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<Batch> {
        Ok(Batch::default())
    }

    /// Installs `names` with one command, using the options of `wanted`.
    fn install_all(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<()> {
        bail!("this provider installs one package at a time")
    }

    /// Removes the package, or purges it if `wanted.ensure` says so.
    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()>;

    fn hold(&mut self, name: &str, is_held: bool, cx: &Context) -> Result<()> {
        bail!("this provider can't hold a package")
    }

    /// Called after a package's changes. `found` is from before them.
    fn flush(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Of a module's provider. A native one's features are in the type's description.
    fn has_feature(&self, feature: &str) -> bool {
        false
    }

    /// For a module's provider, which may know more than the native ones do.
    fn foreign(&mut self) -> Option<&mut dyn ForeignProvider> {
        None
    }
}

/// What each manager had installed when it was first asked, by [`Manager::key`].
#[derive(Default)]
struct Prefetched(Map<Str, Arc<Map<Str, Installed>>>);

fn prefetched(
    manager: &mut (impl Manager + ?Sized),
    cx: &Context,
) -> Result<Arc<Map<Str, Installed>>> {
    let program = Str::from(manager.program());
    if let Some(known) = cx.with_cache(|all: &mut Prefetched| all.0.get(&program).cloned()) {
        return Ok(known);
    }
    let packages = manager.list(cx)?.into_iter();
    let by_key = packages.map(|package| (manager.key(&package.name), package));
    let listing = Arc::new(by_key.collect::<Map<_, _>>());
    cx.with_cache(|all: &mut Prefetched| all.0.insert(program, listing.clone()));
    Ok(listing)
}

/// The manager of a native provider.
pub(super) fn native(provider: &str, program: Str) -> Result<Box<dyn Manager>> {
    Ok(match provider {
        "apk" => Box::new(apk::Apk),
        "apt" => Box::new(apt::Apt),
        "dnf" => Box::new(yum::Yum("dnf")),
        "dnfmodule" => Box::new(dnf_module::DnfModule),
        "dpkg" => Box::new(dpkg::Dpkg),
        "gem" | "puppet_gem" | "puppetserver_gem" => Box::new(gem::Gem {
            program,
            is_of_server: provider == "puppetserver_gem",
        }),
        "pacman" => Box::new(pacman::Pacman),
        "pip" | "pip2" | "pip3" => Box::new(pip::Pip(program)),
        "rpm" => Box::new(rpm::Rpm),
        "yum" => Box::new(yum::Yum("yum")),
        "zypper" => Box::new(zypper::Zypper),
        _ => bail!("the provider {provider} is not implemented"),
    })
}
