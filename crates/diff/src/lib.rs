//! What a change of code does to the catalog of each node. It knows nothing of settings or the
//! terminal.
//!
//! [`open_sides`] makes a [`Side`] of each version of the code. A [`Fleet`] compiles every node
//! under both, and `compare` lists the [`Change`]s between the two catalogs, without the `secrets`.
//! The [`Report`] groups the nodes that have the same changes, and [`render`] writes it out.

mod change;
mod compare;
mod cycles;
mod fleet;
mod git;
mod lines;
mod relocate;
pub mod render;
mod report;
mod secrets;
mod side;
mod sources;

pub use change::{Change, ChangeKind};
pub use fleet::Fleet;
pub use report::{Group, NodeOutcome, Report, Status};
pub use side::{Side, open_sides};
