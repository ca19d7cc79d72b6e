//! What Rust and Ruby say to each other.
//!
//! `messages` lists every request and every question, and is the place to start. Only `encode`
//! and `decode` know their names and the order of their fields on the wire. `replies` holds what
//! Ruby gives for a request, and `records` what Rust describes to Ruby. A message of the wrong
//! shape is an error: no field is filled in with a default.

mod decode;
mod encode;
mod messages;
mod records;
mod replies;
mod shape;

pub(crate) use messages::{Addressee, HostQuestion, Incoming, TypeQuestion};
pub use messages::{
    CompileQuestion, Generation, Question, Request, ResourceQuestion, RunQuestion, ScopeQuestion,
    Step, Topic,
};
pub use records::*;
pub use replies::*;
pub use shape::FromRuby;
