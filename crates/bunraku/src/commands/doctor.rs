//! `doctor`.

use std::path::PathBuf;

use bunraku_base::{Regex, Result};
use bunraku_doctor::{Finding, Severity};
use bunraku_settings::Section;

use super::{Invocation, Subcommand};
use crate::output::{self, Format, TextOrJson};

#[derive(clap::Args)]
#[command(after_help = "The exit status is 0 if it is safe to switch, and 1 if not.")]
pub struct Doctor {
    /// The real Puppet, if it is in no usual place
    #[arg(long, value_name = "PROGRAM")]
    puppet: Option<PathBuf>,
    /// On a server, compile only the nodes whose names match
    #[arg(long, value_name = "REGEX")]
    nodes: Option<String>,
    /// The form of the output
    #[arg(long)]
    format: Option<TextOrJson>,
}

impl Subcommand for Doctor {
    const NAME: &str = "doctor";
    const ABOUT: &str = "Tell whether this machine can switch from Puppet, and change nothing";
    const SECTION: Section = Section::Agent;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let doctor = bunraku_doctor::Doctor {
            settings: &cx.settings,
            puppet: self.puppet.as_deref(),
            nodes: &Regex::new(self.nodes.as_deref().unwrap_or_default())?,
            progress: &|done, total, next| cx.terminal.progress(done, total, &next),
        };
        let verdict = doctor.examine()?;
        cx.terminal.close();
        if let Some(TextOrJson::Json) = self.format {
            Format::Console.print(&verdict.to_value())?;
        } else {
            let findings: String = verdict.findings().iter().rev().map(describe).collect();
            let conclusion = if verdict.is_safe() {
                "safe"
            } else {
                "not safe"
            };
            output::print(&format!(
                "{findings}\nIt is {conclusion} to switch this machine.\n"
            ))?;
        }
        Ok(u8::from(!verdict.is_safe()))
    }
}

fn describe(finding: &Finding) -> String {
    let Finding { check, cure, .. } = finding;
    // Facts and titles come from outside.
    let message = finding.message.replace(char::is_control, " ");
    match finding.severity {
        Severity::Checked => format!("Checked {check}: {message}\n"),
        Severity::Advice => format!("\nAdvice on {check}: {message}\n  cure: {cure}\n"),
        Severity::Unsafe => format!("\nUnsafe {check}: {message}\n  cure: {cure}\n"),
    }
}
