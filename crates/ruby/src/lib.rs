//! The Ruby host: a process of the machine's own Ruby that runs plugins against our own plugin
//! interfaces. Knows nothing of how scopes, resources or facts are kept.
//!
//! A caller starts a [`Host`] and makes a [`Request`] of it. While that runs, Ruby may put a
//! [`Question`] in turn, whose answer may need a further request, and so on.
//!
//! - `protocol` says what may be asked in each direction, and what the replies look like.
//! - `host` runs one request, and `services` answers the questions that need no caller.
//! - `link` is the process and its socket, and `wire` turns values into bytes and back.
//! - The folder `ruby/` beside `src/` is the other end. It is embedded in the binary, and
//!   `bytecode` keeps it compiled.

mod bytecode;
mod host;
mod link;
mod locate;
pub mod protocol;
mod services;
mod shared;
mod wire;

pub use host::{ExceptionClass, Host, Refusal, Reply, Serve, Setup};
pub use link::Hangup;
pub use locate::{check_not_world_writable, find_ruby};
pub use protocol::{Question, Request};
pub use shared::{RunProcess, Sharing};
pub use wire::RubyObject;
#[cfg(feature = "fuzzing")]
pub use wire::relay;

#[cfg(test)]
mod tests;
