//! What Puppet Server keeps outside `puppet.conf`, in the HOCON files of its `conf.d`.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, Source, error};
use bunraku_value::{Value, hocon};

use crate::{Section, Setting, Settings, check, keys};

const AUTHORITY: &str = "certificate-authority";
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
    (WEBSERVER, "host", keys::PLAIN_BINDADDRESS.setting),
    (WEBSERVER, "port", keys::PLAIN_PORT.setting),
    (WEBSERVER, "ssl-host", keys::BINDADDRESS.setting),
    (WEBSERVER, "ssl-port", keys::LISTEN_PORT.setting),
];

/// These would change who gets in, or how, so each brings a warning. The rest only tune Java.
const UNHONOURED: &[(&str, &str)] = &[
    (AUTHORITY, "certificate-status"),
    (AUTHORITY, "enable-infra-crl"),
    (JRUBY, "environment-vars"),
    (WEBSERVER, "cipher-suites"),
    (WEBSERVER, "ssl-ca-cert"),
    (WEBSERVER, "ssl-cert"),
    (WEBSERVER, "ssl-key"),
    (WEBSERVER, "ssl-protocols"),
];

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
        for (setting, text) in settings.left_by_puppetserver(log)? {
            check(setting.name, &text).map_err(|error| error.context("Puppet Server's conf.d"))?;
            settings.inherit(setting, &text);
        }
        settings.follow_routes(log)?;
        settings.inherited.get_or_insert_default();
        Ok(settings)
    }

    /// Where Puppet Server keeps the gems that were installed for its plugins.
    pub fn puppetserver_gem_home(&self) -> Option<PathBuf> {
        let files = conf_files(&self.puppetserver_folder()?).ok()?;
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

    /// Where the CA was before Puppet 7, if it is still there.
    fn former_cadir(&self) -> Option<PathBuf> {
        if self.is_set(keys::CADIR) || self.get(keys::CAKEY).exists() {
            return None;
        }
        Some(self.get(keys::SSLDIR).join("ca")).filter(|folder| folder.join("ca_key.pem").exists())
    }

    /// What Puppet Server's files give and `puppet.conf` does not.
    fn left_by_puppetserver(&self, log: &dyn Log) -> Result<Vec<(&'static Setting, String)>> {
        let mut found = Vec::new();
        if let Some(folder) = self.former_cadir() {
            found.push((keys::CADIR.setting, folder.to_string_lossy().into_owned()));
        }
        let Some(folder) = self.puppetserver_folder() else {
            return Ok(found);
        };
        for file in conf_files(&folder)? {
            let content = hocon::parse_document(&*Source::read(&file)?)?.value;
            let given = |section, name| {
                let value = content.get(section)?.get(name);
                value.filter(|value: &&Value| value.is_truthy())
            };
            for &(section, name, setting) in COUNTERPARTS {
                if let Some(value) = given(section, name)
                    && !self.is_given(setting)
                {
                    found.push((setting, value.to_string()));
                }
            }
            for &(section, name) in UNHONOURED {
                if given(section, name).is_some() {
                    log.warn(error!(
                        "{}: {section}.{name} has no effect in Bunraku",
                        file.display()
                    ));
                }
            }
        }
        // Behind a proxy, Puppet Server often leaves the port 8140 to that.
        let has = |key: &str| found.iter().any(|(setting, _)| setting.name == key);
        let has_tls = has(keys::LISTEN_PORT.name()) || self.is_set(keys::LISTEN_PORT);
        if has(keys::PLAIN_PORT.name()) && !has_tls && !self.is_set(keys::LISTEN_WITH_TLS) {
            found.push((keys::LISTEN_WITH_TLS.setting, "false".into()));
        }
        Ok(found)
    }
}

fn conf_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder
        .read_dir()
        .map_err(|cause| Diagnostic::io("list", folder, &cause))?;
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "conf")
    });
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use bunraku_base::CollectedLog;
    use tempfile::TempDir;

    use super::*;

    fn server_with(files: &[(&str, &str)]) -> (TempDir, Settings) {
        let yard = TempDir::new().unwrap();
        for (name, text) in files {
            let path = yard.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let mut settings = Settings::new("server", Section::Server);
        settings.set(keys::CONFDIR, &format!("{}/etc", yard.path().display()));
        settings.set(keys::SSLDIR, "$confdir/ssl");
        settings.set(keys::CAKEY, "$confdir/ca/ca_key.pem");
        (yard, settings)
    }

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
}
