//! The mounts of `fileserver.conf`, which is read for each request.

use std::path::PathBuf;

use bunraku_agent::Settings;
use bunraku_apply::read_mounts;
use bunraku_base::{Result, bail, error};

pub(super) fn folder(settings: &dyn Settings, mount: &str, node: Option<&str>) -> Result<PathBuf> {
    let Some((_, folder)) = read_mounts(&settings.path("fileserverconfig"))?
        .into_iter()
        .find(|(name, _)| name == mount)
    else {
        let error = error!("the server has no mount '{}'", mount.escape_debug());
        return Err(
            error.hint("a module's file is puppet:///modules/MODULE/FILE; other mounts come from fileserver.conf")
        );
    };
    let template = folder.to_string_lossy();
    let mut pieces = template.split('%');
    let mut path = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = node.unwrap_or_default();
        let (host, domain) = name.split_once('.').unwrap_or((name, ""));
        let Some((letter, part)) = [('H', name), ('h', host), ('d', domain)]
            .into_iter()
            .find(|(letter, _)| piece.starts_with(*letter))
        else {
            path.extend(["%", piece]);
            continue;
        };
        // An empty part would open the folder above, with the files of all nodes.
        if part.is_empty() || part.starts_with('.') || part.contains('/') {
            bail!(
                "the mount '{mount}' needs %{letter}, which the name in the client's certificate does not give"
            );
        }
        path.extend([part, &piece[1..]]);
    }
    Ok(path.into())
}
