//! HTTP as Puppet's agent speaks it: reused connections, redirects, and waiting for a busy server.

use std::io::{Read, Seek};
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Level, Log, Map, PUPPET_VERSION, Result, bail, error};
use bunraku_pki::{Identity, Trust, tls};
use bunraku_settings::{Settings, keys};
use parking_lot::Mutex;
use rustls::ClientConfig;
use ureq::http::Uri;

use crate::request::Body;
use crate::source::source_address;
use crate::transport::{self, explain};
use crate::{Request, Response, proxy};

const REDIRECT_LIMIT: usize = 10;
const RETRY_LIMIT: usize = 100;
const LONGEST_KEEPALIVE: Duration = Duration::from_secs(86_400);

pub struct Client<'a> {
    pub settings: &'a Settings,
    pub log: &'a dyn Log,
    pub(crate) connections: Arc<Connections>,
}

/// The open connections, and how to make more.
pub(crate) struct Connections {
    tls: Arc<ClientConfig>,
    /// The same with the node's certificate, if it has one.
    identified_tls: Option<Arc<ClientConfig>>,
    pools: Mutex<Map<PoolKey, ureq::Agent>>,
}

impl Connections {
    pub fn new(tls: ClientConfig, identified_tls: Option<ClientConfig>) -> Arc<Self> {
        Arc::new(Self {
            tls: tls.into(),
            identified_tls: identified_tls.map(Arc::new),
            pools: Mutex::default(),
        })
    }
}

/// Connections that differ in one of these must not stand in for each other.
#[derive(PartialEq, Eq, Hash)]
struct PoolKey {
    uses_proxy: bool,
    destination: Destination,
}

/// Only the host that was first asked gets the node's certificate and headers with secrets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Destination {
    FirstHost,
    /// After a redirect.
    OtherHost,
}

impl<'a> Client<'a> {
    /// One that shows no certificate.
    pub fn anonymous(settings: &'a Settings, log: &'a dyn Log, tls: ClientConfig) -> Self {
        Self {
            settings,
            log,
            connections: Connections::new(tls, None),
        }
    }

    pub fn identified(
        settings: &'a Settings,
        log: &'a dyn Log,
        trust: &Trust,
        identity: &Identity,
    ) -> Result<Self> {
        let tls = |identity| tls::for_servers(trust, identity, &settings.get(keys::CIPHERS));
        let connections = Connections::new(tls(None)?, Some(tls(Some(identity))?));
        Ok(Self {
            settings,
            log,
            connections,
        })
    }

    /// Any status is an answer. An error means that none came.
    pub fn send(&self, mut request: Request<'_>) -> Result<Response> {
        let first = request.uri()?;
        let mut redirects = 0;
        let mut retries = 0;
        loop {
            let uri = request.uri()?;
            let destination = if uri.host() == first.host() && uri.scheme() == first.scheme() {
                Destination::FirstHost
            } else {
                Destination::OtherHost
            };
            let response = self.exchange(&request, &uri, destination)?;
            if request.is_retried
                && let Some(wait) = response.retry_after()?
            {
                retries += 1;
                if retries > RETRY_LIMIT {
                    bail!(
                        "{request}: the server is still busy after the limit of {RETRY_LIMIT} tries"
                    );
                }
                let wait = wait.min(self.settings.limit(keys::RUNINTERVAL).unwrap_or(wait));
                self.log.say(
                    Level::Warning,
                    format_args!("{request}: the server is busy; asking again in {wait:?}"),
                );
                std::thread::sleep(wait);
            } else if let Some(url) = response.redirection(&request.url)? {
                redirects += 1;
                if redirects > REDIRECT_LIMIT {
                    bail!("{request}: redirected past the limit of {REDIRECT_LIMIT} times");
                }
                if request.is_for_puppet && !url.starts_with("https://") {
                    bail!("{request}: the server redirects to an address without TLS");
                }
                request.url = url;
            } else {
                return Ok(response);
            }
        }
    }

    /// One request and its answer.
    fn exchange(
        &self,
        request: &Request<'_>,
        uri: &Uri,
        destination: Destination,
    ) -> Result<Response> {
        let mut builder = ureq::http::Request::builder()
            .method(&request.method)
            .uri(uri);
        for (name, value) in &request.headers {
            if destination == Destination::FirstHost || *name != "Authorization" {
                builder = builder.header(*name, value);
            }
        }
        if request.is_for_puppet {
            builder = builder.header("X-Puppet-Version", PUPPET_VERSION);
        }
        if request.is_for_puppet && destination == Destination::FirstHost {
            for header in self.settings.get(keys::HTTP_EXTRA_HEADERS) {
                let (name, value) = header
                    .split_once(':')
                    .ok_or_else(|| error!("http_extra_headers takes name:value"))?;
                builder = builder.header(name.trim(), value.trim());
            }
        }
        let pool = self.pool(uri, destination)?;
        let send = || match request.body {
            Some(Body::Bytes(body)) => pool.run(builder.body(body)?),
            Some(Body::File(mut file)) => {
                file.rewind()?;
                let length = file.metadata()?.len();
                let mut content = file.take(length);
                let body = ureq::SendBody::from_reader(&mut content);
                pool.run(builder.header("Content-Length", length).body(body)?)
            }
            None => pool.run(builder.body(())?),
        };
        let answer = send().map_err(|cause| explain(cause).context(request))?;
        let response = Response::new(request.to_string(), answer);
        let level = if self.settings.get(keys::HTTP_DEBUG) {
            Level::Notice
        } else {
            Level::Debug
        };
        self.log
            .say(level, format_args!("{request}: {}", response.status()));
        Ok(response)
    }

    fn pool(&self, uri: &Uri, destination: Destination) -> Result<ureq::Agent> {
        let proxy = proxy::for_uri(self.settings, uri)?;
        let key = PoolKey {
            uses_proxy: proxy.is_some(),
            destination,
        };
        let tls = match (&self.connections.identified_tls, destination) {
            (Some(identified), Destination::FirstHost) => identified,
            _ => &self.connections.tls,
        };
        let source = source_address(self.settings)?;
        let mut pools = self.connections.pools.lock();
        let pool = pools
            .entry(key)
            .or_insert_with(|| transport::agent(self.config(proxy), tls.clone(), source));
        Ok(pool.clone())
    }

    fn config(&self, proxy: Option<ureq::Proxy>) -> ureq::config::Config {
        let settings = self.settings;
        ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(proxy)
            .user_agent(settings.get(keys::HTTP_USER_AGENT).as_str())
            .max_idle_age(
                settings
                    .get(keys::HTTP_KEEPALIVE_TIMEOUT)
                    .min(LONGEST_KEEPALIVE),
            )
            .timeout_connect(settings.limit(keys::HTTP_CONNECT_TIMEOUT))
            .timeout_per_read(settings.limit(keys::HTTP_READ_TIMEOUT))
            .timeout_per_write(settings.limit(keys::HTTP_READ_TIMEOUT))
            .build()
    }
}
