//! Finding a program.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Whether it is a regular file that someone may run.
pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Whether it is a regular file that this user may run.
pub fn may_execute(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

/// The first executable of that name in `folders`. An absolute path is only checked.
pub fn which_in(
    program: &str,
    folders: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Option<PathBuf> {
    if program.starts_with('/') {
        return is_executable(program.as_ref()).then(|| program.into());
    }
    folders
        .into_iter()
        .map(|folder| folder.as_ref().join(program))
        .find(|path| is_executable(path))
}

/// Like [`which_in`], with the folders written as in `PATH`.
pub fn which(program: &str, search_path: &str) -> Option<PathBuf> {
    which_in(
        program,
        search_path.split(':').filter(|folder| !folder.is_empty()),
    )
}
