//! With `recurse`, each path below a folder becomes a resource of its own.

use std::collections::BTreeMap;
use std::path::Path;

use bunraku_base::{Level, Result, Str, bail, str_format};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_fileserving::local;
use bunraku_system::Kind;
use bunraku_types::builtin::file::Ensure;

use super::File;
use super::wanted::Recurse;
use crate::sources::Source;
use crate::{Context, Declaration};

/// The attributes that a folder does not pass on to the resources below it.
const NOT_INHERITED: [&str; 14] = [
    "name",
    "path",
    "ensure",
    "recurse",
    "recurselimit",
    "target",
    "alias",
    "source",
    "content",
    "checksum_value",
    "require",
    "before",
    "notify",
    "subscribe",
];

/// Past this many entries, recursion is slow enough to mention.
const MANY: usize = 1000;

/// The generated resources, by their path below the folder.
type Children = BTreeMap<Str, Declaration>;

impl File {
    pub(super) fn children(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let mut children = Children::new();
        if self.wanted.recurse == Recurse::Yes {
            local::visit(
                Path::new(self.wanted.path.as_str()),
                &self.wanted.query,
                &mut |relative, _, _| {
                    // The answer says whether to look inside.
                    Ok(relative == "." || self.child(&mut children, relative, cx).is_some())
                },
            )?;
        }
        if let Some(target) = self.wanted.targets.first().cloned() {
            self.mirror(&target, &mut children, cx)?;
        } else {
            self.copy(&mut children, cx)?;
        }
        if self.wanted.query.max_files == 0 && children.len() > MANY {
            let count = children.len();
            cx.say(
                Level::Warning,
                format_args!(
                    "recursion makes {count} resources; max_files => -1 accepts that in silence"
                ),
            );
        }
        let mut generated = Vec::with_capacity(children.len());
        for child in children.into_values() {
            if self.wanted.purge && !child.has("source") {
                generated.push(child.with("ensure", "absent"));
            } else {
                generated.push(child);
            }
        }
        Ok(generated)
    }

    /// The resource for a path below the folder, which is added if it is new. `None` for a path
    /// that a declared resource manages, or that lies below one.
    fn child<'c>(
        &self,
        children: &'c mut Children,
        relative: &str,
        cx: &Context,
    ) -> Option<&'c mut Declaration> {
        let full =
            |relative: &str| str_format!("{}/{relative}", self.wanted.path.trim_end_matches('/'));
        let mut paths = Path::new(relative)
            .ancestors()
            .filter_map(Path::to_str)
            .filter(|path| !path.is_empty());
        if paths.any(|path| cx.resources.get("File", &full(path)).is_some()) {
            return None;
        }
        Some(children.entry(relative.into()).or_insert_with(|| {
            let mut child = Declaration::new("file", &full(relative));
            if let Some(parent) = cx.declaration() {
                let inherited = parent
                    .parameters
                    .iter()
                    .filter(|(name, _)| !NOT_INHERITED.contains(&name.as_str()));
                child
                    .parameters
                    .extend(inherited.map(|(name, value)| (name.clone(), value.clone())));
                child.sensitive.clone_from(&parent.sensitive);
            }
            child
        }))
    }

    /// Adds a folder for each folder below `target`, and a link to everything else there.
    fn mirror(&mut self, target: &str, children: &mut Children, cx: &Context) -> Result<()> {
        if !target.starts_with('/') || !Path::new(target).exists() {
            bail!("recurse mirrors the target, and '{target}' is no absolute path that exists");
        }
        local::visit(
            Path::new(target),
            &self.wanted.query,
            &mut |relative, place, status| {
                if relative == "." {
                    return Ok(true);
                }
                let Some(child) = self.child(children, relative, cx) else {
                    return Ok(false);
                };
                if status.kind == Kind::Directory {
                    child.set("ensure", "directory".into());
                } else {
                    child.set("ensure", "link".into());
                    child.set("target", place.path().to_string_lossy().as_ref().into());
                }
                Ok(true)
            },
        )?;
        self.wanted.ensures = vec![Ensure::Directory];
        Ok(())
    }

    /// All that lies below a source, from a static catalog if it is there.
    fn tree(&self, source: &Source, cx: &Context) -> Result<Option<Vec<FileMetadata>>> {
        let inlined = cx
            .declaration()
            .and_then(|declared| cx.resources.inlined.recursive.get(declared.title()));
        match inlined {
            Some(trees) => Ok(trees
                .iter()
                .find(|(text, _)| Source::parse(text).is_ok_and(|known| known == *source))
                .map(|(_, tree)| tree.clone())),
            None => source.tree(&self.wanted.query, cx),
        }
    }

    /// Adds what the sources have. Of several that have a path, the first wins.
    fn copy(&mut self, children: &mut Children, cx: &Context) -> Result<()> {
        for source in self.wanted.sources.clone().unwrap_or_default() {
            let Some(tree) = self.tree(&source, cx)?.filter(|tree| !tree.is_empty()) else {
                continue;
            };
            let mut is_folder = true;
            for mut metadata in tree {
                let relative = metadata.relative_path.clone().unwrap_or_else(|| ".".into());
                if relative == "." {
                    is_folder = metadata.kind == FileKind::Directory;
                    self.origin.get_or_insert((source.clone(), metadata));
                    continue;
                }
                if relative
                    .split('/')
                    .any(|name| matches!(name, "" | "." | ".."))
                {
                    bail!(
                        "{} lists '{relative}', which is not a path below it",
                        source.shown()
                    );
                }
                if let Some(child) = self.child(children, &relative, cx)
                    && !child.has("source")
                {
                    child.set("source", str_format!("{}/{relative}", source.text()).into());
                    metadata.source = None;
                    child.metadata = Some(Box::new(metadata));
                }
            }
            if !self.wanted.all_sources || !is_folder {
                break;
            }
        }
        Ok(())
    }
}
