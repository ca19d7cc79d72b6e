//! Starts RSpec, or a command that will, with our Ruby loaded first.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_system::signals::{self, Signal};
use bunraku_system::{Command, Environment, Isolation, Stdio};
use include_dir::{Dir, include_dir};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/ruby");

/// Ruby's heap is made for short scripts. With these it is collected seldom, and still small.
const HEAP: [(&str, &str); 7] = [
    ("RUBY_GC_HEAP_0_INIT_SLOTS", "600000"),
    ("RUBY_GC_HEAP_1_INIT_SLOTS", "200000"),
    ("RUBY_GC_HEAP_2_INIT_SLOTS", "150000"),
    ("RUBY_GC_HEAP_3_INIT_SLOTS", "30000"),
    ("RUBY_GC_HEAP_4_INIT_SLOTS", "10000"),
    ("RUBY_GC_MALLOC_LIMIT", "33554432"),
    ("RUBY_GC_OLDMALLOC_LIMIT", "134217728"),
];

/// What to run, in the working folder.
pub enum Work {
    /// The specs, with these arguments for RSpec.
    Specs(Vec<OsString>),
    /// An example for each role or public class, on each system.
    Roles(Vec<OsString>),
    /// A command such as `rake spec`, with its arguments.
    Command(Vec<OsString>),
}

/// Gives the exit status. `jobs` is how many processes run examples.
pub fn run(work: Work, ruby: Option<&Path>, jobs: usize) -> Result<u8> {
    let folder = tempfile::Builder::new().prefix("bunraku-test-").tempdir();
    let folder = folder.map_err(|cause| error!("cannot make a temporary folder: {cause}"))?;
    SOURCES
        .extract(&folder)
        .map_err(|cause| Diagnostic::io("write to", folder.path(), &cause))?;
    let program =
        std::env::current_exe().map_err(|cause| error!("cannot find this program: {cause}"))?;
    let mut command = command_for(work, ruby, folder.path())?
        .environment(Environment::Inherited)
        .isolation(Isolation::None)
        .env("BUNRAKU_PROGRAM", program)
        .env("BUNRAKU_TEST_JOBS", jobs.to_string());
    for (name, size) in HEAP {
        if std::env::var_os(name).is_none() {
            command = command.env(name, size);
        }
    }
    wait_for(&command)
}

fn command_for(work: Work, ruby: Option<&Path>, sources: &Path) -> Result<Command> {
    let script = |name| -> Result<_> { Ok(Command::new(find_ruby(ruby)?).arg(sources.join(name))) };
    let (mut command, arguments) = match work {
        Work::Specs(arguments) => (script("specs.rb")?, arguments),
        Work::Roles(arguments) => (script("roles.rb")?, arguments),
        Work::Command(words) if words.is_empty() => {
            bail!("--exec needs a command, such as 'rake spec'")
        }
        Work::Command(mut words) => {
            // RUBYOPT can't hold a path with a space, so the folder goes on the load path.
            let command = Command::new(words.remove(0))
                .env("RUBYLIB", before_own("RUBYLIB", sources.into(), ":"))
                .env(
                    "RUBYOPT",
                    before_own("RUBYOPT", "-rbunraku_preload".into(), " "),
                );
            (command, words)
        }
    };
    for argument in arguments {
        command = command.arg(argument);
    }
    Ok(command)
}

/// `first`, and then what the variable holds.
fn before_own(variable: &str, mut first: OsString, separator: &str) -> OsString {
    if let Some(own) = std::env::var_os(variable).filter(|own| !own.is_empty()) {
        first.push(separator);
        first.push(own);
    }
    first
}

/// A developer's own Ruby has RSpec, and one that came with Puppet has not.
fn find_ruby(configured: Option<&Path>) -> Result<PathBuf> {
    let search_path = std::env::var("PATH").unwrap_or_default();
    let on_path = || bunraku_system::which("ruby", &search_path).filter(|_| configured.is_none());
    on_path()
        .or_else(|| bunraku_ruby::find_ruby(configured))
        .ok_or_else(|| {
            error!("specs need Ruby and RSpec, and there is no Ruby").hint(
                "install them (apt install ruby-rspec), or name a Ruby with the setting ruby_path",
            )
        })
}

fn wait_for(command: &Command) -> Result<u8> {
    let child = command.spawn(Stdio::inherit(), Stdio::inherit(), Stdio::inherit());
    let mut child = child.map_err(|cause| error!("cannot run {}: {cause}", command.shown()))?;
    let process = child.id();
    // Ctrl-C reaches RSpec by itself, which then ends in good order.
    signals::listen(&[Signal::Interrupt, Signal::Terminate], move |signal| {
        if signal == Signal::Terminate {
            // It fails only if the process has ended.
            let _ = signals::send(process, signal);
        }
    })?;
    let status = child
        .wait()
        .map_err(|cause| error!("cannot wait for RSpec: {cause}"))?;
    match status.code() {
        Some(code) => Ok(code as u8),
        None => bail!("RSpec ended with {status}"),
    }
}
