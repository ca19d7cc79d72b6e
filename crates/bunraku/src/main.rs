//! The command line and the terminal. The work itself is in the other crates.
//!
//! `cli` takes the arguments to one of the `commands`, with the settings that `flags` finds among
//! them. All that a person sees goes through `output`.

mod allocator;
mod cli;
mod commands;
mod flags;
mod input;
mod output;
mod unsupported;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> ExitCode {
    cli::run(std::env::args_os().collect()).into()
}
