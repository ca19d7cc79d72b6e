//! `test`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::os::fd::AsFd;

use bunraku_base::{Result, error};
use bunraku_settings::keys;
use bunraku_spec::fixtures;
use bunraku_spec::launch::{self, Work};

use super::{Invocation, Subcommand};

#[derive(clap::Args)]
pub struct Test {
    /// Run no specs, but compile each role or public class on each supported system
    #[arg(long)]
    roles: bool,
    /// How many processes run spec files [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Fetch and link nothing of .fixtures.yml
    #[arg(long)]
    no_fixtures: bool,
    /// Run the command that follows, such as 'rake spec', with every RSpec in it on Bunraku
    #[arg(long, conflicts_with = "roles")]
    exec: bool,
    /// Answer the RSpec at the other end of standard input
    #[arg(long, hide = true)]
    serve: bool,
    /// Spec files and folders, and RSpec's own options
    #[arg(value_name = "PATH|OPTION")]
    arguments: Vec<OsString>,
}

/// Puts `--` before all that is not the command's own, since several of RSpec's options have the
/// names of settings.
pub fn separate_rspec_arguments(arguments: &mut Vec<OsString>) {
    let mut given = arguments.split_off(2).into_iter();
    let mut others = Vec::new();
    while let Some(word) = given.next() {
        let text = word.to_str().unwrap_or_default();
        let has_count = text.starts_with("--jobs=") || text.starts_with("-j");
        match text {
            "--" => break,
            "--exec" => {
                arguments.push(word);
                break;
            }
            "-j" | "--jobs" => {
                arguments.push(word);
                arguments.extend(given.next());
            }
            "--roles" | "--no-fixtures" | "--serve" | "-h" | "--help" => arguments.push(word),
            _ if has_count => arguments.push(word),
            _ => others.push(word),
        }
    }
    arguments.push("--".into());
    arguments.extend(others);
    arguments.extend(given.skip_while(|word| word == "--"));
}

impl Subcommand for Test {
    const NAME: &str = "test";
    const ABOUT: &str = "Run the rspec-puppet specs of a module or control repository";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        if self.serve {
            let socket = std::io::stdin().as_fd().try_clone_to_owned();
            let socket = socket.map_err(|cause| error!("cannot reach RSpec: {cause}"))?;
            return bunraku_spec::serve(socket.into()).map(|()| 0);
        }
        if !self.no_fixtures {
            let here = std::env::current_dir()
                .map_err(|cause| error!("cannot find the working folder: {cause}"))?;
            fixtures::prepare(&here, &cx.settings, cx.log())?;
        }
        let work = if self.exec {
            Work::Command(self.arguments)
        } else if self.roles {
            Work::Roles(self.arguments)
        } else {
            Work::Specs(self.arguments)
        };
        let jobs = self
            .jobs
            .or_else(|| std::thread::available_parallelism().ok());
        let ruby = cx.settings.get(keys::RUBY_PATH);
        launch::run(work, ruby.as_deref(), jobs.map_or(1, NonZeroUsize::get))
    }
}
