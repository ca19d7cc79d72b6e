//! The Ruby host: a process of the machine's own Ruby that runs plugins against our own plugin interfaces.
//!
//! Knows nothing of scopes, resources or facts. A request names a handler in `ruby/bunraku/handlers`, and while it
//! runs, the caller serves what Ruby asks in turn.

mod host;
mod locate;
mod services;
mod wire;

pub use host::{Host, Refusal, Serve, Settings, Setup};
pub use locate::{check_not_world_writable, find_ruby};
pub use wire::RubyObject;
#[cfg(feature = "fuzzing")]
pub use wire::relay;

#[cfg(test)]
mod tests;
