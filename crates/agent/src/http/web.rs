//! `http:` and `https:` addresses other than a Puppet server's.

use std::io::Write;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_apply::Web;
use bunraku_base::{Log, Result, Source};
use bunraku_pki::{Certificate, tls};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{Client, Request, Response};
use crate::Settings;

/// What people leave unencoded in an address.
const UNFIT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// Trusts the system's authorities, the Puppet CA and `ssl_trust_store`. Making one reads nothing.
pub struct WebClient<'a> {
    settings: &'a dyn Settings,
    log: &'a dyn Log,
    plain: OnceLock<Result<Client<'a>>>,
}

impl<'a> WebClient<'a> {
    pub fn new(settings: &'a dyn Settings, log: &'a dyn Log) -> Self {
        Self {
            settings,
            log,
            plain: OnceLock::new(),
        }
    }

    /// Sends a body, and fails unless the status is success.
    pub fn post(&self, url: &str, content_type: &str, body: &[u8]) -> Result<()> {
        self.send(request("POST", url).with_body(content_type, body))?
            .success()
            .map(drop)
    }

    /// Copies what is at `url`, and answers whether there is anything. `authorization` goes to that host alone.
    pub fn get(
        &self,
        url: &str,
        authorization: Option<&str>,
        sink: &mut dyn Write,
    ) -> Result<bool> {
        let mut request = request("GET", url);
        if let Some(header) = authorization {
            request.headers.retain(|(name, _)| *name != "Authorization");
            request.headers.push(("Authorization", header.into()));
        }
        let shown = request.to_string();
        match self.send(request)? {
            refusal if matches!(refusal.status(), 401 | 403) => {
                bunraku_base::bail!(
                    "{shown}: {}, the credentials are missing or refused",
                    refusal.status()
                )
            }
            response => response
                .found()?
                .map_or(Ok(false), |response| response.copy_to(sink).map(|()| true)),
        }
    }

    fn send(&self, request: Request<'_>) -> Result<Response> {
        let client = self.plain.get_or_init(|| {
            let mut more = Vec::new();
            let own = Some(self.settings.path("localcacert"))
                .filter(|path| std::fs::File::open(path).is_ok());
            for path in own.into_iter().chain(
                self.settings
                    .optional("ssl_trust_store")
                    .map(|path| path.as_str().into()),
            ) {
                more.extend(Source::read_with(&path, Certificate::all_from_pem)?);
            }
            Ok(Client::new(
                self.settings,
                self.log,
                tls::for_the_web(&more)?,
            ))
        });
        client.as_ref().map_err(Clone::clone)?.send(request)
    }
}

/// A user and password in the address become a header, which no message shows.
fn request(method: &'static str, url: &str) -> Request<'static> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let login = authority.rsplit_once('@').map(|(login, _)| login);
    let rest = utf8_percent_encode(&rest[login.map_or(0, |login| login.len() + 1)..], UNFIT);
    let mut request = Request {
        is_for_puppet: false,
        ..Request::new(method, format!("{scheme}://{rest}"), "*/*")
    };
    let login = login.map(|login| STANDARD.encode(percent_decode_str(login).collect::<Vec<_>>()));
    request
        .headers
        .extend(login.map(|login| ("Authorization", format!("Basic {login}"))));
    request
}

impl Web for WebClient<'_> {
    fn headers(&self, url: &str) -> Result<Option<Vec<(String, String)>>> {
        let mut response = self.send(request("HEAD", url))?;
        // Addresses that are signed for one method refuse any other.
        if matches!(response.status(), 403 | 405) {
            response = self.send(request("GET", url))?;
        }
        Ok(response.found()?.map(|response| response.headers()))
    }

    fn download(&self, url: &str, sink: &mut dyn Write) -> Result<()> {
        self.send(request("GET", url))?.success()?.copy_to(sink)
    }
}
