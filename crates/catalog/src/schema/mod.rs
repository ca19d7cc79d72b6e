//! What the compiler must know of a resource type.

use bunraku_base::{Regex, Str};

/// The attributes that every resource has.
pub const METAPARAMETERS: [&str; 11] =
    ["alias", "audit", "before", "loglevel", "noop", "notify", "require", "schedule", "stage", "subscribe", "tag"];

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
