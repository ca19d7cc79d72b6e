//! `lookup`.

use std::path::Path;

use bunraku_base::{Result, Source, bail, error};
use bunraku_compiler::{Compiler, Manifest};
use bunraku_hiera::{Merge, Request};
use bunraku_value::{Hash, Value, hash};
use clap::{Arg, ArgMatches};

use super::{Command, Run, option, switch, text, texts};
use crate::output::{self, Format};
use crate::settings::Section;
use crate::{code, facts};

pub const COMMAND: Command = Command {
    name: "lookup",
    about: "Look a key up in Hiera",
    section: Section::Server,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    command.args([
        Arg::new("KEY")
            .num_args(1..)
            .required_unless_present("explain-options")
            .help("The first that has a value is used"),
        option(
            "node",
            "NAME",
            "The node to look up for; by default this one",
        ),
        option("facts", "FILE", "The node's facts, as JSON or YAML"),
        option("merge", "STRATEGY", "How to merge the levels")
            .value_parser(["first", "unique", "hash", "deep"]),
        option(
            "knock-out-prefix",
            "TEXT",
            "With a deep merge, marks values to take out",
        ),
        switch("sort-merged-arrays", "With a deep merge, sort arrays"),
        switch(
            "merge-hash-arrays",
            "With a deep merge, merge arrays of hashes by position",
        ),
        option("type", "TYPE", "The data type that the value must have"),
        option("default", "VALUE", "What to print if there is no value"),
        switch("explain", "Show every step"),
        switch("explain-options", "Show the search for lookup_options too"),
        switch(
            "compile",
            "Compile the catalog first, so that its variables are set",
        ),
        Format::argument(),
    ])
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let request = Request {
        merge: merge(matches)?,
        ..Request::default()
    };
    let mut compiler = compiler(matches, run)?;
    let mut keys = texts(matches, "KEY");
    let explains = matches.get_flag("explain") || matches.get_flag("explain-options");
    if explains {
        compiler
            .hiera()
            .start_explaining(matches.get_flag("explain-options"));
    }
    if keys.is_empty() {
        keys.push("__global__");
    }
    let found = compiler.look_up(&keys, &request);
    if explains {
        let explanation = compiler.hiera().take_explanation();
        match Format::chosen(matches) {
            Some(format @ (Format::Json | Format::Yaml)) => {
                format.print(&explanation.to_value())?
            }
            _ => output::print(&explanation.to_string())?,
        }
        return found.map(|_| 0);
    }
    let Some(found) = found?.or_else(|| Some(Value::from(text(matches, "default")?).into())) else {
        return Err(error!("Hiera has no value for '{}'", keys.join("' or '"))
            .hint("--explain shows where it looked"));
    };
    if let Some(wanted) = text(matches, "type") {
        let checked = compiler
            .parse_type(wanted)?
            .check(&found.value, "the value");
        checked.map_err(|error| error.at(found.location))?;
    }
    let format = Format::chosen(matches).unwrap_or(Format::Yaml);
    format
        .print(&if format == Format::Text {
            found.value
        } else {
            as_plain_data(&found.value)
        })
        .map(|()| 0)
}

/// Types, secrets and their like become their text.
fn as_plain_data(value: &Value) -> Value {
    bunraku_base::with_stack(|| match value {
        Value::Undef | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::RawStr(_) => {
            value.clone()
        }
        Value::Array(array) => array.iter().map(as_plain_data).collect(),
        Value::Hash(hash) => Value::Hash(
            hash.iter()
                .map(|(key, value)| (key.clone(), as_plain_data(value)))
                .collect(),
        ),
        other => other.to_string().into(),
    })
}

fn merge(matches: &ArgMatches) -> Result<Option<Merge>> {
    let mut options = hash! {
        "knockout_prefix" => text(matches, "knock-out-prefix"),
        "sort_merged_arrays" => matches.get_flag("sort-merged-arrays"),
        "merge_hash_arrays" => matches.get_flag("merge-hash-arrays"),
    };
    options.make_mut().retain(|_, value| value.is_truthy());
    let strategy = text(matches, "merge");
    if strategy != Some("deep") && !options.is_empty() {
        bail!("--knock-out-prefix, --sort-merged-arrays and --merge-hash-arrays need --merge deep");
    }
    options.insert("strategy", strategy);
    Merge::from_value(&strategy.map(|_| options).into())
}

fn compiler(matches: &ArgMatches, run: &Run) -> Result<Compiler> {
    let settings = &run.settings;
    let name = text(matches, "node").map_or_else(|| settings.text("certname"), Into::into);
    let manifest =
        (!matches.get_flag("compile")).then(|| Manifest::Text(Source::inline("lookup", "")));
    let environment = code::environment(settings, manifest.clone())?;
    let given = text(matches, "facts")
        .map(|file| code::read_facts(Path::new(file)))
        .transpose()?;
    let mut known = if name == settings.text("certname") {
        facts::gather(run, &facts::module_roots(&environment))?
    } else {
        match (last_facts(run, &name)?, &given) {
            (None, None) => {
                return Err(error!("no facts of the node '{name}' are stored here")
                    .hint("give them with --facts"));
            }
            (stored, _) => stored.unwrap_or_default(),
        }
    };
    known
        .make_mut()
        .extend(given.unwrap_or_default().into_map());
    let mut node = code::local_node(settings, &name, known)?;
    node.classification
        .environment
        .take_if(|_| settings.is_flag("environment"));
    if matches.get_flag("compile") {
        return Ok(code::compile(run, environment, node)?.0);
    }
    let assigned = node
        .classification
        .environment
        .as_ref()
        .map(|name| code::named_environment(settings, name, manifest));
    Compiler::new(
        assigned.transpose()?.unwrap_or(environment),
        node,
        run.log.clone(),
    )
}

/// Those that a server on this machine got last.
fn last_facts(run: &Run, node: &str) -> Result<Option<Hash>> {
    let path = |folder, extension| {
        run.settings
            .path(folder)
            .join(format!("facts/{node}.{extension}"))
    };
    let stored = [path("server_datadir", "json"), path("yamldir", "yaml")]
        .into_iter()
        .find(|path| path.exists());
    stored.map(|path| code::read_facts(&path)).transpose()
}
