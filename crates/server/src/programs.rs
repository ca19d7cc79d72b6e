//! The operator's own programs: classifiers, policies and the commands of static catalogs.

use std::time::Duration;

use bunraku_base::{Result, bail};
use bunraku_system::{Command, Environment, Streams};

/// No shell reads the words.
pub fn command(words: &[&str], limit: Duration) -> Command {
    Command::of(words)
        .environment(Environment::SanitizedWithLocale)
        .streams(Streams::Separate)
        .timeout(Some(limit).filter(|limit| !limit.is_zero()))
}

/// What it prints, if it ends well.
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
