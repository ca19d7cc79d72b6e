//! What Puppet Server keeps outside `puppet.conf`, in the HOCON files of its `conf.d`.

mod access;

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, Source, Str, error};
use bunraku_value::{Value, hocon};

use crate::{Key, Section, Setting, Settings, check, keys, kind};

/// JSON is a part of HOCON.
pub(crate) const HOCON_ENDINGS: [&str; 2] = ["conf", "json"];

const AUTHORITY: &str = "certificate-authority";
const HTTP_CLIENT: &str = "http-client";
const JRUBY: &str = "jruby-puppet";
const VERSIONED_CODE: &str = "versioned-code";
const WEBSERVER: &str = "webserver";

/// The section and name of each of its settings that has a counterpart here.
const COUNTERPARTS: &[(&str, &str, &Setting)] = &[
    (
        AUTHORITY,
        "allow-authorization-extensions",
        keys::ALLOW_AUTHORIZATION_EXTENSIONS.setting,
    ),
    (
        AUTHORITY,
        "allow-auto-renewal",
        keys::ALLOW_AUTO_RENEWAL.setting,
    ),
    (
        AUTHORITY,
        "allow-subject-alt-names",
        keys::ALLOW_SUBJECT_ALT_NAMES.setting,
    ),
    (
        AUTHORITY,
        "auto-renewal-cert-ttl",
        keys::AUTO_RENEWAL_CERT_TTL.setting,
    ),
    (AUTHORITY, "ca-ttl", keys::CA_TTL.setting),
    (HTTP_CLIENT, "cipher-suites", keys::CIPHERS.setting),
    (JRUBY, "master-code-dir", keys::CODEDIR.setting),
    (JRUBY, "master-var-dir", keys::VARDIR.setting),
    (JRUBY, "server-code-dir", keys::CODEDIR.setting),
    (JRUBY, "server-var-dir", keys::VARDIR.setting),
    (
        VERSIONED_CODE,
        "code-content-command",
        keys::CODE_CONTENT_COMMAND.setting,
    ),
    (
        VERSIONED_CODE,
        "code-id-command",
        keys::CODE_ID_COMMAND.setting,
    ),
    (WEBSERVER, "cipher-suites", keys::LISTEN_CIPHERS.setting),
    (WEBSERVER, "client-auth", keys::LISTEN_CLIENT_AUTH.setting),
    (WEBSERVER, "host", keys::PLAIN_BINDADDRESS.setting),
    (WEBSERVER, "port", keys::PLAIN_PORT.setting),
    (WEBSERVER, "ssl-host", keys::BINDADDRESS.setting),
    (WEBSERVER, "ssl-port", keys::LISTEN_PORT.setting),
    (WEBSERVER, "ssl-protocols", keys::LISTEN_PROTOCOLS.setting),
];

/// What holds for a port with TLS where `webserver` does not say. The packages' files do say.
const JETTY_DEFAULTS: [(&str, &Setting, &str); 2] = [
    ("client-auth", keys::LISTEN_CLIENT_AUTH.setting, "need"),
    ("ssl-host", keys::BINDADDRESS.setting, "127.0.0.1"),
];

/// Without these, nobody gets in who did not before, so each brings only a warning. `access` has
/// those that stop a server. The rest only tune Java.
const UNHONOURED: &[(&str, &str)] = &[
    (AUTHORITY, "certificate-status"),
    (AUTHORITY, "enable-infra-crl"),
    (WEBSERVER, "keystore"),
];

/// These bring a warning if they name another file than the setting does.
const OWN_FILES: [(&str, Key<kind::File>); 2] =
    [("ssl-cert", keys::HOSTCERT), ("ssl-key", keys::HOSTPRIVKEY)];

/// The files of a `conf.d`, each with its content.
#[derive(Default)]
struct Configuration(Vec<(PathBuf, Value)>);

impl Configuration {
    fn read(folder: &Path) -> Result<Self> {
        let mut files = Vec::new();
        for file in files_in(folder, &HOCON_ENDINGS)? {
            let content = hocon::parse_document(&*Source::read(&file)?)?.value;
            files.push((file, content));
        }
        Ok(Self(files))
    }

    /// A setting's file and value, unless it is missing or false.
    fn given(&self, section: &str, name: &str) -> Option<(&Path, &Value)> {
        self.0.iter().rev().find_map(|(file, content)| {
            let value = content.get(section)?.get(name)?;
            value.is_truthy().then_some((file.as_path(), value))
        })
    }

    fn variables(&self) -> Vec<(Str, Str)> {
        let maps = self
            .0
            .iter()
            .filter_map(|(_, content)| content.get(JRUBY)?.get("environment-vars")?.as_hash());
        maps.flat_map(|map| map.iter())
            .map(|(name, value)| (name.to_string().into(), value.to_string().into()))
            .collect()
    }
}

/// A list is written as one, or as text with commas or spaces between its words.
fn words(list: &Value) -> Vec<String> {
    let mut words = Vec::new();
    for part in list.as_slice() {
        words.extend(part.to_string().split([',', ' ']).map(String::from));
    }
    words.retain(|word| !word.is_empty());
    words
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    real(one) == real(other)
}

impl Settings {
    /// The settings that a server with this `puppet.conf` has.
    pub fn of_server(&self, log: &dyn Log) -> Result<Self> {
        let mut settings = self.clone();
        if settings.inherited.is_some() {
            return Ok(settings);
        }
        if settings.section != Section::Server {
            settings.section = Section::Server;
            settings.load()?;
        }
        let configuration = match settings.puppetserver_folder() {
            Some(folder) => Configuration::read(&folder)?,
            None => Configuration::default(),
        };
        for (setting, text) in settings.left_by_puppetserver(&configuration) {
            check(setting.name, &text).map_err(|error| error.context("Puppet Server's conf.d"))?;
            settings.inherit(setting, &text);
        }
        settings.legacy.variables = configuration.variables();
        settings.warn_of_unhonoured(&configuration, log);
        settings.follow_routes(log)?;
        settings.follow_puppetdb();
        settings.inherited.get_or_insert_default();
        Ok(settings)
    }

    /// Where Puppet Server keeps the gems that were installed for its plugins.
    pub fn puppetserver_gem_home(&self) -> Option<PathBuf> {
        let files = files_in(&self.puppetserver_folder()?, &HOCON_ENDINGS).ok()?;
        files.iter().find_map(|file| {
            let content = hocon::parse_document(&*Source::read(file).ok()?)
                .ok()?
                .value;
            Some(content.get(JRUBY)?.get("gem-home")?.as_str()?.into())
        })
    }

    /// Puppet Server's `conf.d`. Upstream's is beside the `confdir`, and Debian's inside it.
    pub fn puppetserver_folder(&self) -> Option<PathBuf> {
        self.get(keys::SERVER_CONFDIR).or_else(|| {
            let confdir = self.get(keys::CONFDIR);
            let bases = confdir.parent().into_iter().chain([confdir.as_path()]);
            bases
                .map(|base| base.join("puppetserver/conf.d"))
                .find(|folder| folder.is_dir())
        })
    }

    /// Whether Puppet, given these settings, would be using a PuppetDB even without a
    /// `puppetdb.conf`. `storeconfigs` alone does not tell, since it also turns on our own store.
    pub fn were_made_for_puppetdb(&self) -> bool {
        // Puppet needs a certificate to reach it. A server has one in any case.
        let could_reach_it =
            || self.section != Section::Server && self.get(keys::HOSTCERT).exists();
        let are_puppets = || {
            self.is_set(keys::STORECONFIGS_BACKEND)
                || self.puppetserver_folder().is_some()
                || could_reach_it()
        };
        self.legacy.routes_to_puppetdb || (self.get(keys::STORECONFIGS) && are_puppets())
    }

    /// Where the CA was before Puppet 7, if it is still there.
    fn former_cadir(&self) -> Option<PathBuf> {
        if self.is_set(keys::CADIR) || self.get(keys::CAKEY).exists() {
            return None;
        }
        Some(self.get(keys::SSLDIR).join("ca")).filter(|folder| folder.join("ca_key.pem").exists())
    }

    /// What Puppet Server's files give and `puppet.conf` does not.
    fn left_by_puppetserver(
        &self,
        configuration: &Configuration,
    ) -> Vec<(&'static Setting, String)> {
        let mut found = Vec::new();
        if let Some(folder) = self.former_cadir() {
            found.push((keys::CADIR.setting, folder.to_string_lossy().into_owned()));
        }
        for &(section, name, setting) in COUNTERPARTS {
            if let Some((_, value)) = configuration.given(section, name) {
                let text = match name {
                    "cipher-suites" | "ssl-protocols" => words(value).join(","),
                    _ => value.to_string(),
                };
                found.push((setting, text));
            }
        }
        let is_missing = |name| configuration.given(WEBSERVER, name).is_none();
        if !is_missing("ssl-port") || !is_missing("ssl-host") {
            for (name, setting, default) in JETTY_DEFAULTS {
                if is_missing(name) {
                    found.push((setting, default.into()));
                }
            }
        }
        found.retain(|(setting, _)| !self.is_given(setting));
        // Behind a proxy, Puppet Server often leaves the port 8140 to that.
        let has = |key: &str| found.iter().any(|(setting, _)| setting.name == key);
        let has_tls = has(keys::LISTEN_PORT.name()) || self.is_set(keys::LISTEN_PORT);
        if has(keys::PLAIN_PORT.name()) && !has_tls && !self.is_set(keys::LISTEN_WITH_TLS) {
            found.push((keys::LISTEN_WITH_TLS.setting, "false".into()));
        }
        found
    }

    fn warn_of_unhonoured(&self, configuration: &Configuration, log: &dyn Log) {
        let mut unhonoured = UNHONOURED.to_vec();
        for (name, key) in OWN_FILES {
            if let Some((_, path)) = configuration.given(WEBSERVER, name)
                && !is_same_file(path.to_string().as_ref(), &self.get(key))
            {
                unhonoured.push((WEBSERVER, name));
            }
        }
        for (section, name) in unhonoured {
            if let Some((file, _)) = configuration.given(section, name) {
                let file = file.display();
                log.warn(error!("{file}: {section}.{name} has no effect in Bunraku"));
            }
        }
    }
}

/// Those with one of these endings, sorted.
pub(crate) fn files_in(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let entries = folder
        .read_dir()
        .map_err(|cause| Diagnostic::io("list", folder, &cause))?;
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| endings.iter().any(|ending| extension == *ending))
    });
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use bunraku_base::CollectedLog;

    use super::*;
    use crate::testing::server_with;

    #[test]
    fn a_ca_inside_the_ssldir_is_found() {
        let (yard, settings) = server_with(&[("etc/ssl/ca/ca_key.pem", "")]);
        let settings = settings.of_server(&CollectedLog::default()).unwrap();
        assert_eq!(settings.get(keys::CADIR), yard.path().join("etc/ssl/ca"));
    }

    #[test]
    fn puppet_conf_comes_first_and_nothing_is_dropped_in_silence() {
        let (_yard, mut settings) = server_with(&[
            (
                "etc/puppetserver/conf.d/ca.conf",
                "certificate-authority: { allow-subject-alt-names: true, allow-auto-renewal: true }",
            ),
            (
                "etc/puppetserver/conf.d/webserver.conf",
                "webserver: { ssl-port: 8141, ssl-cert: /own.pem }",
            ),
        ]);
        settings.set(keys::ALLOW_AUTO_RENEWAL, "false");
        let log = CollectedLog::default();
        let settings = settings.of_server(&log).unwrap();
        assert!(settings.get(keys::ALLOW_SUBJECT_ALT_NAMES));
        assert!(!settings.get(keys::ALLOW_AUTO_RENEWAL));
        assert_eq!(settings.get(keys::LISTEN_PORT), Some(8141));
        let warning = log.take().remove(0).diagnostic;
        assert!(
            warning
                .message()
                .ends_with("webserver.ssl-cert has no effect in Bunraku")
        );
    }

    #[test]
    fn who_gets_in_is_taken_over_with_jettys_defaults() {
        let taken = |text: &str| {
            let (_yard, settings) = server_with(&[("etc/puppetserver/conf.d/web.conf", text)]);
            let log = CollectedLog::default();
            let settings = settings.of_server(&log).unwrap();
            assert!(log.take().is_empty());
            let names = "listen_client_auth bindaddress listen_protocols listen_ciphers ciphers";
            let values = names.split(' ').map(|name| settings.value(name).unwrap());
            values.map(|value| value.to_string()).collect::<Vec<_>>()
        };
        assert_eq!(taken(""), ["want", "*", "[]", "[]", ""]);
        assert_eq!(
            taken("webserver.ssl-port: 8140")[..2],
            ["need", "127.0.0.1"]
        );
        let all = r#"http-client.cipher-suites: [C, D]
            webserver { client-auth: none, ssl-host: "::", ssl-protocols: [TLSv1.3]
                        cipher-suites: "A, B", ssl-key: "ROOT/etc/ssl/private_keys/a.pem" }"#;
        assert_eq!(taken(all), ["none", "::", "[TLSv1.3]", "[A, B]", "C,D"]);
    }
}
