//! The operator's own programs: classifiers, policies and the commands of static catalogs.

use std::time::Duration;

use bunraku_apply::system::{Command, OUTPUT_LIMIT};
use bunraku_base::{Result, bail};

/// No shell reads the words.
pub fn command(words: &[&str], limit: Duration) -> Command {
    let mut command = Command::of(words);
    command.timeout = Some(limit).filter(|limit| !limit.is_zero());
    command.keeps_locale = true;
    command.separates_errors = true;
    command
}

/// What it prints, if it ends well.
pub fn output(command: &Command) -> Result<Vec<u8>> {
    let output = command.execute(&std::env::var("PATH").unwrap_or_default())?;
    if !output.is_success() {
        bail!(
            "{} failed ({}): {}",
            command.shown(),
            output.ending(),
            String::from_utf8_lossy(&output.errors).trim()
        );
    }
    if output.bytes.len() >= OUTPUT_LIMIT {
        bail!(
            "{} printed more than the limit of {} MB",
            command.shown(),
            OUTPUT_LIMIT >> 20
        );
    }
    Ok(output.bytes)
}
