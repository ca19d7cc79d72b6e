//! A Ruby provider under a native type.

use std::sync::Arc;

use bunraku_base::{Result, Str};
use bunraku_value::Value;

use super::link::{Link, description, text, texts};
use crate::{Context, Declaration, ForeignProvider};

struct RubyProvider {
    link: Arc<Link>,
    handle: i64,
    name: Str,
    features: Vec<Str>,
    methods: Vec<Str>,
}

/// `None` if the resource names no provider, and no module's is the default.
pub fn build(
    link: Arc<Link>,
    declared: &Declaration,
    cx: &Context,
) -> Result<Option<Box<dyn ForeignProvider>>> {
    let summary = link.call(
        "resources.build_provided",
        &[description(declared, None)],
        cx,
    )?;
    let Some(handle) = summary.get("handle").and_then(Value::as_int) else {
        return Ok(None);
    };
    let features = texts(summary.get("features"));
    let methods = texts(summary.get("methods"));
    Ok(Some(Box::new(RubyProvider {
        link,
        handle,
        name: text(&summary, "provider").unwrap_or_default(),
        features,
        methods,
    })))
}

impl ForeignProvider for RubyProvider {
    fn name(&self) -> &str {
        &self.name
    }

    fn obstacle(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(self
            .link
            .step(self.handle, "obstacle", &[], cx)?
            .as_slice()
            .first()
            .and_then(Value::as_str)
            .map(Into::into))
    }

    fn has_feature(&self, feature: &str) -> bool {
        self.features.iter().any(|known| known == feature)
    }

    fn has_method(&self, method: &str) -> bool {
        self.methods.iter().any(|known| known == method)
    }

    fn call(&mut self, method: &str, arguments: &[Value], cx: &Context) -> Result<Value> {
        self.link.step(
            self.handle,
            "call",
            &[method.into(), arguments.to_vec().into()],
            cx,
        )
    }
}
