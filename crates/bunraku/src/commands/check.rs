//! `check`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use bunraku_analysis::Setup;
use bunraku_analysis::check::{self, RULES, Rule, Severity};
use bunraku_base::Result;
use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::{Command, Run, option, switch, text, texts};
use crate::settings::{Section, Settings};
use crate::{code, output};

pub const COMMAND: Command = Command {
    name: "check",
    about: "Find mistakes in every branch of the code, without a node",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let paths = Arg::new("PATH")
        .num_args(0..)
        .default_value(".")
        .value_parser(value_parser!(PathBuf));
    let format = option("format", "FORMAT", "How to show the findings")
        .value_parser(["text", "json", "github"]);
    command
        .arg(paths.help("Modules, environments or files"))
        .arg(format.ignore_case(true).default_value("text"))
        .arg(
            option("disable", "RULE,…", "Switch rules off")
                .action(ArgAction::Append)
                .value_delimiter(','),
        )
        .arg(switch("errors-only", "Switch off all rules that only warn"))
        .arg(switch("fail-on-warnings", "Exit with 1 on warnings too"))
        .arg(switch("list", "List the rules"))
        .arg(option("explain", "RULE", "Explain one rule"))
}

pub fn setup(settings: &Settings) -> Result<Setup> {
    let environment = code::environment_options(settings, "production", None)?;
    Ok(Setup {
        environment,
        plan_library: bunraku_plan::LIBRARY,
        core_facts: bunraku_facts::core_names(),
    })
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    if let Some(code) = text(matches, "explain") {
        let rule = Rule::named(code)?;
        return output::print_line(&format!(
            "{} ({})\n\n{}",
            rule.code,
            rule.severity.name(),
            rule.explanation
        ))
        .map(|()| 0);
    }
    if matches.get_flag("list") {
        let row = |rule: &&Rule| {
            format!(
                "{:<29} {:<8} {}\n",
                rule.code,
                rule.severity.name(),
                rule.summary()
            )
        };
        return output::print(&RULES.iter().map(row).collect::<String>()).map(|()| 0);
    }
    let mut disabled = texts(matches, "disable");
    disabled.retain(|code| !code.trim().is_empty());
    let warnings = RULES
        .iter()
        .filter(|rule| rule.severity == Severity::Warning)
        .map(|rule| rule.code);
    disabled.extend(warnings.filter(|_| matches.get_flag("errors-only")));
    let paths: Vec<PathBuf> = matches
        .get_many("PATH")
        .into_iter()
        .flatten()
        .cloned()
        .collect();
    let report = check::paths(&paths, &setup(&run.settings)?, &disabled)?;
    let here = std::env::current_dir().unwrap_or_default();
    output::print(&match text(matches, "format")
        .unwrap_or_default()
        .to_lowercase()
        .as_str()
    {
        "json" => report.to_json(&here),
        "github" => {
            report.to_annotations(&std::env::var_os("GITHUB_WORKSPACE").map_or(here, PathBuf::from))
        }
        _ => report.to_text(&here, run.log.colors(std::io::stdout().is_terminal())),
    })?;
    // With nowhere to write to, the exit status still tells.
    let _ = std::io::stderr().write_all(report.summary().as_bytes());
    let fails = report.count(Severity::Error) > 0
        || (matches.get_flag("fail-on-warnings") && !report.findings.is_empty());
    Ok(u8::from(fails))
}
