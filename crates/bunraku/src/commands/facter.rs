//! `facter`.

use std::path::{Path, PathBuf};

use bunraku_base::{Level, Log, Result, bail, with_stack};
use bunraku_facts::{Config, FACTER_VERSION, GROUPS};
use bunraku_value::{Hash, Value, json};
use clap::{Arg, ArgAction, ArgMatches};

use super::{Command, Run, option, switch, text, texts};
use crate::output;
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "facter",
    about: "Print this machine's facts, as Facter does",
    section: Section::User,
    prints_data: true,
    is_program: true,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let without_effect = ["color", "no-color", "no-cache", "sequential", "trace"];
    command
        .args(folder_arguments())
        .args(without_effect.map(|name| switch(name, "").hide(true)))
        .args([
            Arg::new("QUERY")
                .num_args(0..)
                .help("Facts to print, such as os.release.major; by default all"),
            option("config", "FILE", "Read this facter.conf").short('c'),
            option("log-level", "LEVEL", "With none, print no warnings").short('l'),
            switch("json", "Print JSON").short('j'),
            switch("yaml", "Print YAML")
                .short('y')
                .conflicts_with("json"),
            switch("puppet", "Add the facts of Puppet's plugins").short('p'),
            switch("strict", "Fail if a fact does not exist"),
            switch("no-custom-facts", "Leave out facts in Ruby").alias("no-ruby"),
            switch("no-external-facts", "Leave out external facts"),
            switch(
                "list-block-groups",
                "List the groups that a blocklist may name",
            ),
            switch("debug", "Show details").short('d').alias("verbose"),
            switch(
                "version",
                "Print the version of Facter that this stands in for",
            )
            .short('v'),
        ])
}

/// Those that `facts show` has too.
pub(super) fn folder_arguments() -> [Arg; 4] {
    [
        option("custom-dir", "FOLDER", "A folder of facts in Ruby").action(ArgAction::Append),
        option(
            "external-dir",
            "FOLDER",
            "A folder of external facts, in place of the defaults",
        )
        .action(ArgAction::Append),
        switch("no-block", "Ignore the blocklist"),
        switch("show-legacy", "Also print flat facts such as osfamily"),
    ]
}

pub(super) fn configuration(
    matches: &ArgMatches,
    file: Option<&str>,
    log: &dyn Log,
) -> Result<Config> {
    let mut config = Config::read(file.map(Path::new), log)?;
    for (name, folders) in [
        ("custom-dir", &mut config.custom_dirs),
        ("external-dir", &mut config.external_dirs),
    ] {
        if matches.contains_id(name) {
            *folders = texts(matches, name)
                .into_iter()
                .map(PathBuf::from)
                .collect();
        }
    }
    config.blocked.retain(|_| !matches.get_flag("no-block"));
    config.show_legacy |= matches.get_flag("show-legacy");
    Ok(config)
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    if matches.get_flag("version") {
        return output::print_line(FACTER_VERSION).map(|()| 0);
    }
    if matches.get_flag("list-block-groups") {
        let groups = GROUPS
            .iter()
            .map(|(name, facts)| format!("{name}\n- {}\n", facts.join("\n- ")));
        return output::print(&groups.collect::<String>()).map(|()| 0);
    }
    match text(matches, "log-level") {
        Some("none" | "fatal" | "error") => run.log.configure(&run.settings, Some(Level::Error))?,
        _ if matches.get_flag("debug") => run.log.show(Level::Debug),
        _ => {}
    }
    let mut config = configuration(matches, text(matches, "config"), &*run.log)?;
    config.no_custom_facts |= matches.get_flag("no-custom-facts");
    config.no_external_facts |= matches.get_flag("no-external-facts");
    let options = if matches.get_flag("puppet") {
        run.settings.load()?;
        crate::facts::for_puppet(&run.settings, &[], config)
    } else {
        crate::facts::options(config, run.settings.duration("fact_timeout"))
    };
    let queries = texts(matches, "QUERY");
    let chosen = select(&options, &queries, &*run.log);
    let text = match (
        matches.get_flag("json"),
        matches.get_flag("yaml"),
        &queries[..],
    ) {
        (true, ..) => json::to_pretty(&chosen.clone().into())?,
        (_, true, _) => as_yaml(&chosen)?,
        (.., [_]) => chosen.values().map(|value| as_text(value, 0)).collect(),
        _ => chosen
            .iter()
            .map(|(name, value)| format!("{name} => {}\n", as_text(value, 0)))
            .collect(),
    };
    output::print_line(&text)?;
    match chosen.iter().find(|(_, value)| value.is_undef()) {
        Some((name, _)) if matches.get_flag("strict") => bail!("there is no fact '{name}'"),
        _ => Ok(0),
    }
}

/// The answer to each query, sorted; all facts if there is none.
pub(super) fn select(options: &bunraku_facts::Options, queries: &[&str], log: &dyn Log) -> Hash {
    let facts = bunraku_facts::gather(options, log);
    if queries.is_empty() {
        return if options.config.show_legacy {
            facts.with_legacy()
        } else {
            facts.values
        };
    }
    let all = facts.with_legacy();
    let mut queries = queries.to_vec();
    queries.sort_unstable();
    queries
        .into_iter()
        .map(|query| (query, bunraku_facts::query(&all, query).cloned()))
        .collect()
}

fn as_text(value: &Value, depth: usize) -> String {
    let inner = |value| with_stack(|| as_text(value, depth + 1));
    let block = |open, lines: Vec<String>, close| match "  ".repeat(depth) {
        _ if lines.is_empty() => format!("{open}{close}"),
        indent => format!(
            "{open}\n{indent}  {}\n{indent}{close}",
            lines.join(&format!(",\n{indent}  "))
        ),
    };
    match value {
        Value::Array(array) => block('[', array.iter().map(inner).collect(), ']'),
        Value::Hash(hash) => block(
            '{',
            hash.iter()
                .map(|(key, value)| format!("{key} => {}", inner(value)))
                .collect(),
            '}',
        ),
        _ if depth == 0 => value.to_string(),
        _ => json::to_string(value).unwrap_or_else(|_| value.to_string()),
    }
}

/// Facter writes no document mark, and an absent fact as empty text.
fn as_yaml(facts: &Hash) -> Result<String> {
    let filled = facts.iter().map(|(name, value)| {
        (
            name.clone(),
            if value.is_undef() {
                "".into()
            } else {
                value.clone()
            },
        )
    });
    let options = bunraku_value::yaml::Options {
        line_width: Some(-1),
        ..Default::default()
    };
    let text = bunraku_value::yaml::to_string_with(&Value::Hash(filled.collect()), options)?;
    Ok(text.trim_start_matches("---\n").into())
}
