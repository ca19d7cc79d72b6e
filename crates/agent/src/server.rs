//! Which server to ask: a setting of the service's own, SRV records, `server_list`, or `server`.

use std::fmt;
use std::sync::OnceLock;

use bunraku_base::{Level, Result, Str, error};

use crate::http::{Request, encode_path, form};
use crate::{Client, Settings};

#[derive(Clone, Copy)]
pub enum Service {
    Main,
    Ca,
    Reports,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address {
    pub host: Str,
    pub port: u16,
}

pub(crate) fn port(settings: &dyn Settings, name: &str) -> Result<u16> {
    settings
        .text(name)
        .parse()
        .map_err(|_| error!("the setting {name} must be a port, up to 65535"))
}

impl Address {
    /// `host`, `host:port`, or either with an IPv6 address in brackets.
    pub fn parse(text: &str, default_port: u16) -> Result<Self> {
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok()),
            None => (text, Some(default_port)),
        };
        let is_host = !host.is_empty()
            && host
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte));
        let port = port
            .filter(|_| is_host)
            .ok_or_else(|| error!("'{text}' is not a server's address: give HOST or HOST:PORT"))?;
        Ok(Self {
            host: host.into(),
            port,
        })
    }

    pub fn url(&self, path: &str, query: &[(&str, &str)]) -> String {
        format!(
            "https://{self}{}{}{}",
            encode_path(path),
            if query.is_empty() { "" } else { "?" },
            form(query)
        )
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

fn srv_addresses(name: &str) -> Vec<Address> {
    let records = bunraku_system::dns::srv_records(name);
    records
        .iter()
        .filter_map(|record| Address::parse(&record.host, record.port).ok())
        .collect()
}

/// A client, and the servers that it has settled on.
pub struct Servers<'a> {
    pub(crate) client: Client<'a>,
    chosen: [OnceLock<Result<Address>>; 3],
}

impl<'a> Servers<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self {
            client,
            chosen: Default::default(),
        }
    }

    pub(crate) fn address(&self, service: Service) -> Result<&Address> {
        self.chosen[service as usize]
            .get_or_init(|| self.choose(service))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn choose(&self, service: Service) -> Result<Address> {
        let settings = self.client.settings;
        let (host, own_port, record) = match service {
            Service::Main => ("server", "serverport", "_x-puppet"),
            Service::Ca => ("ca_server", "ca_port", "_x-puppet-ca"),
            Service::Reports => ("report_server", "report_port", "_x-puppet-report"),
        };
        let is_main = matches!(service, Service::Main);
        let port = port(settings, own_port)?;
        let configured = || Address::parse(&settings.text(host), port);
        if !is_main && settings.is_set(host) {
            return configured();
        }
        if settings.flag("use_srv_records") {
            let records =
                |service| srv_addresses(&format!("{service}._tcp.{}", settings.text("srv_domain")));
            let candidates = Some(records(record))
                .filter(|own| !own.is_empty())
                .unwrap_or_else(|| records("_x-puppet"));
            if let Some(address) = self.first_ready(candidates) {
                return Ok(address);
            }
        }
        let listed = settings.list("server_list");
        if listed.is_empty() {
            return configured();
        }
        if !is_main && !settings.is_set(own_port) {
            return self.address(Service::Main).cloned();
        }
        let candidates = listed
            .iter()
            .map(|entry| Address::parse(entry, port))
            .collect::<Result<_>>()?;
        self.first_ready(candidates)
            .ok_or_else(|| error!("no server of server_list is ready: {}", listed.join(", ")))
    }

    fn first_ready(&self, candidates: Vec<Address>) -> Option<Address> {
        candidates.into_iter().find(|address| {
            let ask = |service| {
                self.client
                    .send(Request::new("GET", address.url(service, &[]), "text/plain"))?
                    .found()
            };
            // Servers before version 7 call the service `master`.
            let answer = ask("/status/v1/simple/server")
                .transpose()
                .or_else(|| ask("/status/v1/simple/master").transpose());
            let answer = answer
                .unwrap_or_else(|| Err(error!("{address} tells no status")))
                .and_then(|mut ready| ready.text());
            answer
                .map_err(|cause| {
                    self.client.log.say(
                        Level::Warning,
                        format_args!("Passing over a server: {cause}"),
                    )
                })
                .is_ok()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn names_stay_inside_their_part_of_an_address() {
        let url = Address::parse("[::1]", 8140)
            .unwrap()
            .url("/a/é b?#", &[("environment", "x&y=+")]);
        assert_eq!(
            url,
            "https://[::1]:8140/a/%C3%A9%20b%3F%23?environment=x%26y%3D%2B"
        );
        assert!(
            ["a/b", "a@b", "a:x", ""]
                .iter()
                .all(|text| Address::parse(text, 1).is_err())
        );
    }
}
