//! The command line, settings and terminal output. Only wiring.

mod bolt;
mod cli;
mod code;
mod commands;
mod facts;
mod local;
mod output;
mod settings;
mod store;
mod transaction;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::run(std::env::args_os().collect()).into()
}
