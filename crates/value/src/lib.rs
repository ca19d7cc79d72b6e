//! Values and their types. Knows nothing of the grammar, scopes or resources.

mod collections;
mod types;
mod value;

pub use collections::{Array, Hash};
pub use types::{Type, TypeKind};
pub use value::{Opaque, Value};
