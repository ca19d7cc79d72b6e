//! Where an environment keeps the file for a name.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, error};
use bunraku_system::Release;

use super::Environment;

/// A folder of a module that holds code in the language.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CodeFolder {
    Manifests,
    Functions,
    Types,
}

impl CodeFolder {
    pub fn name(self) -> &'static str {
        match self {
            Self::Manifests => "manifests",
            Self::Functions => "functions",
            Self::Types => "types",
        }
    }
}

impl Environment {
    /// Where `name` would be defined. The environment itself has the namespace `environment`, and
    /// functions and types without any, but no classes.
    pub(crate) fn code_path(&self, folder: CodeFolder, name: &str) -> Option<PathBuf> {
        if !name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))
        {
            return None;
        }
        let file = |root: &Path, inner: &str| {
            root.join(folder.name())
                .join(inner.replace("::", "/") + ".pp")
        };
        let modules = self.modules();
        let own = &self.options.folder;
        Some(match (folder, name.split_once("::")) {
            (CodeFolder::Manifests, None) => file(modules.root(name)?, "init"),
            // `init.pp` is for the module's own name only.
            (CodeFolder::Manifests, Some((_, "init"))) => return None,
            (CodeFolder::Manifests, Some((module, inner))) => file(modules.root(module)?, inner),
            (CodeFolder::Types, None) if let Some(root) = modules.root(name) => {
                file(root, "init_typeset")
            }
            (_, None | Some(("environment", _))) => file(own, name),
            (_, Some((module, inner))) => file(modules.root(module)?, inner),
        })
    }

    /// The other way: the name that a file is loaded for, if it lies in a module of the modulepath.
    pub fn namespace_of(&self, file: &Path) -> Option<String> {
        let file = std::path::absolute(file).ok()?.with_extension("");
        let inside = self
            .modulepath
            .iter()
            .find_map(|folder| file.strip_prefix(folder).ok())?;
        let parts: Vec<_> = inside
            .iter()
            .map(|part| part.to_str())
            .collect::<Option<_>>()?;
        match parts.as_slice() {
            [module, "manifests" | "plans", "init"] | [module, "types", "init_typeset"] => {
                Some(module.to_lowercase())
            }
            [
                module,
                "manifests" | "functions" | "types" | "plans",
                rest @ ..,
            ] => Some(format!("{module}::{}", rest.join("::")).to_lowercase()),
            _ => None,
        }
    }

    /// Adds to the error about an unknown name where its file would be.
    pub(crate) fn say_where_expected(
        &self,
        error: Diagnostic,
        folder: CodeFolder,
        name: &str,
    ) -> Diagnostic {
        if let Some(path) = self.code_path(folder, name) {
            return error.hint(format!("it would be in {}", path.display()));
        }
        let module = name.split("::").next().unwrap_or(name);
        let folders: Vec<_> = self
            .modulepath
            .iter()
            .map(|folder| folder.to_string_lossy())
            .collect();
        error
            .suggest(module, self.modules().iter().map(|(name, _)| name))
            .hint(format!(
                "there is no module '{module}' in {}",
                folders.join(":")
            ))
    }

    /// The file that `module/path` or an absolute path names, if it exists. `folder` is `files` or
    /// `templates`.
    pub fn find_file(&self, folder: &str, name: &str) -> Result<Option<PathBuf>> {
        let named = self.modules().file(folder, name)?;
        Ok(named.filter(|path| self.locate(path).exists()))
    }

    /// The path to open, so that a compile stays in one release if the environment is a link.
    pub fn locate<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        self.release().locate(path)
    }

    pub fn release(&self) -> &Release {
        self.files.release()
    }

    /// The files of a main manifest, in order.
    pub(super) fn main_files(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let path = path.to_owned();
        self.files.search(move |release| {
            let found = manifests_under(&release.locate(&path))?.into_iter();
            Ok(found.map(|file| release.name(file)).collect())
        })
    }

    /// As `find_file`, with an error that says where the file would be.
    pub fn existing_file(&self, folder: &str, name: &str) -> Result<PathBuf> {
        if let Some(path) = self.find_file(folder, name)? {
            return Ok(path);
        }
        let hint = match self.modules().file(folder, name)? {
            Some(path) => format!("there is no {}", path.display()),
            None => format!(
                "write 'module/path' for a file under that module's '{folder}', or an absolute path"
            ),
        };
        let error = error!("cannot find '{name}' among the {folder} of the modules").hint(hint);
        let noun = folder.trim_end_matches('s');
        Err(error.phrased(format_args!("Could not find {noun} '{name}'")))
    }
}

/// `path` itself if it is a file, or the `.pp` files below it, sorted by their paths as text.
pub fn manifests_under(path: &Path) -> Result<Vec<PathBuf>> {
    match path.metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        Err(cause) => return Err(Diagnostic::io("read", path, &cause)),
        Ok(metadata) if !metadata.is_dir() => return Ok(vec![path.to_owned()]),
        Ok(_) => {}
    }
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path)
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry.map_err(|cause| error!("cannot list the manifests: {cause}"))?;
        let file = entry.into_path();
        if file.extension().is_some_and(|extension| extension == "pp") && !file.is_dir() {
            files.push(file);
        }
    }
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}
