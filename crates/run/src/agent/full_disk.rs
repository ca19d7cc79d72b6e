//! Lets an agent whose disk is full sync its plugins, so that it gets the catalog that would make
//! room. They go to `rundir`, which is in memory, until there is room again.

use std::path::Path;

use bunraku_base::{Diagnostic, DiagnosticKind, Log, Result, error};
use bunraku_settings::{Settings, keys};
use bunraku_system::{Place, Status, create_folders, remove_if_present, write_private};

/// More than a file system keeps in an inode, or in the last block of another file.
const PROBE_SIZE: usize = 64 << 10;

/// `None` if the usual folders have room.
pub(super) fn settings_with_room(settings: &Settings, log: &dyn Log) -> Option<Settings> {
    let spare = settings.get(keys::RUNDIR).join("plugins");
    if !is_full(&settings.get(keys::VARDIR)) {
        if Status::of(&spare).is_ok_and(|status| status.is_some()) {
            let _ = Place::open(&spare).and_then(|place| place.remove_tree());
        }
        return None;
    }
    let library = spare.join("lib");
    let facts = spare.join("facts.d");
    // Copies, since the server may be out of reach.
    copy_tree(&settings.get(keys::PLUGINDEST), &library).ok()?;
    copy_tree(&settings.get(keys::PLUGINFACTDEST), &facts).ok()?;
    log.warn(error!(
        "the disk is full, so this run keeps its plugins in {}",
        spare.display()
    ));

    let usual = settings.get(keys::LIBDIR);
    let moved =
        settings
            .get(keys::FACTPATH)
            .into_iter()
            .map(|folder| match folder.strip_prefix(&usual) {
                Ok(rest) => library.join(rest),
                Err(_) => folder,
            });
    let fact_path = std::env::join_paths(moved).ok()?;
    let mut settings = settings.clone();
    settings.set(keys::FACTPATH, fact_path.to_str()?);
    settings.set(keys::LIBDIR, library.to_str()?);
    settings.set(keys::PLUGINDEST, library.to_str()?);
    settings.set(keys::PLUGINFACTDEST, facts.to_str()?);
    Some(settings)
}

/// Only a write tells: root may have a reserve, and a user a quota.
fn is_full(folder: &Path) -> bool {
    let probe = folder.join(".room");
    let written = write_private(&probe, &vec![1; PROBE_SIZE], 0o600);
    let _ = remove_if_present(&probe);
    written.is_err_and(|problem| problem.kind() == DiagnosticKind::DiskFull)
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    create_folders(to, 0o755)?;
    for entry in walkdir::WalkDir::new(from)
        .min_depth(1)
        .into_iter()
        .flatten()
    {
        let copy = to.join(entry.path().strip_prefix(from).unwrap_or(Path::new("")));
        if entry.file_type().is_dir() {
            create_folders(&copy, 0o755)?;
        } else if entry.file_type().is_file() {
            std::fs::copy(entry.path(), &copy)
                .map_err(|cause| Diagnostic::io("write", &copy, &cause))?;
        }
    }
    Ok(())
}
