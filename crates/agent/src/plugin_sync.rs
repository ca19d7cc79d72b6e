//! Makes a folder the same as one of the server's mounts.

use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use bunraku_apply::{FileQuery, FileServer};
use bunraku_base::{Diagnostic, Level, Result, Set, Str, bail, error};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_system::{Place, checksum, write_private};

use crate::RemoteFiles;

/// The settings that name each source and its folder, and whether files keep their modes.
const MOUNTS: [(&str, &str, bool); 2] = [
    ("pluginfactsource", "pluginfactdest", true),
    ("pluginsource", "plugindest", false),
];

/// Whether the server has this environment.
pub(crate) fn environment_exists(files: &RemoteFiles<'_>) -> Result<bool> {
    let source = files.servers.client.settings.text("pluginsource");
    let answer = files.describe(
        "file_metadatas",
        &source,
        &FileQuery::default(),
        &[("recurse", "false")],
    )?;
    answer.map_or(Ok(false), |mut answer| answer.text().map(|_| true))
}

/// With `ignore_plugin_errors`, each error is logged and the rest is still fetched.
pub(crate) fn run(files: &RemoteFiles<'_>) -> Result<()> {
    let settings = files.servers.client.settings;
    let ignore: Vec<Str> = settings
        .text("pluginsignore")
        .split_whitespace()
        .map(Str::from)
        .collect();
    MOUNTS
        .into_iter()
        .try_for_each(|(source, folder, keeps_modes)| {
            let mirror = Mirror {
                files,
                source: settings.text(source),
                root: settings.path(folder),
                keeps_modes,
                ignore: &ignore,
            };
            mirror.tolerate(mirror.update())
        })
}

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

    fn tolerate(&self, result: Result<()>) -> Result<()> {
        match result {
            Err(error)
                if self
                    .files
                    .servers
                    .client
                    .settings
                    .flag("ignore_plugin_errors") =>
            {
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
        tree.sort_by(|a, b| a.relative_path.cmp(&b.relative_path));
        make_folder(&self.root)?;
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
        let is_folder = file.kind == FileKind::Directory;
        let present = path.symlink_metadata().ok();
        let fitting = present.as_ref().filter(|old| {
            if is_folder {
                old.is_dir()
            } else {
                old.is_file()
            }
        });
        if present.is_some() && fitting.is_none() {
            remove(&path)?;
        }
        if is_folder {
            return if fitting.is_some() {
                Ok(())
            } else {
                make_folder(&path)
            };
        }
        // Code that others may write would be refused when it is to run.
        let mode = if self.keeps_modes {
            file.mode & 0o775
        } else {
            0o644
        };
        let matches =
            |content: &[u8]| checksum::of_bytes(file.checksum_type(), content) == file.checksum;
        let has_mode = fitting
            .is_some_and(|old| !self.keeps_modes || old.permissions().mode() & 0o7777 == mode);
        if has_mode && std::fs::read(&path).is_ok_and(|content| matches(&content)) {
            return Ok(());
        }
        let mut content = Vec::new();
        self.files.content(
            &format!("{}/{name}", self.source.trim_end_matches('/')),
            None,
            &mut content,
        )?;
        if !matches(&content) {
            bail!(
                "the plugin {name} that the server sent does not have the checksum that it announced"
            );
        }
        write_private(&path, &content, mode)?;
        self.say(Level::Notice, format_args!("Fetched {}", path.display()));
        Ok(())
    }

    fn purge(&self, wanted: &Set<PathBuf>) -> Result<()> {
        let mut folders = vec![self.root.clone()];
        while let Some(folder) = folders.pop() {
            for entry in folder
                .read_dir()
                .map_err(|cause| Diagnostic::io("list", &folder, &cause))?
                .flatten()
            {
                let path = entry.path();
                if wanted.contains(&path) {
                    folders.extend(
                        entry
                            .file_type()
                            .is_ok_and(|kind| kind.is_dir())
                            .then_some(path),
                    );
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
    if path.symlink_metadata().is_ok_and(|file| file.is_dir()) {
        place.remove_tree()
    } else {
        place.remove()
    }
}

fn make_folder(path: &Path) -> Result<()> {
    std::fs::DirBuilder::new()
        .recursive(true)
        .mode(0o755)
        .create(path)
        .map_err(|cause| Diagnostic::io("make", path, &cause))
}
