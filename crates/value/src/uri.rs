//! The values of the `URI` type, split as RFC 3986 says and kept as they were written.
//!
//! The `url` crate does not fit here: it normalizes what it reads, and refuses relative references.

use std::fmt;
use std::sync::Arc;

use bunraku_base::{Result, Str, bail, error};

use crate::number::all_digits;
use crate::text::cut;
use crate::{Hash, Value};

#[derive(Clone, Debug)]
pub struct Uri(Arc<Parts>);

impl Uri {
    /// The case of the host does not count, and an empty path is `/`.
    fn normalized(&self) -> Parts {
        let path = self.0.path.clone();
        Parts {
            host: self.0.host.as_ref().map(Str::to_ascii_lowercase),
            path: path.map(|path| if path.is_empty() { "/".into() } else { path }),
            ..Parts::clone(&self.0)
        }
    }
}

impl PartialEq for Uri {
    fn eq(&self, other: &Self) -> bool {
        self.normalized() == other.normalized()
    }
}

impl std::hash::Hash for Uri {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.normalized().hash(state);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Parts {
    scheme: Option<Str>,
    userinfo: Option<Str>,
    host: Option<Str>,
    /// `None` for the scheme's usual port.
    port: Option<i64>,
    path: Option<Str>,
    query: Option<Str>,
    fragment: Option<Str>,
    /// What follows the scheme in a URI without a path, as in `mailto:a@example.com`.
    opaque: Option<Str>,
}

fn is_scheme(text: &str) -> bool {
    let fits = |letter: char| letter.is_ascii_alphanumeric() || "+-.".contains(letter);
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.chars().all(fits)
}

/// Whether the text has only letters, digits, `%` escapes, the marks that every part of a URI
/// allows, and `marks`.
fn is_made_of(text: &str, marks: &str) -> bool {
    let is_escape = |(at, _)| {
        text.as_bytes()
            .get(at + 1..at + 3)
            .is_some_and(|two: &[u8]| two.iter().all(u8::is_ascii_hexdigit))
    };
    text.chars().all(|letter| {
        letter.is_ascii_alphanumeric()
            || "%-._~!$&'()*+,;=".contains(letter)
            || marks.contains(letter)
    }) && text.match_indices('%').all(is_escape)
}

impl Parts {
    fn usual_port(&self) -> Option<i64> {
        match self.scheme.as_deref()? {
            "http" | "ws" => Some(80),
            "https" | "wss" => Some(443),
            "ftp" => Some(21),
            "ldap" => Some(389),
            "ldaps" => Some(636),
            _ => None,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let (rest, fragment) = cut(text, '#');
        let (mut rest, query) = cut(rest, '?');
        let mut parts = Self {
            fragment: fragment.map(Str::from),
            query: query.map(escape_query),
            ..Self::default()
        };
        if let Some((scheme, after)) = rest.split_once(':')
            && !scheme.contains('/')
        {
            if !is_scheme(scheme) {
                return None;
            }
            parts.scheme = Some(scheme.to_ascii_lowercase().into());
            rest = after;
        }
        if let Some(after) = rest.strip_prefix("//") {
            let (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
            parts.set_authority(authority)?;
            rest = path;
        }
        if parts.scheme.is_some() && !rest.is_empty() && !rest.starts_with('/') {
            parts.opaque = Some(match parts.query.take() {
                Some(query) => format!("{rest}?{query}").into(),
                None => rest.into(),
            });
        } else {
            parts.path = Some(rest.into());
        }
        let is_valid = text.is_ascii()
            && is_made_of(rest, ":@/")
            && is_made_of(fragment.unwrap_or(""), ":@/?");
        is_valid.then_some(parts)
    }

    /// Reads `user@host:port`. `None` if it is not valid.
    fn set_authority(&mut self, authority: &str) -> Option<()> {
        let (userinfo, rest) = authority
            .split_once('@')
            .map_or((None, authority), |(user, rest)| (Some(user), rest));
        let (host, port) = rest
            .rsplit_once(':')
            .filter(|(_, port)| !port.contains(']'))
            .unwrap_or((rest, ""));
        let bracketed = host
            .strip_prefix('[')
            .and_then(|host| host.strip_suffix(']'));
        let host_fits = match bracketed {
            Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
            None => is_made_of(host, ""),
        };
        let port_fits = port.is_empty() || all_digits(port);
        if !host_fits || !port_fits || !is_made_of(userinfo.unwrap_or(""), ":") {
            return None;
        }
        if !port.is_empty() {
            let number = port.parse().ok()?;
            self.port = Some(number).filter(|number| Some(*number) != self.usual_port());
        }
        self.userinfo = userinfo.map(Str::from);
        self.host = Some(host.into());
        Some(())
    }
}

fn escape_query(query: &str) -> Str {
    let escaped = |letter: char| match letter {
        '\t' | '\r' | '\n' => String::new(),
        '\0'..=' ' | '"' | '\'' | '<' | '>' | '\x7f' => format!("%{:02X}", letter as u32),
        _ => letter.into(),
    };
    query.chars().map(escaped).collect::<String>().into()
}

impl Uri {
    pub const PARTS: [&str; 8] = [
        "scheme", "userinfo", "host", "port", "path", "query", "fragment", "opaque",
    ];

    pub fn parse(text: &str) -> Result<Self> {
        Parts::parse(text)
            .map(|parts| Self(Arc::new(parts)))
            .ok_or_else(|| error!("'{text}' is not a valid URI"))
    }

    pub(crate) fn from_hash(hash: &Hash) -> Result<Self> {
        let is_part = |key: &Value| key.as_str().is_some_and(|key| Self::PARTS.contains(&key));
        if let Some(key) = hash.keys().find(|key| !is_part(key)) {
            bail!("a URI has no part {}", key.code());
        }
        let [scheme, userinfo, host, _, path, query, fragment, opaque] =
            Self::PARTS.map(|name| hash.get_str(name).and_then(Value::as_str).map(Str::from));
        if host.is_some()
            && let Some(path) = &path
            && !path.is_empty()
            && !path.starts_with('/')
        {
            bail!("the path of a URI with a host must start with '/', unlike '{path}'");
        }
        let port = hash.get_str("port").and_then(Value::as_int);
        let unchecked = Self(Arc::new(Parts {
            scheme,
            userinfo,
            host,
            port,
            path,
            query,
            fragment,
            opaque,
        }));
        Self::parse(&unchecked.to_string())
    }

    /// What `$uri.name` gives. `None` if URIs have no such part.
    pub fn part(&self, name: &str) -> Option<Value> {
        let parts = &*self.0;
        let text = match name {
            "scheme" => &parts.scheme,
            "userinfo" => &parts.userinfo,
            "host" => &parts.host,
            "port" => return Some(parts.port.or(parts.usual_port()).into()),
            "path" if parts.scheme.as_deref() == Some("ftp") => {
                let path = parts.path.as_deref();
                return Some(
                    path.map(|path| path.strip_prefix('/').unwrap_or(path))
                        .into(),
                );
            }
            "path" => &parts.path,
            "query" => &parts.query,
            "fragment" => &parts.fragment,
            "opaque" => &parts.opaque,
            _ => return None,
        };
        Some(text.as_ref().into())
    }

    /// The parts that are there.
    pub fn to_hash(&self) -> Hash {
        let all = Self::PARTS
            .into_iter()
            .filter_map(|name| Some((name, self.part(name)?)));
        all.filter(|(_, part)| !part.is_undef() && part.as_str() != Some(""))
            .collect()
    }

    /// Resolves a reference against this URI.
    pub fn join(&self, reference: &Uri) -> Result<Uri> {
        let mut joined = Parts::clone(&self.0);
        let relative = &*reference.0;
        if relative.scheme.is_some() {
            return Ok(reference.clone());
        }
        if joined.scheme.is_none() {
            bail!("nothing can be added to the relative URI '{self}'");
        }
        let path = relative.path.as_deref().unwrap_or("");
        if relative.host.is_some() {
            joined = Parts {
                scheme: joined.scheme,
                ..relative.clone()
            };
        } else if !path.is_empty() || relative.query.is_some() {
            joined.path = Some(merge_paths(joined.path.as_deref().unwrap_or(""), path));
            joined.query.clone_from(&relative.query);
        }
        joined.fragment = relative.fragment.clone().or(joined.fragment);
        Ok(Self(Arc::new(joined)))
    }
}

fn merge_paths(base: &str, relative: &str) -> Str {
    let whole = match relative.chars().next() {
        None => return base.into(),
        Some('/') => relative.to_string(),
        Some(_) => format!(
            "{}/{relative}",
            base.rsplit_once('/').map_or("", |(folder, _)| folder)
        ),
    };
    let mut segments = Vec::new();
    for segment in whole.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    if whole.ends_with("/.") || whole.ends_with("/..") {
        segments.push("");
    }
    format!("/{}", segments.join("/")).into()
}

impl fmt::Display for Uri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = &*self.0;
        let port = parts.port.map(|port| Str::from(port.to_string()));
        let slashes =
            (parts.host.is_some() || parts.scheme.as_deref() == Some("file")).then(Str::new);
        let pieces = [
            ("", &parts.scheme, ":"),
            ("", &parts.opaque, ""),
            ("//", &slashes, ""),
            ("", &parts.userinfo, "@"),
            ("", &parts.host, ""),
            (":", &port, ""),
            ("", &parts.path, ""),
            ("?", &parts.query, ""),
            ("#", &parts.fragment, ""),
        ];
        for (before, part, after) in pieces {
            if let Some(part) = part {
                write!(f, "{before}{part}{after}")?;
            }
        }
        Ok(())
    }
}
