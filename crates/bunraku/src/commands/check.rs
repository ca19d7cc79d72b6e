//! `check`.

use std::io::Write;
use std::path::PathBuf;

use bunraku_analysis::Setup;
use bunraku_analysis::check::{self, RULES, Rule, Severity};
use bunraku_base::Result;
use bunraku_settings::Settings;
use bunraku_site::environments::{self, PRODUCTION};

use super::{Invocation, Subcommand};
use crate::output;

#[derive(clap::Args)]
pub struct Check {
    /// Modules, environments or files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to show the findings
    #[arg(long, ignore_case = true, default_value = "text")]
    format: Format,
    /// Switch rules off
    #[arg(long, value_name = "RULE,…", value_delimiter = ',')]
    disable: Vec<String>,
    /// Switch off all rules that only warn
    #[arg(long)]
    errors_only: bool,
    /// Exit with 1 on warnings too
    #[arg(long)]
    fail_on_warnings: bool,
    /// List the rules
    #[arg(long)]
    list: bool,
    /// Explain one rule
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
}

/// What `check` and `lsp` need to know of the built-in functions and facts.
pub fn setup(settings: &Settings) -> Result<Setup> {
    Ok(Setup {
        environment: environments::options(settings, PRODUCTION, None)?,
        plan_library: bunraku_plan::LIBRARY,
        core_facts: bunraku_facts::core_names(),
    })
}

impl Subcommand for Check {
    const NAME: &str = "check";
    const ABOUT: &str = "Find mistakes in every branch of the code, without a node";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        if let Some(code) = &self.explain {
            let rule = Rule::named(code)?;
            output::print_line(&format!(
                "{} ({})\n\n{}",
                rule.code,
                rule.severity.name(),
                rule.explanation
            ))?;
            return Ok(0);
        }
        if self.list {
            let row = |rule: &&Rule| {
                let severity = rule.severity.name();
                format!("{:<29} {severity:<8} {}\n", rule.code, rule.summary())
            };
            output::print(&RULES.iter().map(row).collect::<String>())?;
            return Ok(0);
        }
        let report = check::paths(&self.paths, &setup(&cx.settings)?, &self.disabled_rules())?;
        let here = std::env::current_dir().unwrap_or_default();
        output::print(&match self.format {
            Format::Text => report.to_text(&here, cx.terminal.colors_stdout()),
            Format::Json => report.to_json(&here),
            Format::Github => {
                let workspace = std::env::var_os("GITHUB_WORKSPACE").map_or(here, PathBuf::from);
                report.to_annotations(&workspace)
            }
        })?;
        // With nowhere to write to, the exit status still tells.
        let _ = std::io::stderr().write_all(report.summary().as_bytes());
        let fails = report.count(Severity::Error) > 0
            || (self.fail_on_warnings && !report.findings.is_empty());
        Ok(u8::from(fails))
    }
}

impl Check {
    fn disabled_rules(&self) -> Vec<&str> {
        let mut codes: Vec<_> = self.disable.iter().map(String::as_str).collect();
        codes.retain(|code| !code.trim().is_empty());
        if self.errors_only {
            let warnings = RULES
                .iter()
                .filter(|rule| rule.severity == Severity::Warning);
            codes.extend(warnings.map(|rule| rule.code));
        }
        codes
    }
}
