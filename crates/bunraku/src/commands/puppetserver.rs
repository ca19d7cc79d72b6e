//! `puppetserver`, for the tools that call it. Its `ca` and `foreground` are `ca` and `server`.

use bunraku_base::{Diagnostic, Result, error};
use bunraku_settings::{Section, Settings, keys};
use bunraku_system::signals::{self, Signal};
use bunraku_system::{Command, Environment, Isolation, PidLock, Stdio};

use super::{Invocation, Subcommand};
use crate::output;

/// The release that the server was held against.
const VERSION: &str = "8.7.0";

/// Its commands that are ours under another name.
pub const SAME_COMMANDS: [(&str, &str); 2] = [("ca", "ca"), ("foreground", "server")];

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
#[command(after_help = "'ca' manages certificates, and 'foreground' runs the server.")]
pub struct Puppetserver {
    /// Print the version of Puppet Server that this stands in for
    #[arg(short, long)]
    version: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Manage the gems of the Ruby that runs plugins
    Gem(Words),
    /// Run that Ruby
    Ruby(Words),
    /// Run its irb
    Irb(Words),
    /// Have the running server read its settings, rules and code again
    Reload {
        /// Where its puppet.conf is
        #[arg(long, value_name = "DIR")]
        confdir: Option<String>,
    },
}

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Words {
    #[arg(
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "ARGUMENT"
    )]
    words: Vec<String>,
}

impl Subcommand for Puppetserver {
    const NAME: &str = "puppetserver";
    const ABOUT: &str = "Manage the server's gems and reload it, as puppetserver does";
    const SECTION: Section = Section::Server;
    const IS_PROGRAM: bool = true;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        if let Some(Action::Reload {
            confdir: Some(confdir),
        }) = &self.action
        {
            cx.settings.set(keys::CONFDIR, confdir);
        }
        cx.settings.load()?;
        let settings = &cx.settings;
        match self.action {
            Some(Action::Gem(given)) => given.run(&["-S", "gem"], settings),
            Some(Action::Irb(given)) => given.run(&["-S", "irb"], settings),
            Some(Action::Ruby(given)) => given.run(&[], settings),
            Some(Action::Reload { .. }) => reload(settings).map(|()| 0),
            None => output::print_line(&format!("puppetserver version: {VERSION}")).map(|()| 0),
        }
    }
}

impl Words {
    fn run(&self, before: &[&str], settings: &Settings) -> Result<u8> {
        let ruby = bunraku_ruby::find_ruby(settings.get(keys::RUBY_PATH).as_deref());
        let ruby =
            ruby.ok_or_else(|| error!("there is no Ruby on this machine").hint("install it"))?;
        let command = Command::new(&ruby)
            .args(before)
            .args(&self.words)
            .environment(Environment::Inherited)
            // `-S` looks there first, so it finds this Ruby's own `gem`.
            .env("RUBYPATH", ruby.parent().unwrap_or(&ruby))
            .isolation(Isolation::None);
        let status = command
            .spawn(Stdio::inherit(), Stdio::inherit(), Stdio::inherit())
            .and_then(|mut child| child.wait())
            .map_err(|cause| Diagnostic::io("run", &ruby, &cause))?;
        Ok(status
            .code()
            .and_then(|code| code.try_into().ok())
            .unwrap_or(1))
    }
}

fn reload(settings: &Settings) -> Result<()> {
    let pidfile = settings.get(keys::PIDFILE);
    let server = PidLock::live_holder(&pidfile)
        .ok_or_else(|| error!("no server is running, by {}", pidfile.display()))?;
    signals::send(server, Signal::HangUp)
        .map_err(|cause| error!("cannot signal process {server}: {cause}"))
}
