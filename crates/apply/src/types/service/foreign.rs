//! A service under a module's provider.

use bunraku_base::{Result, Str};
use bunraku_value::Value;

use crate::{Announcement, Change, Context, ForeignProvider, Instance, Property, Refreshes};

struct Service {
    name: Str,
    ensure: Option<&'static str>,
    enable: Option<&'static str>,
    provider: Box<dyn ForeignProvider>,
}

pub fn service(
    name: Str,
    ensure: Option<&'static str>,
    enable: Option<&'static str>,
    provider: Box<dyn ForeignProvider>,
) -> Box<dyn Instance> {
    let can_enable = provider.has_feature("enableable");
    let enable = if can_enable { enable } else { None };
    Box::new(Service {
        name,
        ensure,
        enable,
        provider,
    })
}

impl Service {
    /// Calls a method of the provider, and gives its answer as a string.
    fn call(&mut self, method: &str, cx: &Context) -> Result<Value> {
        Ok(self.provider.call(method, &[], cx)?.to_string().into())
    }
}

impl Instance for Service {
    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some(self.provider.name())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        self.provider.why_unsuitable(cx)
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(super::properties(self.ensure, self.enable))
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        match property {
            "ensure" => self.call("status", cx),
            "enable" if self.provider.has_feature("enableable") => self.call("enabled?", cx),
            _ => Ok(Value::Undef),
        }
    }

    fn announce(&mut self, change: Change, _cx: &Context) -> Result<Announcement> {
        Ok(super::announcement(change))
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        if change.property == "ensure" {
            match change.should() {
                "running" => self.call("start", cx)?,
                _ => self.call("stop", cx)?,
            };
        }
        let Some(state) = self.enable else {
            return Ok(());
        };
        if self.call("enabled?", cx)?.as_str() != Some(state) {
            let method = match state {
                "true" => "enable",
                "false" => "disable",
                other => other,
            };
            self.call(method, cx)?;
        }
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        if self.provider.has_method("flush") {
            self.call("flush", cx)?;
        }
        Ok(())
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if self.call("status", cx)?.as_str() == Some("running") {
            self.call("restart", cx)?;
        }
        Ok(())
    }
}
