//! Values and their types. Knows nothing of the grammar, scopes or resources.

#[cfg(test)]
mod arbitrary;
mod collections;
mod document;
pub mod json;
mod types;
mod value;
pub mod yaml;

pub use collections::{Array, Hash};
pub use document::{Document, NESTING_LIMIT, Refused};
pub use types::{Type, TypeKind};
pub use value::{Opaque, Value};
