//! Where a file's content comes from: a path, a module or server, or the web.

mod web;

use std::io::{self, Write};
use std::path::Path;

use bunraku_base::{Result, Str, bail, error};
use bunraku_catalog::FileMetadata;
use bunraku_fileserving::{FileQuery, local};
use bunraku_http::{WebClient, without_login};
use bunraku_types::builtin::file::{Scheme, split_source};

use crate::{Context, Declaration};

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
        Ok(match split_source(text)? {
            (Scheme::File, path) => Self::Path(path),
            (Scheme::Puppet, url) => Self::Server(url),
            (Scheme::Http, url) => Self::Web(url),
        })
    }

    /// Each value of a resource's `source`.
    pub fn declared(declared: &Declaration) -> Result<Vec<Self>> {
        declared
            .texts("source")?
            .iter()
            .map(|text| Self::parse(text))
            .collect()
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
            Self::Path(path) if is_broken_link(path) => Ok(None),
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
            Self::Path(path) if is_broken_link(path) => Ok(None),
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
        if sources.is_empty() {
            bail!("the list of sources is empty");
        }
        let names = sources
            .iter()
            .map(Self::shown)
            .collect::<Vec<_>>()
            .join(", ");
        let environment = &cx.resources.environment;
        let problem = error!("no such source in the environment {environment}: {names}");
        let lacks_mount =
            |source: &Self| matches!(source, Self::Server(url) if !url.contains("/modules/"));
        if sources.iter().any(lacks_mount) {
            return Err(problem.hint("a module's file is puppet:///modules/MODULE/FILE"));
        }
        Err(problem)
    }
}

/// Such a link is no source, even where links are copied as links.
fn is_broken_link(path: &str) -> bool {
    matches!(Path::new(path).try_exists(), Ok(false))
}

/// What `write` writes, or `None` if that is more than `limit` bytes. It is stopped at the limit.
pub fn gather(
    limit: usize,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<Option<Vec<u8>>> {
    let mut buffer = Bounded {
        bytes: Some(Vec::new()),
        limit,
    };
    let written = write(&mut buffer);
    // Past the limit, the error is only that `write` was stopped.
    if buffer.bytes.is_some() {
        written?;
    }
    Ok(buffer.bytes)
}

struct Bounded {
    /// `None` once the limit has been passed.
    bytes: Option<Vec<u8>>,
    limit: usize,
}

impl Write for Bounded {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        match &mut self.bytes {
            Some(bytes) if bytes.len() + more.len() <= self.limit => bytes.write(more),
            _ => {
                self.bytes = None;
                Err(io::ErrorKind::FileTooLarge.into())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
