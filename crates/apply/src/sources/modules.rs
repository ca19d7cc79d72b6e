//! `puppet:///modules/…` without a server: the `files` folders of the modules at hand.

use std::io::Write;
use std::path::{Path, PathBuf};

use bunraku_base::{Location, Result, Source, bail, error};
use bunraku_catalog::FileMetadata;

use super::local;
use crate::{FileQuery, FileServer};

#[derive(Debug, Default)]
pub struct ModuleFiles {
    /// The folders that hold modules.
    pub module_path: Vec<PathBuf>,
    /// The mounts of `fileserver.conf`, by name.
    pub mounts: Vec<(String, PathBuf)>,
}

/// The sections of `fileserver.conf`, each with its `path`. There are none without the file.
pub fn read_mounts(file: &Path) -> Result<Vec<(String, PathBuf)>> {
    let Some(source) = file
        .is_file()
        .then(|| Source::read_lines(file))
        .transpose()?
    else {
        return Ok(Vec::new());
    };
    let mut section = "";
    let mut mounts = Vec::new();
    for (line, number) in source
        .text()
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default().trim())
        .zip(1..)
    {
        let is_heading = line
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .map(|name| section = name)
            .is_some();
        match line
            .split_once(char::is_whitespace)
            .map(|(key, value)| (key, value.trim()))
        {
            Some(("path", path)) => mounts.push((section.to_owned(), path.into())),
            // Puppet has dropped these, and so auth.conf alone says who may read a mount.
            Some(("allow" | "allow_ip" | "deny" | "deny_ip", _)) => {}
            _ if is_heading || line.is_empty() => {}
            _ => {
                return Err(
                    error!("expected '[mount]' or 'path FOLDER'").at(Location::Line {
                        file: source.name().clone(),
                        line: number,
                    }),
                );
            }
        }
    }
    Ok(mounts)
}

impl ModuleFiles {
    fn locate(&self, url: &str) -> Result<Option<PathBuf>> {
        let Some(path) = url.strip_prefix("puppet:///") else {
            bail!(
                "{url} names a server, and only the agent asks servers for files; write puppet:///"
            );
        };
        let mut names = path.split('/').filter(|name| !name.is_empty());
        if names.clone().any(|name| name == "..") {
            bail!("{url} has '..' in it, which a source may not");
        }
        let folder = match names.next().unwrap_or_default() {
            mount @ ("modules" | "scripts") => {
                let name = names.next().unwrap_or_default();
                let module = self
                    .module_path
                    .iter()
                    .map(|folder| folder.join(name))
                    .find(|module| module.is_dir());
                module.map(|module| module.join(if mount == "modules" { "files" } else { mount }))
            }
            mount => match self.mounts.iter().find(|(name, _)| name == mount) {
                Some((_, folder)) => Some(folder.clone()),
                None => bail!(
                    "{url} names the mount '{mount}', which does not exist; a module's file is puppet:///modules/MODULE/FILE"
                ),
            },
        };
        // The code is trusted, and so are the links that lead to it.
        let folder = folder.and_then(|folder| Path::canonicalize(&folder).ok());
        Ok(folder.map(|folder| names.fold(folder, |path, name| path.join(name))))
    }
}

impl FileServer for ModuleFiles {
    fn metadata(&self, url: &str, query: &FileQuery) -> Result<Option<FileMetadata>> {
        self.locate(url)?
            .map_or(Ok(None), |path| local::metadata(&path, query))
    }

    fn tree(&self, url: &str, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>> {
        self.locate(url)?
            .map_or(Ok(None), |path| local::tree(&path, query))
    }

    fn content(&self, url: &str, _content_uri: Option<&str>, sink: &mut dyn Write) -> Result<()> {
        local::content(
            &self
                .locate(url)?
                .ok_or_else(|| error!("the source {url} has gone"))?,
            sink,
        )
    }
}
