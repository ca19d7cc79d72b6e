//! A module's package provider.

use bunraku_base::{Result, Str};
use bunraku_types::values::text_of;
use bunraku_value::Value;

use super::{Installed, Manager, Wanted};
use crate::{Context, ForeignProvider};

struct Foreign(Box<dyn ForeignProvider>);

pub fn manager(provider: Box<dyn ForeignProvider>) -> Box<dyn Manager> {
    Box::new(Foreign(provider))
}

impl Foreign {
    fn call(&mut self, method: &str, cx: &Context) -> Result<()> {
        self.0.call(method, &[], cx)?;
        Ok(())
    }
}

impl Manager for Foreign {
    fn program(&self) -> &str {
        self.0.name()
    }

    fn list(&mut self, _cx: &Context) -> Result<Vec<Installed>> {
        bunraku_base::bail!(
            "the packages of the provider {} can't be listed",
            self.0.name()
        )
    }

    /// The Ruby host does the prefetching.
    fn look_up(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        let properties = self.0.call("properties", &[], cx)?;
        let is_held = properties.get("mark").and_then(Value::as_str) == Some("hold");
        Ok(properties.get("ensure").map(|state| Installed {
            is_held,
            ..Installed::new(&wanted.name, state.clone())
        }))
    }

    fn latest(
        &mut self,
        _wanted: &Wanted,
        _found: &Installed,
        cx: &Context,
    ) -> Result<Option<Str>> {
        Ok(text_of(&self.0.call("latest", &[], cx)?))
    }

    fn satisfies(&mut self, found: &Installed, _requirement: &str, cx: &Context) -> Result<bool> {
        if !self.0.has_method("insync?") {
            return Ok(false);
        }
        let arguments = std::slice::from_ref(&found.state);
        Ok(self.0.call("insync?", arguments, cx)?.is_truthy())
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        match wanted.ensure.as_str() {
            "latest" => self.call("update", cx),
            "disabled" => self.call("disable", cx),
            _ => self.call("install", cx),
        }
    }

    fn remove(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        match wanted.ensure.as_str() {
            "purged" => self.call("purge", cx),
            _ => self.call("uninstall", cx),
        }
    }

    fn hold(&mut self, _name: &str, is_held: bool, cx: &Context) -> Result<()> {
        self.call(if is_held { "hold" } else { "unhold" }, cx)
    }

    fn flush(&mut self, _wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        self.call("flush", cx)
    }

    fn has_feature(&self, feature: &str) -> bool {
        self.0.has_feature(feature)
    }

    fn foreign(&mut self) -> Option<&mut dyn ForeignProvider> {
        Some(&mut *self.0)
    }
}
