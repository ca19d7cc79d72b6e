//! Requests and answers, apart from any HTTP library.

use askama::Template;

/// Nothing loads from elsewhere, and nothing written into a page can run or style it.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// What a browser asks.
pub struct Request {
    pub method: String,
    pub path: String,
    /// What follows the `?`, still encoded.
    pub query: String,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
}

impl Request {
    /// The values of every header of this name.
    pub(crate) fn headers<'r>(&'r self, name: &'r str) -> impl Iterator<Item = &'r str> {
        self.headers
            .iter()
            .filter(move |(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// The value of a header that came exactly once. Of two, one may be the client's own.
    pub(crate) fn sole_header<'r>(&'r self, name: &'r str) -> Option<&'r str> {
        let mut values = self.headers(name);
        let first = values.next()?;
        values.next().is_none().then_some(first)
    }
}

/// What the console answers.
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub(crate) fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            headers: vec![
                ("content-type", content_type.into()),
                ("content-security-policy", POLICY.into()),
                ("referrer-policy", "no-referrer".into()),
                ("cross-origin-resource-policy", "same-origin".into()),
                ("cache-control", "no-store".into()),
            ],
            body: body.into(),
        }
    }

    pub(crate) fn page(page: &impl Template) -> Self {
        Self::new("text/html; charset=utf-8", page.to_string())
    }

    /// `address` is relative, so that a proxy may put the console under any path.
    pub(crate) fn redirect(address: &str) -> Self {
        Self::new("text/plain", "")
            .with_status(303)
            .with_header("location", address)
    }

    pub(crate) fn with_status(mut self, status: u16) -> Self {
        self.status = status;
        self
    }

    pub(crate) fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.retain(|(known, _)| *known != name);
        self.headers.push((name, value.into()));
        self
    }
}
