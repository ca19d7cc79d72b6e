//! `fileserver.conf`.

use std::path::{Path, PathBuf};

use bunraku_base::{Location, Result, Source, error};

/// A section of the file, which serves a folder as `puppet:///NAME`.
#[derive(Debug)]
pub struct Mount {
    pub name: String,
    pub folder: PathBuf,
}

/// There are none without the file.
pub fn read_mounts(file: &Path) -> Result<Vec<Mount>> {
    let mut mounts = Vec::new();
    if !file.is_file() {
        return Ok(mounts);
    }
    let source = Source::read_lines(file)?;
    let mut section = "";
    for (line, number) in source.text().lines().zip(1..) {
        let line = line.split('#').next().unwrap_or_default().trim();
        if let Some(name) = line
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            section = name;
            continue;
        }
        match line.split_once(char::is_whitespace) {
            Some(("path", folder)) => mounts.push(Mount {
                name: section.into(),
                folder: folder.trim().into(),
            }),
            // Puppet has dropped these, and so auth.conf alone says who may read a mount.
            Some(("allow" | "allow_ip" | "deny" | "deny_ip", _)) => {}
            None if line.is_empty() => {}
            _ => {
                let place = Location::Line {
                    file: source.name().clone(),
                    line: number,
                };
                return Err(error!("expected '[mount]' or 'path FOLDER'").at(place));
            }
        }
    }
    Ok(mounts)
}
