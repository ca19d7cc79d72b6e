//! The `package` type.
//!
//! This file decides whether a package is in sync and what to do about it. `manager` is the
//! interface to package managers, most other files implement it for one each, and `batch` installs
//! several packages with one command. To add a package manager, implement [`Manager`] and list it
//! in [`manager::PROVIDERS`].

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
mod manager;
mod pacman;
mod pip;
mod rpm;
mod versions;
mod yum;
mod zypper;

use bunraku_base::{Result, Str, bail, error, str_format};
use bunraku_types::values::text_of;
use bunraku_value::Value;

use self::manager::{Installed, Listings, Manager, Provider, Wanted, listing};
use super::provided;
use crate::resource::autorequire;
use crate::{
    Announcement, Autorelation, Batching, Change, Claim, Context, Declaration, Instance, Offer,
    Property, Refreshes,
};

struct Package {
    wanted: Wanted,
    provider: Option<&'static Provider>,
    command: Option<Str>,
    /// Made as late as possible, since an earlier resource may install its program.
    manager: Option<Box<dyn Manager>>,
    provider_name: Option<Str>,
    /// `flavor` and `package_settings`.
    extras: Vec<Property>,
    reinstalls_on_refresh: bool,
    found: Installed,
    latest: Option<Str>,
    /// A batch has installed it, so all that is left is to report the change.
    came_with_batch: bool,
}

/// Reads install or uninstall options: strings as they are, and each entry of a hash as
/// `key=value`.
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

/// Reads and checks what the manifest asks for.
fn wanted(declared: &Declaration) -> Result<Wanted> {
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
    }
    // It would be taken for an option.
    let is_option = |source: &Str| source.starts_with('-');
    if wanted.source.as_ref().is_some_and(is_option) {
        return Err(declared.invalid("source", "a path or a URL"));
    }
    Ok(wanted)
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let wanted = wanted(declared)?;
    let foreign = provided::foreign(declared, cx)?;
    let provider = match declared.text("provider")? {
        _ if foreign.is_some() => None,
        Some(name) => Provider::named(&name),
        None => Provider::default(cx),
    };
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
    package.check_ensure()?;
    Ok(Box::new(package))
}

/// The installed packages of the system's manager, gem and pip3. A name counts once.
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
    /// Fails if the provider is known and lacks the feature that `ensure` needs.
    fn check_ensure(&mut self) -> Result<()> {
        let needed = match self.wanted.ensure.as_str() {
            "present" | "absent" => return Ok(()),
            "purged" => "purgeable",
            "latest" => "upgradeable",
            "disabled" => "disableable",
            _ => "versionable",
        };
        if !self.has_feature(needed)
            && let Some(name) = &self.provider_name
        {
            bail!(
                "the provider {name} can't do ensure => '{}'",
                self.wanted.ensure
            );
        }
        Ok(())
    }

    fn has_feature(&mut self, feature: &str) -> bool {
        match self.manager.as_mut().and_then(|manager| manager.foreign()) {
            Some(foreign) => foreign.has_feature(feature),
            None => self
                .provider
                .is_some_and(|provider| provider.features.contains(&feature)),
        }
    }

    /// Borrows the manager together with the arguments that its methods take.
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

    /// Calls a method of a module's provider. With a native provider it does nothing.
    fn call(&mut self, method: &str, arguments: &[Value], cx: &Context) -> Result<Value> {
        match self.foreign() {
            Some(foreign) => foreign.call(method, arguments, cx),
            None => Ok(Value::Undef),
        }
    }

    /// Has the manager bring one property in sync.
    fn change(&mut self, change: Change, cx: &Context) -> Result<()> {
        let (manager, wanted, found) = self.parts()?;
        match (change.property, change.should()) {
            ("ensure", "absent" | "purged") => manager.remove(wanted, found, cx),
            ("ensure", _) => manager.install(wanted, found, cx),
            ("flavor", _) if manager.foreign().is_none() => manager.install(wanted, found, cx),
            ("mark", mark) => manager.hold(&found.name, mark == "hold", cx),
            (property, _) => {
                let setter = format!("{property}=");
                self.call(&setter, std::slice::from_ref(change.desired), cx)?;
                Ok(())
            }
        }
    }

    /// Whether what was found meets `requirement`, a value of `ensure`.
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

impl Batching for Package {
    fn offer(&mut self, cx: &Context) -> Offer {
        // An error comes up again, and is reported, when the package itself is evaluated.
        self.offer_to_batch(cx).unwrap_or(Offer::Alone)
    }

    fn change_together(&mut self, names: &[Str], cx: &Context) -> Vec<Str> {
        self.install_batch(names, cx)
    }
}

impl Instance for Package {
    fn batching(&mut self) -> Option<&mut dyn Batching> {
        Some(self)
    }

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
        let is_targetable = provider.features.contains(&"targetable");
        let command = if is_targetable {
            self.command.clone()
        } else {
            None
        };
        let Some(program) = command.or_else(|| provider.program(cx).map(Str::from)) else {
            return Ok(cx.missing(provider.programs));
        };
        self.provider = Some(provider);
        self.provider_name = Some(provider.name.into());
        self.manager = Some((provider.make)(program));
        Ok(None)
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
            if self.has_feature(feature) {
                properties.push(extra);
            }
        }
        if self.has_feature("holdable") {
            properties.push(Property::new("mark", self.wanted.mark));
        }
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
            "package_settings" => {
                let arguments = [change.desired.clone(), change.current.clone()];
                let answer = self.call("package_settings_insync?", &arguments, cx)?;
                Ok(answer.is_truthy())
            }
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
                let version = match latest {
                    Some(latest) if version == "latest" => latest.as_str(),
                    _ => version,
                };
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
        let outcome = self.change(change, cx);
        // Even a failed command may have changed what is installed.
        cx.with_cache(|listings: &mut Listings| listings.0.clear());
        outcome
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.call("flush", &[], cx)?;
        Ok(())
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        let is_wanted = self.reinstalls_on_refresh
            && !matches!(self.wanted.ensure.as_str(), "absent" | "purged");
        if is_wanted && self.has_feature("reinstallable") {
            self.call("reinstall", &[], cx)?;
        }
        Ok(())
    }
}
