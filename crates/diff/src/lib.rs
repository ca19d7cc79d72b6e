//! What a change of code does to the catalog of each node. Knows nothing of settings or the terminal.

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
