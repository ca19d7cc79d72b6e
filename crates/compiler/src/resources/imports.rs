//! What other nodes export, as a collector takes it in.

use std::sync::Arc;

use bunraku_base::{Result, Str, bail, error, with_stack};
use bunraku_catalog::Reference;
use bunraku_value::{Value, rich};

use super::{Parameters, Query, ResourceId};
use crate::Compiler;

/// The parameters of an export that hold a `Sensitive` or a `Deferred`, as rich data. No query sees them.
pub const WHOLE_PARAMETERS: &str = "whole_parameters";

/// Knows the other nodes.
pub trait StoreReader: Send + Sync {
    /// The rows for a query in PuppetDB's language, as text or as a tree.
    fn query(&self, query: &Value) -> Result<Value>;

    /// The rows for a collector's query, which is for exported resources of one type. They may have
    /// the field [`WHOLE_PARAMETERS`].
    fn exported(&self, _type_name: &Str, query: &Value) -> Result<Value> {
        self.query(query)
    }

    /// Whether it is an outside PuppetDB, which keeps no secret of an export, and gets only the
    /// reports that the setting `reports` sends there.
    fn is_puppetdb(&self) -> bool {
        false
    }
}

/// A compile's way to the other nodes, if it has one.
#[derive(Default)]
pub(crate) struct Store {
    reader: Option<Arc<dyn StoreReader>>,
    /// Whether resources are exported and collected.
    pub collects: bool,
}

impl Store {
    pub fn new(reader: Arc<dyn StoreReader>, collects: bool) -> Self {
        Self {
            reader: Some(reader),
            collects,
        }
    }

    pub fn query(&self, query: &Value) -> Result<Value> {
        self.reader()?.query(query)
    }

    fn reader(&self) -> Result<&dyn StoreReader> {
        self.reader.as_deref().ok_or_else(|| {
            error!("there is no store to ask")
                .hint("a server has one, and so has the setting storeconfigs")
        })
    }
}

fn clause<const N: usize>(parts: [Value; N]) -> Value {
    parts.into_iter().collect()
}

fn equal(field: impl Into<Value>, value: impl Into<Value>) -> Value {
    clause(["=".into(), field.into(), value.into()])
}

/// A collector's query, as a tree in PuppetDB's language.
fn filter(query: &Query) -> Value {
    let comparison = |name: &Str, value: &Value| match name.as_str() {
        "tag" | "title" => equal(name, rich::to_data(value)),
        _ => equal(
            clause(["parameter".into(), name.into()]),
            rich::to_data(value),
        ),
    };
    with_stack(|| match query {
        Query::Equal(name, value) => comparison(name, value),
        Query::NotEqual(name, value) => clause(["not".into(), comparison(name, value)]),
        Query::And(both) => clause(["and".into(), filter(&both[0]), filter(&both[1])]),
        Query::Or(both) => clause(["or".into(), filter(&both[0]), filter(&both[1])]),
    })
}

/// The query for what the nodes other than `node` export to a collector.
pub(super) fn import_query(node: &Str, type_name: &Str, query: Option<&Query>) -> Value {
    let mut conditions = vec![
        "and".into(),
        equal("type", type_name),
        equal("exported", true),
        clause(["not".into(), equal("certname", node)]),
    ];
    conditions.extend(query.map(filter));
    clause(["from".into(), "resources".into(), conditions.into()])
}

impl Compiler {
    pub(super) fn warn_of_missing_store(&mut self) {
        if !self.store.collects {
            let warning = error!(
                "resources are neither exported nor collected from other nodes: storeconfigs is off"
            );
            let warning = warning.at(self.cursor.call_location());
            self.messages.warn_once("storeconfigs", warning);
        }
    }

    /// Declares in the current scope those of the answer that no collector has taken yet.
    pub(super) fn import(&mut self, type_name: &Str, query: &Value) -> Result<Vec<ResourceId>> {
        let resource_type = self.resource_type(type_name)?;
        let mut imported = Vec::new();
        for row in self.store.reader()?.exported(type_name, query)?.as_slice() {
            let (Some(Value::Str(exporter)), Some(Value::Str(title))) =
                (row.get("certname"), row.get("title"))
            else {
                bail!("the store gave a resource without its node or its title");
            };
            let reference = Reference {
                type_name: type_name.clone(),
                title: title.clone(),
            };
            if let Some(earlier) = self.resources.find(&reference)? {
                return Err(match self.pending.exporters.get(&earlier) {
                    Some(other) if other == exporter => continue,
                    Some(other) => error!("{reference} is exported by both {other} and {exporter}")
                        .hint("give each its own title, or 'node deactivate' one that is gone"),
                    None => error!(
                        "{reference} is exported by {exporter}, and is in this catalog already"
                    )
                    .related(
                        self.resources[earlier].location.clone(),
                        "it is declared here",
                    ),
                });
            }
            let mut parameters = Parameters::default();
            let whole = row.get(WHOLE_PARAMETERS).unwrap_or(&Value::Undef);
            let whole = rich::from_rich_data(whole, &mut |text| self.parse_type(text))?;
            let both = row.get("parameters").into_iter().chain([&whole]);
            for attributes in both.filter_map(Value::as_hash) {
                for (name, value) in attributes.iter() {
                    parameters.set(
                        self.scopes
                            .parameter(name.to_string().into(), value, None)?,
                    );
                }
            }
            let mut resource = self.new_resource(resource_type.clone(), title.clone(), None);
            resource.parameters =
                self.scopes
                    .with_defaults(parameters, type_name, self.scopes.current_id());
            let id = self
                .add_resource(resource)
                .map_err(|error| error.context(format_args!("from {exporter}")))?;
            self.pending.exporters.insert(id, exporter.clone());
            imported.push(id);
        }
        Ok(imported)
    }
}
