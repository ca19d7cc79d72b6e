//! `http:` and `https:` addresses other than a Puppet server's.

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_base::{Log, Result, Source, bail, error};
use bunraku_pki::{Certificate, tls};
use bunraku_settings::{Settings, keys};
use percent_encoding::percent_decode_str;
use ureq::http::Method;
use url::{Position, Url};

use crate::client::Connections;
use crate::{Client, Request, Response, without_login};

/// Trusts the system's authorities, the Puppet CA and `ssl_trust_store`. Those are read at the
/// first request, so a run that makes none pays nothing.
pub struct WebClient<'a> {
    settings: &'a Settings,
    log: &'a dyn Log,
    connections: OnceLock<Result<Arc<Connections>>>,
}

impl<'a> WebClient<'a> {
    pub fn new(settings: &'a Settings, log: &'a dyn Log) -> Self {
        Self {
            settings,
            log,
            connections: OnceLock::new(),
        }
    }

    /// Sends a body, and fails unless the status is success.
    pub fn post(&self, url: &str, content_type: &str, body: &[u8]) -> Result<()> {
        let request = request(Method::POST, url)?.with_body(content_type, body);
        self.send(request)?.success()?;
        Ok(())
    }

    /// The headers of `url`, with their names in lower case. `None` if there is no such thing.
    pub fn headers(&self, url: &str) -> Result<Option<Vec<(String, String)>>> {
        let mut response = self.send(request(Method::HEAD, url)?)?;
        // Addresses that are signed for one method refuse any other.
        if matches!(response.status(), 403 | 405) {
            response = self.send(request(Method::GET, url)?)?;
        }
        Ok(response.found()?.map(|response| response.headers()))
    }

    /// Copies what is at `url`, which must exist.
    pub fn download(&self, url: &str, sink: &mut dyn Write) -> Result<()> {
        self.send(request(Method::GET, url)?)?
            .success()?
            .copy_to(sink)
    }

    /// Copies what is at `url`, and answers whether there is anything. `authorization` goes to that
    /// host alone.
    pub fn get(
        &self,
        url: &str,
        authorization: Option<&str>,
        sink: &mut dyn Write,
    ) -> Result<bool> {
        let mut request = request(Method::GET, url)?;
        if let Some(header) = authorization {
            request = request.with_header("Authorization", header);
        }
        let shown = request.to_string();
        let response = self.send(request)?;
        if let status @ (401 | 403) = response.status() {
            bail!("{shown}: {status}, the credentials are missing or refused");
        }
        let Some(found) = response.found()? else {
            return Ok(false);
        };
        found.copy_to(sink)?;
        Ok(true)
    }

    fn send(&self, request: Request<'_>) -> Result<Response> {
        let connections = self.connections.get_or_init(|| {
            let tls =
                tls::for_the_web(&self.own_authorities()?, &self.settings.get(keys::CIPHERS))?;
            Ok(Connections::new(tls, None))
        });
        let client = Client {
            settings: self.settings,
            log: self.log,
            connections: connections.clone()?,
        };
        client.send(request)
    }

    fn own_authorities(&self) -> Result<Vec<Certificate>> {
        // A node that is not enrolled, or a user who may not read it, does without the Puppet CA.
        let puppet_ca =
            Some(self.settings.get(keys::LOCALCACERT)).filter(|path| File::open(path).is_ok());
        let mut authorities = Vec::new();
        for path in puppet_ca
            .into_iter()
            .chain(self.settings.get(keys::SSL_TRUST_STORE))
        {
            authorities.extend(Source::read_with(&path, Certificate::all_from_pem)?);
        }
        Ok(authorities)
    }
}

/// A user and password in the address become a header, which no message shows.
fn request(method: Method, address: &str) -> Result<Request<'static>> {
    let url = Url::parse(address).map_err(|cause| {
        let shown = without_login(address.split('?').next().unwrap_or_default());
        error!("{method} {shown}: this is not a valid address: {cause}")
    })?;
    let bare = format!(
        "{}://{}",
        url.scheme(),
        &url[Position::BeforeHost..Position::AfterQuery]
    );
    let mut request = Request::new(method, bare, "*/*");
    request.is_for_puppet = false;
    let login = &url[Position::BeforeUsername..Position::AfterPassword];
    if login.is_empty() {
        return Ok(request);
    }
    let login: Vec<u8> = percent_decode_str(login).collect();
    Ok(request.with_header("Authorization", format!("Basic {}", STANDARD.encode(login))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_leaves_the_address_for_a_header() {
        let request = request(Method::GET, "https://me:p%40ss@a.test:8443/x y?q=1#part").unwrap();
        assert_eq!(request.url, "https://a.test:8443/x%20y?q=1");
        let basic = format!("Basic {}", STANDARD.encode("me:p@ss"));
        assert!(request.headers.contains(&("Authorization", basic)));
    }

    #[test]
    fn a_faulty_address_shows_no_password() {
        let error = request(Method::GET, "https://me:secret@a.test:port/?token")
            .err()
            .unwrap();
        assert_eq!(
            error.message(),
            "GET https://a.test:port/: this is not a valid address: invalid port number"
        );
    }
}
