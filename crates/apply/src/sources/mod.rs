//! Where a file's content comes from: a path, a module or server, or the web.

mod web;

use std::io::Write;
use std::path::Path;

use bunraku_base::{Result, Str, bail, error, str_format};
use bunraku_catalog::FileMetadata;
use bunraku_fileserving::{FileQuery, local};
use bunraku_http::{WebClient, without_login};

use crate::Context;

/// One value of a `source` attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Path(Str),
    /// A `puppet:` URL.
    Server(Str),
    Web(Str),
}

impl Source {
    pub fn parse(text: &str) -> Result<Self> {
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
            _ if text.starts_with('/') => Self::Path(trimmed(text)),
            "file" if path.starts_with('/') => Self::Path(trimmed(path)),
            "puppet" if path.starts_with('/') => {
                Self::Server(str_format!("puppet://{host}{}", trimmed(path)))
            }
            "http" | "https" if !host.is_empty() => Self::Web(text.into()),
            _ => bail!(
                "a source must be an absolute path, or a puppet, file, http or https URL, \
                 not '{}'",
                without_login(text)
            ),
        })
    }

    pub fn text(&self) -> &Str {
        let (Self::Path(text) | Self::Server(text) | Self::Web(text)) = self;
        text
    }

    /// For messages: without a user name or password.
    pub fn shown(&self) -> String {
        without_login(self.text())
    }

    /// `None` if there is no such source.
    pub fn metadata(&self, query: &FileQuery, cx: &Context) -> Result<Option<FileMetadata>> {
        match self {
            Self::Path(path) => local::metadata(Path::new(path.as_str()), query),
            Self::Server(url) => cx.services.files.metadata(url, query),
            Self::Web(url) => Ok(client(cx)?
                .headers(url)?
                .map(|headers| web::metadata(&headers, &query.checksum_type))),
        }
    }

    /// The metadata of a folder and all below it.
    pub fn tree(&self, query: &FileQuery, cx: &Context) -> Result<Option<Vec<FileMetadata>>> {
        match self {
            Self::Path(path) => local::tree(Path::new(path.as_str()), query),
            Self::Server(url) => cx.services.files.tree(url, query),
            Self::Web(_) => bail!(
                "a folder can't be copied from {}, as HTTP has no listings",
                self.shown()
            ),
        }
    }

    /// `content_uri` comes from a static catalog, and names the version that was compiled.
    pub fn copy_to(
        &self,
        content_uri: Option<&str>,
        sink: &mut dyn Write,
        cx: &Context,
    ) -> Result<()> {
        match self {
            Self::Path(path) => local::content(Path::new(path.as_str()), sink),
            Self::Server(url) => cx.services.files.content(url, content_uri, sink),
            Self::Web(url) => client(cx)?.download(url, sink),
        }
    }

    /// The first of `sources` that exists.
    pub fn first(
        sources: &[Self],
        query: &FileQuery,
        cx: &Context,
    ) -> Result<(Self, FileMetadata)> {
        for source in sources {
            if let Some(metadata) = source.metadata(query, cx)? {
                return Ok((source.clone(), metadata));
            }
        }
        let names = sources
            .iter()
            .map(Self::shown)
            .collect::<Vec<_>>()
            .join(", ");
        bail!(
            "no such source in the environment {}: {names}",
            cx.resources.environment
        )
    }
}

fn client<'a>(cx: &Context<'a>) -> Result<&'a WebClient<'a>> {
    cx.services
        .web
        .ok_or_else(|| error!("this run has no HTTP client, so it can't use a source on the web"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_are_told_apart() {
        assert_eq!(
            Source::parse("file:///a b/").unwrap(),
            Source::Path("/a b".into())
        );
        assert_eq!(
            Source::parse("puppet:/modules/a/b").unwrap(),
            Source::Server("puppet:///modules/a/b".into())
        );
        assert_eq!(
            Source::parse("https://me:secret@host/a@b").unwrap().shown(),
            "https://host/a@b"
        );
        assert!(Source::parse("relative/path").is_err() && Source::parse("ftp://host/x").is_err());
    }
}
