//! What Puppet Server keeps outside `puppet.conf`, in its `conf.d`.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_agent::Settings;
use bunraku_base::{Diagnostic, Log, Result, Source, error};
use bunraku_value::{Value, hocon};

/// Each of its settings that has a counterpart, by section and name.
const COUNTERPARTS: [(&str, &str, &str); 13] = [
    (
        "certificate-authority",
        "allow-authorization-extensions",
        "allow_authorization_extensions",
    ),
    (
        "certificate-authority",
        "allow-auto-renewal",
        "allow_auto_renewal",
    ),
    (
        "certificate-authority",
        "allow-subject-alt-names",
        "allow_subject_alt_names",
    ),
    (
        "certificate-authority",
        "auto-renewal-cert-ttl",
        "auto_renewal_cert_ttl",
    ),
    ("certificate-authority", "ca-ttl", "ca_ttl"),
    ("jruby-puppet", "master-code-dir", "codedir"),
    ("jruby-puppet", "master-var-dir", "vardir"),
    ("jruby-puppet", "server-code-dir", "codedir"),
    ("jruby-puppet", "server-var-dir", "vardir"),
    (
        "versioned-code",
        "code-content-command",
        "code_content_command",
    ),
    ("versioned-code", "code-id-command", "code_id_command"),
    ("webserver", "ssl-host", "bindaddress"),
    ("webserver", "ssl-port", "listen_port"),
];

/// These would change who gets in, or how. The rest tune Java.
const UNHONOURED: [(&str, &str); 9] = [
    ("certificate-authority", "certificate-status"),
    ("certificate-authority", "enable-infra-crl"),
    ("jruby-puppet", "environment-vars"),
    ("webserver", "cipher-suites"),
    ("webserver", "port"),
    ("webserver", "ssl-ca-cert"),
    ("webserver", "ssl-cert"),
    ("webserver", "ssl-key"),
    ("webserver", "ssl-protocols"),
];

/// Upstream's is beside the `confdir`, and Debian's inside it.
fn folder(settings: &dyn Settings) -> Option<PathBuf> {
    let confdir = settings.path("confdir");
    let usual = [confdir.parent(), Some(&confdir)]
        .into_iter()
        .flatten()
        .map(|base| base.join("puppetserver/conf.d"));
    settings
        .optional("server_confdir")
        .map(|folder| folder.as_str().into())
        .or_else(|| usual.into_iter().find(|folder| folder.is_dir()))
}

/// Where the CA was before Puppet 7, if it is still there.
fn former_cadir(settings: &dyn Settings) -> Option<String> {
    let folder = settings.path("ssldir").join("ca");
    let is_there = !settings.is_set("cadir")
        && !settings.path("cakey").exists()
        && folder.join("ca_key.pem").exists();
    is_there.then(|| folder.to_string_lossy().into())
}

/// The settings that the `conf.d` gives and `puppet.conf` does not.
pub fn inherited_settings(
    settings: &dyn Settings,
    log: &dyn Log,
) -> Result<Vec<(&'static str, String)>> {
    let mut found = Vec::from_iter(former_cadir(settings).map(|folder| ("cadir", folder)));
    let Some(folder) = folder(settings) else {
        return Ok(found);
    };
    let entries = folder
        .read_dir()
        .map_err(|cause| Diagnostic::io("list", &folder, &cause))?;
    let mut files: Vec<_> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|file| file.extension().is_some_and(|kind| kind == "conf"))
        .collect();
    files.sort();
    for file in files {
        let content = hocon::parse_document(&*Source::read(&file)?)?.value;
        let given = |section, name| {
            content
                .get(section)?
                .get(name)
                .filter(|value| !matches!(value, Value::Undef | Value::Bool(false)))
        };
        let wanted = COUNTERPARTS
            .iter()
            .filter(|(.., setting)| !settings.is_set(setting));
        found.extend(wanted.filter_map(|&(section, name, setting)| {
            Some((setting, given(section, name)?.to_string()))
        }));
        for (section, name) in UNHONOURED
            .into_iter()
            .filter(|(section, name)| given(section, name).is_some())
        {
            log.warn(error!(
                "{}: {section}.{name} has no effect in Bunraku",
                file.display()
            ));
        }
    }
    Ok(found)
}

pub(crate) fn auth_file(settings: &dyn Settings, log: &dyn Log) -> Result<Option<Arc<Source>>> {
    let own = settings.path("rest_authconfig");
    if settings.is_set("rest_authconfig") {
        return Source::read(&own).map(Some);
    }
    let mut candidates = folder(settings)
        .map(|folder| folder.join("auth.conf"))
        .into_iter()
        .chain([own]);
    let Some(source) = candidates
        .find(|file| file.exists())
        .map(|file| Source::read(&file))
        .transpose()?
    else {
        return Ok(None);
    };
    if source
        .text()
        .lines()
        .any(|line| line.starts_with("path /") || line.starts_with("path ~"))
    {
        log.warn(error!(
            "{} has the form of Puppet 5, and is ignored as Puppet Server ignores it",
            source.name()
        ));
        return Ok(None);
    }
    Ok(Some(source))
}

#[cfg(test)]
mod tests {
    use bunraku_base::CollectedLog;

    use super::*;
    use crate::test_settings::TestSettings;

    #[test]
    fn a_ca_inside_the_ssldir_is_found() {
        let settings = TestSettings::new("ssldir=@/ssl");
        settings.write("ssl/ca/ca_key.pem", "");
        let found = inherited_settings(&settings, &CollectedLog::default()).unwrap();
        assert_eq!(
            found,
            [("cadir", format!("{}/ca", settings.text("ssldir")))]
        );
    }

    #[test]
    fn puppet_conf_comes_first_and_nothing_is_dropped_in_silence() {
        let settings = TestSettings::new("allow_auto_renewal=false");
        let log = CollectedLog::default();
        settings.write(
            "etc/puppetserver/conf.d/ca.conf",
            "certificate-authority: { allow-subject-alt-names: true, allow-auto-renewal: true }",
        );
        settings.write(
            "etc/puppetserver/conf.d/webserver.conf",
            "webserver: { ssl-port: 8141, ssl-cert: /own.pem }",
        );
        let expected = [
            ("allow_subject_alt_names", "true".into()),
            ("listen_port", "8141".into()),
        ];
        assert_eq!(inherited_settings(&settings, &log).unwrap(), expected);
        assert!(
            log.take()[0]
                .diagnostic
                .message()
                .ends_with("webserver.ssl-cert has no effect in Bunraku")
        );
    }
}
