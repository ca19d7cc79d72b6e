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
    let enable = enable.filter(|_| provider.has_feature("enableable"));
    Box::new(Service {
        name,
        ensure,
        enable,
        provider,
    })
}

impl Service {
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
        Ok(super::account(change))
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        if change.property == "ensure" {
            self.call(
                if change.should() == "running" {
                    "start"
                } else {
                    "stop"
                },
                cx,
            )?;
        }
        let Some(state) = self.enable else {
            return Ok(());
        };
        if self.call("enabled?", cx)?.as_str() != Some(state) {
            let method = [("true", "enable"), ("false", "disable")]
                .into_iter()
                .find(|(known, _)| *known == state);
            self.call(method.map_or(state, |(_, method)| method), cx)?;
        }
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        if self.provider.has_method("flush") {
            self.call("flush", cx).map(drop)
        } else {
            Ok(())
        }
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if self.call("status", cx)?.as_str() == Some("running") {
            self.call("restart", cx).map(drop)
        } else {
            Ok(())
        }
    }
}
