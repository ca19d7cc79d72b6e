//! The `package` type. To add a package manager, implement [`Manager`] and list it in [`PROVIDERS`].

mod apk;
mod apt;
mod apt_batch;
mod batch;
mod dnf_batch;
mod dnf_module;
mod dpkg;
mod foreign;
#[cfg(feature = "fuzzing")]
pub(super) mod fuzzing;
mod gem;
mod pacman;
mod pip;
mod rpm;
mod versions;
mod yum;
mod zypper;

use std::sync::Arc;

use bunraku_base::{Map, Result, Str, bail, error, str_format};
use bunraku_value::Value;

use super::provided;
use crate::resource::autorequire;
use crate::values::text_of;
use crate::{
    Announcement, Autorelation, Change, Claim, Context, Declaration, Instance, Offer, Property,
    Refreshes,
};

struct Provider {
    name: &'static str,
    /// Any one of them makes it able to work.
    programs: &'static [&'static str],
    /// The families of systems on which it is the default.
    families: &'static [&'static str],
    features: &'static [&'static str],
    make: fn(program: Str) -> Box<dyn Manager>,
}

/// Where a family has two, the first that is installed wins.
const PROVIDERS: [&Provider; 13] = [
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

#[derive(Clone, Debug, Default)]
struct Wanted {
    name: Str,
    /// `present`, `absent`, `purged`, `latest`, a version or a range.
    ensure: Str,
    source: Option<Str>,
    responsefile: Option<Str>,
    install_options: Vec<Str>,
    uninstall_options: Vec<Str>,
    replaces_configuration: bool,
    allows_cdrom: bool,
    allows_virtual: Option<bool>,
    is_install_only: bool,
    is_enable_only: bool,
    flavor: Option<Str>,
    mark: Option<&'static str>,
}

impl Wanted {
    fn version(&self) -> Option<&str> {
        Some(self.ensure.as_str()).filter(|word| {
            !matches!(
                *word,
                "present" | "absent" | "purged" | "latest" | "disabled"
            )
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Installed {
    /// Of the real package, which differs for a virtual one.
    name: Str,
    /// `absent`, `purged`, a version, or an array of versions.
    state: Value,
    is_held: bool,
    flavor: Option<Str>,
}

impl Installed {
    fn new(name: &str, state: impl Into<Value>) -> Self {
        Self {
            name: name.into(),
            state: state.into(),
            is_held: false,
            flavor: None,
        }
    }

    fn is_present(&self) -> bool {
        !matches!(self.state.as_str(), Some("absent" | "purged" | "disabled"))
    }

    fn versions(&self) -> impl Iterator<Item = &str> {
        self.state
            .as_slice()
            .iter()
            .filter_map(Value::as_str)
            .filter(|_| self.is_present())
    }
}

#[allow(unused_variables)]
trait Manager: Send {
    /// Tells one installation of the manager from another.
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

    /// With the feature `batchable`: those of the first `names` that one command installs as one for each would.
    fn batchable(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<Vec<Str>> {
        Ok(Vec::new())
    }

    /// Installs them, each with the options of `wanted`.
    fn install_all(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<()> {
        bail!("this provider installs one package at a time")
    }

    /// Purges, if `wanted.ensure` says so.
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
struct Listings(Map<Str, Arc<Map<Str, Installed>>>);

fn listing(
    manager: &mut (impl Manager + ?Sized),
    cx: &Context,
) -> Result<Arc<Map<Str, Installed>>> {
    if let Some(known) =
        cx.with_cache(|listings: &mut Listings| listings.0.get(manager.program()).cloned())
    {
        return Ok(known);
    }
    let listing = Arc::new(
        manager
            .list(cx)?
            .into_iter()
            .map(|package| (package.name.clone(), package))
            .collect::<Map<_, _>>(),
    );
    cx.with_cache(|listings: &mut Listings| {
        listings.0.insert(manager.program().into(), listing.clone())
    });
    Ok(listing)
}

impl Provider {
    fn program(&self, cx: &Context) -> Option<&'static str> {
        self.programs
            .iter()
            .copied()
            .find(|program| cx.which(program).is_some())
    }

    /// The default of this family of systems, or else the first system-wide manager that is installed.
    fn default(cx: &Context) -> Option<&'static Self> {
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

struct Package {
    wanted: Wanted,
    provider: Option<&'static Provider>,
    command: Option<Str>,
    /// Made once its program is there.
    manager: Option<Box<dyn Manager>>,
    provider_name: Option<Str>,
    /// `flavor` and `package_settings`.
    extras: Vec<Property>,
    reinstalls_on_refresh: bool,
    found: Installed,
    latest: Option<Str>,
    /// Its turn has only to tell of the change.
    came_with_batch: bool,
}

/// Strings as they are, and each entry of a hash as `key=value`.
fn options(declared: &Declaration, name: &str) -> Result<Vec<Str>> {
    let words = |option: &Value| match option.unwrapped().as_hash() {
        Some(pairs) => pairs
            .iter()
            .map(|(key, value)| Some(str_format!("{}={}", text_of(key)?, text_of(value)?)))
            .collect(),
        None => vec![text_of(option)],
    };
    let options = declared.get(name).map(Value::flattened).unwrap_or_default();
    let words = options
        .iter()
        .filter(|option| !option.is_undef())
        .flat_map(words)
        .collect::<Option<_>>();
    words.ok_or_else(|| declared.invalid(name, "an array of strings and hashes"))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let ensure = declared
        .text("ensure")?
        .filter(|word| word != "installed")
        .unwrap_or_else(|| "present".into());
    let wanted = Wanted {
        name: declared.operand("name")?,
        ensure,
        source: declared.text("source")?,
        responsefile: declared.text("responsefile")?,
        install_options: options(declared, "install_options")?,
        uninstall_options: options(declared, "uninstall_options")?,
        replaces_configuration: declared.choice("configfiles", &["keep", "replace"])?
            == Some("replace"),
        allows_cdrom: declared.is_set("allowcdrom")?,
        allows_virtual: declared.flag("allow_virtual")?,
        is_install_only: declared.is_set("install_only")?,
        is_enable_only: declared.is_set("enable_only")?,
        flavor: declared.text("flavor")?,
        mark: declared.choice("mark", &["hold", "none"])?,
    };
    if wanted.mark.is_some() && matches!(wanted.ensure.as_str(), "absent" | "purged") {
        bail!(
            "a package that is to be {} can't have a mark",
            wanted.ensure
        );
    } else if wanted
        .source
        .as_ref()
        .is_some_and(|source| source.starts_with('-'))
    {
        return Err(declared.invalid("source", "a path or a URL"));
    }
    let foreign = provided::foreign(declared, cx)?;
    let named = declared.text("provider")?;
    let native = || {
        named.as_ref().map_or_else(
            || Provider::default(cx),
            |name| {
                PROVIDERS
                    .into_iter()
                    .find(|known| known.name == name.as_str())
            },
        )
    };
    let provider = if foreign.is_some() { None } else { native() };
    let extras = ["package_settings", "flavor"]
        .into_iter()
        .filter_map(|name| Some(Property::new(name, declared.get(name)?.clone())));
    let mut package = Package {
        found: Installed::new(&wanted.name, "absent"),
        wanted,
        provider,
        command: declared.text("command")?,
        provider_name: foreign
            .as_ref()
            .map(|foreign| foreign.name().into())
            .or(provider.map(|provider| provider.name.into())),
        manager: foreign.map(foreign::manager),
        extras: extras.collect(),
        reinstalls_on_refresh: declared.is_set("reinstall_on_refresh")?,
        latest: None,
        came_with_batch: false,
    };
    let needed = match package.wanted.ensure.as_str() {
        "present" | "absent" => None,
        "purged" => Some("purgeable"),
        "latest" => Some("upgradeable"),
        "disabled" => Some("disableable"),
        _ => Some("versionable"),
    };
    if let Some(name) = package
        .provider_name
        .clone()
        .filter(|_| needed.is_some_and(|feature| !package.has_feature(feature)))
    {
        bail!(
            "the provider {name} can't do ensure => '{}'",
            package.wanted.ensure
        );
    }
    Ok(Box::new(package))
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    let system = Provider::default(cx);
    let mut found = Vec::new();
    let mut seen = bunraku_base::Set::default();
    for provider in system.into_iter().chain([&gem::GEM, &pip::PIP3]) {
        let Some(program) = provider.program(cx) else {
            continue;
        };
        let packages = (provider.make)(program.into())
            .list(cx)?
            .into_iter()
            .filter(Installed::is_present);
        let unseen = packages.filter(|package| seen.insert(package.name.clone()));
        found.extend(unseen.map(|package| {
            Declaration::new("package", &package.name).with("provider", provider.name)
        }));
    }
    Ok(found)
}

impl Package {
    fn has_feature(&mut self, feature: &str) -> bool {
        match self.manager.as_mut().and_then(|manager| manager.foreign()) {
            Some(foreign) => foreign.has_feature(feature),
            None => self
                .provider
                .is_some_and(|provider| provider.features.contains(&feature)),
        }
    }

    fn parts(&mut self) -> Result<(&mut dyn Manager, &Wanted, &Installed)> {
        let manager = self
            .manager
            .as_deref_mut()
            .ok_or_else(|| error!("no package manager was found"))?;
        Ok((manager, &self.wanted, &self.found))
    }

    fn foreign(&mut self) -> Option<&mut dyn crate::ForeignProvider> {
        self.manager.as_mut()?.foreign()
    }

    fn call(&mut self, method: &str, arguments: &[Value], cx: &Context) -> Result<Value> {
        self.foreign().map_or(Ok(Value::Undef), |foreign| {
            foreign.call(method, arguments, cx)
        })
    }

    fn is_as_wanted(&mut self, requirement: &str, cx: &Context) -> Result<bool> {
        let (manager, wanted, found) = self.parts()?;
        Ok(match requirement {
            "present" => found.is_present(),
            "absent" => matches!(found.state.as_str(), Some("absent" | "purged")),
            "purged" | "disabled" => found.state.as_str() == Some(requirement),
            _ if !found.is_present() => false,
            "latest" => {
                let latest = manager.latest(wanted, found, cx)?;
                let is_latest = found
                    .versions()
                    .any(|version| version == "present" || Some(version) == latest.as_deref());
                self.latest = latest;
                is_latest
            }
            _ => {
                found.versions().any(|version| version == requirement)
                    || manager.satisfies(found, requirement, cx)?
            }
        })
    }
}

impl Instance for Package {
    fn claim(&self) -> Claim {
        if self.provider.is_some() {
            Claim::PackagesAndAccounts
        } else {
            Claim::Everything
        }
    }

    fn name(&self) -> Option<Str> {
        Some(self.wanted.name.clone())
    }

    fn key(&self) -> Option<Str> {
        let [provider, command] =
            [&self.provider_name, &self.command].map(|part| part.as_deref().unwrap_or_default());
        Some(str_format!("{provider}\0{command}\0{}", self.wanted.name))
    }

    fn provider(&self) -> Option<&str> {
        self.provider_name.as_deref()
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        let files = [
            &self.wanted.responsefile,
            &self.wanted.source,
            &self.command,
        ]
        .into_iter()
        .flatten();
        Ok(files
            .filter(|path| path.starts_with('/'))
            .map(|path| autorequire("File", path))
            .collect())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        if let Some(foreign) = self.foreign() {
            return foreign.why_unsuitable(cx);
        }
        let Some(provider) = self.provider.or_else(|| Provider::default(cx)) else {
            return Ok(Some("no package manager is installed".into()));
        };
        let command = self
            .command
            .clone()
            .filter(|_| provider.features.contains(&"targetable"));
        let Some(program) = command.or_else(|| provider.program(cx).map(Str::from)) else {
            return Ok(cx.missing(provider.programs));
        };
        (self.provider, self.provider_name) = (Some(provider), Some(provider.name.into()));
        self.manager = Some((provider.make)(program));
        Ok(None)
    }

    fn offer(&mut self, cx: &Context) -> Offer {
        // Its own turn will meet the same error.
        self.offer_to_batch(cx).unwrap_or(Offer::Alone)
    }

    fn change_together(&mut self, names: &[Str], cx: &Context) -> Vec<Str> {
        self.install_batch(names, cx)
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let unknown = if self.has_feature("purgeable") {
            "purged"
        } else {
            "absent"
        };
        let (manager, wanted, _) = self.parts()?;
        self.found = manager
            .query(wanted, cx)?
            .unwrap_or_else(|| Installed::new(&wanted.name, unknown));
        self.recall_batch(cx);
        let mut properties = vec![Property::new("ensure", &self.wanted.ensure)];
        for extra in self.extras.clone() {
            let feature = if extra.name == "flavor" {
                "supports_flavors"
            } else {
                "package_settings"
            };
            properties.extend(self.has_feature(feature).then_some(extra));
        }
        properties.extend(
            self.has_feature("holdable")
                .then(|| Property::new("mark", self.wanted.mark)),
        );
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        Ok(match property {
            "ensure" => self.found.state.clone(),
            "mark" if self.has_feature("holdable") => {
                if self.found.is_held { "hold" } else { "none" }.into()
            }
            "flavor" if self.foreign().is_none() => self.found.flavor.as_ref().into(),
            _ if self.extras.iter().any(|extra| extra.name == property) => {
                self.call(property, &[], cx)?
            }
            _ => Value::Undef,
        })
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        match change.property {
            "ensure" => self.is_as_wanted(change.should(), cx),
            "package_settings" => Ok(self
                .call(
                    "package_settings_insync?",
                    &[change.desired.clone(), change.current.clone()],
                    cx,
                )?
                .is_truthy()),
            _ => Ok(change.current == change.desired),
        }
    }

    fn announce(&mut self, change: Change, _cx: &Context) -> Result<Announcement> {
        let (event, message) = match (change.property, change.should(), &self.latest) {
            ("ensure", "absent", _) => ("package_removed", "removed".into()),
            ("ensure", "purged", _) => ("package_purged", "purged".into()),
            ("ensure", "present" | "latest", _) if !self.found.is_present() => {
                ("package_installed", "installed".into())
            }
            ("ensure", version, _) if !self.found.is_present() => {
                ("package_installed", format!("installed as '{version}'"))
            }
            ("ensure", version, latest) => {
                let version = latest
                    .as_deref()
                    .filter(|_| version == "latest")
                    .unwrap_or(version);
                (
                    "package_changed",
                    format!("changed '{}' to '{version}'", change.current),
                )
            }
            _ => return Ok(Announcement::default()),
        };
        Ok(Announcement {
            event_name: Some(event.into()),
            message: Some(message),
            ..Announcement::default()
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        if self.came_with_batch {
            return Ok(());
        }
        let (manager, wanted, found) = self.parts()?;
        let outcome = match (change.property, change.should()) {
            ("ensure", "absent" | "purged") => manager.remove(wanted, found, cx),
            ("ensure", _) => manager.install(wanted, found, cx),
            ("flavor", _) if manager.foreign().is_none() => manager.install(wanted, found, cx),
            ("mark", mark) => manager.hold(&found.name, mark == "hold", cx),
            (property, _) => self
                .call(
                    &format!("{property}="),
                    std::slice::from_ref(change.desired),
                    cx,
                )
                .map(drop),
        };
        cx.with_cache(|listings: &mut Listings| listings.0.clear());
        outcome
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.call("flush", &[], cx).map(drop)
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        let is_wanted = self.reinstalls_on_refresh
            && !matches!(self.wanted.ensure.as_str(), "absent" | "purged");
        if is_wanted && self.has_feature("reinstallable") {
            self.call("reinstall", &[], cx).map(drop)
        } else {
            Ok(())
        }
    }
}
