//! What a change of code does to the catalog of each node. It knows nothing of `puppet.conf` or
//! the terminal.
//!
//! [`open_sides`] makes a [`Side`] of each version of the code. A [`Fleet`] has `examine`
//! compile every node under both, in rounds until their `exports` have settled. `compare` lists the
//! [`Change`]s between the two catalogs, and `refusals` and `cycles` say why an agent would refuse one.
//!
//! What differs is decided by the real catalogs. What is shown comes from a second compile, which
//! Hiera gives no secret: see `version`. The code's own `secrets` are then taken out of that.
//!
//! The [`Report`] `groups` the nodes that have the same changes, also but for their `identity`, and
//! [`render`] writes it out.

mod change;
mod compare;
pub mod cycles;
mod examine;
mod exports;
mod fleet;
mod git;
mod groups;
mod identity;
mod lines;
pub mod refusals;
mod relocate;
pub mod render;
mod report;
mod secrets;
mod side;
mod sources;
mod version;

pub use change::{Change, ChangeKind};
pub use fleet::Fleet;
pub use report::{Group, NodeOutcome, Report, Status};
pub use side::{Side, open_sides};
