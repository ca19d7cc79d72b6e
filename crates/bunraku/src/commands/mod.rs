//! A file for each command.

mod agent;
mod apply;
pub mod bolt;
mod ca;
mod catalog;
mod check;
mod completions;
pub mod config;
mod describe;
mod diff;
mod epp;
mod facter;
mod facts;
mod filebucket;
mod generate;
mod lookup;
mod lsp;
mod manpages;
pub mod module;
mod node;
pub mod parser;
mod query;
mod resource;
mod server;
mod ssl;
mod strings;

use std::sync::{Arc, OnceLock};

use bunraku_base::Result;
use clap::{Arg, ArgAction, ArgMatches};

use crate::output::Terminal;
use crate::settings::{Section, Settings};

#[rustfmt::skip]
pub const ALL: &[Command] = &[
    agent::COMMAND,
    apply::COMMAND,
    bolt::COMMAND,
    ca::COMMAND,
    catalog::COMMAND,
    check::COMMAND,
    completions::COMMAND,
    config::COMMAND,
    describe::COMMAND,
    diff::COMMAND,
    epp::COMMAND,
    facter::COMMAND,
    facts::COMMAND,
    filebucket::COMMAND,
    generate::COMMAND,
    lookup::COMMAND,
    manpages::COMMAND,
    lsp::COMMAND,
    module::COMMAND,
    node::COMMAND,
    parser::COMMAND,
    query::COMMAND,
    resource::COMMAND,
    server::COMMAND,
    ssl::COMMAND,
    strings::COMMAND,
    strings::DOCS,
];

pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    /// The section of `puppet.conf` that comes before `[main]`.
    pub section: Section,
    /// Stdout is the command's result, so all of the log goes to stderr.
    pub prints_data: bool,
    /// A link of this name runs it. It takes no settings and reads no `puppet.conf`.
    pub is_program: bool,
    /// Adds the command's own arguments. Settings, `--verbose` and `--debug` are there already.
    pub define: fn(clap::Command) -> clap::Command,
    /// Returns the exit status. An error is logged, and its status is 1.
    pub run: fn(&ArgMatches, &mut Run) -> Result<u8>,
}

/// What every command is given.
pub struct Run {
    pub settings: Settings,
    pub log: Arc<Terminal>,
    /// See [`crate::store::open_to_write`].
    pub store: OnceLock<Result<Arc<dyn bunraku_store::Store>>>,
}

/// `--name`, read with `get_flag`.
pub fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .help(help)
        .action(ArgAction::SetTrue)
}

/// `--name VALUE`, read with [`text`].
pub fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .value_name(value)
        .help(help)
        .allow_hyphen_values(true)
}

pub fn text<'a>(matches: &'a ArgMatches, name: &str) -> Option<&'a str> {
    matches.get_one::<String>(name).map(String::as_str)
}

pub fn texts<'a>(matches: &'a ArgMatches, name: &str) -> Vec<&'a str> {
    matches
        .get_many::<String>(name)
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect()
}
