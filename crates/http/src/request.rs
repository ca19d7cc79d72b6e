//! A request, and the encoding of its address.

use std::fmt;

use bunraku_base::{Result, error};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::{Method, Uri};

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const PATH: &AsciiSet = &COMPONENT.remove(b'/');

/// As one value of a query. A space is `%20`, never `+`, as in Puppet.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, COMPONENT).to_string()
}

pub(crate) fn encode_path(path: &str) -> String {
    utf8_percent_encode(path, PATH).to_string()
}

/// A query, or the body of a form.
pub fn form(fields: &[(&str, &str)]) -> String {
    let pairs: Vec<_> = fields
        .iter()
        .map(|(name, value)| format!("{name}={}", encode(value)))
        .collect();
    pairs.join("&")
}

/// An address for a message: without the user and password that it may hold. It is cut as text,
/// since the message may be that it does not parse.
pub fn without_login(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.into();
    };
    let authority = rest.split('/').next().unwrap_or_default();
    let host_start = authority.rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host_start..])
}

/// What a request sends.
#[derive(Clone, Copy)]
pub(crate) enum Body<'a> {
    Bytes(&'a [u8]),
    /// It is read in pieces, from its start for each try.
    File(&'a std::fs::File),
}

pub struct Request<'a> {
    pub(crate) method: Method,
    pub(crate) url: String,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: Option<Body<'a>>,
    /// A Puppet server gets Puppet's own headers, and may not redirect to an address without TLS.
    pub(crate) is_for_puppet: bool,
    /// It is sent again when the server says that it is busy.
    pub(crate) is_retried: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn new(method: Method, url: String, accept: &str) -> Self {
        Self {
            method,
            url,
            headers: vec![("Accept", accept.into())],
            body: None,
            is_for_puppet: true,
            is_retried: true,
        }
    }

    pub fn get(url: String, accept: &str) -> Self {
        Self::new(Method::GET, url, accept)
    }

    pub fn head(url: String, accept: &str) -> Self {
        Self::new(Method::HEAD, url, accept)
    }

    pub fn post(url: String, accept: &str) -> Self {
        Self::new(Method::POST, url, accept)
    }

    pub fn put(url: String, accept: &str) -> Self {
        Self::new(Method::PUT, url, accept)
    }

    /// In place of any header of that name.
    /// A busy server's answer is final.
    pub fn without_retries(mut self) -> Self {
        self.is_retried = false;
        self
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.retain(|(known, _)| *known != name);
        self.headers.push((name, value.into()));
        self
    }

    pub fn with_body(mut self, content_type: &str, body: &'a [u8]) -> Self {
        self.body = Some(Body::Bytes(body));
        self.with_header("Content-Type", content_type)
    }

    /// Like [`Self::with_body`], for content of any size.
    pub fn with_file(mut self, content_type: &str, file: &'a std::fs::File) -> Self {
        self.body = Some(Body::File(file));
        self.with_header("Content-Type", content_type)
    }

    pub(crate) fn uri(&self) -> Result<Uri> {
        self.url
            .parse()
            .map_err(|cause| error!("{self}: this is not a valid address: {cause}"))
    }
}

/// Without the query, which may hold a token.
impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = self.url.split('?').next().unwrap_or_default();
        write!(f, "{} {address}", self.method)
    }
}
