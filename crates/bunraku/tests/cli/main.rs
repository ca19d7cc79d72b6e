//! End-to-end runs of the binary, linked as one test program.
#![allow(clippy::unwrap_used)]

mod mock_forge;
mod mock_server;
mod sandbox;

mod agent;
mod apply;
mod architecture;
mod check;
mod config;
mod conformance;
mod deploy;
mod diff;
mod early_exits;
mod erb;
mod eyaml;
mod facter;
mod in_place;
mod in_process;
mod interfaces;
mod language;
mod limits;
mod lookup;
mod lsp;
mod manuals;
mod module;
mod plans;
mod reuse;
mod ruby_functions;
mod ruby_units;
mod saved_files;
mod server;
mod specs;
mod strings;
mod switching;
