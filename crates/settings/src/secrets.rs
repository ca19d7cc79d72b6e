//! The settings as code may see them. Whatever it reads may end up in any node's catalog.

use bunraku_value::{Hash, Value};

use crate::{Setting, Settings, ignored, keys, names};

/// Secret as a whole.
const SECRETS: [&str; 4] = [
    keys::FORGE_AUTHORIZATION.name(),
    keys::HTTP_EXTRA_HEADERS.name(),
    keys::HTTP_PROXY_PASSWORD.name(),
    ignored::LDAPPASSWORD.name(),
];
/// Secret if they hold a login.
const ADDRESSES: [&str; 4] = [
    keys::HTTP_PROXY_HOST.name(),
    keys::MODULE_REPOSITORY.name(),
    keys::REPORTURL.name(),
    keys::STORE_URL.name(),
];

fn holds_password(address: &str) -> bool {
    let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    let login = after_scheme.rsplit_once('@').map(|(login, _)| login);
    login.is_some_and(|login| login.contains(':')) || address.contains("password")
}

impl Settings {
    /// As `$settings::name` has it. `None` if there is no such setting, or it holds a secret.
    pub fn value_for_code(&self, name: &str) -> Option<Value> {
        let value = self.value(name)?;
        let is_secret = match value.as_str() {
            Some(address) if ADDRESSES.contains(&name) => holds_password(address),
            _ => SECRETS.contains(&name) && self.is_given(Setting::named(name)?),
        };
        (!is_secret).then_some(value)
    }

    /// As `$settings::all_local` has them.
    pub fn all_for_code(&self) -> Hash {
        let named = |name| Some((name, self.value_for_code(name)?));
        names().into_iter().filter_map(named).collect()
    }

    /// As Ruby's `Puppet[:name]` has it. Plugins need Puppet's own secrets to reach a proxy or a Forge.
    pub fn value_for_plugins(&self, name: &str) -> Option<Value> {
        if name == keys::STORE_URL.name() {
            return self.value_for_code(name);
        }
        self.value(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Section;

    #[test]
    fn code_sees_no_password() {
        let mut settings = Settings::new("server", Section::Server);
        assert!(settings.value_for_code("http_proxy_password").is_some());
        settings.set(keys::HTTP_PROXY_PASSWORD, "hush");
        settings.set(keys::REPORTURL, "https://me:hush@example.test/");
        for url in [
            "postgres://me:hu/sh@db/a",
            "postgres://db?password=hush",
            "host=db password=hush",
        ] {
            settings.set(keys::STORE_URL, url);
            assert_eq!(settings.value_for_plugins("store_url"), None);
            assert!(
                !Value::from(settings.all_for_code())
                    .to_string()
                    .contains("hush")
            );
        }
        settings.set(keys::STORE_URL, "postgres://me@db:5432/a");
        assert!(settings.value_for_code("store_url").is_some());
    }
}
