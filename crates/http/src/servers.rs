//! Which server to ask: a setting of the service's own, SRV records, `server_list`, or `server`.

use std::fmt;
use std::sync::OnceLock;

use bunraku_base::{Level, Result, Str, error};
use bunraku_settings::kind::{Port, Text};
use bunraku_settings::{Key, keys};
use bunraku_system::dns;

use crate::request::encode_path;
use crate::{Client, Request, form};

/// What a server is asked for. Each may be on another machine.
#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    Main,
    Ca,
    Reports,
}

impl Service {
    fn host_setting(self) -> Key<Text> {
        match self {
            Self::Main => keys::SERVER,
            Self::Ca => keys::CA_SERVER,
            Self::Reports => keys::REPORT_SERVER,
        }
    }

    fn port_setting(self) -> Key<Port> {
        match self {
            Self::Main => keys::SERVERPORT,
            Self::Ca => keys::CA_PORT,
            Self::Reports => keys::REPORT_PORT,
        }
    }

    fn srv_name(self) -> &'static str {
        match self {
            Self::Main => "_x-puppet",
            Self::Ca => "_x-puppet-ca",
            Self::Reports => "_x-puppet-report",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: Str,
    pub port: u16,
}

impl Address {
    /// `host`, `host:port`, or either with an IPv6 address in brackets.
    pub fn parse(text: &str, default_port: u16) -> Result<Self> {
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, port.parse().ok()),
            _ => (text, Some(default_port)),
        };
        let is_host_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte);
        match port {
            Some(port) if !host.is_empty() && host.bytes().all(is_host_byte) => Ok(Self {
                host: host.into(),
                port,
            }),
            _ => Err(error!(
                "'{text}' is not a server's address: give HOST or HOST:PORT"
            )),
        }
    }

    /// Encodes `path` and `query`.
    pub fn url(&self, path: &str, query: &[(&str, &str)]) -> String {
        let url = format!("https://{self}{}", encode_path(path));
        if query.is_empty() {
            url
        } else {
            format!("{url}?{}", form(query))
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// A client, and the server that it has chosen for each [`Service`].
pub struct Servers<'a> {
    pub client: Client<'a>,
    chosen: [OnceLock<Result<Address>>; 3],
}

impl<'a> Servers<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self {
            client,
            chosen: Default::default(),
        }
    }

    /// The choice is made once, so that a run stays with one server.
    pub fn address(&self, service: Service) -> Result<&Address> {
        let chosen = self.chosen[service as usize].get_or_init(|| self.choose(service));
        chosen.as_ref().map_err(Clone::clone)
    }

    fn choose(&self, service: Service) -> Result<Address> {
        let settings = self.client.settings;
        let is_main = service == Service::Main;
        let port = settings.port(service.port_setting())?;
        let configured = || Address::parse(&settings.get(service.host_setting()), port);
        if !is_main && settings.is_set(service.host_setting()) {
            return configured();
        }
        if settings.get(keys::USE_SRV_RECORDS) {
            let mut candidates = self.srv_addresses(service);
            if candidates.is_empty() {
                candidates = self.srv_addresses(Service::Main);
            }
            if let Some(address) = self.first_ready(candidates) {
                return Ok(address);
            }
        }
        let listed = settings.get(keys::SERVER_LIST);
        if listed.is_empty() {
            return configured();
        }
        if !is_main && !settings.is_set(service.port_setting()) {
            return self.address(Service::Main).cloned();
        }
        let candidates = listed
            .iter()
            .map(|entry| Address::parse(entry, port))
            .collect::<Result<_>>()?;
        self.first_ready(candidates)
            .ok_or_else(|| error!("no server of server_list is ready: {}", listed.join(", ")))
    }

    fn srv_addresses(&self, service: Service) -> Vec<Address> {
        let domain = self.client.settings.get(keys::SRV_DOMAIN);
        let records = dns::srv_records(&format!("{}._tcp.{domain}", service.srv_name()));
        records
            .iter()
            .filter_map(|record| Address::parse(&record.host, record.port).ok())
            .collect()
    }

    fn first_ready(&self, candidates: Vec<Address>) -> Option<Address> {
        for address in candidates {
            match self.check_ready(&address) {
                Ok(()) => return Some(address),
                Err(cause) => self.client.log.say(
                    Level::Warning,
                    format_args!("Passing over a server: {cause}"),
                ),
            }
        }
        None
    }

    fn check_ready(&self, address: &Address) -> Result<()> {
        // Servers before version 7 call the service `master`.
        for path in ["/status/v1/simple/server", "/status/v1/simple/master"] {
            let request = Request::get(address.url(path, &[]), "text/plain");
            if let Some(status) = self.client.send(request)?.found()? {
                return status.discard();
            }
        }
        Err(error!("{address} tells no status"))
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
        for text in ["a/b", "a@b", "a:x", ""] {
            assert!(Address::parse(text, 1).is_err(), "{text}");
        }
    }
}
