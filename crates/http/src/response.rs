//! An answer. Each of its errors names the request.

use std::io::{Read, Write};
use std::time::Duration;

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_value::{Value, json};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use url::Url;

use crate::transport::explain;

/// For answers that are held in memory.
const SIZE_LIMIT: u64 = 1 << 30;
/// How much of a refusal's body is read.
const MESSAGE_LIMIT: u64 = 64 << 10;
const CHUNK: usize = 64 << 10;

pub struct Response {
    /// The request, as messages show it.
    request: String,
    inner: ureq::http::Response<ureq::Body>,
}

impl Response {
    pub(crate) fn new(request: String, inner: ureq::http::Response<ureq::Body>) -> Self {
        Self { request, inner }
    }

    pub fn status(&self) -> u16 {
        self.inner.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.inner.headers().get(name)?.to_str().ok()
    }

    /// With their names in lower case.
    pub fn headers(&self) -> Vec<(String, String)> {
        let all = self.inner.headers().iter();
        all.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
            .collect()
    }

    /// How long to wait, if the server is busy and says so.
    pub(crate) fn retry_after(&self) -> Result<Option<Duration>> {
        let (429 | 503, Some(text)) = (self.status(), self.header("retry-after")) else {
            return Ok(None);
        };
        if let Ok(seconds) = text.parse() {
            return Ok(Some(Duration::from_secs(seconds)));
        }
        let Ok(date) = DateTimeParser::new().parse_timestamp(text) else {
            bail!(
                "{}: the server is busy, and its Retry-After is neither seconds nor a date",
                self.request
            );
        };
        let seconds = date
            .as_second()
            .saturating_sub(Timestamp::now().as_second());
        Ok(Some(Duration::from_secs(seconds.try_into().unwrap_or(0))))
    }

    /// The whole address that the answer to a request for `from` redirects to, if it does.
    pub(crate) fn redirection(&self, from: &str) -> Result<Option<String>> {
        let (301..=303 | 307 | 308, Some(location)) = (self.status(), self.header("location"))
        else {
            return Ok(None);
        };
        let target = Url::parse(from).and_then(|from| from.join(location));
        let target = target.map_err(|cause| {
            error!(
                "{}: the server redirects to no valid address: {cause}",
                self.request
            )
        })?;
        Ok(Some(target.into()))
    }

    /// `None` for 404, and an error for any other status but success.
    pub fn found(mut self) -> Result<Option<Self>> {
        if self.status() != 404 {
            return self.success().map(Some);
        }
        // A connection is used again only once its answer has been read.
        self.excerpt();
        Ok(None)
    }

    /// An error, with the server's own message, for any status but success.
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
        let described = json::parse(&body, "").unwrap_or_default();
        let message = described.get("message").map_or(body, Value::to_string);
        let error = error!(
            "{}: {} {}",
            self.request,
            self.inner.status(),
            message.trim()
        );
        if self.status() == 403 {
            return Err(error.hint("the server's auth.conf does not let this node ask that"));
        }
        Err(error)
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

    /// Copies the body piece by piece, so it may be of any size.
    pub fn copy_to(self, sink: &mut dyn Write) -> Result<()> {
        let mut buffer = vec![0; CHUNK];
        let mut reader = self.inner.into_body().into_reader();
        loop {
            let count = reader
                .read(&mut buffer)
                .map_err(|cause| broken(&self.request, cause))?;
            if count == 0 {
                return Ok(());
            }
            sink.write_all(&buffer[..count])
                .map_err(|cause| error!("cannot write the download: {cause}"))?;
        }
    }

    /// Reads a body that nobody needs, so that its connection can be used again.
    pub fn discard(self) -> Result<()> {
        self.copy_to(&mut std::io::sink())
    }

    pub fn text(self) -> Result<String> {
        let mut bytes = Vec::new();
        let mut reader = self.inner.into_body().into_reader().take(SIZE_LIMIT);
        let length = reader
            .read_to_end(&mut bytes)
            .map_err(|cause| broken(&self.request, cause))?;
        if length as u64 == SIZE_LIMIT {
            bail!(
                "{}: the answer is past the limit of {} MB",
                self.request,
                SIZE_LIMIT >> 20
            );
        }
        String::from_utf8(bytes)
            .map_err(|_| error!("{}: the answer is not UTF-8 text", self.request))
    }

    /// What `read` makes of the body's JSON.
    pub fn json<T>(self, read: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
        let (data, _text) = self.json_with_text(read)?;
        Ok(data)
    }

    /// Like [`Self::json`], with the body as it came.
    pub fn json_with_text<T>(self, read: impl FnOnce(&Value) -> Result<T>) -> Result<(T, String)> {
        let request = self.request.clone();
        let kind = self.header("content-type").unwrap_or("of no stated type");
        if !kind.contains("json") {
            let error = error!("{request}: the answer is {kind}, not JSON");
            return Err(error.hint("a proxy may be answering in the server's place"));
        }
        let text = self.text()?;
        let data = json::parse(&text, "")
            .and_then(|data| read(&data))
            .map_err(|error| error!("{request}: {error}"))?;
        Ok((data, text))
    }
}

fn broken(request: &str, cause: std::io::Error) -> Diagnostic {
    explain(cause.into()).context(request)
}
