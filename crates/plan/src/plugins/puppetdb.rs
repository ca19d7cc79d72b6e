//! The plugin `puppetdb`: a target for each node of a query, described by its facts.

use std::sync::Arc;

use bunraku_base::{Result, bail, error, with_stack};
use bunraku_value::{Hash, Value};

use crate::Session;
use crate::hashes::refuse_unknown_keys;

const KEYS: [&str; 3] = ["query", "target_mapping", "instance"];

pub(super) fn targets(session: &Arc<Session>, options: &Hash) -> Result<Value> {
    refuse_unknown_keys(options, &KEYS, "option")
        .map_err(|error| error.hint("what describes a target goes under 'target_mapping'"))?;
    let Some(query) = options.get_str("query") else {
        bail!("it needs the key 'query'");
    };
    let mapping = match options.get_str("target_mapping") {
        None | Some(Value::Undef) => Value::from(Hash::default()),
        Some(mapping @ Value::Hash(_)) => mapping.clone(),
        Some(other) => bail!("'target_mapping' must be a hash, not {}", other.described()),
    };
    let server = session.puppetdb(options.get_str("instance"))?;
    let names = server.certnames(query)?;
    let needs_facts =
        mapping.any_part(&|part| part.as_str().is_some_and(|path| path.starts_with("facts.")));
    let facts = if needs_facts {
        server.facts_of(&names)?
    } else {
        Hash::default()
    };
    let mut targets = Vec::new();
    for name in &names {
        let node = Node {
            session,
            name,
            facts: facts.get(name).unwrap_or(&Value::Undef),
        };
        let mut target = node.fill(&mapping)?.as_hash().cloned().unwrap_or_default();
        target.make_mut().retain(|_, value| !value.is_undef());
        if target.get_str("uri").or(target.get_str("name")).is_none() {
            target.insert("uri", name.clone());
        }
        targets.push(Value::from(target));
    }
    Ok(targets.into())
}

struct Node<'a> {
    session: &'a Session,
    name: &'a Value,
    facts: &'a Value,
}

impl Node<'_> {
    /// The mapping, with a value in place of each `certname` and `facts.path`.
    fn fill(&self, mapping: &Value) -> Result<Value> {
        with_stack(|| match mapping {
            Value::Array(array) => array.iter().map(|each| self.fill(each)).collect(),
            Value::Hash(hash) => {
                let entries = hash
                    .iter()
                    .map(|(key, each)| Ok((key.clone(), self.fill(each)?)));
                Ok(entries.collect::<Result<Hash>>()?.into())
            }
            Value::Str(word) if word == "certname" => Ok(self.name.clone()),
            Value::Str(word) if let Some(path) = word.strip_prefix("facts.") => Ok(self.fact(path)),
            other => bail!(
                "a value in 'target_mapping' is 'certname' or starts with 'facts.', not {}",
                other.code()
            ),
        })
    }

    fn fact(&self, path: &str) -> Value {
        let found = path
            .split('.')
            .try_fold(self.facts, |value, part| match value {
                Value::Array(array) => array.get(part.parse::<usize>().ok()?),
                other => other.get(part),
            });
        if found.is_none() {
            self.session
                .log
                .warn(error!("PuppetDB has no fact '{path}' of {}", self.name));
        }
        found.cloned().into()
    }
}
