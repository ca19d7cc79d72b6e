//! A server's settings, CA, keys, bucket and store in one file, and back.
//!
//! The `archive` holds `parts`, which are named for settings, so that each goes where the new
//! machine wants it. `save` writes one. `restore` reads it back without writing over anything:
//! `made` can take all of that away again, and the `journal` lets a killed restore go on.

mod archive;
mod journal;
mod made;
mod parts;
mod restore;
mod save;

pub use journal::check_no_restore_is_unfinished;
pub use restore::{Restore, StoreChoice};
pub use save::save;
