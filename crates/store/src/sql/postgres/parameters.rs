//! `store_url` as libpq reads it: a URL or `key=value` pairs, and then the `PG…` variables.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use bunraku_base::{Map, Regex, Result, Source, bail, error};
use bunraku_pki::tls::{Choices, Scrutiny};
use bunraku_pki::{Certificate, PrivateKey};
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::passfile;

/// Those that the library lacks, each with its variable.
const OWN: [(&str, &str); 8] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("passfile", "PGPASSFILE"),
    ("gssencmode", "PGGSSENCMODE"),
    // These change nothing: the text is UTF-8, and the application has a name.
    ("client_encoding", "PGCLIENTENCODING"),
    ("fallback_application_name", "PGAPPNAME"),
];
const PAIR: &str = r"(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(\S*))";
const USUAL_SOCKETS: &str = "/var/run/postgresql";
pub(super) const USUAL_PORT: u16 = 5432;

pub(super) struct Parameters {
    config: Config,
    own: Map<String, String>,
    home: PathBuf,
}

/// Takes our parameters out of the text, and gives the rest.
fn split(text: &str, own: &mut Map<String, String>) -> Result<String> {
    let mut is_taken = |name: &str, value: String| {
        let is_own = OWN.iter().any(|(known, _)| *known == name);
        if is_own {
            own.insert(name.into(), value);
        }
        is_own
    };
    let mut rest = Vec::new();
    if text.starts_with("postgres://") || text.starts_with("postgresql://") {
        let Some((start, query)) = text.rsplit_once('?') else {
            return Ok(text.into());
        };
        for pair in query.split('&') {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            if !is_taken(name, percent_decode_str(value).decode_utf8_lossy().into()) {
                rest.push(pair);
            }
        }
        return Ok(format!("{start}?{}", rest.join("&")));
    }
    for pair in Regex::new(PAIR)?.all_captures(text)? {
        let value = pair.get(text, 2).or(pair.get(text, 3)).unwrap_or_default();
        if !is_taken(pair.get(text, 1).unwrap_or_default(), value.into()) {
            rest.push(&text[pair.whole()]);
        }
    }
    if rest.is_empty()
        || text
            .split('=')
            .next()
            .is_some_and(|start| start.contains(':'))
    {
        bail!("it is not the address of a database");
    }
    Ok(rest.join(" "))
}

fn is_on_this_machine(host: &Host) -> bool {
    match host {
        Host::Unix(_) => true,
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
    }
}

impl Parameters {
    pub fn read(text: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let mut own = Map::default();
        let parsed = split(text, &mut own).and_then(|rest| rest.parse().map_err(super::failed));
        let mut config: Config = parsed
            .map_err(|error| error.hint("write it as postgres://USER:PASSWORD@HOST/DATABASE"))?;
        for (name, source) in OWN {
            if let Some(value) = variable(source) {
                own.entry(name.into()).or_insert(value);
            }
        }
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            for host in variable("PGHOST")
                .unwrap_or(USUAL_SOCKETS.into())
                .split(',')
            {
                config.host(host);
            }
        }
        if let ([], Some(port)) = (config.get_ports(), variable("PGPORT")) {
            config.port(port.parse().map_err(|_| error!("PGPORT is not a port"))?);
        }
        if let (None, Some(user)) = (config.get_user(), variable("PGUSER")) {
            config.user(user);
        }
        if let (None, Some(database)) = (config.get_dbname(), variable("PGDATABASE")) {
            config.dbname(database);
        }
        if let (None, Some(password)) = (config.get_password(), variable("PGPASSWORD")) {
            config.password(password);
        }
        let home = variable("HOME").unwrap_or("/".into()).into();
        Ok(Self { config, own, home })
    }

    /// The file that the parameter names, or else the usual one if that exists.
    fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        let usual = || Some(self.home.join(usual)).filter(|file| file.is_file());
        self.own.get(name).map(PathBuf::from).or_else(usual)
    }

    /// Unlike in libpq, another machine is verified by default, and with `require` too.
    fn security(&self) -> Result<(SslMode, Scrutiny)> {
        let hosts = self.config.get_hosts();
        let addresses = self.config.get_hostaddrs();
        let is_near =
            hosts.iter().all(is_on_this_machine) && addresses.iter().all(IpAddr::is_loopback);
        let is_socket =
            addresses.is_empty() && hosts.iter().all(|host| matches!(host, Host::Unix(_)));
        let usual = if is_near { "prefer" } else { "verify-full" };
        let chosen = match self.own.get("sslmode").map_or(usual, String::as_str) {
            "disable" => (SslMode::Disable, Scrutiny::None),
            "allow" | "prefer" => (SslMode::Prefer, Scrutiny::None),
            "verify-ca" => (SslMode::Require, Scrutiny::Issuer),
            "require" | "verify-full" => (SslMode::Require, Scrutiny::IssuerAndName),
            other => bail!("there is no sslmode '{other}'"),
        };
        Ok(if is_socket {
            (SslMode::Disable, Scrutiny::None)
        } else {
            chosen
        })
    }

    /// `authorities` are trusted beside the system's, unless `sslrootcert` names others.
    pub fn resolve(mut self, authorities: &[PathBuf]) -> Result<(Config, Choices)> {
        if self
            .own
            .get("gssencmode")
            .is_some_and(|mode| mode == "require")
        {
            bail!("encryption with GSSAPI is not supported");
        }
        let certificates = |file: &Path| Source::read_with(file, Certificate::all_from_pem);
        let (mode, scrutiny) = self.security()?;
        let usual_root = self.home.join(".postgresql/root.crt");
        let (roots, trusts_system) = match self.own.get("sslrootcert").map(String::as_str) {
            _ if scrutiny == Scrutiny::None => (Vec::new(), false),
            Some("system") => (Vec::new(), true),
            Some(file) => (vec![PathBuf::from(file)], false),
            None => {
                let all = authorities.iter().cloned().chain([usual_root]);
                (all.filter(|file| file.is_file()).collect(), true)
            }
        };
        let roots = roots.iter().map(|file| certificates(file));
        let identity = match self.file("sslcert", ".postgresql/postgresql.crt") {
            Some(chain) if mode != SslMode::Disable => {
                let key = self.file("sslkey", ".postgresql/postgresql.key");
                let key = key.ok_or_else(|| error!("sslcert needs sslkey"))?;
                Some((
                    certificates(&chain)?,
                    Source::read_with(&key, PrivateKey::from_pem)?,
                ))
            }
            _ => None,
        };
        if self.config.get_password().is_none()
            && let Some(file) = self.file("passfile", ".pgpass")
            && let Some(password) = passfile::password(&file, &self.config)?
        {
            self.config.password(password);
        }
        self.config.ssl_mode(mode);
        let choices = Choices {
            scrutiny,
            authorities: roots.collect::<Result<Vec<_>>>()?.concat(),
            trusts_system,
            identity,
        };
        Ok((self.config, choices))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_machine_is_verified_unless_the_address_says_otherwise() {
        let whole = (SslMode::Require, Scrutiny::IssuerAndName);
        let none = |mode| (mode, Scrutiny::None);
        for (text, expected) in [
            ("postgres://db/a", whole),
            ("postgres://localhost,db/a", whole),
            ("host=localhost hostaddr=192.0.2.1", whole),
            ("postgres://[::1]/a?sslmode=require", whole),
            (
                "postgresql://db/a?connect_timeout=3&sslmode=verify-ca",
                (SslMode::Require, Scrutiny::Issuer),
            ),
            ("postgres://127.0.0.1/a", none(SslMode::Prefer)),
            (
                "host=db sslmode = 'prefer' password='a sslmode=disable'",
                none(SslMode::Prefer),
            ),
            ("postgres://db/a?sslmode=disable", none(SslMode::Disable)),
            ("postgres:///a?sslmode=verify-full", none(SslMode::Disable)),
        ] {
            let parameters = Parameters::read(text, &|_| None).unwrap();
            assert_eq!(parameters.security().unwrap(), expected, "{text}");
        }
        for text in ["mysql://db/a?x=1", "db", "postgres://db/a?ssl=1"] {
            assert!(Parameters::read(text, &|_| None).is_err(), "{text}");
        }
    }

    #[test]
    fn variables_fill_in_what_the_address_leaves_out() {
        let variable = |name: &str| {
            Some(name.to_owned()).filter(|name| {
                name.starts_with("PGU") || name == "PGDATABASE" || name == "PGPASSWORD"
            })
        };
        let config = Parameters::read("postgres://db/own", &variable)
            .unwrap()
            .config;
        assert_eq!(config.get_dbname(), Some("own"));
        assert_eq!(config.get_user(), Some("PGUSER"));
        assert_eq!(config.get_password(), Some(&b"PGPASSWORD"[..]));
    }
}
