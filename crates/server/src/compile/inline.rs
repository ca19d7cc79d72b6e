//! Static catalogs: the metadata of the environment's own files travels in the catalog.

use std::path::{Path, PathBuf};

use bunraku_base::{OrderedMap, Result, Set, Str, bail, str_format};
use bunraku_catalog::{Catalog, FileMetadata, InlinedFiles, Resource};
use bunraku_fileserving::FileQuery;
use bunraku_value::Value;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::files::{Files, join_relative};

const SCHEME: &str = "puppet:///";
/// What must be encoded in the path of a `content_uri`.
const UNFIT: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b']');

pub(crate) fn inline_files(
    catalog: &mut Catalog,
    files: &Files<'_>,
    checksum_type: &str,
) -> Result<()> {
    let folder = files.environment.locate(&files.environment.options.folder);
    let root = folder
        .canonicalize()
        .unwrap_or_else(|_| folder.into_owned());
    let inliner = Inliner {
        files,
        root,
        checksum_type,
    };
    for resource in &catalog.resources {
        if resource.reference.type_name == "File" {
            inliner
                .inline(resource, &mut catalog.files)
                .map_err(|error| {
                    error
                        .context(&resource.reference)
                        .at(resource.location.clone())
                })?;
        }
    }
    Ok(())
}

struct Inliner<'a> {
    files: &'a Files<'a>,
    /// The environment's folder, without links.
    root: PathBuf,
    checksum_type: &'a str,
}

fn text(resource: &Resource, attribute: &str) -> Option<String> {
    resource.parameters.get(attribute).map(Value::to_string)
}

fn texts(resource: &Resource, attribute: &str) -> Vec<Str> {
    let values = resource
        .parameters
        .get(attribute)
        .into_iter()
        .flat_map(Value::flattened);
    values.map(|value| value.to_string().into()).collect()
}

/// `MOUNT/PATH` of a source that starts with [`SCHEME`].
fn served_path(source: &str) -> String {
    percent_decode_str(&source[SCHEME.len()..])
        .decode_utf8_lossy()
        .into_owned()
}

impl Inliner<'_> {
    fn inline(&self, resource: &Resource, inlined: &mut InlinedFiles) -> Result<()> {
        let sources = texts(resource, "source");
        let is_served_here =
            !sources.is_empty() && sources.iter().all(|source| source.starts_with(SCHEME));
        if !is_served_here || text(resource, "ensure").as_deref() == Some("absent") {
            return Ok(());
        }
        let title = resource.reference.title.clone();
        let query = self.query(resource);
        if let Some("true" | "remote") = text(resource, "recurse").as_deref() {
            let takes_all = text(resource, "sourceselect").as_deref() == Some("all");
            if let Some(trees) = self.trees(sources, &query, takes_all)? {
                inlined.recursive.insert(title, trees);
            }
        } else if let Some(metadata) = self.first_file(&sources, &query)? {
            inlined.single.insert(title, metadata);
        }
        Ok(())
    }

    /// What the agent would ask for.
    fn query(&self, resource: &Resource) -> FileQuery {
        let text = |attribute| text(resource, attribute);
        FileQuery {
            follows_links: text("links").as_deref() == Some("follow"),
            checksum_type: text("checksum")
                .as_deref()
                .unwrap_or(self.checksum_type)
                .into(),
            source_permissions: text("source_permissions")
                .as_deref()
                .unwrap_or("ignore")
                .into(),
            recurse_limit: text("recurselimit").and_then(|limit| limit.parse().ok()),
            max_files: text("max_files")
                .and_then(|limit| limit.parse().ok())
                .unwrap_or(0),
            ignore: texts(resource, "ignore"),
        }
    }

    /// Of the first source that exists. `None` if that one can't be pinned.
    fn first_file(&self, sources: &[Str], query: &FileQuery) -> Result<Option<FileMetadata>> {
        for source in sources {
            if let Some(mut found) = self.files.metadata(&served_path(source), query)? {
                found.source = Some(source.clone());
                return Ok(self.pinned(found));
            }
        }
        bail!(
            "no such source in the environment {}: {}",
            self.files.environment.name(),
            sources.join(", ")
        )
    }

    /// Each source's tree, without the paths that an earlier one has. `None` if there is no tree,
    /// or a file in one can't be pinned.
    fn trees(
        &self,
        sources: Vec<Str>,
        query: &FileQuery,
        takes_all: bool,
    ) -> Result<Option<OrderedMap<Str, Vec<FileMetadata>>>> {
        let mut trees = OrderedMap::default();
        let mut seen = Set::default();
        for source in sources {
            let Some(tree) = self.files.tree(&served_path(&source), query)? else {
                continue;
            };
            let pinned = tree.into_iter().map(|entry| self.pinned(entry));
            let Some(mut tree) = pinned.collect::<Option<Vec<_>>>() else {
                return Ok(None);
            };
            tree.retain(|entry| {
                let is_root = entry.relative_path.as_deref() == Some(".");
                is_root || seen.insert(entry.relative_path.clone())
            });
            trees.insert(source, tree);
            if !takes_all {
                break;
            }
        }
        Ok(Some(trees).filter(|trees| !trees.is_empty()))
    }

    /// Adds the `content_uri`, by which the agent asks for the file as it was at this `code_id`.
    /// `None` unless the file is in `files` of one of the environment's own modules, since old
    /// versions of nothing else are kept.
    fn pinned(&self, mut metadata: FileMetadata) -> Option<FileMetadata> {
        let inner = Path::new(metadata.path.as_str())
            .strip_prefix(&self.root)
            .ok()?;
        // As in modules/NAME/files.
        if inner.iter().nth(2)? != "files" {
            return None;
        }
        let path = join_relative(inner, &metadata);
        let encoded = utf8_percent_encode(path.to_str()?, UNFIT);
        metadata.content_uri = Some(str_format!("{SCHEME}{encoded}"));
        Some(metadata)
    }
}
