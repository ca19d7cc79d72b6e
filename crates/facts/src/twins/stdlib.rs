//! The facts of stdlib 8 and 9.

use bunraku_system::accounts;
use bunraku_types::{Platform, Provider, providers_of};
use bunraku_value::{Hash, Value, hash};

use super::{Known, Twin};

use crate::tree::query;

pub(super) const TWINS: &[Twin] = &[
    Twin {
        file: "package_provider.rb",
        digests: &[
            "4bebfa2bfd6b23a680b317b59699b47621e24a8515aff5def45b2133ba4b6b06",
            "b8b79c0e50b4157ce6e139cf6338095ad15d0def3697d97498f6f6b7b1e242ca",
        ],
        resolve: |known| hash! { "package_provider" => default_provider("package", known) },
    },
    Twin {
        file: "pe_version.rb",
        digests: &[
            "d3957f7e68ed02bf0a0d7a9524251cf32200029b6eef9289d7db2a25505d5900",
            "ea15e3b915e7f382e1cb98e1802b0a49f6d75b34d799749f317bab2254966dfd",
        ],
        resolve: enterprise,
    },
    Twin {
        file: "puppet_settings.rb",
        digests: &["a9b6b5816ace9e30669dbfc4a72d74ba716457895b25ac22155e694f1a206263"],
        resolve: puppet_settings,
    },
    Twin {
        file: "root_home.rb",
        digests: &[
            "a6a8c2cb6c7367372956e08c680c7a4b561ef5eda5f6a70a9f4a1b5a873851ab",
            "adb8bc86bbae05b0fcf1cd1dff680eade4b29876f8133311f0af02364a0270c4",
            "f07c76ca898e90bdb32b744c8639eceb96a06b2292c1e08c4827f96af1ca0d79",
        ],
        resolve: root_home,
    },
    Twin {
        file: "service_provider.rb",
        digests: &["12f477c5d71d2e0b23a813a587c4028a7688813b47390e77b75ddded0ae56555"],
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
