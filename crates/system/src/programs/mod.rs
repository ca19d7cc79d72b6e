//! Finding and running other programs.
//!
//! A [`Command`] describes the run. `start` makes the process, and `collect` feeds it, reads its
//! output and stops it at its limits. The same rules hold for every caller: input and output never
//! block each other, output is bounded, and a daemon that the program leaves is not waited for.

mod child;
mod collect;
mod command;
mod output;
mod start;
#[cfg(test)]
mod tests;
mod which;

pub use std::process::Stdio;

pub use child::Child;
pub use command::{Command, Environment, Isolation, OUTPUT_LIMIT, Streams};
pub use output::{ExecutionError, Output};
pub use which::{is_executable, may_execute, which, which_in};
