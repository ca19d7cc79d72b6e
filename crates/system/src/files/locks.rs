//! Locks between processes.

use std::fs::File;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, DiagnosticKind, Result};

use crate::{process, write_private};

/// The kernel's lock on a folder, held until this is dropped or the process dies.
pub struct FolderLock {
    _folder: File,
}

impl FolderLock {
    /// Waits until no other process or thread has it.
    pub fn take(folder: &Path) -> Result<Self> {
        let failed = |cause| Diagnostic::io("lock", folder, &cause);
        let handle = File::open(folder).map_err(failed)?;
        handle.lock().map_err(failed)?;
        Ok(Self { _folder: handle })
    }
}

/// A file that holds this process's number until this is dropped. Puppet honours the same files.
pub struct PidLock {
    path: PathBuf,
    /// On a full disk this stands in for the file, and the next process waits for it.
    _folder: Option<FolderLock>,
}

pub enum LockAttempt {
    Taken(PidLock),
    /// With the number of the live process that has it.
    HeldBy(u32),
}

impl PidLock {
    /// A lock that a dead process left is taken over.
    pub fn take(path: &Path) -> Result<LockAttempt> {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).map_err(|cause| Diagnostic::io("lock", path, &cause))?;
        // Two processes that find the same stale file must not both take it over.
        let folder_lock = FolderLock::take(folder)?;
        let own = std::process::id();
        if let Some(holder) = Self::live_holder(path)
            && holder != own
        {
            return Ok(LockAttempt::HeldBy(holder));
        }
        let kept = match write_private(path, own.to_string().as_bytes(), 0o644) {
            Ok(()) => None,
            Err(problem) if problem.kind() == DiagnosticKind::DiskFull => Some(folder_lock),
            Err(problem) => return Err(problem),
        };
        Ok(LockAttempt::Taken(Self {
            path: path.into(),
            _folder: kept,
        }))
    }

    /// The number in the file, whether or not that process lives.
    pub fn holder(path: &Path) -> Option<u32> {
        std::fs::read_to_string(path).ok()?.trim().parse().ok()
    }

    /// The process that has the lock, if it lives.
    pub fn live_holder(path: &Path) -> Option<u32> {
        Self::holder(path).filter(|holder| is_puppet_or_bunraku(*holder))
    }

    /// For a process that must exit without dropping its locks. Another process's file stays.
    pub fn release(path: &Path) {
        if Self::holder(path) == Some(std::process::id()) {
            let _ = std::fs::remove_file(path);
        }
    }
}

impl Drop for PidLock {
    fn drop(&mut self) {
        Self::release(&self.path);
    }
}

/// After a restart of the machine, the number may have gone to some other program.
fn is_puppet_or_bunraku(holder: u32) -> bool {
    match process::command_line(holder) {
        Some(line) => line.contains("puppet") || line.contains("bunraku"),
        None => process::exists(holder),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_that_a_killed_run_left_is_taken_over() {
        let yard = tempfile::tempdir().unwrap();
        let path = yard.path().join("lock");
        // No process has such a number.
        for left in ["2000000000", "", "half"] {
            std::fs::write(&path, left).unwrap();
            assert!(matches!(PidLock::take(&path), Ok(LockAttempt::Taken(_))));
            assert!(!path.exists());
        }
    }
}
