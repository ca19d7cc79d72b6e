//! `ruby`: the machine's own, read from its `rbconfig.rb` so that none need start.

use bunraku_value::Value;

use crate::machine::{Machine, field};
use crate::tree::record;

/// Ends a value that refers to itself.
const REFERENCE_LIMIT: usize = 32;

pub(super) fn resolve(machine: &Machine) -> Value {
    let Some((prefix, config)) = configuration(machine) else {
        return Value::Undef;
    };
    // Values refer to others as `$(name)`.
    let get = |name: &str| {
        let mut value = format!("$({name})");
        for _ in 0..REFERENCE_LIMIT {
            let Some((before, rest)) = value.split_once("$(") else {
                return Some(value);
            };
            let (name, after) = rest.split_once(')')?;
            let inner = match name {
                "DESTDIR" => "",
                "prefix" => &prefix,
                _ => field(&config, &format!("CONFIG[\"{name}\"]"), '=').unwrap_or(""),
            };
            value = format!("{before}{inner}{after}");
        }
        None
    };
    record! {
        "platform" => get("arch"),
        "sitedir" => get("sitelibdir"),
        "version" => get("RUBY_PROGRAM_VERSION"),
    }
}

/// The prefix of the installation, and the text of its file.
fn configuration(machine: &Machine) -> Option<(String, String)> {
    let bundled =
        Some(machine.path("/opt/puppetlabs/puppet/bin/ruby")).filter(|path| path.exists());
    let program = bundled
        .or_else(|| machine.which("ruby"))?
        .canonicalize()
        .ok()?;
    let prefix = program
        .ancestors()
        .nth(2)?
        .strip_prefix(&machine.root)
        .ok()?;
    let prefix = format!("/{}", prefix.display());
    // The highest version first.
    let below = |folder: String| {
        machine
            .list(&folder)
            .into_iter()
            .rev()
            .map(move |name| format!("{folder}/{name}"))
    };
    let debian = below(format!(
        "{prefix}/lib/{}-linux-gnu/ruby",
        std::env::consts::ARCH
    ));
    let from_source = below(format!("{prefix}/lib/ruby"))
        .flat_map(below)
        .filter(|folder| folder.contains("-linux"));
    let mut folders = debian
        .chain([format!("{prefix}/lib64/ruby")])
        .chain(from_source);
    let config = folders.find_map(|folder| machine.word(&format!("{folder}/rbconfig.rb")))?;
    Some((prefix, config))
}
