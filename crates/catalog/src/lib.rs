//! What passes between the compiler and the transaction, as plain data. Knows nothing of either.

mod catalog;
mod file_metadata;
pub mod report;
pub mod schema;
mod wire;

pub use catalog::{Catalog, Kind, Reference, Resource};
pub use file_metadata::{FileKind, FileMetadata, InlinedFiles};
pub use report::Report;
