//! Requests and answers, as routes see them.

use std::io::Write;

use bunraku_base::{Diagnostic, Result, error};
use bunraku_system::random;
use bunraku_value::{Value, hash, json};
use flate2::Compression;
use flate2::write::GzEncoder;
use hyper::HeaderMap;

use super::{Peer, Target};

const WORTH_COMPRESSING: usize = 1400;
const JSON: &str = "application/json; charset=utf-8";

pub(crate) struct Request {
    pub target: Target,
    /// What follows the route's own part of the path.
    pub key: String,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub peer: Option<Peer>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.target.parameter(name)
    }

    /// The name in the client's certificate.
    pub fn peer_name(&self) -> Option<&str> {
        self.peer.as_ref().map(Peer::name)
    }

    pub fn is_true(&self, parameter: &str) -> bool {
        self.parameter(parameter) == Some("true")
    }

    pub fn text(&self) -> Result<&str, Failure> {
        std::str::from_utf8(&self.body)
            .map_err(|_| Failure::bad(error!("the body is not UTF-8 text")))
    }

    /// JSON is the only form that the server reads: it builds no objects.
    pub fn json(&self) -> Result<Value, Failure> {
        let kind = self.header("content-type");
        if !kind.contains("json") && !kind.contains("pson") {
            return Err(Failure(
                415,
                error!("the body must be application/json, not '{kind}'"),
            ));
        }
        let data = json::parse(self.text()?, "the body").map_err(Failure::bad)?;
        if data.as_hash().is_some() {
            Ok(data)
        } else {
            Err(Failure::bad(error!("the body must be a JSON object")))
        }
    }
}

pub(crate) enum Content {
    Bytes(Vec<u8>),
    /// With its length.
    File(std::fs::File, u64),
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub content: Content,
}

/// A status, and what the client is told.
#[derive(Debug)]
pub(crate) struct Failure(pub u16, pub Diagnostic);

pub(crate) type Outcome = Result<Response, Failure>;

impl Failure {
    pub fn bad(reason: Diagnostic) -> Self {
        Self(400, reason)
    }

    pub fn missing(reason: Diagnostic) -> Self {
        Self(404, reason)
    }

    pub fn busy(what: &str) -> Self {
        Self(
            503,
            error!("the server is busy: it is at its limit of {what}"),
        )
    }

    /// Agents show the `message` of JSON, but take the CA's answers as text, as PuppetDB's clients do.
    pub fn into_response(self, path: &str) -> Response {
        let Self(status, reason) = self;
        let kind = if status == 404 {
            "RESOURCE_NOT_FOUND"
        } else {
            "RUNTIME_ERROR"
        };
        let described = hash! { "message" => reason.to_string(), "issue_kind" => kind };
        let mut response = match Response::json(&described.into()) {
            Ok(json) if !path.starts_with("/puppet-ca/") && !path.starts_with("/pdb/") => json,
            _ => Response::text(reason.to_string()),
        };
        response.status = status;
        if status == 503 {
            // Spread out, so that those who were turned away together do not come back together.
            let seconds = 5 + random::below(25);
            response.headers.push(("retry-after", seconds.to_string()));
        }
        response
    }
}

impl From<Diagnostic> for Failure {
    fn from(reason: Diagnostic) -> Self {
        Self(500, reason)
    }
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            content: Content::Bytes(Vec::new()),
        }
    }

    pub fn of(content_type: &str, content: Content) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type", content_type.into())],
            content,
        }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::of(
            "text/plain; charset=utf-8",
            Content::Bytes(text.into().into()),
        )
    }

    pub fn binary(content: Content) -> Self {
        Self::of("application/octet-stream", content)
    }

    pub fn json(value: &Value) -> Outcome {
        Ok(Self::encoded_json(json::to_string(value)?))
    }

    pub fn encoded_json(text: String) -> Self {
        Self::of(JSON, Content::Bytes(text.into()))
    }

    /// Compresses JSON, if the request's `Accept-Encoding` lets it.
    pub fn compressed(mut self, accepted: &str) -> Self {
        let is_json = self
            .headers
            .iter()
            .any(|(name, value)| *name == "content-type" && value.contains("json"));
        let takes_gzip = accepted
            .split(',')
            .any(|entry| entry.trim().starts_with("gzip") && !entry.ends_with("q=0"));
        if let Content::Bytes(bytes) = &mut self.content
            && is_json
            && takes_gzip
            && bytes.len() > WORTH_COMPRESSING
        {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            if let Ok(smaller) = encoder.write_all(bytes).and_then(|()| encoder.finish()) {
                *bytes = smaller;
                self.headers.push(("content-encoding", "gzip".into()));
            }
        }
        self
    }
}
