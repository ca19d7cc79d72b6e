//! `puppet:///modules/…` without a server: the `files` folders of the modules at hand.

use std::io::Write;
use std::path::{Path, PathBuf};

use bunraku_base::{Result, bail, error};
use bunraku_catalog::FileMetadata;

use crate::{FileQuery, FileServer, Mount, local};

#[derive(Debug, Default)]
pub struct ModuleFiles {
    /// The folders that hold modules.
    pub module_path: Vec<PathBuf>,

    pub mounts: Vec<Mount>,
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
            mount => {
                let known = self.mounts.iter().find(|known| known.name == mount);
                known.map(|known| known.folder.clone())
            }
        };
        // The code is trusted, and so are the links that lead to it.
        let folder = folder.and_then(|folder| Path::canonicalize(&folder).ok());
        let path = folder.map(|folder| names.fold(folder, |path, name| path.join(name)));
        // A broken link is no source.
        Ok(path.filter(|path| path.exists()))
    }
}

impl FileServer for ModuleFiles {
    fn metadata(&self, url: &str, query: &FileQuery) -> Result<Option<FileMetadata>> {
        let Some(path) = self.locate(url)? else {
            return Ok(None);
        };
        local::metadata(&path, query)
    }

    fn tree(&self, url: &str, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>> {
        let Some(path) = self.locate(url)? else {
            return Ok(None);
        };
        local::tree(&path, query)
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
