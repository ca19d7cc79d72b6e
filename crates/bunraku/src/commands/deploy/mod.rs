//! `deploy`, and `r10k` on the same machinery.

mod display;
mod puppetfile;
pub mod r10k;
mod vetting;

use std::path::PathBuf;

use bunraku_base::{Level, Log, Result, Str, error};
use bunraku_deploy::{Approve, Config, Deployed, Deployment, Modules, Outcome, corrected};
use bunraku_forge::{Installer, Options};
use bunraku_http::WebClient;
use bunraku_settings::{Section, keys};

use self::vetting::Vetting;
use super::{Invocation, Subcommand, module};

#[derive(clap::Args)]
pub struct Deploy {
    /// By default, all
    #[arg(value_name = "ENVIRONMENT")]
    environments: Vec<String>,
    /// The r10k.yaml; by default that of this folder, of /etc/puppetlabs/r10k or of /etc
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Deploy even if that would break a node
    #[arg(long)]
    force: bool,
    /// Show what the nodes would get, and deploy nothing
    #[arg(long, conflicts_with = "force")]
    noop: bool,
    /// Return this environment to the release before
    #[arg(long, value_name = "ENVIRONMENT", conflicts_with_all = ["environments", "noop"])]
    rollback: Option<String>,
}

impl Subcommand for Deploy {
    const NAME: &str = "deploy";
    const ABOUT: &str = "Make branches into environments, unless that would break a node";
    const SECTION: Section = Section::Server;
    const PRINTS_DATA: bool = false;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let config = Config::find(self.config.as_deref(), cx.log())?.ok_or_else(no_config)?;
        if let Some(reason) = config.deploy.write_lock.as_ref().filter(|_| !self.noop) {
            return Err(locked(reason));
        }
        if let Some(name) = &self.rollback {
            let name = corrected(name);
            let commit = config.roll_back(&name)?.signature;
            cx.notice(format_args!("{name} is back at {}", shortened(&commit)));
            config.run_postrun(&[&name])?;
            return Ok(0);
        }
        use_forge_of(&config, cx)?;
        let vetting = Vetting::new(cx, self.noop);
        let request = Request {
            environments: self.environments,
            modules: Modules::All,
            branch_override: None,
            is_noop: self.noop,
        };
        let outcome = request.run(&config, cx, &|proposal| {
            if !self.force {
                vetting.check(proposal)?;
            }
            Ok(!self.noop)
        })?;
        let status = tell(&outcome, Level::Notice, cx);

        if !outcome.deployed.is_empty() || !outcome.removed.is_empty() {
            config.run_postrun(&outcome.deployed_names())?;
        }
        Ok(status)
    }
}

fn no_config() -> bunraku_base::Diagnostic {
    error!("there is no r10k.yaml here, in /etc/puppetlabs/r10k or in /etc")
        .hint("name one with --config")
}

fn locked(reason: &str) -> bunraku_base::Diagnostic {
    error!("deploys are administratively disabled: {reason}")
        .hint("take write_lock out of r10k.yaml")
}

fn shortened(commit: &str) -> &str {
    if commit.is_empty() {
        return "what was there before";
    }
    commit.get(..10).unwrap_or(commit)
}

/// Makes the Forge and the proxy of `r10k.yaml` those of the settings.
fn use_forge_of(config: &Config, cx: &mut Invocation) -> Result<()> {
    let forge = &config.forge;
    if let Some(url) = &forge.baseurl {
        cx.settings.set(keys::MODULE_REPOSITORY, url);
    }
    if let Some(token) = &forge.authorization_token {
        cx.settings.set(keys::FORGE_AUTHORIZATION, token);
    }
    match forge.proxy.as_ref().or(config.proxy.as_ref()) {
        Some(proxy) => bunraku_http::use_proxy(proxy, &mut cx.settings),
        None => Ok(()),
    }
}

fn installer<'a>(
    web: &'a WebClient<'a>,
    config: &Config,
    force: bool,
    cx: &'a Invocation,
) -> Installer<'a> {
    let mut installer = module::installer(
        web,
        Options {
            force,
            unpacks_as_r10k: true,
            ..Options::default()
        },
        cx,
    );
    installer.options.keeps_forge = !config.forge.allow_puppetfile_override;
    installer
}

struct Request {
    environments: Vec<String>,
    modules: Modules,
    branch_override: Option<Str>,
    is_noop: bool,
}

impl Request {
    fn run(self, config: &Config, cx: &Invocation, approve: Approve<'_>) -> Result<Outcome> {
        let web = WebClient::new(&cx.settings, cx.log());
        let ruby = cx.settings.get(keys::RUBY_PATH);
        let deployment = Deployment {
            config,
            installer: &installer(&web, config, false, cx),
            ruby: ruby.as_deref(),
            log: cx.log(),
            environments: self
                .environments
                .iter()
                .map(|name| corrected(name))
                .collect(),
            modules: self.modules,
            branch_override: self.branch_override,
        };
        let mut outcome = deployment.run(approve)?;
        let mut names = outcome.deployed_names();
        // As in r10k. An earlier deploy may have failed to generate them.
        if !self.is_noop && !matches!(deployment.modules, Modules::Only(_)) {
            names.extend(outcome.unchanged.iter().map(String::as_str));
        }
        let failures = Vec::from_iter(
            names
                .iter()
                .filter_map(|name| config.generate_types(name).err()),
        );
        outcome.failures.extend(failures);
        Ok(outcome)
    }
}

/// Logs it, and gives the exit status.
fn tell(outcome: &Outcome, level: Level, cx: &Invocation) -> u8 {
    for Deployed {
        environment,
        commit,
    } in &outcome.deployed
    {
        cx.terminal.say(
            level,
            format_args!("Environment {environment} is now at {commit}"),
        );
    }
    for name in &outcome.removed {
        cx.terminal
            .say(level, format_args!("Removed the environment {name}"));
    }
    if !outcome.unchanged.is_empty() {
        cx.terminal.say(
            level,
            format_args!("Up to date: {}", outcome.unchanged.join(", ")),
        );
    }
    for failure in &outcome.failures {
        cx.terminal.error(failure.clone());
    }
    u8::from(!outcome.failures.is_empty())
}
