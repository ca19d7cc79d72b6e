//! `facter`.

use std::path::{Path, PathBuf};

use bunraku_base::{Level, Log, Result, bail, with_stack};
use bunraku_facts::{Config, FACTER_VERSION, GROUPS};
use bunraku_run::facts;
use bunraku_value::{Hash, Value, json, yaml};

use super::{Invocation, Subcommand};
use crate::output;

#[derive(clap::Args)]
pub struct Facter {
    #[command(flatten)]
    selection: Selection,
    /// Read this facter.conf
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// With none, print no warnings
    #[arg(short, long, value_name = "LEVEL")]
    log_level: Option<String>,
    /// Print JSON
    #[arg(short, long)]
    json: bool,
    /// Print YAML
    #[arg(short, long, conflicts_with = "json")]
    yaml: bool,
    /// Add the facts of Puppet's plugins
    #[arg(short, long)]
    puppet: bool,
    /// Fail if a fact does not exist
    #[arg(long)]
    strict: bool,
    /// Leave out facts in Ruby
    #[arg(long, alias = "no-ruby")]
    no_custom_facts: bool,
    /// Leave out external facts
    #[arg(long)]
    no_external_facts: bool,
    /// List the groups that blocklist and ttls may name
    #[arg(long, alias = "list-cache-groups")]
    list_block_groups: bool,
    /// Show details
    #[arg(short, long, alias = "verbose")]
    debug: bool,
    /// Print the version of Facter that this stands in for
    #[arg(short, long)]
    version: bool,
    /// Facter's switches that change nothing here
    #[arg(long = "color", hide = true)]
    #[arg(aliases = ["no-color", "no_color", "sequential", "trace"])]
    without_effect: bool,
}

/// Which facts to print, and where to look for them. `facts show` takes the same.
#[derive(clap::Args)]
pub struct Selection {
    /// Facts to print, such as os.release.major; by default all
    #[arg(value_name = "QUERY")]
    queries: Vec<String>,
    /// A folder of facts in Ruby
    #[arg(long, value_name = "FOLDER")]
    custom_dir: Vec<PathBuf>,
    /// A folder of external facts, in place of the defaults
    #[arg(long, value_name = "FOLDER")]
    external_dir: Vec<PathBuf>,
    /// Ignore the blocklist
    #[arg(long)]
    no_block: bool,
    /// Neither read nor write cached facts
    #[arg(long, alias = "no_cache")]
    no_cache: bool,
    /// Also print flat facts such as osfamily
    #[arg(long)]
    show_legacy: bool,
}

impl Selection {
    /// `facter.conf`, with these arguments over it.
    pub fn config(&self, file: Option<&Path>, log: &dyn Log) -> Result<Config> {
        let mut config = Config::read(file, log)?;
        if !self.custom_dir.is_empty() {
            config.custom_dirs.clone_from(&self.custom_dir);
        }
        if !self.external_dir.is_empty() {
            config.external_dirs.clone_from(&self.external_dir);
        }
        if self.no_block {
            config.blocked.clear();
        }
        if self.no_cache {
            config.ttls.clear();
        }
        config.show_legacy |= self.show_legacy;
        Ok(config)
    }

    /// The answer to each query, sorted; all facts if there is none.
    pub fn gather(&self, options: &bunraku_facts::Options, log: &dyn Log) -> Hash {
        let mut facts = bunraku_facts::gather(options, log);
        if let Some(failure) = facts.failure.take() {
            log.warn(failure);
        }
        if self.queries.is_empty() {
            return if options.config.show_legacy {
                facts.with_legacy()
            } else {
                facts.values
            };
        }
        let all = facts.with_legacy();
        let mut queries: Vec<_> = self.queries.iter().map(String::as_str).collect();
        queries.sort_unstable();
        queries
            .into_iter()
            .map(|query| (query, bunraku_facts::query(&all, query).cloned()))
            .collect()
    }
}

impl Subcommand for Facter {
    const NAME: &str = "facter";
    const ABOUT: &str = "Print this machine's facts, as Facter does";
    const IS_PROGRAM: bool = true;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        if self.version {
            output::print_line(FACTER_VERSION)?;
        } else if self.list_block_groups {
            let groups = GROUPS
                .iter()
                .map(|(name, facts)| format!("{name}\n- {}\n", facts.join("\n- ")));
            output::print(&groups.collect::<String>())?;
        } else {
            self.print_facts(cx)?;
        }
        Ok(0)
    }
}

impl Facter {
    fn print_facts(&self, cx: &mut Invocation) -> Result<()> {
        if let Some("none" | "fatal" | "error") = self.log_level.as_deref() {
            cx.terminal.configure(&cx.settings, Some(Level::Error))?;
        } else if self.debug {
            cx.terminal.show(Level::Debug);
        }
        let mut config = self.selection.config(self.config.as_deref(), cx.log())?;
        config.no_custom_facts |= self.no_custom_facts;
        config.no_external_facts |= self.no_external_facts;
        let options = if self.puppet {
            cx.settings.load()?;
            facts::puppet_options(&cx.settings, &[], config)
        } else {
            facts::facter_options(&cx.settings, config)
        };
        let facts = self.selection.gather(&options, cx.log());
        output::print_line(&self.render(&facts)?)?;
        if self.strict
            && let Some((name, _)) = facts.iter().find(|(_, value)| value.is_undef())
        {
            bail!("there is no fact '{name}'");
        }
        Ok(())
    }

    fn render(&self, facts: &Hash) -> Result<String> {
        if self.json {
            json::to_pretty(&facts.clone().into())
        } else if self.yaml {
            as_yaml(facts)
        } else if self.selection.queries.len() == 1 {
            Ok(facts.values().map(|value| as_text(value, 0)).collect())
        } else {
            Ok(facts
                .iter()
                .map(|(name, value)| format!("{name} => {}\n", as_text(value, 0)))
                .collect())
        }
    }
}

/// Facter's own form: like Ruby's, with an entry on each line.
fn as_text(value: &Value, depth: usize) -> String {
    let inner = |value| with_stack(|| as_text(value, depth + 1));
    match value {
        Value::Array(array) => {
            let lines: Vec<_> = array.iter().map(inner).collect();
            format!("[{}]", indented(&lines, depth))
        }
        Value::Hash(hash) => {
            let lines: Vec<_> = hash
                .iter()
                .map(|(key, value)| format!("{key} => {}", inner(value)))
                .collect();
            format!("{{{}}}", indented(&lines, depth))
        }
        _ if depth == 0 => value.to_string(),
        _ => json::to_string(value).unwrap_or_else(|_| value.to_string()),
    }
}

/// What stands between the brackets of an array or a hash.
fn indented(lines: &[String], depth: usize) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let margin = "  ".repeat(depth);
    let entries = lines.join(&format!(",\n{margin}  "));
    format!("\n{margin}  {entries}\n{margin}")
}

/// Facter writes no document mark, and an absent fact as empty text.
fn as_yaml(facts: &Hash) -> Result<String> {
    let mut filled = facts.clone();
    for value in filled.make_mut().values_mut() {
        if value.is_undef() {
            *value = "".into();
        }
    }
    let mut writer = yaml::Writer::new(yaml::Options::default()).quoting(needs_quotes);
    writer.value(&filled.into())?;
    Ok(writer.finish().trim_start_matches("---\n").into())
}

/// Facter's rule. Other strings that would read back as something else keep Psych's quotes.
fn needs_quotes(text: &str) -> bool {
    let is_digits = |line: &str| !line.is_empty() && line.bytes().all(|byte| byte.is_ascii_digit());
    if text.contains("true") || text.contains("false") || text.lines().any(is_digits) {
        return false;
    }
    let words = ["True", "TRUE", "False", "FALSE", "off", "Off", "OFF"];
    if text.contains(['y', 'Y', 'n', 'N', ':']) || words.iter().any(|word| text.contains(word)) {
        return true;
    }
    let is_decimal = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']);
    !text.contains(|letter: char| letter.is_ascii_alphabetic())
        && !text.as_bytes().windows(3).any(is_decimal)
}
