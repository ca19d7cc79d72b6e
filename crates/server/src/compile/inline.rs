//! Static catalogs: the metadata of the environment's own files travels in the catalog.

use std::path::Path;

use bunraku_apply::FileQuery;
use bunraku_base::{OrderedMap, Result, Set, Str, bail, str_format};
use bunraku_catalog::{Catalog, FileMetadata, InlinedFiles, Resource};
use bunraku_value::Value;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::files::Files;

const SCHEME: &str = "puppet:///";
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
    let folder = &files.environment.options.folder;
    let inliner = Inliner {
        files,
        root: &folder.canonicalize().unwrap_or_else(|_| folder.clone()),
        checksum_type,
    };
    for resource in catalog
        .resources
        .iter()
        .filter(|resource| resource.reference.type_name == "File")
    {
        let inlined = inliner.inline(resource, &mut catalog.files);
        inlined.map_err(|error| {
            error
                .context(&resource.reference)
                .at(resource.location.clone())
        })?;
    }
    Ok(())
}

struct Inliner<'a> {
    files: &'a Files<'a>,
    root: &'a Path,
    checksum_type: &'a str,
}

impl Inliner<'_> {
    /// None unless the file is in the `files` of one of the environment's own modules, of which alone versions are kept.
    fn pinned(&self, metadata: FileMetadata) -> Option<FileMetadata> {
        let inner = Path::new(metadata.path.as_str())
            .strip_prefix(self.root)
            .ok()?;
        inner.iter().nth(2).filter(|folder| *folder == "files")?;
        let whole = metadata
            .relative_path
            .as_deref()
            .filter(|path| *path != ".")
            .map_or(inner.into(), |path| inner.join(path));
        let content_uri = Some(str_format!(
            "{SCHEME}{}",
            utf8_percent_encode(whole.to_str()?, UNFIT)
        ));
        Some(FileMetadata {
            content_uri,
            ..metadata
        })
    }

    fn inline(&self, resource: &Resource, into: &mut InlinedFiles) -> Result<()> {
        let text = |name: &str| resource.parameters.get(name).map(Value::to_string);
        let list = |name: &str| {
            Vec::from_iter(
                resource
                    .parameters
                    .get(name)
                    .into_iter()
                    .flat_map(Value::flattened)
                    .map(|each| Str::from(each.to_string())),
            )
        };
        let sources = list("source");
        let title = resource.reference.title.clone();
        if sources.is_empty()
            || !sources.iter().all(|source| source.starts_with(SCHEME))
            || text("ensure").as_deref() == Some("absent")
        {
            return Ok(());
        }
        let query = FileQuery {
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
            ignore: list("ignore"),
        };
        let path = |source: &str| {
            percent_decode_str(&source[SCHEME.len()..])
                .decode_utf8_lossy()
                .into_owned()
        };
        if !matches!(text("recurse").as_deref(), Some("true" | "remote")) {
            for source in &sources {
                if let Some(found) = self.files.metadata(&path(source), &query)? {
                    into.single.extend(self.pinned(found).map(|found| {
                        (
                            title,
                            FileMetadata {
                                source: Some(source.clone()),
                                ..found
                            },
                        )
                    }));
                    return Ok(());
                }
            }
            bail!(
                "no such source in the environment {}: {}",
                self.files.environment.name(),
                sources.join(", ")
            );
        }
        let mut trees = OrderedMap::default();
        let mut seen = Set::default();
        for source in sources {
            let Some(tree) = self.files.tree(&path(&source), &query)? else {
                continue;
            };
            let Some(mut tree) = tree
                .into_iter()
                .map(|each| self.pinned(each))
                .collect::<Option<Vec<_>>>()
            else {
                return Ok(());
            };
            tree.retain(|each| {
                seen.insert(each.relative_path.clone())
                    || each.relative_path.as_deref() == Some(".")
            });
            trees.insert(source, tree);
            if text("sourceselect").as_deref() != Some("all") {
                break;
            }
        }
        into.recursive
            .extend((!trees.is_empty()).then_some((title, trees)));
        Ok(())
    }
}
