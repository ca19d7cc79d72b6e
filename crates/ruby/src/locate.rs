//! Finds a Ruby, and keeps code that anyone could have planted from running.

use std::path::{Path, PathBuf};

use bunraku_base::{OrderedSet, Result, error};
use bunraku_system::{is_executable, is_world_writable};

/// Where Puppet's and OpenVox's packages keep their own Ruby, with the gems that modules may need.
const BUNDLED_FOLDER: &str = "/opt/puppetlabs/puppet/bin";
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/bin", "/usr/bin"];

/// The first of the [`candidates`].
pub fn find_ruby(configured: Option<&Path>) -> Option<PathBuf> {
    candidates(configured).next()
}

/// `configured` alone if there is one. Or else Puppet's own Ruby, and then each on `PATH` in a
/// folder that is safe.
pub(crate) fn candidates(configured: Option<&Path>) -> impl Iterator<Item = PathBuf> + use<> {
    let mut programs = OrderedSet::from_iter(configured.map(PathBuf::from));
    if configured.is_none() {
        let on_path = std::env::var_os("PATH").unwrap_or_default();
        let mut folders = vec![PathBuf::from(BUNDLED_FOLDER)];
        folders.extend(std::env::split_paths(&on_path));
        folders.extend(SYSTEM_FOLDERS.map(PathBuf::from));
        folders.retain(|folder| folder.is_absolute() && !is_world_writable(folder));
        programs.extend(folders.iter().map(|folder| folder.join("ruby")));
    }
    programs
        .into_iter()
        .filter(|program| is_executable(program))
}

/// Refuses a plugin if any user could have written it or replaced it.
pub fn check_not_world_writable(file: &Path) -> Result<()> {
    let mut file_and_folder = file.ancestors().take(2);
    let Some(open) = file_and_folder.find(|path| is_world_writable(path)) else {
        return Ok(());
    };
    let open = open.display();
    let error = error!(
        "refusing to run {}: every user may write to {open}",
        file.display()
    );
    Err(error.hint(format!("run: chmod o-w {open}")))
}
