//! What the compiler must know of a resource type, a module's Ruby type too: its attributes, and
//! how a title names it.

use bunraku_base::{Regex, Str};

/// The pattern that takes a file's path from its title, without the slashes at the end.
pub const PATH_IN_TITLE: &str = r"(?m)^(/|.+:/|.*[^/])/*\Z";

/// The attributes that every resource has.
pub const METAPARAMETERS: [&str; 11] = [
    "alias",
    "audit",
    "before",
    "loglevel",
    "noop",
    "notify",
    "require",
    "schedule",
    "stage",
    "subscribe",
    "tag",
];

#[derive(Clone, Debug)]
pub struct TypeSchema {
    /// In lower case.
    pub name: Str,
    /// Without the metaparameters.
    pub attributes: Vec<Attribute>,
    /// Whether two resources with the same namevars are the same thing. Not so for `exec`.
    pub isomorphic: bool,
    /// How a title sets the namevars. If empty, the title is the only namevar.
    pub title_patterns: Vec<TitlePattern>,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Str,
    pub is_property: bool,
    pub is_namevar: bool,
}

#[derive(Clone, Debug)]
pub struct TitlePattern {
    pub pattern: Regex,
    /// The attribute that each group sets.
    pub attributes: Vec<Str>,
}

impl TitlePattern {
    /// Whether the pattern's one group is sure to be the whole title. False if that is not known.
    ///
    /// This spares nearly every resource a search with the regular expression.
    pub fn takes_whole(&self, title: &str) -> bool {
        match self.pattern.source().as_str() {
            "(?m)(.*)" | "(?m-ix:(.*))" => true,
            "(.*)" => self.pattern.flags().multiline,
            PATH_IN_TITLE => !title.is_empty() && !title.ends_with(['/', '\n']),
            _ => false,
        }
    }
}
