//! The lock files that Puppet's agent and this one both honour.

use std::fs::File;
use std::path::{Path, PathBuf};

use bunraku_apply::system::write_private;
use bunraku_base::{Diagnostic, Result};
use bunraku_value::{Value, hash, json};

use crate::Settings;

/// A file that holds this process's number, until this is dropped.
pub struct PidLock(PathBuf);

impl PidLock {
    /// The lock, or the number of the live process that has it. One that a dead process left is taken over.
    pub fn take(path: &Path) -> Result<std::result::Result<Self, u32>> {
        let folder = path.parent().unwrap_or(path);
        // Two that find the same stale file must not both take it over.
        let guard = std::fs::create_dir_all(folder).and_then(|()| File::open(folder));
        let _guard = guard
            .and_then(|guard| guard.lock().map(|()| guard))
            .map_err(|cause| Diagnostic::io("lock", path, &cause))?;
        if let Some(other) =
            Self::holder(path).filter(|&holder| holder != std::process::id() && is_agent(holder))
        {
            return Ok(Err(other));
        }
        write_private(path, std::process::id().to_string().as_bytes(), 0o644)?;
        Ok(Ok(Self(path.into())))
    }

    pub fn holder(path: &Path) -> Option<u32> {
        std::fs::read_to_string(path).ok()?.trim().parse().ok()
    }

    /// For a process that must end at once. A file of another process stays.
    pub fn release(path: &Path) {
        if Self::holder(path) == Some(std::process::id()) {
            let _ = std::fs::remove_file(path);
        }
    }
}

impl Drop for PidLock {
    fn drop(&mut self) {
        Self::release(&self.0);
    }
}

/// After a restart, the number may have gone to some other program.
fn is_agent(pid: u32) -> bool {
    match std::fs::read(format!("/proc/{pid}/cmdline")) {
        Ok(line) => ["puppet", "bunraku"]
            .iter()
            .any(|name| String::from_utf8_lossy(&line).contains(name)),
        Err(_) => {
            let pid = i32::try_from(pid)
                .ok()
                .and_then(rustix::process::Pid::from_raw);
            pid.is_some_and(|pid| {
                rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH)
            })
        }
    }
}

/// The file that `agent --disable` writes.
pub struct Disabled(PathBuf);

impl Disabled {
    pub fn of(settings: &dyn Settings) -> Self {
        Self(settings.path("agent_disabled_lockfile"))
    }

    /// None if the agent is enabled.
    pub fn reason(&self) -> Option<String> {
        let content = self
            .0
            .exists()
            .then(|| json::parse(&std::fs::read_to_string(&self.0).ok()?, "").ok())?;
        Some(
            content
                .as_ref()
                .and_then(|lock| lock.get("disabled_message"))
                .map(Value::to_string)
                .unwrap_or_default(),
        )
    }

    /// The reason of whoever came first stays.
    pub fn disable(&self, reason: &str) -> Result<()> {
        if self.0.exists() {
            return Ok(());
        }
        write_private(
            &self.0,
            json::to_string(&hash! { "disabled_message" => reason }.into())?.as_bytes(),
            0o644,
        )
    }

    pub fn enable(&self) -> Result<()> {
        crate::enrol::remove(&self.0).map(drop)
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
            drop(PidLock::take(&path).unwrap().unwrap());
            assert!(!path.exists());
        }
    }
}
