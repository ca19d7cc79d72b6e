//! Nodes that are not asking right now, from their facts in files or in the store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Log, Result, Source, Str, bail, error};
use bunraku_compiler::Node;
use bunraku_settings::{Settings, keys};
use bunraku_store::{Store, stored_facts};
use bunraku_value::{Hash, Value, json, yaml};

use crate::nodes;

/// Facts from a JSON or YAML file: a hash of them, or Puppet's form with `name` and `values`.
pub fn read_facts(path: &Path) -> Result<Hash> {
    let source = Source::read(path)?;
    let data = if path
        .extension()
        .is_some_and(|extension| extension == "json")
    {
        json::parse(source.text(), source.name())?
    } else {
        yaml::parse_saved(source.text(), source.name())?
    };
    let facts = match (data.get("name"), data.get("values")) {
        (Some(_), Some(values)) => values,
        _ => &data,
    };
    facts
        .as_hash()
        .cloned()
        .ok_or_else(|| error!("{} must hold a hash of facts", path.display()))
}

/// The facts that a server on this machine, ours or Puppet's, last got from the node, and what its
/// certificate said.
pub fn last_sent(
    settings: &Settings,
    log: Arc<dyn Log>,
    node: &str,
) -> Result<Option<(Hash, Hash)>> {
    if let Ok(store) = bunraku_store::open(settings, log)
        && let Some(stored) = stored_facts(&*store, Some(node))?.pop()
    {
        return Ok(Some((stored.facts, stored.trusted)));
    }
    Ok(cached_facts(settings, node)?.map(without_trusted))
}

fn cached_facts(settings: &Settings, node: &str) -> Result<Option<Hash>> {
    let files = [
        settings
            .get(keys::SERVER_DATADIR)
            .join(format!("facts/{node}.json")),
        settings
            .get(keys::YAMLDIR)
            .join(format!("facts/{node}.yaml")),
    ];
    let file = files.iter().find(|path| path.exists());
    file.map(|path| read_facts(path)).transpose()
}

/// The facts, and apart from them the fact `trusted`, in which PuppetDB keeps what the node's
/// certificate said.
pub fn without_trusted(mut facts: Hash) -> (Hash, Hash) {
    let trusted = facts.make_mut().shift_remove(&Value::from("trusted"));
    let trusted = trusted.as_ref().and_then(Value::as_hash).cloned();
    (facts, trusted.unwrap_or_default())
}

/// The nodes of a fleet, by name. Each one's facts are read only when it is asked for.
pub struct KnownNodes(BTreeMap<Str, FactSource>);

enum FactSource {
    File(PathBuf),
    Store(Arc<dyn Store>),
}

impl KnownNodes {
    /// Each active node that the server has facts of.
    pub fn in_store(store: &Arc<dyn Store>) -> Result<Self> {
        let rows = store.query(&"inventory[certname] {}".into())?;
        let names = rows
            .as_slice()
            .iter()
            .filter_map(|row| row.get("certname")?.as_str());
        let nodes: BTreeMap<_, _> = names
            .map(|name| (name.into(), FactSource::Store(store.clone())))
            .collect();
        if nodes.is_empty() {
            bail!("the store has no nodes");
        }
        Ok(Self(nodes))
    }

    /// A node for each `NODE.json` or `NODE.yaml`.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let unreadable = |cause| Diagnostic::io("list", folder, &cause);
        let mut nodes = BTreeMap::new();
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let file = entry.file_name().to_string_lossy().into_owned();
            let name = match file.rsplit_once('.') {
                Some((name, "json" | "yaml" | "yml")) if !file.starts_with('.') => name,
                _ => continue,
            };
            if nodes
                .insert(name.into(), FactSource::File(entry.path()))
                .is_some()
            {
                bail!(
                    "{} has two files of facts for the node '{name}'",
                    folder.display()
                );
            }
        }
        if nodes.is_empty() {
            return Err(error!("{} has no facts", folder.display())
                .hint("it needs NODE.json or NODE.yaml for each node"));
        }
        Ok(Self(nodes))
    }

    /// Sorted.
    pub fn names(&self) -> impl Iterator<Item = &Str> {
        self.0.keys()
    }

    /// The node as it would be if it asked the server for its catalog now.
    pub fn node(&self, settings: &Settings, server_facts: &Hash, name: &str) -> Result<Node> {
        let (facts, mut trusted) = match self.0.get(name) {
            Some(FactSource::File(path)) => without_trusted(read_facts(path)?),
            Some(FactSource::Store(store)) => {
                let stored = stored_facts(&**store, Some(name))?.pop();
                let stored = stored.ok_or_else(|| error!("{name} has left the store"))?;
                (stored.facts, stored.trusted)
            }
            None => bail!("there are no facts of the node '{name}'"),
        };
        trusted
            .make_mut()
            .entry("authenticated".into())
            .or_insert("remote".into());
        nodes::served(settings, server_facts, name, facts, trusted)
    }
}
