//! Keeping what is about to be replaced or removed.

use std::{fs, io};

use bunraku_base::{Diagnostic, Level, Result, bail, error};
use bunraku_fileserving::{BucketAddress, LocalBucket};
use bunraku_system::{Access, Kind, Place, Replacement, Status, accounts, checksum};

use super::File;
use crate::Context;

impl File {
    pub(super) fn back_up(&self, cx: &Context) -> Result<()> {
        let Some(backup) = &self.wanted.backup else {
            return Ok(());
        };
        let place = self.place()?;
        let Some(status) = place.status()? else {
            return Ok(());
        };
        let kept = match status.kind {
            Kind::File | Kind::Directory if backup.starts_with('.') => {
                keep_beside(&place, &status, backup)
            }
            Kind::File => keep_in_bucket(&place, backup, cx),
            Kind::Directory => place.descend(false, &mut |inner, status, _| {
                if status.kind == Kind::File {
                    keep_in_bucket(inner, backup, cx)?;
                }
                Ok(true)
            }),
            _ => Ok(()),
        };
        kept.map_err(|problem| problem.context("the backup failed, so nothing was replaced"))
    }
}

/// Copies a file, or moves a folder, to its own name with `suffix` added.
fn keep_beside(place: &Place, status: &Status, suffix: &str) -> Result<()> {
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
    if status.kind == Kind::Directory {
        return place.rename_to(&copy);
    }
    let mut replacement = Replacement::beside(&copy)?;
    let mut original = place.reader()?;
    copy_with_time(&mut original, replacement.file())
        .map_err(|cause| Diagnostic::io("write", copy.path(), &cause))?;
    let access = if accounts::is_root() {
        Access::of(status)
    } else {
        Access::mode(status.mode)
    };
    replacement.set_access(&copy, access)?;
    replacement.install(&copy)
}

fn copy_with_time(original: &mut fs::File, copy: &mut fs::File) -> io::Result<()> {
    io::copy(original, copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

/// Stores a file in the filebucket `name`: in its `path`, on its server, or else in the client's
/// own bucket.
fn keep_in_bucket(place: &Place, name: &str, cx: &Context) -> Result<()> {
    let path = place.path().to_string_lossy();
    let content = place.read()?;
    let mut folder = None;
    let mut address = BucketAddress::default();
    if let Some(bucket) = cx.resources.get("Filebucket", name) {
        folder = bucket.text("path")?;
        address = BucketAddress {
            server: bucket.text("server")?,
            port: bucket
                .integer("port")?
                .and_then(|port| port.try_into().ok()),
        };
    }
    let algorithm = &cx.options.digest_algorithm;
    match folder.as_deref() {
        None if address.server.is_none() && address.port.is_none() => {
            LocalBucket(cx.options.client_bucket.clone()).store(algorithm, &path, &content)?;
        }
        None | Some("false") => {
            let buckets = cx.services.buckets.ok_or_else(|| {
                error!("Filebucket[{name}] is on a server, which only the agent reaches")
            })?;
            buckets.store(
                &address,
                &path,
                &checksum::of_bytes(algorithm, &content),
                &content,
            )?;
        }
        Some(folder) => {
            LocalBucket(folder.into()).store(algorithm, &path, &content)?;
        }
    }
    cx.say(
        Level::Info,
        format_args!("kept {path} in the bucket {name}"),
    );
    Ok(())
}
