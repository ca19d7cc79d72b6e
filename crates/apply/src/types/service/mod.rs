//! The `service` type.
//!
//! This file decides what to do, and a [`Manager`] does it. To add a service manager, implement
//! that trait, name it in [`manager::native`], and list its provider in the type's description.

mod base;
mod foreign;
mod manager;
mod openrc;
mod scripts;
mod survey;
mod systemd;

use bunraku_base::{Result, Str, error};
use bunraku_types::Provider;
use bunraku_types::builtin::service::{PROVIDERS, validate_for_provider};
use bunraku_value::Value;

use self::manager::{Action, Manager, Wanted};
use super::platform::default_provider;
use super::provided;
use crate::{Announcement, Change, Claim, Context, Declaration, Instance, Property, Refreshes};

/// Holding this empty cache entry keeps two services from being enabled at the same time.
#[derive(Default)]
struct Enabling;

struct Service {
    wanted: Wanted,
    /// Those that the provider can manage.
    properties: Vec<Property>,
    manager: Box<dyn Manager>,
    provider_name: Str,
    /// `None` for a module's provider.
    native: Option<&'static Provider>,
}

fn native_provider(declared: &Declaration, cx: &Context) -> Result<&'static Provider> {
    let provider = match declared.text("provider")? {
        Some(name) => Provider::named(PROVIDERS, &name),
        None => default_provider("service", cx),
    };
    provider.ok_or_else(|| error!("no service manager was found"))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let provider_name: Str;
    let mut native = None;
    let manager: Box<dyn Manager> = if let Some(provider) = provided::foreign(declared, cx)? {
        provider_name = provider.name().into();
        Box::new(foreign::Foreign(provider))
    } else {
        let provider = native_provider(declared, cx)?;
        provider_name = provider.name.into();
        native = Some(provider);
        manager::native(provider.name)
    };
    let mut service = Service {
        wanted: Wanted::new(declared)?,
        properties: Vec::new(),
        manager,
        provider_name,
        native,
    };
    let has_feature = |feature: &str| service.has_feature(feature);
    validate_for_provider(declared, &service.provider_name, &has_feature)?;
    for name in ["ensure", "enable", "logonaccount", "flags"] {
        let feature = declared.attribute(name).and_then(|known| known.feature);
        if feature.is_none_or(|feature| service.has_feature(feature)) {
            let property = Property::declared(declared, name)?;
            service.properties.extend(property);
        }
    }
    Ok(Box::new(service))
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    let Some(provider) = default_provider("service", cx) else {
        return Ok(Vec::new());
    };
    let names = manager::native(provider.name).names(cx)?;
    Ok(names
        .iter()
        .map(|name| Declaration::new("service", name))
        .collect())
}

impl Service {
    fn has_feature(&self, feature: &str) -> bool {
        match self.native {
            Some(provider) => provider.has_feature(feature),
            None => self.manager.has_feature(feature),
        }
    }

    fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|known| known.name == name)
    }

    /// A change of `ensure` is the resource's only event, so this sets another property along with it.
    fn sync_along(&mut self, name: &str, cx: &Context) -> Result<()> {
        let Some(property) = self.property(name).cloned() else {
            return Ok(());
        };
        let current = self.retrieve(name, cx)?;
        let change = Change {
            property: name,
            current: &current,
            desired: &property.desired,
        };
        for desired in property.accepted() {
            if self.in_sync(Change { desired, ..change }, cx)? {
                return Ok(());
            }
        }
        self.sync(change, cx)
    }

    /// Calls a method of a module's provider. With a native provider it does nothing.
    fn call(&mut self, method: &str, arguments: &[Value], cx: &Context) -> Result<Value> {
        match self.manager.foreign() {
            Some(foreign) => foreign.call(method, arguments, cx),
            None => Ok(Value::Undef),
        }
    }
}

impl Instance for Service {
    fn claim(&self) -> Claim {
        if self.native.is_some() {
            Claim::Nothing
        } else {
            Claim::Everything
        }
    }

    fn name(&self) -> Option<Str> {
        Some(self.wanted.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some(&self.provider_name)
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        match self.manager.foreign() {
            Some(foreign) => foreign.why_unsuitable(cx),
            None => Ok(self.native.and_then(|provider| provider.why_unsuitable(cx))),
        }
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(self.properties.clone())
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        Ok(match property {
            "ensure" => self.manager.status(&self.wanted, cx)?.into(),
            "enable" if self.has_feature("enableable") => {
                self.manager.enabled(&self.wanted, cx)?.into()
            }
            _ if self.property(property).is_some() => self.call(property, &[], cx)?,
            _ => Value::Undef,
        })
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        match change.property {
            "enable" => self.manager.is_enabled_as(change.is(), change.should(), cx),
            _ => Ok(change.current == change.desired),
        }
    }

    fn announce(&mut self, change: Change, _cx: &Context) -> Result<Announcement> {
        let event = match (change.property, change.should()) {
            ("ensure", "running") => "service_started",
            ("ensure", _) => "service_stopped",
            ("enable", "true") => "service_enabled",
            ("enable", "manual") => "service_manual_start",
            ("enable", "delayed") => "service_delayed_start",
            ("enable", _) => "service_disabled",
            _ => return Ok(Announcement::default()),
        };
        Ok(Announcement {
            event_name: Some(event.into()),
            // A service that has just been started need not be restarted.
            cancels_refresh: event == "service_started",
            ..Announcement::default()
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        match change.property {
            "ensure" => {
                let action = match change.should() {
                    "running" => Action::Start,
                    _ => Action::Stop,
                };
                self.sync_along("logonaccount", cx)?;
                self.manager.act(action, &self.wanted, cx)?;
                self.sync_along("enable", cx)
            }
            // The tools that enable a service rewrite files that all services share.
            "enable" => cx.with_cache(|_: &mut Enabling| {
                self.manager.enable(change.should(), &self.wanted, cx)
            }),
            property => {
                self.call(
                    &format!("{property}="),
                    std::slice::from_ref(change.desired),
                    cx,
                )?;
                Ok(())
            }
        }
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        if self
            .manager
            .foreign()
            .is_some_and(|foreign| foreign.has_method("flush"))
        {
            self.call("flush", &[], cx)?;
        }
        Ok(())
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if self.manager.status(&self.wanted, cx)? != "running" {
            return Ok(());
        }
        self.manager.act(Action::Restart, &self.wanted, cx)
    }
}
