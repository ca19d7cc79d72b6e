//! A private folder for plain text, which goes however this process ends.

use std::fs::{File, Permissions};
use std::io::PipeWriter;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, error};
use bunraku_system::{Child, Command, Stdio, accounts, may_write};
use tempfile::TempDir;

const PREFIX: &str = "bunraku-eyaml-";
/// Its input ends when this process does, even by SIGKILL. The editor may be saving just then, so
/// it tries twice.
const JANITOR: &str = r#"trap '' HUP INT TERM; read -r _; rm -rf -- "$1" || rm -rf -- "$1""#;

/// The editor's own swap and backup files land in it too.
pub struct Scratch {
    folder: TempDir,
    /// Tells other edits that the folder is in use.
    _lock: File,
    lifeline: Option<PipeWriter>,
    janitor: Child,
}

/// `TMPDIR` if that is set, and else memory rather than a disk.
fn holder() -> PathBuf {
    let named = ["TMPDIR", "XDG_RUNTIME_DIR"]
        .into_iter()
        .filter_map(std::env::var_os);
    let mut folders = named.map(PathBuf::from).chain(["/dev/shm".into()]);
    let usable =
        folders.find(|folder| folder.is_absolute() && folder.is_dir() && may_write(folder));
    usable.unwrap_or_else(|| "/tmp".into())
}

/// Removes what is left where a janitor has died with its process, as in a loss of power.
fn sweep(holder: &Path) {
    for entry in holder.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry
                .metadata()
                .is_ok_and(|status| status.is_dir() && status.uid() == accounts::effective_user());
        // An empty one may be new, and not locked yet.
        if is_ours
            && path
                .read_dir()
                .is_ok_and(|mut names| names.next().is_some())
            && File::open(&path).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            let _ = std::fs::remove_dir_all(&path);
        }
    }
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let holder = holder();
        sweep(&holder);
        let failed = |cause| Diagnostic::io("make a folder in", &holder, &cause);
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(&holder)
            .map_err(failed)?;
        let lock = File::open(folder.path()).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let not_started =
            |cause| error!("cannot start sh, to remove the plain text later: {cause}");
        let (reader, lifeline) = std::io::pipe().map_err(not_started)?;
        let janitor = Command::of(["/bin/sh", "-c", JANITOR, "sh"])
            .arg(folder.path())
            .spawn(reader.into(), Stdio::null(), Stdio::null())
            .map_err(not_started)?;
        Ok(Self {
            folder,
            _lock: lock,
            lifeline: Some(lifeline),
            janitor,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.lifeline = None;
        let _ = self.janitor.wait();
    }
}
