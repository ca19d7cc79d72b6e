//! `r10k`, with its own commands, options and exit statuses.

use std::ffi::OsString;
use std::path::PathBuf;

use bunraku_base::{Level, Log, Result, Str};
use bunraku_deploy::{Config, Modules};

use super::display::Display;
use super::puppetfile::PuppetfileAction;
use super::{Request, locked, no_config, tell, use_forge_of};
use crate::commands::{Invocation, Subcommand};
use crate::output;

/// The release that this was held against.
const VERSION: &str = "5.0.0";
const LEVELS: [&str; 8] = [
    "fatal", "error", "warn", "notice", "info", "debug", "debug1", "debug2",
];
const NO_CONFIG: u8 = 8;
const WRITE_LOCKED: u8 = 16;

#[derive(clap::Args)]
pub struct R10k {
    /// The r10k.yaml; by default that of this folder, of /etc/puppetlabs/r10k or of /etc
    #[arg(short, long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Show more
    #[arg(short, long, global = true, value_name = "LEVEL", num_args = 0..=1, default_missing_value = "info")]
    #[arg(value_parser = LEVELS)]
    verbose: Option<String>,
    /// r10k's switches that change nothing here
    #[arg(short, long = "trace", alias = "color", global = true, hide = true, action = clap::ArgAction::Count)]
    trace: u8,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make branches into environments
    Deploy(Deploy),
    /// Install, check or purge the modules of one Puppetfile
    Puppetfile {
        #[command(subcommand)]
        action: PuppetfileAction,
    },
    /// Print the version of r10k that this stands in for
    Version,
}

#[derive(clap::Args)]
struct Deploy {
    /// Where repositories are kept
    #[arg(long, global = true, value_name = "FOLDER")]
    cachedir: Option<PathBuf>,
    /// Leave out each module's spec
    #[arg(long, global = true, value_name = "BOOLEAN", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    exclude_spec: Option<bool>,
    /// The key for ssh
    #[arg(long, global = true, value_name = "FILE")]
    private_key: Option<String>,
    /// Have Puppet generate types, for a Puppet Server
    #[arg(long, global = true)]
    generate_types: bool,
    /// That Puppet
    #[arg(long, global = true, value_name = "PROGRAM")]
    puppet_path: Option<PathBuf>,
    /// Its puppet.conf
    #[arg(long, global = true, value_name = "FILE")]
    puppet_conf: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Deploy these environments, or all
    Environment {
        #[arg(value_name = "ENVIRONMENT")]
        names: Vec<String>,
        /// Also update the modules of those that exist
        #[arg(short, long, short_alias = 'p', alias = "puppetfile")]
        modules: bool,
        /// Has no effect, since every deploy is incremental
        #[arg(long, hide = true)]
        incremental: bool,
        /// Try this before each module's default_branch
        #[arg(long, value_name = "BRANCH")]
        default_branch_override: Option<String>,
    },
    /// Update these modules in every environment
    Module {
        #[arg(value_name = "MODULE")]
        names: Vec<String>,
        /// Only in this one
        #[arg(short, long)]
        environment: Option<String>,
    },
    /// List the sources and their environments
    Display(Display),
}

/// r10k takes a word after `-v` for a level only if it is one, and never the rest of `-vp`. So that
/// gets its own spelling.
pub fn spell_out_verbose(arguments: &mut Vec<OsString>) {
    let switches = |word: OsString| {
        let letters = word.to_str().and_then(|word| word.strip_prefix('-'));
        match letters.filter(|all| all.len() > 1 && all.chars().all(|one| "mptv".contains(one))) {
            Some(letters) => letters
                .chars()
                .map(|one| format!("-{one}").into())
                .collect(),
            None => vec![word],
        }
    };
    *arguments = arguments.drain(..).flat_map(switches).collect();
    for place in 0..arguments.len() {
        let has_level = arguments
            .get(place + 1)
            .is_some_and(|next| LEVELS.iter().any(|level| next == level));
        if !has_level && (arguments[place] == "-v" || arguments[place] == "--verbose") {
            arguments[place] = "--verbose=info".into();
        }
    }
}

impl Subcommand for R10k {
    const NAME: &str = "r10k";
    const ABOUT: &str = "Deploy environments and modules, as r10k does";
    const IS_PROGRAM: bool = true;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let level = match self.verbose.as_deref() {
            Some("fatal" | "error") => Level::Error,
            None | Some("warn") => Level::Warning,
            Some("notice" | "info") => Level::Info,
            Some(_) => Level::Debug,
        };
        cx.terminal.configure(&cx.settings, Some(level))?;
        let config = Config::find(self.config.as_deref(), cx.log())?;
        if let Some(config) = &config {
            use_forge_of(config, cx)?;
        }
        match (self.command, config) {
            (Command::Version, _) => output::print_line(&format!("r10k {VERSION}")).map(|()| 0),
            (Command::Puppetfile { action }, config) => {
                action.run(&config.unwrap_or_default(), cx).map(|()| 0)
            }
            (Command::Deploy(deploy), Some(config)) => deploy.run(config, cx),
            (Command::Deploy(_), None) => {
                cx.terminal.error(no_config());
                Ok(NO_CONFIG)
            }
        }
    }
}

impl Deploy {
    fn run(self, mut config: Config, cx: &Invocation) -> Result<u8> {
        config.cachedir = self.cachedir.or(config.cachedir);
        config.deploy.exclude_spec = self.exclude_spec.unwrap_or(config.deploy.exclude_spec);
        config.deploy.generate_types |= self.generate_types;
        config.deploy.puppet_path = self.puppet_path.or(config.deploy.puppet_path);
        config.deploy.puppet_conf = self.puppet_conf.or(config.deploy.puppet_conf);
        if let Some(key) = self.private_key {
            config.use_private_key(key);
        }
        let request = match self.action {
            Action::Display(display) => return display.print(&config, cx).map(|()| 0),
            Action::Module { names, environment } => Request {
                environments: Vec::from_iter(environment),
                modules: Modules::Only(names),
                branch_override: None,
                is_noop: false,
            },
            Action::Environment {
                names,
                modules,
                default_branch_override,
                ..
            } => Request {
                environments: names,
                modules: if modules {
                    Modules::All
                } else {
                    Modules::AsTheyAre
                },
                branch_override: default_branch_override.map(Str::from),
                is_noop: false,
            },
        };
        if let Some(reason) = &config.deploy.write_lock {
            cx.terminal.error(locked(reason));
            return Ok(WRITE_LOCKED);
        }
        let is_of_modules = matches!(request.modules, Modules::Only(_));
        let outcome = request.run(&config, cx, &|_| Ok(true))?;
        let status = tell(&outcome, Level::Info, cx);
        let mut modified = outcome.deployed_names();
        if !is_of_modules {
            modified.extend(outcome.unchanged.iter().map(String::as_str));
            modified.sort_unstable();
        }
        if (!is_of_modules || !modified.is_empty())
            && let Err(error) = config.run_postrun(&modified)
        {
            cx.terminal.warn(error);
        }
        Ok(status)
    }
}
