//! Data types.

use std::sync::Arc;

use bunraku_base::Str;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type(Arc<TypeKind>);

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// `Resource`, `File` or `File['/x']`. The type's name has capitalized segments.
    Resource { type_name: Option<Str>, title: Option<Str> },
    /// `Class` or `Class['a::b']`.
    Class(Option<Str>),
}

impl Type {
    pub fn new(kind: TypeKind) -> Self {
        Self(Arc::new(kind))
    }

    pub fn kind(&self) -> &TypeKind {
        &self.0
    }
}
