//! One file, parsed once.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Source, Str, bail};
use bunraku_syntax::ast::{Definition, Expr, Program, Template};
use bunraku_syntax::{Options, Strictness, check_module_file, parse_manifest, parse_template};
use bunraku_value::{Document, hocon, json, yaml};

use super::layout::extension;
use super::mentions::Mentions;

/// What a file is for, going by where it lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A part of the main manifest.
    Main,
    /// Loaded for this name, from a module's `manifests`, `functions` or `types`.
    Named(Str),
    Plan(Str),
    /// A manifest that nothing loads, such as an example.
    Script,
    Epp,
    Erb,
    Data,
    /// `hiera.yaml`.
    Hierarchy,
    /// `metadata.json`, or a task's.
    Metadata,
}

impl Role {
    /// The role of a file that lies in no known place.
    pub fn by_extension(path: &Path) -> Option<Self> {
        Some(match extension(path) {
            "pp" => Self::Script,
            "epp" => Self::Epp,
            "erb" => Self::Erb,
            _ if path.ends_with("hiera.yaml") => Self::Hierarchy,
            "yaml" | "yml" | "eyaml" | "json" => Self::Data,
            _ => return None,
        })
    }
}

/// Where a file is, on disk and in the project.
#[derive(Clone)]
pub(crate) struct Place {
    pub path: PathBuf,
    pub role: Role,
    pub module: Option<Str>,
}

pub(crate) enum Content {
    Manifest(Program),
    Template(Template),
    Data(Document),
    /// ERB, or what could not be parsed.
    Text,
}

pub(crate) struct File {
    pub place: Place,
    /// Its name is the file's path.
    pub source: Arc<Source>,
    pub content: Content,
    /// Why it could not be read or parsed, or why it would not be loaded.
    pub fault: Option<Diagnostic>,
    pub mentions: Mentions,
}

impl File {
    /// `edited` is an editor's text, which stands for what is on disk.
    pub fn read(place: Place, edited: Option<&str>, strict: Strictness) -> Self {
        let named = |text: &str| Source::file(place.path.to_string_lossy().as_ref(), text);
        let read = edited.map_or_else(|| Source::read(&place.path), |text| Ok(named(text)));
        let source = read.clone().unwrap_or_else(|_| named(""));
        let (content, fault) = match read.and_then(|source| parse(&source, &place, strict)) {
            // Ruby takes a template in any encoding.
            Err(_) if place.role == Role::Erb => (Content::Text, None),
            Err(fault) => (Content::Text, Some(fault)),
            Ok(content) => {
                let fault = match (&content, &place.role) {
                    (Content::Manifest(program), Role::Named(name)) => {
                        check_module_file(program, name).err()
                    }
                    _ => None,
                };
                (content, fault)
            }
        };
        let mut file = Self {
            place,
            source,
            content,
            fault,
            mentions: Mentions::default(),
        };
        file.mentions = Mentions::of(&file);
        file
    }

    pub fn body(&self) -> &[Expr] {
        match &self.content {
            Content::Manifest(program) => &program.body,
            Content::Template(template) => &template.body,
            Content::Data(_) | Content::Text => &[],
        }
    }

    pub fn definitions(&self) -> &[Arc<Definition>] {
        if let Content::Manifest(program) = &self.content {
            &program.definitions
        } else {
            &[]
        }
    }

    pub fn is_plan(&self) -> bool {
        matches!(self.place.role, Role::Plan(_))
    }
}

fn parse(source: &Arc<Source>, place: &Place, strict: Strictness) -> Result<Content> {
    let options = Options {
        strict,
        tasks: matches!(place.role, Role::Plan(_)),
    };
    Ok(match place.role {
        Role::Erb => Content::Text,
        Role::Epp => Content::Template(parse_template(source, options)?.tree),
        Role::Data | Role::Hierarchy | Role::Metadata => {
            let document = match extension(&place.path) {
                "json" => json::parse_document(source.text(), source.name())?,
                "conf" => hocon::parse_document(source)?,
                _ => yaml::parse_document(source.text(), source.name())?,
            };
            if document.value.as_hash().is_none() && document.value.is_truthy() {
                bail!(
                    "this file must hold a hash of keys and values, not a lone {}",
                    document.value.type_name()
                );
            }
            Content::Data(document)
        }
        _ => Content::Manifest(parse_manifest(source, options)?.tree),
    })
}
