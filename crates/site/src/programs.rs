//! The operator's own programs: classifiers, autosign policies and the commands of static catalogs.

use std::ffi::OsStr;
use std::time::Duration;

use bunraku_base::{Result, bail};
use bunraku_system::signals::Signal;
use bunraku_system::{Command, Environment, Streams};

/// No shell reads the arguments. At the limit it is killed, with its children.
pub fn command(
    program: impl AsRef<OsStr>,
    arguments: &[&str],
    timeout: Option<Duration>,
) -> Command {
    Command::new(program)
        .args(arguments)
        .environment(Environment::SanitizedWithLocale)
        .streams(Streams::Separate)
        .timeout(timeout)
        .stop_signal(Signal::Kill)
}

/// What it prints, if it exits with 0.
pub fn output(command: &Command) -> Result<Vec<u8>> {
    let output = command.execute()?;
    if !output.is_success() {
        bail!(
            "{} failed ({}): {}",
            command.shown(),
            output.ending(),
            output.error_text().trim()
        );
    }
    Ok(output.stdout)
}
