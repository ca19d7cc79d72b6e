//! What the nodes export under one version of the code, in the place of what the store has of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bunraku_base::{Map, Result, Str, error};
use bunraku_compiler::{Compiled, StoreReader, WHOLE_PARAMETERS};
use bunraku_store::exported_row;
use bunraku_store::query::Query;
use bunraku_value::Value;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

/// What one node exports.
#[derive(Default, PartialEq)]
pub(crate) struct NodeExports {
    /// As the store would have them.
    rows: Vec<Value>,
    /// Whether a secret of Hiera's may be in them.
    pub may_hold_secrets: bool,
}

impl NodeExports {
    pub fn of(compiled: &Compiled, may_hold_secrets: bool, is_puppetdb: bool) -> Self {
        let row = |resource| exported_row(&compiled.catalog.name, resource, is_puppetdb);
        let rows: Vec<_> = compiled.exported.iter().map(row).collect();
        Self {
            may_hold_secrets: may_hold_secrets && !rows.is_empty(),
            rows,
        }
    }
}

/// The exports of the nodes that have been compiled.
#[derive(Default, PartialEq)]
pub(crate) struct Exports {
    pub by_node: BTreeMap<Str, Arc<NodeExports>>,
    by_type: Map<Str, Vec<Value>>,
}

impl Exports {
    pub fn new(by_node: BTreeMap<Str, Arc<NodeExports>>) -> Self {
        let mut by_type = Map::<_, Vec<_>>::default();
        for row in by_node.values().flat_map(|node| &node.rows) {
            by_type
                .entry(text_in(row, "type").into())
                .or_default()
                .push(row.clone());
        }
        Self { by_node, by_type }
    }
}

fn text_in<'r>(row: &'r Value, field: &str) -> &'r str {
    row.get(field).and_then(Value::as_str).unwrap_or_default()
}

/// What a collector has asked, and a digest of what it was told.
pub(crate) struct Collection {
    type_name: Str,
    query: Value,
    answer: [u8; 32],
}

/// What one compile has taken from other nodes.
#[derive(Default)]
pub(crate) struct Imports {
    pub collections: Vec<Collection>,
    pub exporters: BTreeSet<Str>,
}

/// The other nodes, as one compile sees them.
pub(crate) struct OtherNodes {
    store: Option<Arc<dyn StoreReader>>,
    exports: Arc<Exports>,
    /// Whether the store supplies the exports of the nodes that `exports` lacks.
    takes_stored_exports: bool,
    pub imports: Mutex<Imports>,
}

impl OtherNodes {
    pub fn new(store: Option<Arc<dyn StoreReader>>, exports: Arc<Exports>) -> Self {
        Self {
            store,
            exports,
            takes_stored_exports: true,
            imports: Mutex::default(),
        }
    }

    /// For a compile that must see no secret, as a stored export may hold.
    pub fn without_stored_exports(self) -> Self {
        Self {
            takes_stored_exports: false,
            ..self
        }
    }

    /// Whether the collector would be told the same now.
    pub fn confirms(&self, collection: &Collection) -> bool {
        self.rows(&collection.type_name, &collection.query)
            .is_ok_and(|rows| digest(&rows) == collection.answer)
    }

    fn rows(&self, type_name: &Str, query: &Value) -> Result<Vec<Value>> {
        let mut rows = Vec::new();
        if let Some(store) = &self.store
            && self.takes_stored_exports
        {
            rows.extend_from_slice(store.exported(type_name, query)?.as_slice());
            rows.retain(|row| !self.exports.by_node.contains_key(text_in(row, "certname")));
        }
        let query = Query::parse(query, &|_| Ok(Vec::new()))?;
        for row in self.exports.by_type.get(type_name).into_iter().flatten() {
            if query.admits(row)? {
                rows.push(row.clone());
            }
        }
        rows.sort_by(|a, b| order(a).cmp(&order(b)));
        Ok(rows)
    }
}

fn order(row: &Value) -> [&str; 2] {
    ["certname", "title"].map(|field| text_in(row, field))
}

/// Of all that a collector takes from the rows.
fn digest(rows: &[Value]) -> [u8; 32] {
    let mut digest = Sha256::new();
    for row in rows {
        let taken = ["certname", "title", "parameters", WHOLE_PARAMETERS]
            .map(|field| row.get(field).cloned());
        digest.update(Value::from_iter(taken).code().to_string());
    }
    digest.finalize().into()
}

impl StoreReader for OtherNodes {
    fn query(&self, query: &Value) -> Result<Value> {
        let Some(store) = &self.store else {
            return Err(
                error!("there is no store to ask").hint("run diff on the server, without --facts")
            );
        };
        store.query(query)
    }

    fn exported(&self, type_name: &Str, query: &Value) -> Result<Value> {
        let rows = self.rows(type_name, query)?;
        let mut imports = self.imports.lock();
        imports.collections.push(Collection {
            type_name: type_name.clone(),
            query: query.clone(),
            answer: digest(&rows),
        });
        imports
            .exporters
            .extend(rows.iter().map(|row| text_in(row, "certname").into()));
        Ok(rows.into())
    }
}
