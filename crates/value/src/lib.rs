//! Values and their types. Knows nothing of the grammar, scopes or resources.

#[cfg(test)]
mod arbitrary;
mod collections;
mod document;
pub mod json;
pub mod number;
mod object;
pub mod ops;
mod semver;
mod sequence;
pub mod text;
mod time;
pub mod types;
mod uri;
mod value;
pub mod yaml;

pub use collections::{Array, Hash};
pub use document::{Document, NESTING_LIMIT, Refused};
pub use object::Object;
pub use semver::{SemVer, SemVerRange};
pub use sequence::Sequence;
pub use time::{Timespan, Timestamp};
pub use types::{Type, TypeKind};
pub use uri::Uri;
pub use value::{Opaque, Value};
