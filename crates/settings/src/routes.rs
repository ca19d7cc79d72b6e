//! A server's part of `routes.yaml`, as the settings that mean the same.

use bunraku_base::{Log, Result, Source, error};
use bunraku_value::{Hash, Value, yaml};

use crate::{Settings, keys};

/// What a section calls a server, in the order of preference.
const SECTIONS: [&str; 2] = ["server", "master"];

/// The keys of a hash and their values, with symbols as text. Empty for anything else.
fn entries(value: &Value) -> impl Iterator<Item = (String, &Value)> {
    let all = value
        .as_hash()
        .into_iter()
        .flat_map(|hash: &Hash| hash.iter());
    all.map(|(key, value)| (key.to_string(), value))
}

impl Settings {
    /// A terminus that is not supported is an error, since catalogs depend on it. Such a cache only
    /// brings a warning.
    pub(crate) fn follow_routes(&mut self, log: &dyn Log) -> Result<()> {
        let file = self.get(keys::ROUTE_FILE);
        if !file.exists() {
            return Ok(());
        }
        let source = Source::read(&file)?;
        let document = yaml::parse(source.text(), source.name())?;
        let section = |name| entries(&document).find(|(key, _)| key == name);
        let Some((_, routes)) = SECTIONS.into_iter().find_map(section) else {
            return Ok(());
        };
        for (subject, route) in entries(routes) {
            for (role, target) in entries(route).filter(|(_, target)| target.is_truthy()) {
                let target = target.to_string();
                self.legacy.routes_to_puppetdb |= target == "puppetdb";
                if self.follow_route(&subject, &role, &target) {
                    continue;
                }
                let file = source.name();
                let fault = error!("{file}: the {role} '{target}' for {subject} is not supported");
                if role == "terminus" {
                    return Err(fault);
                }
                log.warn(fault);
            }
        }
        Ok(())
    }

    /// Whether it is supported.
    fn follow_route(&mut self, subject: &str, role: &str, target: &str) -> bool {
        match (subject, role, target) {
            ("facts", "terminus" | "cache", "yaml") => {
                self.inherit(keys::FACTS_CACHE.setting, "yaml")
            }
            ("node", "terminus", "plain" | "exec") => {
                self.inherit(keys::NODE_TERMINUS.setting, target)
            }
            ("catalog", "cache", "puppetdb" | "store_configs") => {
                return self.get(keys::STORECONFIGS);
            }
            // A server does these in any case.
            ("facts", "terminus" | "cache", "puppetdb" | "json" | "store_configs")
            | ("catalog", "terminus", "compiler")
            | ("report", "terminus", "processor") => {}
            _ => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use bunraku_base::CollectedLog;

    use super::*;
    use crate::Section;

    fn following(routes: &str) -> Result<(Settings, usize)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, routes).unwrap();
        let mut settings = Settings::new("server", Section::Server);
        settings.set(keys::ROUTE_FILE, file.path().to_str().unwrap());
        let log = CollectedLog::default();
        settings.follow_routes(&log)?;
        Ok((settings, log.take().len()))
    }

    #[test]
    fn a_route_is_followed_warned_of_or_refused() {
        let routes = "master:\r\n  facts:\r\n    terminus: puppetdb\r\n    cache: :yaml\r\n  node: {terminus: exec, cache: ~}";
        let (settings, warnings) = following(routes).unwrap();
        assert_eq!(settings.get(keys::FACTS_CACHE), "yaml");
        assert_eq!(settings.get(keys::NODE_TERMINUS), "exec");
        assert_eq!(warnings, 0);
        assert_eq!(
            following("server: {node: {cache: write_only_yaml}}")
                .unwrap()
                .1,
            1
        );
        assert_eq!(following("apply: {node: {terminus: ldap}}").unwrap().1, 0);
        let refusal = following("server: {node: {terminus: ldap}}").err().unwrap();
        assert!(
            refusal
                .message()
                .ends_with("the terminus 'ldap' for node is not supported")
        );
    }
}
