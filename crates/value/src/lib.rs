//! Values and their types. It knows nothing of the grammar, scopes or resources.
//!
//! [`Value`] is what an expression evaluates to, and [`Type`] is a data type such as
//! `Integer[1, 10]`. Around them are the language's operators ([`ops`]), `Type.new` (`create`) and
//! the ways to print a value ([`text`], [`mod@format`]).
//!
//! The rest reads and writes data: [`json`], [`yaml`], [`hocon`] and [`rich`]. Puppet does these
//! through Ruby, and the results end up in files on its nodes, so they follow Ruby to the byte.

#[cfg(test)]
mod arbitrary;
mod base64;
mod big_int;
mod collections;
mod create;
mod document;
pub mod format;
pub mod hocon;
pub mod json;
pub mod number;
mod object;
pub mod ops;
pub mod rich;
pub mod ruby;
mod semver;
mod sequence;
mod sets;
pub mod size;
pub mod text;
mod time;
pub mod types;
mod uri;
mod value;
pub mod yaml;

pub use crate::base64::Base64;
pub use collections::{Array, Hash};
pub use create::ParseType;
pub use document::{Document, NESTING_LIMIT, Refused};
pub use object::Object;
pub use semver::{SemVer, SemVerRange};
pub use sequence::Sequence;
pub use sets::{LooseSet, ValueSet};
pub use time::{Timespan, Timestamp};
pub use types::{Type, TypeKind};
pub use uri::Uri;
pub use value::{Opaque, Value};
