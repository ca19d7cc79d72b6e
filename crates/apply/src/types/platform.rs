//! Lets a provider's description see the machine of the run.

use bunraku_base::Map;
use bunraku_types::{Platform, Provider, providers_of};

use crate::Context;

impl Platform for Context<'_> {
    fn fact(&self, name: &str) -> &str {
        Context::fact(self, name)
    }

    fn has_program(&self, program: &str) -> bool {
        self.which(program).is_some()
    }

    fn runs_systemd(&self) -> bool {
        bunraku_system::process::runs_systemd()
    }
}

/// By the name of the type.
#[derive(Default)]
struct DefaultProviders(Map<&'static str, &'static Provider>);

/// The native provider of a resource that names none. Once there is one, it holds for the run.
pub fn default_provider(type_name: &'static str, cx: &Context) -> Option<&'static Provider> {
    cx.with_cache(|chosen: &mut DefaultProviders| {
        if let Some(provider) = chosen.0.get(type_name) {
            return Some(*provider);
        }
        let provider = Provider::default_of(providers_of(type_name), cx)?;
        chosen.0.insert(type_name, provider);
        Some(provider)
    })
}
