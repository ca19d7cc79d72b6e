//! The `package` type.
//!
//! This file decides whether a package is in sync and what to do about it. `manager` is the
//! interface to package managers, most other files implement it for one each, and `batch` installs
//! several packages with one command. To add a package manager, implement [`Manager`], name it
//! in [`manager::native`], and list its provider in the type's description.

mod apk;
mod apt;
mod apt_batch;
mod batch;
mod deb_files;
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
mod stand_in;
mod versions;
mod wanted;
mod yum;
mod zypper;

use std::path::Path;

use bunraku_base::{Level, PUPPET_VERSION, Result, Str, bail, error, str_format};
use bunraku_types::Provider;
use bunraku_types::builtin::package::{self, PROVIDERS};
use bunraku_value::Value;

use self::manager::{Batch, Installed, Manager};
use self::wanted::Wanted;
use super::platform::default_provider;
use super::provided;
use crate::resource::autorequire;
use crate::{
    Announcement, Autorelation, Batching, Change, Claim, Context, Declaration, Instance, Offer,
    Property, Refreshes,
};

struct Package {
    wanted: Wanted,
    /// Each value that is in sync.
    ensure: Vec<Str>,
    /// `None` for a module's provider, and while the machine has no package manager.
    provider: Option<&'static Provider>,
    command: Option<Str>,
    adminfile: Option<Str>,
    /// The manifest sets `allow_virtual`, so the provider's default does not count.
    declares_allow_virtual: bool,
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

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let wanted = Wanted::new(declared)?;
    let extras = ["package_settings", "flavor"]
        .into_iter()
        .filter_map(|name| Some(Property::new(name, declared.get(name)?.clone())));
    let mut built = Package {
        found: Installed::new(&wanted.name, "absent"),
        wanted,
        ensure: package::ensure(declared)?,
        provider: None,
        command: declared.text("command")?,
        adminfile: declared.text("adminfile")?,
        declares_allow_virtual: declared.has("allow_virtual"),
        provider_name: None,
        manager: None,
        extras: extras.collect(),
        reinstalls_on_refresh: declared.is_set("reinstall_on_refresh")?,
        latest: None,
        came_with_batch: false,
    };
    if let Some(provider) = provided::foreign(declared, cx)? {
        built.provider_name = Some(provider.name().into());
        built.manager = Some(foreign::manager(provider));
    } else if let Some(name) = declared.text("provider")? {
        built.adopt(Provider::named(PROVIDERS, &name));
    } else {
        built.adopt(default_provider("package", cx));
    }
    if let Some(name) = &built.provider_name {
        package::validate_for_provider(declared, name, &|feature| built.has_feature(feature))?;
    }
    Ok(Box::new(built))
}

/// The packages of the system's manager, gem and pip. A name counts once.
pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    let others = ["gem", "pip", "pip3"].map(|name| Provider::named(PROVIDERS, name));
    let providers = std::iter::once(default_provider("package", cx)).chain(others);
    let mut found = Vec::new();
    let mut seen = bunraku_base::Set::default();
    for provider in providers.flatten() {
        let Some(program) = provider.program(cx) else {
            continue;
        };
        for package in manager::native(provider.name, program.into())?.list(cx)? {
            if seen.insert(package.name.clone()) {
                found.push(
                    Declaration::new("package", &package.name).with("provider", provider.name),
                );
            }
        }
    }
    Ok(found)
}

impl Package {
    /// Takes a native provider, with its defaults.
    fn adopt(&mut self, provider: Option<&'static Provider>) {
        let Some(provider) = provider else { return };
        self.provider = Some(provider);
        self.provider_name = Some(provider.name.into());
        if !provider.has_feature("targetable") {
            self.command = None;
        }
        if !self.declares_allow_virtual
            && let Some(default) = provider.default("allow_virtual")
        {
            self.wanted.allows_virtual = default == "true";
        }
    }

    fn has_stand_in(&self) -> bool {
        self.provider
            .is_some_and(|provider| stand_in::covers(provider.name, &self.wanted.name))
    }

    fn has_feature(&self, feature: &str) -> bool {
        match (self.provider, &self.manager) {
            (Some(provider), _) => provider.has_feature(feature),
            (None, Some(manager)) => manager.has_feature(feature),
            (None, None) => false,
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
        // As in Puppet, a range counts only as the first of several values.
        let is_exact = self.ensure.iter().skip(1).any(|value| value == requirement);
        let (manager, wanted, found) = self.parts()?;
        Ok(match requirement {
            "present" => found.is_present(),
            "absent" => matches!(found.state.as_str(), Some("absent" | "purged")),
            "purged" | "disabled" => found.state.as_str() == Some(requirement),
            _ if !found.is_present() => false,
            "latest" => {
                let latest = manager.latest(wanted, found, cx)?;
                let mut states = found.state.as_slice().iter().map(Value::as_str);
                let is_latest =
                    states.any(|state| state == Some("present") || state == latest.as_deref());
                self.latest = latest;
                is_latest
            }
            _ => {
                found.versions().any(|version| version == requirement)
                    || !is_exact && manager.satisfies(found, requirement, cx)?
            }
        })
    }
}

impl Batching for Package {
    fn offer(&mut self, cx: &Context) -> Offer {
        if self.has_stand_in() {
            return Offer::Alone;
        }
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
        let source = self
            .wanted
            .source
            .iter()
            .filter(|path| path.starts_with('/'));
        let files = source
            .chain(&self.wanted.responsefile)
            .chain(&self.adminfile);
        Ok(files.map(|path| autorequire("File", path)).collect())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        if let Some(foreign) = self.foreign() {
            return foreign.why_unsuitable(cx);
        }
        if self.provider.is_none() {
            self.adopt(default_provider("package", cx));
        }
        let Some(provider) = self.provider else {
            return Ok(Some("no package manager is installed".into()));
        };
        if self.command.is_none()
            && let Some(reason) = provider.why_unsuitable(cx)
        {
            return Ok(Some(reason));
        }
        let program = self.command.as_deref().or_else(|| provider.program(cx));
        self.manager = Some(manager::native(
            provider.name,
            program.unwrap_or_default().into(),
        )?);
        Ok(None)
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.wanted.check_operands()?;
        if self.has_stand_in() {
            cx.say(
                Level::Info,
                format_args!("the package bunraku stands in for this one"),
            );
            self.found = Installed::new(&self.wanted.name, PUPPET_VERSION);
            return Ok(Vec::from_iter(Property::any_of("ensure", &self.ensure)));
        }
        if let Some(command) = self.command.as_deref().filter(|_| self.provider.is_some())
            && !Path::new(command).is_file()
        {
            bail!("the command {command} does not exist; give the program's whole path");
        }
        let unknown = if self.has_feature("purgeable") {
            "purged"
        } else {
            "absent"
        };
        let (manager, wanted, _) = self.parts()?;
        self.found = manager
            .look_up(wanted, cx)?
            .unwrap_or_else(|| Installed::new(&wanted.name, unknown));
        self.recall_batch(cx)?;
        let ensure = Property::any_of("ensure", &self.ensure);
        let mut properties = vec![ensure.unwrap_or_else(|| Property::new("ensure", Value::Undef))];
        if self.found.state.as_str() == Some("purged") {
            return Ok(properties);
        }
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
            "mark"
                if self.has_feature("holdable") && self.found.state.as_str() != Some("purged") =>
            {
                if self.found.is_held { "hold" } else { "none" }.into()
            }
            "flavor" if self.provider.is_some() => {
                self.found.flavor.as_deref().unwrap_or("absent").into()
            }
            _ if self.extras.iter().any(|extra| extra.name == property) => {
                self.call(property, &[], cx)?
            }
            _ => Value::Undef,
        })
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        match change.property {
            "ensure" if self.has_stand_in() => Ok(true),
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
        if change.property != "ensure" {
            return Ok(Announcement::default());
        }
        let event = match change.should() {
            "present" => "package_installed",
            "absent" => "package_removed",
            "purged" => "package_purged",
            _ => "package_changed",
        };
        let message = match (change.should(), &self.latest) {
            ("absent", _) => "removed".into(),
            (state @ ("purged" | "disabled"), _) => state.into(),
            ("present" | "latest", _) if !self.found.is_present() => "installed".into(),
            (version, _) if !self.found.is_present() => format!("installed as '{version}'"),
            ("latest", Some(latest)) => format!("changed '{}' to '{latest}'", change.current),
            (version, _) => format!("changed '{}' to '{version}'", change.current),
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
        self.change(change, cx)
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        let (manager, wanted, found) = self.parts()?;
        manager.flush(wanted, found, cx)
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        let is_wanted = self.reinstalls_on_refresh && !self.wanted.is_removal();
        if is_wanted && self.has_feature("reinstallable") {
            self.call("reinstall", &[], cx)?;
        }
        Ok(())
    }
}
