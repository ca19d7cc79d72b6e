//! Settings for unit tests, with all files in a temporary folder.

use std::time::Duration;

use bunraku_agent::Settings;
use bunraku_base::{Map, Str};
use tempfile::TempDir;

const DEFAULTS: &str = "cadir=@/ca cacert=@/ca/ca_crt.pem cakey=@/ca/ca_key.pem capub=@/ca/ca_pub.pem cacrl=@/ca/ca_crl.pem
    serial=@/ca/serial cert_inventory=@/ca/inventory.txt csrdir=@/ca/requests signeddir=@/ca/signed hostcrl=@/ssl/crl.pem
    hostcert=@/ssl/own.pem confdir=@/etc rest_authconfig=@/etc/auth.conf autosign=@/etc/autosign.conf ca_name=test
    key_type=ec named_curve=prime256v1 ca_ttl=5y auto_renewal_cert_ttl=60d";

pub struct TestSettings {
    pub folder: TempDir,
    given: Map<String, String>,
}

fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_whitespace()
        .filter_map(|pair| pair.split_once('='))
}

impl TestSettings {
    /// From `name=value` pairs, in which `@` is the folder.
    pub fn new(given: &str) -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            given: pairs(given)
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        }
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
}

impl Settings for TestSettings {
    fn text(&self, name: &str) -> Str {
        let default = || {
            pairs(DEFAULTS)
                .find(|(known, _)| *known == name)
                .map(|(_, value)| value)
        };
        let value = self
            .given
            .get(name)
            .map(String::as_str)
            .or_else(default)
            .unwrap_or_default();
        value
            .replace('@', self.folder.path().to_str().unwrap())
            .into()
    }

    fn flag(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    fn list(&self, name: &str) -> Vec<Str> {
        self.text(name)
            .split(',')
            .filter(|part| !part.is_empty())
            .map(Str::from)
            .collect()
    }

    fn duration(&self, name: &str) -> Duration {
        bunraku_base::duration(&self.text(name)).unwrap_or_default()
    }

    fn is_set(&self, name: &str) -> bool {
        self.given.contains_key(name)
    }

    fn is_flag(&self, _: &str) -> bool {
        false
    }
}
