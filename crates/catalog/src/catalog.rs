//! The catalog: a node's resources, and which of them contains which.

use std::fmt;

use bunraku_base::names::capitalize_segments;
use bunraku_base::{Location, Str};
use bunraku_value::Value;

use crate::{InlinedFiles, Parameters};

/// All that one node should look like, as the compiler worked it out.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// The node's name.
    pub name: Str,
    /// What `config_version` printed, or else the time of the compile.
    pub version: Value,
    /// In a static catalog, the version of the code that it was compiled from.
    pub code_id: Option<Str>,
    pub uuid: Option<Str>,
    pub environment: Str,
    pub tags: Vec<Str>,
    pub classes: Vec<Str>,
    pub resources: Vec<Resource>,
    /// Containment: the container and what it holds, as indexes into `resources`.
    pub edges: Vec<(usize, usize)>,
    /// Empty unless the catalog is static.
    pub files: InlinedFiles,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub reference: Reference,
    pub kind: Kind,
    pub exported: bool,
    pub location: Option<Location>,
    pub tags: Vec<Str>,
    /// As on the wire: a reference to a resource is a string, and no value is `undef`.
    pub parameters: Parameters,
    /// Parameters whose value was `Sensitive`. They stand unwrapped in `parameters`.
    pub sensitive_parameters: Vec<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A type that the transaction applies.
    CompilableType,
    DefinedType,
    Class,
    Unknown,
}

/// `File[/etc/motd]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference {
    /// With capitalized segments: `Apache::Vhost`.
    pub type_name: Str,
    /// For a class, its name with capitalized segments, or `main`.
    pub title: Str,
}

impl Reference {
    /// Spells the type, and the name of a class, as a catalog does.
    pub fn new(type_name: &str, title: &str) -> Self {
        let type_name = capitalize_segments(type_name.strip_prefix("::").unwrap_or(type_name));
        if type_name == "Class" {
            return Self::of_class(title);
        }
        let title = title.into();
        Self { type_name, title }
    }

    pub fn of_class(name: &str) -> Self {
        let title = match name.strip_prefix("::").unwrap_or(name) {
            name if name.is_empty() || name.eq_ignore_ascii_case("main") => "main".into(),
            name => capitalize_segments(name),
        };
        let type_name = Str::inline("Class");
        Self { type_name, title }
    }

    /// The same as `to_string`, but in one allocation.
    pub fn to_text(&self) -> Str {
        let mut text = Str::with_capacity(self.type_name.len() + self.title.len() + 2);
        for part in self.parts() {
            text.push_str(part);
        }
        text
    }

    /// The pieces of `Type[title]`.
    fn parts(&self) -> [&str; 4] {
        [&self.type_name, "[", &self.title, "]"]
    }

    /// Reads `Type[title]`.
    pub fn parse(text: &str) -> Option<Self> {
        let (type_name, title) = text.strip_suffix(']')?.split_once('[')?;
        (!type_name.is_empty()).then(|| Self::new(type_name, title))
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in self.parts() {
            f.write_str(part)?;
        }
        Ok(())
    }
}
