//! What passes between the compiler and the transaction, as plain data. Knows nothing of either.

mod catalog;
pub mod schema;

pub use catalog::{Catalog, Kind, Reference, Resource};
