//! Paths and the addresses of sources.

use bunraku_base::{Result, Str, bail, str_format};

/// How a source is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    File,
    Puppet,
    /// With or without TLS.
    Http,
}

/// The absolute `path` without `.`, `..` and needless slashes.
pub fn clean_path(path: &Str) -> Str {
    let is_needless = |name: &str| matches!(name, "" | "." | "..");
    if !path.split('/').skip(1).any(is_needless) {
        return path.clone();
    }
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            ".." => {
                names.pop();
            }
            "" | "." => {}
            name => names.push(name),
        }
    }
    format!("/{}", names.join("/")).into()
}

/// Reads one value of `source`. The text is a path for [`Scheme::File`], and otherwise a URL.
pub fn split_source(text: &str) -> Result<(Scheme, Str)> {
    // A URL parser would decode and normalise the path, which must stay as it was written.
    let trimmed = |text: &str| match text.trim_end_matches('/') {
        "" => Str::from("/"),
        rest => Str::from(rest),
    };
    let (scheme, rest) = text.split_once(':').unwrap_or_default();
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    Ok(match scheme.to_ascii_lowercase().as_str() {
        _ if text.starts_with('/') => (Scheme::File, trimmed(text)),
        "file" if path.starts_with('/') => (Scheme::File, trimmed(path)),
        "puppet" if rest.starts_with('/') => (
            Scheme::Puppet,
            str_format!("puppet://{host}{}", trimmed(path)),
        ),
        "http" | "https" if !host.is_empty() => (Scheme::Http, text.into()),
        _ => {
            // What stands before an `@` may be a password.
            let shown = text.rsplit('@').next().unwrap_or_default();
            bail!(
                "a source must be an absolute path, or a puppet, file, http or https URL, \
                 not '{shown}'"
            )
        }
    })
}
