//! Makes the node's folders of plugins the same as the server's mounts.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Level, Result, Set, Str, bail, error};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_fileserving::{FileQuery, FileServer};
use bunraku_settings::keys;
use bunraku_system::{Kind, Place, Status, checksum, create_folders, write_private};

use crate::RemoteFiles;

const FOLDER_MODE: u32 = 0o755;

/// Whether the server has this environment.
pub(crate) fn environment_exists(files: &RemoteFiles<'_>) -> Result<bool> {
    let source = files.servers.client.settings.get(keys::PLUGINSOURCE);
    let query = FileQuery::default();
    let Some(answer) =
        files.describe("file_metadatas", &source, &query, &[("recurse", "false")])?
    else {
        return Ok(false);
    };
    answer.discard()?;
    Ok(true)
}

pub(crate) fn run(files: &RemoteFiles<'_>) -> Result<()> {
    let settings = files.servers.client.settings;
    let ignore: Vec<Str> = settings
        .get(keys::PLUGINSIGNORE)
        .split_whitespace()
        .map(Str::from)
        .collect();
    let external_facts = Mirror {
        files,
        source: settings.get(keys::PLUGINFACTSOURCE),
        root: settings.get(keys::PLUGINFACTDEST),
        // Some of them are programs.
        keeps_modes: true,
        ignore: &ignore,
    };
    let ruby = Mirror {
        files,
        source: settings.get(keys::PLUGINSOURCE),
        root: settings.get(keys::PLUGINDEST),
        keeps_modes: false,
        ignore: &ignore,
    };
    for mirror in [external_facts, ruby] {
        mirror.tolerate(mirror.update())?;
    }
    Ok(())
}

/// One mount, and the folder that follows it.
struct Mirror<'a> {
    files: &'a RemoteFiles<'a>,
    source: Str,
    root: PathBuf,
    keeps_modes: bool,
    ignore: &'a [Str],
}

impl Mirror<'_> {
    fn say(&self, level: Level, message: std::fmt::Arguments<'_>) {
        self.files.servers.client.log.say(level, message);
    }

    /// With `ignore_plugin_errors`, an error is only logged, and the rest is still fetched.
    fn tolerate(&self, result: Result<()>) -> Result<()> {
        let settings = self.files.servers.client.settings;
        match result {
            Err(error) if settings.get(keys::IGNORE_PLUGIN_ERRORS) => {
                self.say(Level::Error, format_args!("{error}"));
                Ok(())
            }
            other => other,
        }
    }

    fn update(&self) -> Result<()> {
        self.say(Level::Info, format_args!("Retrieving {}", self.source));
        let query = FileQuery {
            follows_links: true,
            source_permissions: if self.keeps_modes { "use" } else { "ignore" }.into(),
            max_files: -1,
            ignore: self.ignore.to_vec(),
            ..FileQuery::default()
        };
        let mut tree = self
            .files
            .tree(&self.source, &query)?
            .ok_or_else(|| error!("the server has no {}", self.source))?;
        // A folder then comes before what is in it.
        tree.sort_by(|a, b| a.relative_path.cmp(&b.relative_path));
        create_folders(&self.root, FOLDER_MODE)?;
        let mut wanted = Set::default();
        for file in &tree {
            let Some(name) = file.relative_path.as_deref().filter(|name| *name != ".") else {
                continue;
            };
            self.tolerate(self.fetch(name, file))?;
            wanted.insert(self.root.join(name));
        }
        self.purge(&wanted)
    }

    fn fetch(&self, name: &str, file: &FileMetadata) -> Result<()> {
        let path = self.root.join(name);
        let kind = if file.kind == FileKind::Directory {
            Kind::Directory
        } else {
            Kind::File
        };
        let mut present = Status::of(&path)?;
        if present.is_some_and(|old| old.kind != kind) {
            remove(&path)?;
            present = None;
        }
        if kind == Kind::Directory {
            return create_folders(&path, FOLDER_MODE);
        }
        // Code that others may write would be refused when it is to run.
        let mode = if self.keeps_modes {
            file.mode & 0o775
        } else {
            0o644
        };
        let is_announced =
            |content: &[u8]| checksum::of_bytes(file.checksum_type(), content) == file.checksum;
        let has_mode = present.is_some_and(|old| !self.keeps_modes || old.mode == mode);
        if has_mode && std::fs::read(&path).is_ok_and(|content| is_announced(&content)) {
            return Ok(());
        }
        let source = format!("{}/{name}", self.source.trim_end_matches('/'));
        let mut content = Vec::new();
        self.files.content(&source, None, &mut content)?;
        if !is_announced(&content) {
            bail!(
                "the plugin {name} that the server sent does not have the checksum that it \
                   announced"
            );
        }
        write_private(&path, &content, mode)?;
        self.say(Level::Notice, format_args!("Fetched {}", path.display()));
        Ok(())
    }

    /// Removes all that is neither wanted nor ignored.
    fn purge(&self, wanted: &Set<PathBuf>) -> Result<()> {
        let mut folders = vec![self.root.clone()];
        while let Some(folder) = folders.pop() {
            let entries = folder
                .read_dir()
                .map_err(|cause| Diagnostic::io("list", &folder, &cause))?;
            for entry in entries.flatten() {
                let path = entry.path();
                if wanted.contains(&path) {
                    if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        folders.push(path);
                    }
                } else if !self
                    .ignore
                    .iter()
                    .any(|name| entry.file_name() == name.as_str())
                {
                    remove(&path)?;
                    self.say(Level::Notice, format_args!("Removed {}", path.display()));
                }
            }
        }
        Ok(())
    }
}

fn remove(path: &Path) -> Result<()> {
    let place = Place::open(path)?;
    match place.status()? {
        Some(status) if status.kind == Kind::Directory => place.remove_tree(),
        _ => place.remove(),
    }
}
