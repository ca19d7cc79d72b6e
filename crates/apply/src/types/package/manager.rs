//! The interface between the `package` type and package managers, and the choice of one.

use std::sync::Arc;

use bunraku_base::{Map, Result, Str, bail};
use bunraku_value::Value;

use super::{apk, apt, dnf_module, dpkg, gem, pacman, pip, rpm, yum, zypper};
use crate::Context;

/// A provider as a manifest names it, and how to make its [`Manager`].
pub(super) struct Provider {
    pub name: &'static str,
    /// The provider is suitable if any one of these is installed.
    pub programs: &'static [&'static str],
    /// The families of systems on which it is the default.
    pub families: &'static [&'static str],
    /// Puppet's provider features, and `batchable`.
    pub features: &'static [&'static str],
    pub make: fn(program: Str) -> Box<dyn Manager>,
}

/// Where a family has two, the first that is installed wins.
pub(super) const PROVIDERS: [&Provider; 13] = [
    &apt::APT,
    &yum::DNF,
    &yum::YUM,
    &zypper::ZYPPER,
    &pacman::PACMAN,
    &apk::APK,
    &dnf_module::DNF_MODULE,
    &dpkg::DPKG,
    &rpm::RPM,
    &gem::GEM,
    &gem::PUPPET_GEM,
    &pip::PIP,
    &pip::PIP3,
];

/// What the manifest asks of one package.
#[derive(Clone, Debug, Default)]
pub(super) struct Wanted {
    pub name: Str,
    /// `present`, `absent`, `purged`, `latest`, a version or a range.
    pub ensure: Str,
    pub source: Option<Str>,
    pub responsefile: Option<Str>,
    pub install_options: Vec<Str>,
    pub uninstall_options: Vec<Str>,
    pub replaces_configuration: bool,
    pub allows_cdrom: bool,
    pub allows_virtual: Option<bool>,
    pub is_install_only: bool,
    pub is_enable_only: bool,
    pub flavor: Option<Str>,
    pub mark: Option<&'static str>,
}

impl Wanted {
    /// The version or range in `ensure`, unless that is a keyword.
    pub fn version(&self) -> Option<&str> {
        Some(self.ensure.as_str()).filter(|word| {
            !matches!(
                *word,
                "present" | "absent" | "purged" | "latest" | "disabled"
            )
        })
    }
}

/// What a manager knows of one package, which may be that it is absent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Installed {
    /// For a virtual package, the name of the real one that provides it.
    pub name: Str,
    /// `absent`, `purged`, a version, or an array of versions.
    pub state: Value,
    pub is_held: bool,
    pub flavor: Option<Str>,
}

impl Installed {
    pub fn new(name: &str, state: impl Into<Value>) -> Self {
        Self {
            name: name.into(),
            state: state.into(),
            is_held: false,
            flavor: None,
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
        versions.iter().filter_map(Value::as_str)
    }
}

/// A package manager, such as apt or pip.
#[allow(unused_variables)]
pub(super) trait Manager: Send {
    /// The key under which its listing is cached, so that two pips keep theirs apart.
    fn program(&self) -> &str;

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>>;

    /// `None` if the manager knows nothing of it.
    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        Ok(listing(self, cx)?.get(&wanted.name).cloned())
    }

    /// The newest version on offer.
    fn latest(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>>;

    /// Whether an installed version meets `requirement`, though the two differ as text.
    fn satisfies(&mut self, found: &Installed, requirement: &str, cx: &Context) -> Result<bool> {
        Ok(false)
    }

    /// Installs, upgrades or downgrades, as `wanted.ensure` says.
    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()>;

    /// Picks, from the start of `names`, the packages that one command installs with the same
    /// result as a command for each. Needs the feature `batchable`.
    fn batchable(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<Vec<Str>> {
        Ok(Vec::new())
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

    /// For a module's provider, which may know more than the native ones do.
    fn foreign(&mut self) -> Option<&mut dyn crate::ForeignProvider> {
        None
    }
}

/// What each manager has installed. Asked once, and again after a package has changed.
#[derive(Default)]
pub(super) struct Listings(pub Map<Str, Arc<Map<Str, Installed>>>);

/// The manager's packages by name, from the cache if they are there.
pub(super) fn listing(
    manager: &mut (impl Manager + ?Sized),
    cx: &Context,
) -> Result<Arc<Map<Str, Installed>>> {
    if let Some(known) =
        cx.with_cache(|listings: &mut Listings| listings.0.get(manager.program()).cloned())
    {
        return Ok(known);
    }
    let packages = manager.list(cx)?.into_iter();
    let by_name = packages.map(|package| (package.name.clone(), package));
    let listing = Arc::new(by_name.collect::<Map<_, _>>());
    cx.with_cache(|listings: &mut Listings| {
        listings.0.insert(manager.program().into(), listing.clone())
    });
    Ok(listing)
}

impl Provider {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        PROVIDERS.into_iter().find(|known| known.name == name)
    }

    /// The first of its programs that is installed.
    pub fn program(&self, cx: &Context) -> Option<&'static str> {
        self.programs
            .iter()
            .copied()
            .find(|program| cx.which(program).is_some())
    }

    /// The default for this family of systems, or else the first system-wide manager that is
    /// installed.
    pub fn default(cx: &Context) -> Option<&'static Self> {
        #[derive(Default)]
        struct Chosen(Option<&'static Provider>);
        cx.with_cache(|chosen: &mut Chosen| {
            let usable = || {
                PROVIDERS.into_iter().filter(|provider| {
                    !provider.families.is_empty() && provider.program(cx).is_some()
                })
            };
            let choose = || {
                usable()
                    .find(|provider| provider.families.contains(&cx.fact("os.family")))
                    .or_else(|| usable().next())
            };
            chosen.0 = chosen.0.or_else(choose);
            chosen.0
        })
    }
}
