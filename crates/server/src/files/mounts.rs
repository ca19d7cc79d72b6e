//! The mounts of `fileserver.conf`, which is read for each request.

use std::path::PathBuf;

use bunraku_base::{Result, bail, error};
use bunraku_fileserving::read_mounts;
use bunraku_settings::{Settings, keys};

/// The mount's folder, with `%H`, `%h` and `%d` replaced by the node's name, host and domain.
pub(super) fn folder(settings: &Settings, name: &str, node: Option<&str>) -> Result<PathBuf> {
    let mounts = read_mounts(&settings.get(keys::FILESERVERCONFIG))?;
    let Some(mount) = mounts.iter().find(|mount| mount.name == name) else {
        let error = error!("the server has no mount '{}'", name.escape_debug());
        return Err(error.hint(
            "a module's file is puppet:///modules/MODULE/FILE; \
             other mounts come from fileserver.conf",
        ));
    };
    let node = node.unwrap_or_default();
    let (host, domain) = node.split_once('.').unwrap_or((node, ""));
    let template = mount.folder.to_string_lossy();
    let mut pieces = template.split('%');
    let mut path = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (letter, part) = match piece.chars().next() {
            Some('H') => ('H', node),
            Some('h') => ('h', host),
            Some('d') => ('d', domain),
            _ => {
                path.extend(["%", piece]);
                continue;
            }
        };
        // An empty part would open the folder above, with the files of all nodes.
        if part.is_empty() || part.starts_with('.') || part.contains('/') {
            bail!(
                "the mount '{name}' needs %{letter}, which the name in the client's certificate \
                 does not give"
            );
        }
        path.extend([part, &piece[1..]]);
    }
    Ok(path.into())
}
