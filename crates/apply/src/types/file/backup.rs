//! Keeping what is about to be replaced or removed.

use std::{fs, io};

use bunraku_base::{Diagnostic, Level, Result, bail, error};
use bunraku_fileserving::{BucketAddress, LocalBucket};
use bunraku_system::{Access, Kind, Place, Replacement, Status, accounts, checksum, create_link};
use bunraku_value::Value;

use super::File;
use crate::Context;

impl File {
    /// Keeps a file. A backup beside the path also keeps what a link there leads to.
    pub(super) fn back_up_file(&self, place: &Place, cx: &Context) -> Result<()> {
        let Some(backup) = &self.wanted.backup else {
            return Ok(());
        };
        if !backup.starts_with('.') {
            return match place.status()? {
                Some(status) if status.kind == Kind::File => {
                    keep_in_bucket(place, backup, cx).map_err(explain)
                }
                _ => Ok(()),
            };
        }
        // Nothing is lost with a link that can't, or may not, be followed.
        let Ok(Some(original)) = Place::find_target(place.path()) else {
            return Ok(());
        };
        let is_link = place.status()?.is_some_and(|own| own.kind == Kind::Link);
        let kept = match original.status()? {
            Some(status) if status.kind == Kind::File => {
                beside(place, backup).and_then(|copy| copy_file(&original, &status, &copy))
            }
            Some(status) if status.kind == Kind::Directory && is_link => {
                beside(place, backup).and_then(|copy| copy_folder(&original, &status, &copy))
            }
            _ => Ok(()),
        };
        kept.map_err(explain)
    }

    /// Moves a folder aside, or stores each file below it in the bucket.
    pub(super) fn back_up_folder(&self, place: &Place, cx: &Context) -> Result<()> {
        let kept = match &self.wanted.backup {
            None => Ok(()),
            Some(suffix) if suffix.starts_with('.') => beside(place, suffix).and_then(|aside| {
                if aside.status()?.is_some() {
                    aside.remove()?;
                }
                place.rename_to(&aside)
            }),
            Some(bucket) => place.descend(false, &mut |inner, status, _| {
                if status.kind == Kind::File {
                    keep_in_bucket(inner, bucket, cx)?;
                }
                Ok(true)
            }),
        };
        kept.map_err(explain)
    }
}

fn explain(problem: Diagnostic) -> Diagnostic {
    problem.context("the backup failed, so nothing was replaced")
}

/// The name of `place` with `suffix` added.
fn beside(place: &Place, suffix: &str) -> Result<Place> {
    let mut name = place.path().file_name().unwrap_or_default().to_owned();
    name.push(suffix);
    let copy = place.sibling(name)?;
    if copy
        .status()?
        .is_some_and(|old| old.kind == Kind::Directory)
    {
        bail!(
            "the folder {} is an earlier backup, and is not removed",
            copy.path().display()
        );
    }
    Ok(copy)
}

/// Copies all that is below as well, with its owners and modes.
fn copy_folder(original: &Place, status: &Status, copy: &Place) -> Result<()> {
    if copy.status()?.is_some() {
        copy.remove()?;
    }
    // Each folder stays private until all is in it.
    copy.make_directory(0o700)?;
    let identity = |status: Status| (status.device, status.inode);
    let own = copy.status()?.map(identity);
    let mut folders = vec![(copy.path().to_owned(), *status)];
    original.descend(false, &mut |inner, status, _| {
        // The copy may lie within the folder.
        if Some(identity(status)) == own {
            return Ok(false);
        }
        let relative = inner
            .path()
            .strip_prefix(original.path())
            .unwrap_or(inner.path());
        let twin = Place::open(copy.path().join(relative))?;
        match status.kind {
            Kind::File => copy_file(inner, &status, &twin)?,
            Kind::Link if accounts::is_root() => {
                twin.replace_with_link(&inner.link_target()?, status.owner, status.group)?
            }
            Kind::Link => create_link(inner.link_target()?.as_ref(), twin.path())
                .map_err(|cause| Diagnostic::io("create", twin.path(), &cause))?,
            Kind::Directory => {
                twin.make_directory(0o700)?;
                folders.push((twin.path().to_owned(), status));
            }
            // These hold no content.
            _ => {}
        }
        Ok(true)
    })?;
    for (path, status) in folders.into_iter().rev() {
        let folder = Place::open(path)?;
        if accounts::is_root() {
            folder.set_owner(Some(status.owner), Some(status.group))?;
        }
        folder.set_mode(status.mode)?;
    }
    Ok(())
}

fn copy_file(original: &Place, status: &Status, copy: &Place) -> Result<()> {
    let mut replacement = Replacement::beside(copy)?;
    let mut original = original.reader()?;
    copy_with_time(&mut original, replacement.file())
        .map_err(|cause| Diagnostic::io("write", copy.path(), &cause))?;
    let access = if accounts::is_root() {
        Access::of(status)
    } else {
        Access::mode(status.mode)
    };
    replacement.set_access(copy, access)?;
    replacement.install(copy)
}

fn copy_with_time(original: &mut fs::File, copy: &mut fs::File) -> io::Result<()> {
    io::copy(original, copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

/// Stores a file in the filebucket `name`: in its `path`, with `path => false` on its server, or
/// else in the client's own bucket.
fn keep_in_bucket(place: &Place, name: &str, cx: &Context) -> Result<()> {
    let path = place.path().to_string_lossy();
    let content = place.reader()?;
    let algorithm = &cx.options.digest_algorithm;
    let bucket = cx.resources.get("Filebucket", name);
    match (bucket, bucket.and_then(|bucket| bucket.get("path"))) {
        (Some(bucket), Some(Value::Bool(false))) => {
            let buckets = cx.services.buckets.ok_or_else(|| {
                error!("Filebucket[{name}] is on a server, which only the agent reaches")
            })?;
            let address = BucketAddress {
                server: bucket.text("server")?,
                port: bucket
                    .integer("port")?
                    .and_then(|port| port.try_into().ok()),
            };
            let checksum = checksum::of_place(algorithm, place)?.unwrap_or_default();
            buckets.store(&address, &path, &checksum, &content)?;
        }
        (_, folder) => {
            let folder = match folder.and_then(Value::as_str) {
                Some(folder) => folder.into(),
                None => cx.options.client_bucket.clone(),
            };
            LocalBucket(folder).store(algorithm, &path, content)?;
        }
    }
    cx.say(
        Level::Info,
        format_args!("kept {path} in the bucket {name}"),
    );
    Ok(())
}
