//! The facts of stdlib 8 and 9.

use bunraku_system::accounts;
use bunraku_types::{Platform, Provider, providers_of};
use bunraku_value::{Hash, Value, hash};

use super::{Known, Twin};

use crate::tree::query;

pub(super) const TWINS: &[Twin] = &[
    Twin {
        name: "package_provider",
        resolve: |known| hash! { "package_provider" => default_provider("package", known) },
    },
    Twin {
        name: "pe_version",
        resolve: enterprise,
    },
    Twin {
        name: "puppet_settings",
        resolve: puppet_settings,
    },
    Twin {
        name: "root_home",
        resolve: root_home,
    },
    Twin {
        name: "service_provider",
        resolve: |known| hash! { "service_provider" => default_provider("service", known) },
    },
];

fn puppet_settings(known: &Known<'_>) -> Hash {
    let mut facts = Hash::default();
    for name in ["vardir", "environmentpath", "server"] {
        let value = known
            .options
            .puppet
            .as_ref()
            .and_then(|settings| settings.value(name));
        facts.insert(format!("puppet_{name}"), value);
    }
    facts
}

fn root_home(_: &Known<'_>) -> Hash {
    let home = accounts::user_by_id(0).map(|root| root.home.to_string_lossy().into_owned());
    hash! { "root_home" => home }
}

impl Platform for Known<'_> {
    fn fact(&self, name: &str) -> &str {
        query(self.facts, name)
            .and_then(Value::as_str)
            .unwrap_or_default()
    }

    fn has_program(&self, program: &str) -> bool {
        self.machine.which(program).is_some()
    }

    fn runs_systemd(&self) -> bool {
        bunraku_system::process::runs_systemd()
    }
}

fn default_provider(type_name: &str, known: &Known<'_>) -> Option<&'static str> {
    Provider::default_of(providers_of(type_name), known).map(|provider| provider.name)
}

fn enterprise(known: &Known<'_>) -> Hash {
    let version = known
        .facts
        .get_str("pe_build")
        .map(Value::to_string)
        .filter(|version| !version.is_empty());
    let part = |index| version.as_deref()?.split('.').nth(index);
    hash! {
        "is_pe" => version.is_some(),
        "pe_major_version" => part(0),
        "pe_minor_version" => part(1),
        "pe_patch_version" => part(2),
        "pe_version" => version.as_deref(),
    }
}
