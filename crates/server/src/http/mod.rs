//! From a socket to a route and back, within limits of size, time and number.
//!
//! `listen` takes connections. For each request, `exchange` decodes its `target`, checks the rules,
//! reads its `body`, and hands the route to one of the `lanes`.

mod access_log;
mod body;
mod exchange;
mod lanes;
mod listen;
mod message;
mod target;

pub(crate) use access_log::AccessLog;
pub(crate) use lanes::Lane;
pub use listen::serve;
pub(crate) use message::{Content, Failure, Outcome, Peer, Request, Response};
pub use target::Target;
