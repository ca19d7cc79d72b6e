//! With `recurse`, each path below a folder becomes a resource of its own.

use std::collections::BTreeMap;
use std::path::Path;

use bunraku_base::{Level, Result, Str, str_format};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_fileserving::local;
use bunraku_system::Kind;

use super::File;
use super::wanted::{Ensure, Recurse};
use crate::sources::Source;
use crate::{Context, Declaration};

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

/// By the path below the folder.
type Children = BTreeMap<Str, Declaration>;

impl File {
    pub(super) fn children(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let mut children = Children::new();
        if self.wanted.recurse == Recurse::Yes {
            local::visit(
                Path::new(self.wanted.path.as_str()),
                &self.wanted.query,
                &mut |relative, _, _| {
                    Ok(relative == "." || self.child(&mut children, relative, cx).is_some())
                },
            )?;
        }
        if let Some(target) = self.wanted.target.clone() {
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
        let purged = |child: Declaration| match self.wanted.purge
            && !child.has("source")
            && !child.has("ensure")
        {
            true => child.with("ensure", "absent"),
            false => child,
        };
        Ok(children.into_values().map(purged).collect())
    }

    /// `None` for a path that a declared resource manages, or that lies below one.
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

    /// Folders like those of `target`, and links to its files.
    fn mirror(&mut self, target: &str, children: &mut Children, cx: &Context) -> Result<()> {
        let mut exists = false;
        local::visit(
            Path::new(target),
            &self.wanted.query,
            &mut |relative, place, status| {
                exists = true;
                let Some(child) = (relative != ".")
                    .then(|| self.child(children, relative, cx))
                    .flatten()
                else {
                    return Ok(relative == ".");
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
        if exists {
            self.wanted.ensure = Some(Ensure::Directory);
        }
        Ok(())
    }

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

    fn copy(&mut self, children: &mut Children, cx: &Context) -> Result<()> {
        for source in self.wanted.sources.clone() {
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
                    bunraku_base::bail!(
                        "{} lists '{relative}', which is not a path below it",
                        source.shown()
                    );
                }
                if let Some(child) = self
                    .child(children, &relative, cx)
                    .filter(|child| !child.has("source"))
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
