//! A Ruby provider under a native type.

use std::sync::Arc;

use bunraku_base::Result;
use bunraku_ruby::Request;
use bunraku_ruby::protocol::{ProviderSummary, Step, Suitability};
use bunraku_value::Value;

use super::link::{Link, as_in_catalog, description};
use crate::{Context, Declaration, ForeignProvider};

struct RubyProvider {
    link: Arc<Link>,
    summary: ProviderSummary,
}

/// `None` if the resource names no provider, and no module's is the default.
pub fn build(
    link: Arc<Link>,
    declared: &Declaration,
    cx: &Context,
) -> Result<Option<Box<dyn ForeignProvider>>> {
    let request = Request::BuildProvider(description(declared, None));
    let Some(summary) = link.call(request, cx)? else {
        return Ok(None);
    };
    Ok(Some(Box::new(RubyProvider { link, summary })))
}

impl ForeignProvider for RubyProvider {
    fn name(&self) -> &str {
        &self.summary.name
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        let suitability = self.link.step(self.summary.handle, Step::Suitability, cx)?;
        Ok(match suitability {
            Suitability::Unsuitable(reason) => Some(reason.into()),
            Suitability::Suitable { .. } => None,
        })
    }

    fn has_feature(&self, feature: &str) -> bool {
        self.summary.features.iter().any(|known| known == feature)
    }

    fn has_method(&self, method: &str) -> bool {
        self.summary.methods.iter().any(|known| known == method)
    }

    fn call(&mut self, method: &str, arguments: &[Value], cx: &Context) -> Result<Value> {
        let step = Step::CallProvider { method, arguments };
        let answer = self.link.step(self.summary.handle, step, cx)?;
        Ok(as_in_catalog(&answer))
    }
}
