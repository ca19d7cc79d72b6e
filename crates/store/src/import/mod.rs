//! Copies a PuppetDB into our own store: from its API, or from an archive that it has exported.
//!
//! What the store has already, or has newer, stays as it is, so an import can be repeated.

mod api;
mod archive;

pub use self::api::from_api;
pub use self::archive::from_archive;

/// How many of each kind were read.
#[derive(Default)]
pub struct Imported {
    pub factsets: usize,
    pub catalogs: usize,
    pub reports: usize,
}
