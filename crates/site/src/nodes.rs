//! What a site knows of a node besides its facts: its classification and its trusted data.

use std::path::Path;

use bunraku_base::{PUPPET_VERSION, Result, bail, error};
use bunraku_compiler::{Classification, Node};
use bunraku_settings::{Settings, keys};
use bunraku_system::may_execute;
use bunraku_value::{Hash, Value, hash, json, yaml};

use crate::programs;

/// A node that this machine compiles without a server.
pub fn local(settings: &Settings, name: &str, facts: Hash) -> Result<Node> {
    let mut node = Node::local(name, facts);
    node.server_facts = server_facts(node.facts.get_str("networking").unwrap_or(&Value::Undef));
    node.classification = classify(settings, name)?;
    node.trusted
        .insert("external", trusted_external(settings, name)?);
    Ok(node)
}

/// A node as a server on this machine sees it. `certified` is what its certificate said when it
/// last asked, in the form of `$trusted`.
pub fn served(
    settings: &Settings,
    server_facts: &Hash,
    name: &str,
    facts: Hash,
    certified: Hash,
) -> Result<Node> {
    let mut node = local(settings, name, facts)?;
    node.server_facts = server_facts.clone();
    // A server runs its command for every catalog, so an earlier answer counts only without one.
    let has_command = settings.get(keys::TRUSTED_EXTERNAL_COMMAND).is_some();
    for (key, value) in certified.iter() {
        if !has_command || key.as_str() != Some("external") {
            node.trusted.insert(key.clone(), value.clone());
        }
    }
    Ok(node)
}

/// The `$server_facts` of a server on this machine.
pub fn facts_of_server(settings: &Settings) -> Hash {
    server_facts(&bunraku_facts::networking(settings.get(keys::FACT_TIMEOUT)))
}

/// `$server_facts`, from the compiling machine's `networking` fact.
fn server_facts(networking: &Value) -> Hash {
    let mut facts = hash! { "serverversion" => PUPPET_VERSION };
    for (name, key) in [
        ("servername", "fqdn"),
        ("serverip", "ip"),
        ("serverip6", "ip6"),
    ] {
        if let Some(value) = networking.get(key) {
            facts.insert(name, value.clone());
        }
    }
    facts
}

/// Asks the external node classifier, if there is one.
pub fn classify(settings: &Settings, node: &str) -> Result<Classification> {
    match settings.get(keys::NODE_TERMINUS).as_str() {
        "plain" => return Ok(Classification::default()),
        "exec" => {}
        other => bail!("node_terminus '{other}' is not supported: use 'plain' or 'exec'"),
    }
    let Some(line) = settings.get(keys::EXTERNAL_NODES) else {
        bail!("node_terminus is 'exec', but the setting external_nodes names no command");
    };
    let words: Vec<_> = line.split_whitespace().collect();
    let answer = ask(settings, &words, node).map_err(|error| error.context("external_nodes"))?;
    Classification::from_value(&yaml::parse(&answer, "the classifier's answer")?)
}

/// `$trusted['external']`: the JSON of one command, or of each in a folder by its name.
pub fn trusted_external(settings: &Settings, node: &str) -> Result<Value> {
    let Some(path) = settings.get(keys::TRUSTED_EXTERNAL_COMMAND) else {
        return Ok(Hash::default().into());
    };
    let Ok(entries) = path.read_dir() else {
        return trusted_answer(settings, &path, node);
    };
    let mut programs: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    programs.retain(|program| may_execute(program));
    programs.sort();
    let mut answers = Hash::default();
    for program in programs {
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        answers.insert(name.as_ref(), trusted_answer(settings, &program, node)?);
    }
    Ok(answers.into())
}

fn trusted_answer(settings: &Settings, program: &Path, node: &str) -> Result<Value> {
    let program = program.to_string_lossy();
    let answer = ask(settings, &[&program], node)
        .map_err(|error| error.context("trusted_external_command"))?;
    json::parse(&answer, &program)
}

/// What a command prints when it is given a node's name.
fn ask(settings: &Settings, words: &[&str], node: &str) -> Result<String> {
    let (program, arguments) = match words {
        [program, arguments @ ..] if program.starts_with('/') => (program, arguments),
        _ => bail!("the command must be an absolute path"),
    };
    if node.starts_with('-') {
        bail!("the node's name '{node}' would be taken for an option");
    }
    let command = programs::command(program, arguments, settings.limit(keys::COMPILE_TIMEOUT));
    let output = programs::output(&command.arg(node))?;
    String::from_utf8(output).map_err(|_| error!("{program} printed text that is not UTF-8"))
}
