//! Our facts beside those of the installed Puppet.

use std::collections::{BTreeMap, BTreeSet};

use bunraku_base::{Result, with_stack};
use bunraku_facts::Config;
use bunraku_settings::{Settings, keys};
use bunraku_site::environments;
use bunraku_value::{Value, json};

use crate::installed::Puppet;
use crate::verdict::some_of;
use crate::{Verdict, unread_log};

/// These change by the second. A `*` stands for any one name.
const FLEETING: &str = "load_averages system_uptime uptime uptime_days uptime_hours uptime_seconds \
    memory.*.available memory.*.available_bytes memory.*.capacity memory.*.used memory.*.used_bytes \
    memoryfree memoryfree_mb swapfree swapfree_mb processors.speed mountpoints.*.available \
    mountpoints.*.available_bytes mountpoints.*.capacity mountpoints.*.used mountpoints.*.used_bytes \
    mountpoints.*.size mountpoints.*.size_bytes";
/// These describe the program that gathers them.
const OF_THE_PROGRAM: [&str; 6] = [
    "facterversion",
    "puppetversion",
    "ruby",
    "rubyplatform",
    "rubysitedir",
    "rubyversion",
];
const SHOWN_LENGTH: usize = 80;

/// Each value that is no hash, as JSON, by its path.
type Leaves = BTreeMap<Vec<String>, String>;

fn add_leaves(value: &Value, path: &mut Vec<String>, leaves: &mut Leaves) {
    match value {
        Value::Hash(hash) => {
            for (key, inner) in hash.iter() {
                path.push(key.to_string());
                with_stack(|| add_leaves(inner, path, leaves));
                path.pop();
            }
        }
        _ => {
            let text = json::to_string(value).unwrap_or_else(|_| value.to_string());
            leaves.insert(path.clone(), text);
        }
    }
}

fn leaves(facts: &Value) -> Leaves {
    let mut leaves = Leaves::new();
    add_leaves(facts, &mut Vec::new(), &mut leaves);
    leaves
}

fn is_fleeting(path: &[String]) -> bool {
    FLEETING.split(' ').any(|pattern| {
        let mut parts = path.iter();
        pattern
            .split('.')
            .all(|word| parts.next().is_some_and(|part| word == "*" || part == word))
    })
}

fn ours(settings: &Settings) -> Result<Leaves> {
    let log = unread_log();
    let modules = environments::current(settings, None)
        .map(|environment| bunraku_run::facts::module_roots(&environment));
    let mut config = Config::read(None, &*log)?;
    config.ttls.clear();
    let options =
        bunraku_run::facts::puppet_options(settings, &modules.unwrap_or_default(), config);
    let mut facts = bunraku_facts::gather(&options, &*log);
    if let Some(failure) = facts.failure.take() {
        return Err(failure);
    }
    let values = if settings.get(keys::INCLUDE_LEGACY_FACTS) {
        facts.with_legacy()
    } else {
        facts.values
    };
    Ok(leaves(&values.into()))
}

pub(crate) fn check(settings: &Settings, puppet: &Puppet, verdict: &Verdict) {
    if let Err(error) = compare(settings, puppet, verdict) {
        verdict
            .check("facts")
            .failed(&error, "mend that, and try again");
    }
}

/// Ours are gathered before and after Puppet's, which shows the site's own fleeting facts.
fn compare(settings: &Settings, puppet: &Puppet, verdict: &Verdict) -> Result<()> {
    let check = verdict.check("facts");
    let mut words = vec!["facts", "show", "--no-cache"];
    if settings.get(keys::INCLUDE_LEGACY_FACTS) {
        words.push("--show-legacy");
    }
    let before = ours(settings)?;
    let theirs = leaves(&puppet.ask(&words)?);
    let after = ours(settings)?;

    let mut paths = BTreeSet::from_iter(before.keys().chain(theirs.keys()));
    paths.retain(|path| !is_fleeting(path) && before.get(*path) == after.get(*path));
    let mut differences = BTreeMap::<&str, Vec<String>>::new();
    for path in paths
        .iter()
        .filter(|path| before.get(**path) != theirs.get(**path))
    {
        let [ours, theirs] = [&before, &theirs].map(|side| shown(side.get(*path)));
        let difference = format!(
            "{} is {theirs} for Puppet and {ours} for Bunraku",
            path.join(".")
        );
        differences
            .entry(path.first().map_or("", String::as_str))
            .or_default()
            .push(difference);
    }
    for (fact, differences) in differences {
        let message = some_of(&differences);
        if OF_THE_PROGRAM.contains(&fact) {
            check.advise(
                message,
                format_args!("look for code that decides by the fact {fact}"),
            );
        } else {
            let cure = format_args!(
                "if code uses {fact}, set it with an external fact; if not, block it in facter.conf"
            );
            check.unsafe_since(message, cure);
        }
    }
    check.covered(format_args!(
        "{} values, beside those of {}",
        paths.len(),
        puppet.program.display()
    ));
    Ok(())
}

fn shown(value: Option<&String>) -> String {
    match value {
        None => "missing".into(),
        Some(text) if text.chars().count() > SHOWN_LENGTH => {
            text.chars().take(SHOWN_LENGTH).chain(['…']).collect()
        }
        Some(text) => text.clone(),
    }
}
