//! What passes between the compiler and the transaction, as plain data. It knows nothing of either.
//!
//! The compiler makes a [`Catalog`], which travels as JSON, and the transaction answers with a
//! [`Report`]. Both halves check resources against the [`schema`] of their type.

mod catalog;
mod file_metadata;
mod parameters;
pub mod report;
pub mod schema;
mod wire;

pub use catalog::{Catalog, Kind, Reference, Resource};
pub use file_metadata::{FileKind, FileMetadata, InlinedFiles};
pub use parameters::Parameters;
pub use report::Report;
