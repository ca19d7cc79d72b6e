//! Finds a Ruby, and keeps code that anyone could have planted from running.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Result, error};

/// Where Puppet's and OpenVox's packages keep their own Ruby, with the gems that modules may need.
const BUNDLED_FOLDER: &str = "/opt/puppetlabs/puppet/bin";
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/bin", "/usr/bin"];

fn is_world_writable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.permissions().mode() & 0o002 != 0)
}

/// `configured` if there is one, or else Puppet's own Ruby, or the first on `PATH` in a folder that
/// is safe.
pub fn find_ruby(configured: Option<&Path>) -> Option<PathBuf> {
    let is_program = |path: &Path| {
        path.metadata()
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if let Some(configured) = configured {
        return is_program(configured).then(|| configured.to_owned());
    }
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let folders = [BUNDLED_FOLDER.into()]
        .into_iter()
        .chain(std::env::split_paths(&on_path))
        .chain(SYSTEM_FOLDERS.map(PathBuf::from));
    let safe =
        folders.filter(|folder: &PathBuf| folder.is_absolute() && !is_world_writable(folder));
    safe.map(|folder| folder.join("ruby"))
        .find(|path| is_program(path))
}

/// Refuses a plugin if any user could have written it or replaced it.
pub fn check_not_world_writable(file: &Path) -> Result<()> {
    match [Some(file), file.parent()]
        .into_iter()
        .flatten()
        .find(|path| is_world_writable(path))
    {
        None => Ok(()),
        Some(open) => Err(error!(
            "refusing to run {}: every user may write to {}",
            file.display(),
            open.display()
        )
        .hint(format!("run: chmod o-w {}", open.display()))),
    }
}
