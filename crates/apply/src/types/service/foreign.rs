//! A module's service provider.

use bunraku_base::{Result, Str};
use bunraku_value::Value;

use super::manager::{Action, Manager, Wanted};
use crate::{Context, ForeignProvider};

pub struct Foreign(pub Box<dyn ForeignProvider>);

impl Foreign {
    /// Calls a method of the provider, and gives its answer as a string.
    fn call(&mut self, method: &str, cx: &Context) -> Result<Str> {
        Ok(self.0.call(method, &[], cx)?.to_string().into())
    }
}

impl Manager for Foreign {
    fn status(&mut self, _wanted: &Wanted, cx: &Context) -> Result<Str> {
        self.call("status", cx)
    }

    fn act(&mut self, action: Action, _wanted: &Wanted, cx: &Context) -> Result<()> {
        self.call(action.name(), cx)?;
        Ok(())
    }

    fn enabled(&mut self, _wanted: &Wanted, cx: &Context) -> Result<Str> {
        self.call("enabled?", cx)
    }

    fn is_enabled_as(&mut self, current: &str, desired: &str, cx: &Context) -> Result<bool> {
        if !self.0.has_method("enabled_insync?") {
            return Ok(current == desired);
        }
        let arguments = [Value::Symbol(current.into())];
        Ok(self.0.call("enabled_insync?", &arguments, cx)?.is_truthy())
    }

    fn enable(&mut self, state: &str, _wanted: &Wanted, cx: &Context) -> Result<()> {
        let method = match state {
            "true" => "enable",
            "false" => "disable",
            "manual" => "manual_start",
            "delayed" => "delayed_start",
            _ => "mask",
        };
        self.call(method, cx)?;
        Ok(())
    }

    fn has_feature(&self, feature: &str) -> bool {
        self.0.has_feature(feature)
    }

    fn foreign(&mut self) -> Option<&mut dyn ForeignProvider> {
        Some(&mut *self.0)
    }
}
