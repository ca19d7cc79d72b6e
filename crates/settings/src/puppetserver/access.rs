//! What keeps clients out of a Puppet Server and has no counterpart here. Each stops a server from
//! starting, since to pass over it would let them in.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, Source, error};
use bunraku_value::Value;

use super::{AUTHORITY, Configuration, HTTP_CLIENT, WEBSERVER, files_in, is_same_file, words};
use crate::{Settings, keys};

/// The formats that Puppet Server reads beside HOCON.
const OTHER_ENDINGS: [&str; 5] = ["edn", "ini", "properties", "yaml", "yml"];
const DISABLED_AUTHORITY: &str = "certificate-authority-disabled-service";

fn refusal(file: &Path, cause: &str, cure: &str) -> Result<()> {
    Err(error!("{}: {cause}", file.display()).hint(cure.to_owned()))
}

fn has_same_content(one: &Path, other: &Path) -> bool {
    let text = |path| Some(Source::read(path).ok()?.text().trim().to_owned());
    text(one).is_some_and(|one| Some(one) == text(other))
}

impl Settings {
    /// Whether `ca_server` is another machine.
    pub fn name_another_authority(&self) -> bool {
        self.is_set(keys::CA_SERVER) && self.get(keys::CA_SERVER) != self.get(keys::CERTNAME)
    }

    fn make_an_authority(&self) -> bool {
        let has_one = self.get(keys::CAKEY).exists() && self.get(keys::CACERT).exists();
        has_one || !self.name_another_authority()
    }

    /// Fails if a server would let in a client, or trust a peer, that Puppet Server did not.
    pub fn check_access_is_kept(&self) -> Result<()> {
        let Some(folder) = self.puppetserver_folder() else {
            return Ok(());
        };
        if let Some(file) = files_in(&folder, &OTHER_ENDINGS)?.first() {
            return refusal(
                file,
                "it may say who gets in, and only HOCON is supported",
                "write it as a .conf file, or move it away",
            );
        }
        let configuration = Configuration::read(&folder)?;
        check_webserver(&configuration)?;
        check_client_lists(&configuration)?;
        check_http_client(&configuration)?;
        self.check_trust(&configuration)?;
        self.check_rules_are_read(&configuration)?;
        self.check_authority_was_on(&folder)
    }

    /// A CA keeps a node's copies of its bundle and its lists up to date, so either will do.
    fn check_trust(&self, configuration: &Configuration) -> Result<()> {
        let in_use = |of_authority, of_node| {
            let mut files = vec![self.get(of_node)];
            if self.make_an_authority() {
                files.insert(0, self.get(of_authority));
            }
            files
        };
        let named = |name| {
            let (file, path) = configuration.given(WEBSERVER, name)?;
            Some((file, PathBuf::from(path.to_string())))
        };
        let lists = in_use(keys::CACRL, keys::HOSTCRL);
        // A copy will not do: it may get revocations that ours does not.
        if let Some((file, path)) = named("ssl-crl-path")
            && !lists.iter().any(|ours| is_same_file(&path, ours))
        {
            let (path, ours) = (path.display(), lists[0].display());
            return refusal(
                file,
                &format!("webserver.ssl-crl-path is {path}, but only {ours} is checked"),
                "have the CA revoke all that the first revokes, and then name the second there",
            );
        }
        let bundles = in_use(keys::CACERT, keys::LOCALCACERT);
        if let Some((file, path)) = named("ssl-ca-cert")
            && !bundles
                .iter()
                .any(|ours| is_same_file(&path, ours) || has_same_content(&path, ours))
        {
            let (path, ours) = (path.display(), bundles[0].display());
            return refusal(
                file,
                &format!("webserver.ssl-ca-cert is {path}, but the clients of {ours} would get in"),
                "name the second there if they should, or keep this server on Puppet",
            );
        }
        Ok(())
    }

    fn check_rules_are_read(&self, configuration: &Configuration) -> Result<()> {
        for (file, content) in &configuration.0 {
            let rules = content
                .get("authorization")
                .and_then(|all| all.get("rules"));
            if rules.is_some()
                && !file.ends_with("auth.conf")
                && !self.is_set(keys::REST_AUTHCONFIG)
            {
                return refusal(
                    file,
                    "authorization.rules count only in auth.conf",
                    "move them there, or name this file with the setting rest_authconfig",
                );
            }
        }
        Ok(())
    }

    fn check_authority_was_on(&self, conf_d: &Path) -> Result<()> {
        let file = conf_d.with_file_name("services.d").join("ca.cfg");
        if !file.exists() || !self.make_an_authority() {
            return Ok(());
        }
        let is_disabling = |line: &str| {
            let service = line.split(['#', ';']).next().unwrap_or_default();
            service.trim().ends_with(DISABLED_AUTHORITY)
        };
        if Source::read_lines(&file)?.text().lines().any(is_disabling) {
            let cadir = self.get(keys::CADIR);
            return refusal(
                &file,
                "the CA is disabled, but this server would be one, and sign requests",
                &format!(
                    "name the CA with the setting ca_server, and move any CA out of {}; \
                     or take that line out",
                    cadir.display()
                ),
            );
        }
        Ok(())
    }
}

fn check_webserver(configuration: &Configuration) -> Result<()> {
    for name in ["post-config-script", "truststore"] {
        if let Some((file, _)) = configuration.given(WEBSERVER, name) {
            return refusal(
                file,
                &format!("webserver.{name} may say who gets in, and is not supported"),
                "take it out if every client of the Puppet CA may connect",
            );
        }
    }
    for (file, content) in &configuration.0 {
        let section = content.get(WEBSERVER).and_then(Value::as_hash);
        if section.is_some_and(|all| all.values().any(|one| one.as_hash().is_some())) {
            return refusal(
                file,
                "named servers under webserver are not supported",
                "put the settings of the one for agents directly under webserver",
            );
        }
    }
    Ok(())
}

/// Such a list takes the place of `auth.conf` for its routes.
fn check_client_lists(configuration: &Configuration) -> Result<()> {
    for (file, content) in &configuration.0 {
        let of_authority = content
            .get(AUTHORITY)
            .and_then(|all| all.get("certificate-status"));
        let sections = [
            ("certificate-authority.certificate-status", of_authority),
            ("puppet-admin", content.get("puppet-admin")),
        ];
        for (name, section) in sections {
            let setting = |key| section?.get(key);
            let is_open = setting("authorization-required").and_then(Value::as_bool) == Some(false);
            if !is_open && setting("client-whitelist").is_some_and(|list| !words(list).is_empty()) {
                return refusal(
                    file,
                    &format!("{name}.client-whitelist is not supported"),
                    "allow only those names on its routes in auth.conf, and then take it out",
                );
            }
        }
    }
    Ok(())
}

fn check_http_client(configuration: &Configuration) -> Result<()> {
    let Some((file, list)) = configuration.given(HTTP_CLIENT, "ssl-protocols") else {
        return Ok(());
    };
    let protocols = words(list);
    if !protocols.is_empty() && !protocols.iter().any(|name| name == "TLSv1.2") {
        return refusal(
            file,
            "http-client.ssl-protocols leaves out TLSv1.2, which Bunraku offers to other servers",
            "add it if that is acceptable, or keep this server on Puppet",
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::keys;
    use crate::testing::server_with;

    fn refusal(name: &str, text: &str) -> String {
        let (_yard, mut settings) = server_with(&[
            ("etc/puppetserver/conf.d/empty.conf", ""),
            (&format!("etc/puppetserver/{name}"), text),
            ("etc/ca/ca_crt.pem", "ours"),
            ("copy.pem", "ours\n"),
            ("other.pem", "theirs"),
        ]);
        settings.set(keys::CADIR, "$confdir/ca");
        let error = settings.check_access_is_kept().err();
        error.map(|error| error.to_string()).unwrap_or_default()
    }

    #[test]
    fn what_would_let_in_more_is_refused() {
        for (text, cause) in [
            ("webserver.ssl-crl-path: \"ROOT/other.pem\"", "ssl-crl-path"),
            ("webserver.ssl-ca-cert: \"ROOT/other.pem\"", "ssl-ca-cert"),
            ("webserver.truststore: a.jks", "truststore"),
            ("webserver.inner { client-auth: need }", "named servers"),
            ("puppet-admin.client-whitelist: [a]", "client-whitelist"),
            (
                "certificate-authority.certificate-status.client-whitelist: [a]",
                "client-whitelist",
            ),
            ("http-client.ssl-protocols: [TLSv1.3]", "TLSv1.2"),
            ("authorization.rules: []", "only in auth.conf"),
        ] {
            assert!(refusal("conf.d/a.conf", text).contains(cause), "{text}");
        }
        assert!(refusal("conf.d/a.ini", "").contains("only HOCON"));
        let disabled = "puppetlabs.services.ca.a/certificate-authority-disabled-service\n";
        assert!(refusal("services.d/ca.cfg", disabled).contains("is disabled"));
        assert_eq!(refusal("services.d/ca.cfg", &format!("#{disabled}")), "");
    }

    #[test]
    fn what_names_our_own_files_is_not() {
        for text in [
            "webserver.ssl-crl-path: \"ROOT/etc/ca/ca_crl.pem\"",
            "webserver.ssl-crl-path: \"ROOT/etc/ssl/crl.pem\"",
            "webserver.ssl-ca-cert: \"ROOT/copy.pem\"",
            "puppet-admin.client-whitelist: []",
            "http-client.ssl-protocols: [TLSv1.3, TLSv1.2]",
        ] {
            assert_eq!(refusal("conf.d/a.conf", text), "");
        }
    }
}
