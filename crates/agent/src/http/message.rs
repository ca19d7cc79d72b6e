//! Requests and answers. Each error names its request.

use std::fmt;
use std::io::{Read, Write};
use std::time::Duration;

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_value::{Value, json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::Uri;

/// For answers that are held in memory.
const SIZE_LIMIT: u64 = 1 << 30;
const MESSAGE_LIMIT: u64 = 64 << 10;
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const PATH: &AsciiSet = &COMPONENT.remove(b'/');

pub(crate) fn encode(text: &str) -> String {
    utf8_percent_encode(text, COMPONENT).to_string()
}

pub(crate) fn encode_path(path: &str) -> String {
    utf8_percent_encode(path, PATH).to_string()
}

pub(crate) fn form(fields: &[(&str, &str)]) -> String {
    fields
        .iter()
        .map(|(name, value)| format!("{name}={}", encode(value)))
        .collect::<Vec<_>>()
        .join("&")
}

pub(crate) struct Request<'a> {
    pub method: &'static str,
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<&'a [u8]>,
    pub is_for_puppet: bool,
}

impl<'a> Request<'a> {
    pub fn new(method: &'static str, url: String, accept: &str) -> Self {
        Self {
            method,
            url,
            headers: vec![("Accept", accept.into())],
            body: None,
            is_for_puppet: true,
        }
    }

    pub fn with_body(mut self, content_type: &str, body: &'a [u8]) -> Self {
        self.headers.push(("Content-Type", content_type.into()));
        Self {
            body: Some(body),
            ..self
        }
    }

    pub fn uri(&self) -> Result<Uri> {
        self.url
            .parse()
            .map_err(|cause| error!("{self}: this is not a valid address: {cause}"))
    }
}

/// Without the query, which may hold a token.
impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}",
            self.method,
            self.url.split('?').next().unwrap_or_default()
        )
    }
}

pub(crate) struct Response {
    request: String,
    inner: ureq::http::Response<ureq::Body>,
}

impl Response {
    pub(super) fn new(request: String, inner: ureq::http::Response<ureq::Body>) -> Self {
        Self { request, inner }
    }

    pub fn status(&self) -> u16 {
        self.inner.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.inner.headers().get(name)?.to_str().ok()
    }

    pub fn headers(&self) -> Vec<(String, String)> {
        let all = self.inner.headers().iter();
        all.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
            .collect()
    }

    pub(super) fn retry_after(&self) -> Result<Option<Duration>> {
        let Some(text) = self
            .header("retry-after")
            .filter(|_| matches!(self.status(), 429 | 503))
        else {
            return Ok(None);
        };
        let until_date = || {
            let date = jiff::fmt::rfc2822::DateTimeParser::new()
                .parse_timestamp(text)
                .ok()?;
            Some(
                date.as_second()
                    .saturating_sub(jiff::Timestamp::now().as_second())
                    .max(0) as u64,
            )
        };
        match text.parse().ok().or_else(until_date) {
            Some(seconds) => Ok(Some(Duration::from_secs(seconds))),
            None => bail!(
                "{}: the server is busy, and its Retry-After is neither seconds nor a date",
                self.request
            ),
        }
    }

    pub(super) fn redirection(&self, from: &Uri) -> Option<String> {
        let location = self
            .header("location")
            .filter(|_| matches!(self.status(), 301..=303 | 307 | 308))?;
        let scheme = from.scheme_str()?;
        let authority = from.authority()?;
        let absolute = match location.split_once("//") {
            Some(("", _)) => format!("{scheme}:{location}"),
            Some(("http:" | "https:", _)) => location.into(),
            _ if location.starts_with('/') => format!("{scheme}://{authority}{location}"),
            _ => format!(
                "{scheme}://{authority}{}/{location}",
                from.path().rsplit_once('/')?.0
            ),
        };
        Some(absolute)
    }

    /// None for 404, and an error for any other status but success.
    pub fn found(mut self) -> Result<Option<Self>> {
        if self.status() != 404 {
            return self.success().map(Some);
        }
        // A connection is used again only once its answer has been read.
        self.excerpt();
        Ok(None)
    }

    pub fn success(mut self) -> Result<Self> {
        if self.inner.status().is_success() {
            return Ok(self);
        }
        let is_page = self
            .header("content-type")
            .is_some_and(|kind| kind.contains("html"));
        let body = if is_page {
            String::new()
        } else {
            self.excerpt()
        };
        let message = json::parse(&body, "")
            .ok()
            .and_then(|error| error.get("message").map(Value::to_string));
        let error = error!(
            "{}: {} {}",
            self.request,
            self.inner.status(),
            message.unwrap_or(body).trim()
        );
        Err(if self.status() == 403 {
            error.hint("the server's auth.conf does not let this node ask that")
        } else {
            error
        })
    }

    fn excerpt(&mut self) -> String {
        let mut bytes = Vec::new();
        let _ = self
            .inner
            .body_mut()
            .as_reader()
            .take(MESSAGE_LIMIT)
            .read_to_end(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn broken(&self, cause: std::io::Error) -> Diagnostic {
        super::explain(cause.into()).context(&self.request)
    }

    pub fn copy_to(mut self, sink: &mut dyn Write) -> Result<()> {
        let mut buffer = vec![0; 64 << 10];
        let mut reader =
            std::mem::replace(self.inner.body_mut(), ureq::Body::builder().data([])).into_reader();
        loop {
            match reader
                .read(&mut buffer)
                .map_err(|cause| self.broken(cause))?
            {
                0 => return Ok(()),
                count => sink
                    .write_all(&buffer[..count])
                    .map_err(|cause| error!("cannot write the download: {cause}"))?,
            }
        }
    }

    pub fn text(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        let read = self
            .inner
            .body_mut()
            .as_reader()
            .take(SIZE_LIMIT)
            .read_to_end(&mut bytes);
        if read.map_err(|cause| self.broken(cause))? as u64 == SIZE_LIMIT {
            bail!(
                "{}: the answer is past the limit of {} MB",
                self.request,
                SIZE_LIMIT >> 20
            );
        }
        String::from_utf8(bytes)
            .map_err(|_| error!("{}: the answer is not UTF-8 text", self.request))
    }

    /// The body as `read` understands its JSON, and its text.
    pub fn json<T>(mut self, read: impl FnOnce(&Value) -> Result<T>) -> Result<(T, String)> {
        let kind = self.header("content-type").unwrap_or("of no stated type");
        if !kind.contains("json") {
            let error = error!("{}: the answer is {kind}, not JSON", self.request);
            return Err(error.hint("a proxy may be answering in the server's place"));
        }
        let text = self.text()?;
        let data = json::parse(&text, "").and_then(|data| read(&data));
        Ok((
            data.map_err(|error| error!("{}: {error}", self.request))?,
            text,
        ))
    }
}
