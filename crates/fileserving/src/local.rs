//! Metadata and content of files on this machine.

use std::io::Write;
use std::path::Path;

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_system::{Kind, Place, Status, accounts, checksum};

use crate::FileQuery;

fn find(path: &Path, follows_links: bool) -> Result<Option<(Place, Status)>> {
    let place = if follows_links {
        Place::find_target(path)?
    } else {
        Place::find(path)?
    };
    let Some(place) = place else { return Ok(None) };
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
    let destination = match kind {
        FileKind::Link => Some(place.link_target()?),
        _ => None,
    };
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
    let Some((place, status)) = find(path, query.follows_links)? else {
        return Ok(None);
    };
    describe(path, &place, &status, query).map(Some)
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

/// Calls `look` for the root, as `.`, and for each path below it that the query admits. For a
/// folder, `look` answers whether to go into it.
pub fn visit(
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
    let ignored = bunraku_system::Patterns::new(&query.ignore);
    let mut count = 0;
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
    let Some((place, _)) = found else {
        return Ok(None);
    };
    let file = place.reader()?;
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
    std::io::copy(&mut reader, sink).map_err(|cause| Diagnostic::io("copy", path, &cause))?;
    Ok(())
}
