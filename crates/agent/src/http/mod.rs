//! HTTP as Puppet's agent speaks it: reused connections, redirects, and waiting for a busy server.

mod message;
mod proxy;
mod puppetdb;
mod transport;
mod web;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bunraku_base::{Diagnostic, Level, Log, Map, PUPPET_VERSION, Result, bail, error};
use bunraku_pki::{Identity, Trust, tls};
use rustls::ClientConfig;
use ureq::http::Uri;

pub(crate) use message::{Request, Response, encode, encode_path, form};
pub use puppetdb::PuppetDb;
pub use web::WebClient;

use crate::Settings;

const REDIRECT_LIMIT: usize = 10;
const RETRY_LIMIT: usize = 100;

pub struct Client<'a> {
    pub(crate) settings: &'a dyn Settings,
    pub(crate) log: &'a dyn Log,
    tls: Arc<ClientConfig>,
    /// The same with the node's certificate.
    identified: Option<Arc<ClientConfig>>,
    /// By whether they use the proxy, and whether they show the certificate.
    pools: Mutex<Map<(bool, bool), ureq::Agent>>,
}

impl<'a> Client<'a> {
    pub(crate) fn new(settings: &'a dyn Settings, log: &'a dyn Log, tls: ClientConfig) -> Self {
        Self {
            settings,
            log,
            tls: tls.into(),
            identified: None,
            pools: Mutex::default(),
        }
    }

    pub fn identified(
        settings: &'a dyn Settings,
        log: &'a dyn Log,
        trust: &Trust,
        identity: &Identity,
    ) -> Result<Self> {
        let identified = Some(tls::for_servers(trust, Some(identity))?.into());
        Ok(Self {
            identified,
            ..Self::new(settings, log, tls::for_servers(trust, None)?)
        })
    }

    /// Any status is an answer. An error means that none came.
    pub(crate) fn send(&self, mut request: Request<'_>) -> Result<Response> {
        let first = request.uri()?;
        let mut redirects = 0;
        let mut retries = 0;
        loop {
            let uri = request.uri()?;
            let is_home = uri.host() == first.host() && uri.scheme() == first.scheme();
            let response = self.exchange(&request, &uri, is_home)?;
            if let Some(wait) = response.retry_after()? {
                retries += 1;
                if retries > RETRY_LIMIT {
                    bail!(
                        "{request}: the server is still busy after the limit of {RETRY_LIMIT} tries"
                    );
                }
                let wait = wait.min(self.settings.limit("runinterval").unwrap_or(wait));
                self.log.say(
                    Level::Warning,
                    format_args!("{request}: the server is busy; asking again in {wait:?}"),
                );
                std::thread::sleep(wait);
            } else if let Some(url) = response.redirection(&uri) {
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

    /// Away from the host that was first asked, neither the certificate nor a header with a secret is sent.
    fn exchange(&self, request: &Request<'_>, uri: &Uri, is_home: bool) -> Result<Response> {
        let mut builder = ureq::http::Request::builder()
            .method(request.method)
            .uri(uri);
        for (name, value) in request
            .headers
            .iter()
            .filter(|(name, _)| is_home || *name != "Authorization")
        {
            builder = builder.header(*name, value);
        }
        if request.is_for_puppet {
            builder = builder.header("X-Puppet-Version", PUPPET_VERSION);
            for header in self
                .settings
                .list("http_extra_headers")
                .iter()
                .filter(|_| is_home)
            {
                let (name, value) = header
                    .split_once(':')
                    .ok_or_else(|| error!("http_extra_headers takes name:value"))?;
                builder = builder.header(name.trim(), value.trim());
            }
        }
        let pool = self.pool(uri, is_home)?;
        let response = match request.body {
            Some(body) => builder
                .body(body)
                .map_err(Into::into)
                .and_then(|request| pool.run(request)),
            None => builder
                .body(())
                .map_err(Into::into)
                .and_then(|request| pool.run(request)),
        };
        let response = Response::new(
            request.to_string(),
            response.map_err(|cause| explain(cause).context(request))?,
        );
        let level = if self.settings.flag("http_debug") {
            Level::Notice
        } else {
            Level::Debug
        };
        self.log
            .say(level, format_args!("{request}: {}", response.status()));
        Ok(response)
    }

    fn pool(&self, uri: &Uri, is_home: bool) -> Result<ureq::Agent> {
        let settings = self.settings;
        let proxy = proxy::for_uri(self.settings, uri)?;
        let tls = self
            .identified
            .as_ref()
            .filter(|_| is_home)
            .unwrap_or(&self.tls);
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = pools.entry((proxy.is_some(), is_home)).or_insert_with(|| {
            let config = ureq::Agent::config_builder()
                .http_status_as_error(false)
                .max_redirects(0)
                .proxy(proxy)
                .user_agent(settings.text("http_user_agent").as_str())
                .max_idle_age(
                    settings
                        .duration("http_keepalive_timeout")
                        .min(Duration::from_secs(86_400)),
                )
                .timeout_connect(settings.limit("http_connect_timeout"))
                .timeout_per_read(settings.limit("http_read_timeout"))
                .timeout_per_write(settings.limit("http_read_timeout"));
            transport::agent(config.build(), tls.clone())
        });
        Ok(pool.clone())
    }
}

fn explain(cause: ureq::Error) -> Diagnostic {
    match cause {
        ureq::Error::Timeout(_) => error!("the server did not answer in time")
            .hint("http_connect_timeout and http_read_timeout are the limits"),
        ureq::Error::Io(cause) => match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(refusal) => error!("{}", tls::explain(refusal)),
            None if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
                error!("the server closed the connection before its answer was whole")
                    .hint("see the server's log")
            }
            None => {
                error!("{cause}").hint("check the server's name and port, and that it is running")
            }
        },
        other => error!("{other}"),
    }
}
