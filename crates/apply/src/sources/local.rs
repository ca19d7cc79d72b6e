//! Metadata and content of files on this machine.

use std::io::Write;
use std::path::Path;

use bunraku_base::{Diagnostic, Result, Str, bail, error};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_system::{Kind, Place, Status, accounts, checksum};

use crate::FileQuery;

fn find(path: &Path, follows_links: bool) -> Result<Option<(Place, Status)>> {
    let place = Place::find(path)?;
    let Some(place) = (if follows_links {
        place.map(Place::follow).transpose()?.flatten()
    } else {
        place
    }) else {
        return Ok(None);
    };
    Ok(place.status()?.map(|status| (place, status)))
}

fn describe(
    root: &Path,
    place: &Place,
    status: &Status,
    query: &FileQuery,
) -> Result<FileMetadata> {
    let (kind, checksum) = match status.kind {
        Kind::File => (
            FileKind::File,
            checksum::of_file(&query.checksum_type, place, status)?,
        ),
        Kind::Directory => (
            FileKind::Directory,
            checksum::of_file("ctime", place, status)?,
        ),
        Kind::Link => (FileKind::Link, "{none}".into()),
        other => bail!(
            "the source {} is a {}, which can't be copied",
            place.path().display(),
            other.name()
        ),
    };
    let destination = (kind == FileKind::Link)
        .then(|| place.link_target())
        .transpose()?;
    let (owner, group, mode) = match query.source_permissions.as_str() {
        "ignore" => (
            accounts::effective_user(),
            accounts::effective_group(),
            0o644,
        ),
        _ => (status.owner, status.group, status.mode),
    };
    Ok(FileMetadata {
        path: root.to_string_lossy().as_ref().into(),
        relative_path: None,
        kind,
        follows_links: query.follows_links,
        owner,
        group,
        mode,
        checksum,
        destination: destination.map(|target| target.to_string_lossy().as_ref().into()),
        source: None,
        content_uri: None,
    })
}

pub fn metadata(path: &Path, query: &FileQuery) -> Result<Option<FileMetadata>> {
    find(path, query.follows_links)?
        .map(|(place, status)| describe(path, &place, &status, query))
        .transpose()
}

/// The root, as `.`, and all that is below it.
pub fn tree(root: &Path, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>> {
    let mut found = Vec::new();
    visit(root, query, &mut |relative, place, status| {
        if matches!(status.kind, Kind::File | Kind::Directory | Kind::Link) {
            found.push(FileMetadata {
                relative_path: Some(relative.into()),
                ..describe(root, place, status, query)?
            });
        }
        Ok(true)
    })?;
    Ok(Some(found).filter(|found| !found.is_empty()))
}

/// Shows `look` the root, as `.`, and each path below it that the query admits. It answers whether to descend.
pub(crate) fn visit(
    root: &Path,
    query: &FileQuery,
    look: &mut dyn FnMut(&str, &Place, &Status) -> Result<bool>,
) -> Result<()> {
    let Some((place, status)) = find(root, query.follows_links)? else {
        return Ok(());
    };
    if !look(".", &place, &status)?
        || status.kind != Kind::Directory
        || query.recurse_limit == Some(0)
    {
        return Ok(());
    }
    let ignored = Patterns::new(&query.ignore);
    let mut count = 1;
    place.descend(query.follows_links, &mut |place, status, depth| {
        let relative = place.path().strip_prefix(root).unwrap_or(place.path());
        if ignored.matches(&relative.file_name().unwrap_or_default().to_string_lossy()) {
            return Ok(false);
        }
        count += 1;
        if query.max_files > 0 && count > query.max_files {
            bail!(
                "{} holds more than the limit of {} entries that max_files sets",
                root.display(),
                query.max_files
            );
        }
        let relative = relative
            .to_str()
            .ok_or_else(|| error!("the name of {} is not UTF-8", place.path().display()))?;
        Ok(
            look(relative, place, &status)?
                && query.recurse_limit.is_none_or(|limit| depth < limit),
        )
    })
}

/// The regular file at the end of `path`'s links, and its length.
pub fn open(path: &Path) -> Result<Option<(std::fs::File, u64)>> {
    let found = find(path, true)?.filter(|(_, status)| status.kind == Kind::File);
    let Some(file) = found.map(|(place, _)| place.reader()).transpose()? else {
        return Ok(None);
    };
    let length = file
        .metadata()
        .map_err(|cause| Diagnostic::io("read", path, &cause))?
        .len();
    Ok(Some((file, length)))
}

pub fn content(path: &Path, sink: &mut dyn Write) -> Result<()> {
    let (place, _) =
        find(path, true)?.ok_or_else(|| error!("the source {} has gone", path.display()))?;
    let mut reader = std::io::BufReader::with_capacity(1 << 17, place.reader()?);
    std::io::copy(&mut reader, sink)
        .map(drop)
        .map_err(|cause| Diagnostic::io("copy", path, &cause))
}

/// Shell patterns for the name of a file.
pub(crate) struct Patterns {
    patterns: Vec<glob::Pattern>,
    wildcards_match_dots: bool,
}

impl Patterns {
    pub fn new(texts: &[Str]) -> Self {
        let compile = |text: &Str| {
            let mut text = text.replace("[^", "[!");
            while text.contains("**") {
                text = text.replace("**", "*");
            }
            // An unclosed bracket matches nothing.
            glob::Pattern::new(&text).ok()
        };
        Self {
            patterns: texts.iter().filter_map(compile).collect(),
            wildcards_match_dots: false,
        }
    }

    pub fn matching_dots(self) -> Self {
        Self {
            wildcards_match_dots: true,
            ..self
        }
    }

    pub fn matches(&self, name: &str) -> bool {
        let options = glob::MatchOptions {
            require_literal_leading_dot: !self.wildcards_match_dots,
            ..glob::MatchOptions::new()
        };
        self.patterns
            .iter()
            .any(|pattern| pattern.matches_with(name, options))
    }
}
