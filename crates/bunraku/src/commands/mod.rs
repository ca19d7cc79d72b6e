//! A file for each command. Its arguments are a struct that implements [`Subcommand`], whose
//! fields' comments are its `--help`. Settings, `--verbose` and `--debug` are there already.

mod agent;
mod apply;
mod backup;
pub mod bolt;
mod ca;
mod catalog;
mod changes;
mod check;
mod completions;
pub mod config;
mod console;
pub mod deploy;
mod describe;
mod diff;
mod doctor;
mod epp;
mod eyaml;
mod facter;
mod facts;
mod filebucket;
mod generate;
mod import;
mod lookup;
mod lsp;
mod manpages;
mod module;
mod node;
mod node_clean;
mod parser;
mod plugin;
pub mod puppetserver;
mod query;
mod resource;
mod server;
mod ssl;
mod status;
mod strings;
pub mod test;

use std::sync::Arc;

use bunraku_base::{Level, Log, Result, Str, error};
use bunraku_settings::{Section, Settings, keys};
use bunraku_store::Store;
use clap::ArgMatches;

use crate::output::Terminal;

pub const ALL: &[Command] = &[
    Command::of::<agent::Agent>(),
    Command::of::<apply::Apply>(),
    Command::of::<backup::Backup>(),
    Command::of::<bolt::Bolt>(),
    Command::of::<ca::Ca>(),
    Command::of::<catalog::Catalog>(),
    Command::of::<changes::Changes>(),
    Command::of::<check::Check>(),
    Command::of::<completions::Completions>(),
    Command::of::<config::Config>(),
    Command::of::<console::Console>(),
    Command::of::<deploy::Deploy>(),
    Command::of::<describe::Describe>(),
    Command::of::<diff::Diff>(),
    Command::of::<doctor::Doctor>(),
    Command::of::<epp::Epp>(),
    Command::of::<eyaml::Eyaml>(),
    Command::of::<facter::Facter>(),
    Command::of::<facts::Facts>(),
    Command::of::<filebucket::Filebucket>(),
    Command::of::<generate::Generate>(),
    Command::of::<import::Import>(),
    Command::of::<lookup::Lookup>(),
    Command::of::<manpages::Manpages>(),
    Command::of::<lsp::Lsp>(),
    Command::of::<module::Module>(),
    Command::of::<node::Node>(),
    Command::of::<parser::Parser>(),
    Command::of::<plugin::Plugin>(),
    Command::of::<puppetserver::Puppetserver>(),
    Command::of::<query::Query>(),
    Command::of::<deploy::r10k::R10k>(),
    Command::of::<resource::Resource>(),
    Command::of::<backup::Restore>(),
    Command::of::<server::Server>(),
    Command::of::<ssl::Ssl>(),
    Command::of::<status::Status>(),
    Command::of::<strings::Strings>(),
    Command::of::<test::Test>(),
    Command {
        name: "docs",
        about: "The same as 'strings generate'",
        ..Command::of::<strings::Strings>()
    },
];

trait Subcommand: clap::Args {
    const NAME: &str;
    /// Its line in the list of commands.
    const ABOUT: &str;
    /// The section of `puppet.conf` that comes before `[main]`.
    const SECTION: Section = Section::User;
    /// Stdout is the command's result, so all of the log goes to stderr.
    const PRINTS_DATA: bool = true;
    /// A link of this name runs it. It takes no settings and reads no `puppet.conf`.
    const IS_PROGRAM: bool = false;
    /// The settings that completions and manual pages offer as its flags.
    const USUAL_FLAGS: &[&str] = &[];

    /// Returns the exit status. An error is logged, and its status is 1.
    fn run(self, cx: &mut Invocation) -> Result<u8>;
}

/// A [`Subcommand`] without its type, so that all fit in one list.
pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    pub section: Section,
    pub prints_data: bool,
    pub is_program: bool,
    pub usual_flags: &'static [&'static str],
    add_arguments: fn(clap::Command) -> clap::Command,
    run: fn(&ArgMatches, &mut Invocation) -> Result<u8>,
}

impl Command {
    const fn of<C: Subcommand>() -> Self {
        Self {
            name: C::NAME,
            about: C::ABOUT,
            section: C::SECTION,
            prints_data: C::PRINTS_DATA,
            is_program: C::IS_PROGRAM,
            usual_flags: C::USUAL_FLAGS,
            add_arguments: C::augment_args,
            run: |matches, cx| {
                let arguments = C::from_arg_matches(matches).map_err(|cause| error!("{cause}"))?;
                arguments.run(cx)
            },
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|command| command.name == name)
    }

    pub fn parser(&self) -> clap::Command {
        (self.add_arguments)(clap::Command::new(self.name)).about(self.about)
    }

    pub fn run(&self, matches: &ArgMatches, cx: &mut Invocation) -> Result<u8> {
        (self.run)(matches, cx)
    }
}

/// What every command is given.
pub struct Invocation {
    pub settings: Settings,
    pub terminal: Arc<Terminal>,
}

impl Invocation {
    fn log(&self) -> &dyn Log {
        &*self.terminal
    }

    fn notice(&self, message: std::fmt::Arguments<'_>) {
        self.terminal.say(Level::Notice, message);
    }

    fn for_run(&self) -> bunraku_run::Context {
        bunraku_run::Context {
            settings: self.settings.clone(),
            console: self.terminal.clone(),
        }
    }

    /// The node that the line names, or else this one.
    fn node_name(&self, given: Option<&str>) -> Str {
        given.map_or_else(|| self.settings.get(keys::CERTNAME), Str::from)
    }

    /// The store that a server with this `puppet.conf` has made.
    fn server_store(&self) -> Result<Arc<dyn Store>> {
        let settings = self.settings.of_server(self.log())?;
        bunraku_store::open(&settings, self.terminal.clone())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_arguments_of_every_command_fit_together() {
        crate::cli::whole_parser().debug_assert();
    }
}
