//! From a socket to a route and back, within limits of size, time and number.
//!
//! `listen` takes connections. For each request, `exchange` decodes its `target`, checks the rules,
//! reads its `body`, and hands the route to one of the `lanes`. `console` is the port for browsers.

mod access_log;
mod body;
mod console;
mod exchange;
mod lanes;
mod listen;
mod message;
mod peer;
mod target;

pub(crate) use access_log::AccessLog;
pub(crate) use exchange::Api;
pub(crate) use lanes::{Lane, OVERTIME};
pub use listen::serve;
pub(crate) use message::{Content, Failure, Outcome, Request, Response};
pub(crate) use peer::Peer;
pub use target::Target;
