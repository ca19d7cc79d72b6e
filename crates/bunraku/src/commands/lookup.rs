//! `lookup`.

use std::path::PathBuf;

use bunraku_base::{Result, Source, bail, error, with_stack};
use bunraku_compiler::{Compiler, Environment, Manifest};
use bunraku_hiera::{Merge, Request};
use bunraku_run::{Compilation, facts};
use bunraku_settings::{Section, keys};
use bunraku_site::known_nodes::{last_sent, read_facts};
use bunraku_site::{environments, nodes};
use bunraku_value::{Hash, Value, hash};

use super::{Invocation, Subcommand};
use crate::output::{self, Format, RenderAs};

/// The key that Puppet looks up when only `lookup_options` are to be explained.
const NO_KEY: &str = "__global__";

#[derive(clap::Args)]
pub struct Lookup {
    /// The first that has a value is used
    #[arg(value_name = "KEY", required_unless_present = "explain_options")]
    keys: Vec<String>,
    /// The node to look up for; by default this one
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// The node's facts, as JSON or YAML
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// How to merge the levels
    #[arg(long, value_name = "STRATEGY", value_parser = ["first", "unique", "hash", "deep"])]
    merge: Option<String>,
    /// With a deep merge, marks values to take out
    #[arg(long, value_name = "TEXT")]
    knock_out_prefix: Option<String>,
    /// With a deep merge, sort arrays
    #[arg(long)]
    sort_merged_arrays: bool,
    /// With a deep merge, merge arrays of hashes by position
    #[arg(long)]
    merge_hash_arrays: bool,
    /// The data type that the value must have
    #[arg(long = "type", value_name = "TYPE")]
    data_type: Option<String>,
    /// What to print if there is no value
    #[arg(long, value_name = "VALUE")]
    default: Option<String>,
    /// Show every step
    #[arg(long)]
    explain: bool,
    /// Show the search for lookup_options too
    #[arg(long)]
    explain_options: bool,
    /// Compile the catalog first, so that its variables are set
    #[arg(short, long)]
    compile: bool,
    #[command(flatten)]
    render_as: RenderAs,
}

impl Subcommand for Lookup {
    const NAME: &str = "lookup";
    const ABOUT: &str = "Look a key up in Hiera";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let request = Request {
            merge: self.merge()?,
            ..Request::default()
        };
        let mut compiler = self.compiler(cx)?;
        let mut keys: Vec<_> = self.keys.iter().map(String::as_str).collect();
        if keys.is_empty() {
            keys.push(NO_KEY);
        }
        if self.explain || self.explain_options {
            self.print_explanation(&mut compiler, &keys, &request)?;
        } else {
            self.print_value(&mut compiler, &keys, &request)?;
        }
        Ok(0)
    }
}

impl Lookup {
    /// Also of a lookup that fails.
    fn print_explanation(
        &self,
        compiler: &mut Compiler,
        keys: &[&str],
        request: &Request,
    ) -> Result<()> {
        compiler.hiera().start_explaining(self.explain_options);
        let found = compiler.look_up(keys, request);
        let explanation = compiler.hiera().take_explanation();
        match self.render_as.structured() {
            Some(format) => format.print(&explanation.to_value())?,
            None => output::print(&explanation.to_string())?,
        }
        found?;
        Ok(())
    }

    fn print_value(&self, compiler: &mut Compiler, keys: &[&str], request: &Request) -> Result<()> {
        let found = match (compiler.look_up(keys, request)?, &self.default) {
            (Some(found), _) => found,
            (None, Some(default)) => Value::from(default.as_str()).into(),
            (None, None) => {
                let error = error!("Hiera has no value for '{}'", keys.join("' or '"));
                return Err(error.hint("--explain shows where it looked"));
            }
        };
        if let Some(wanted) = &self.data_type {
            let wanted = compiler.parse_type(wanted)?;
            wanted
                .check(&found.value, "the value")
                .map_err(|error| error.at(found.location))?;
        }
        match self.render_as.or(Format::Yaml) {
            Format::Text => Format::Text.print(&found.value),
            format => format.print(&as_plain_data(&found.value)),
        }
    }

    fn merge(&self) -> Result<Option<Merge>> {
        let mut options = hash! {
            "knockout_prefix" => self.knock_out_prefix.as_deref(),
            "sort_merged_arrays" => self.sort_merged_arrays,
            "merge_hash_arrays" => self.merge_hash_arrays,
        };
        options.make_mut().retain(|_, value| value.is_truthy());
        if self.merge.as_deref() != Some("deep") && !options.is_empty() {
            bail!(
                "--knock-out-prefix, --sort-merged-arrays and --merge-hash-arrays need --merge deep"
            );
        }
        let Some(strategy) = self.merge.as_deref() else {
            return Ok(None);
        };
        options.insert("strategy", strategy);
        Merge::from_value(&options.into())
    }

    /// One whose top scope is that of the node.
    fn compiler(&self, cx: &Invocation) -> Result<Compiler> {
        let settings = &cx.settings;
        let name = cx.node_name(self.node.as_deref());
        let manifest = if self.compile {
            None
        } else {
            Some(Manifest::Text(Source::inline("lookup", "")))
        };
        let mut environment = environments::current(settings, manifest.clone())?;
        let (facts, certified) = self.facts_of(&name, &environment, cx)?;
        let mut node = nodes::local(settings, &name, facts)?;
        if let Some(extensions) = certified.get_str("extensions") {
            node.trusted.insert("extensions", extensions.clone());
        }
        // `--environment` wins over the classifier.
        if settings.is_flag(keys::ENVIRONMENT) {
            node.classification.environment = None;
        }
        if self.compile {
            return Ok(Compilation::run(&cx.for_run(), environment, node)?.compiler);
        }
        if let Some(assigned) = &node.classification.environment {
            environment = environments::named(settings, assigned, manifest)?;
        }
        Compiler::new(environment, node, cx.terminal.clone())
    }

    /// What is known of the node here, with `--facts` over it, and what its certificate said.
    fn facts_of(
        &self,
        name: &str,
        environment: &Environment,
        cx: &Invocation,
    ) -> Result<(Hash, Hash)> {
        let given = self.facts.as_deref().map(read_facts).transpose()?;
        let known = if name == cx.settings.get(keys::CERTNAME) {
            let modules = facts::module_roots(environment);
            Some((
                facts::gather(&cx.settings, &modules, cx.log())?,
                Hash::default(),
            ))
        } else {
            last_sent(&cx.settings, cx.terminal.clone(), name)?
        };
        if known.is_none() && given.is_none() {
            return Err(error!("no facts of the node '{name}' are stored here")
                .hint("give them with --facts"));
        }
        let (mut facts, certified) = known.unwrap_or_default();
        facts
            .make_mut()
            .extend(given.unwrap_or_default().into_map());
        Ok((facts, certified))
    }
}

/// Types, secrets and their like become their text.
fn as_plain_data(value: &Value) -> Value {
    with_stack(|| match value {
        Value::Undef | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::RawStr(_) => {
            value.clone()
        }
        Value::Array(array) => array.iter().map(as_plain_data).collect(),
        Value::Hash(hash) => {
            let entries = hash
                .iter()
                .map(|(key, value)| (key.clone(), as_plain_data(value)));
            Value::Hash(entries.collect())
        }
        other => other.to_string().into(),
    })
}
