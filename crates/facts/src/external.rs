//! External facts: text, JSON and YAML files, and programs that print them.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, Source, bail, error};
use bunraku_system::{ExecutionError, accounts, is_executable};
use bunraku_value::{Hash, Value, json, yaml};

use crate::Options;
use crate::cache::Cache;
use crate::machine::fact_command;

/// Set for fact programs, so that one that calls `facter` does not start itself again.
const NESTED: &str = "INSIDE_FACTER";

fn default_dirs() -> Vec<PathBuf> {
    if accounts::is_root() {
        return [
            "/etc/puppetlabs/facter/facts.d",
            "/etc/facter/facts.d",
            "/opt/puppetlabs/facter/facts.d",
        ]
        .map(PathBuf::from)
        .into();
    }
    let in_home = |home: PathBuf| {
        [".facter/facts.d", ".puppetlabs/opt/facter/facts.d"].map(|folder| home.join(folder))
    };
    std::env::home_dir().into_iter().flat_map(in_home).collect()
}

/// Of two values for a fact, the one from the later folder wins, and in a folder the one from the
/// later file.
pub(crate) fn read(options: &Options, cache: &mut Cache, log: &dyn Log) -> Hash {
    let configured = &options.config.external_dirs;
    let folders = if configured.is_empty() {
        default_dirs()
    } else {
        configured.clone()
    };
    let mut facts = Hash::default();
    for folder in options.external_dirs.iter().chain(&folders) {
        for path in sorted_paths(folder) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_leftover = name.ends_with(".bak") || name.ends_with(".orig");
            if name.starts_with('.') || is_leftover || options.config.blocks(&name) {
                continue;
            }
            match cache.of_file(&name, || read_file(&path, options, log)) {
                Ok(found) => {
                    for (name, value) in found.into_map() {
                        facts.insert(name.to_string().to_lowercase(), value);
                    }
                }
                Err(error) => {
                    let context = format!("the facts of {} are left out", path.display());
                    log.warn(error.context(context));
                }
            }
        }
    }
    facts
}

/// None if the folder cannot be read.
pub(crate) fn sorted_paths(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn read_file(path: &Path, options: &Options, log: &dyn Log) -> Result<Hash> {
    let name = path.to_string_lossy();
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let structure = match extension.to_lowercase().as_str() {
        "txt" => return Ok(pairs(Source::read_lines(path)?.text())),
        "json" => json::parse(Source::read(path)?.text(), &name)?,
        "yaml" => yaml::parse_saved(Source::read(path)?.text(), &name)?,
        _ if is_executable(path) && std::env::var_os(NESTED).is_none() => {
            return run_program(path, options, log);
        }
        _ => Value::Undef,
    };
    match structure {
        Value::Hash(facts) => Ok(facts),
        Value::Undef => Ok(Hash::default()),
        _ => bail!("it does not hold a hash of names and values"),
    }
}

/// A program may print YAML, JSON, or lines of `name=value`. Its exit status does not count.
fn run_program(path: &Path, options: &Options, log: &dyn Log) -> Result<Hash> {
    bunraku_ruby::check_not_world_writable(path)?;
    let command = fact_command(path, options.timeout).env(NESTED, "true");
    let output = command
        .try_execute()
        .map_err(|cause| explain(path, cause))?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    if !complaints.trim().is_empty() {
        log.warn(error!(
            "{} wrote to stderr: {}",
            path.display(),
            complaints.trim()
        ));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let text = text.trim_start_matches('\u{feff}');
    match yaml::parse_saved(text, "") {
        Ok(Value::Hash(facts)) => Ok(facts),
        _ => Ok(pairs(text)),
    }
}

/// Why a program could not be run, with the usual cause if that applies.
fn explain(program: &Path, cause: ExecutionError) -> Diagnostic {
    let name = program.display();
    if let ExecutionError::TimedOut(limit) = cause {
        return error!("cannot run {name}: it ran past the limit of {limit:?} (fact_timeout)");
    }
    let error = error!("cannot run {name}: {cause}");
    let content = std::fs::read(program).unwrap_or_default();
    let first_line = content
        .split(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default();
    if first_line.ends_with(b"\r") {
        return error.hint("its lines end in CRLF; save it with LF");
    }
    error
}

/// Lines of `name=value`.
fn pairs(text: &str) -> Hash {
    let pairs = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once('='));
    pairs
        .filter(|(name, value)| !name.is_empty() && !value.is_empty())
        .collect()
}
