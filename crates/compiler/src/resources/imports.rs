//! What other nodes export, as a collector takes it in.

use std::sync::Arc;

use bunraku_base::{Result, Str, bail, error, with_stack};
use bunraku_catalog::Reference;
use bunraku_value::{Value, rich};

use super::{Parameters, Query, ResourceId};
use crate::Compiler;

/// Knows the other nodes.
pub trait StoreReader: Send + Sync {
    /// The rows for a query in PuppetDB's language, as text or as a tree.
    fn query(&self, query: &Value) -> Result<Value>;
}

fn clause<const N: usize>(parts: [Value; N]) -> Value {
    parts.into_iter().collect()
}

fn equal(field: impl Into<Value>, value: impl Into<Value>) -> Value {
    clause(["=".into(), field.into(), value.into()])
}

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

impl Compiler {
    /// With `collects`, as the setting storeconfigs has it, resources are exported and collected too.
    pub fn use_store(&mut self, store: Arc<dyn StoreReader>, collects: bool) {
        self.store = Some(store);
        self.collects = collects;
    }

    pub fn query_store(&self, query: &Value) -> Result<Value> {
        let missing = || {
            error!("there is no store to ask")
                .hint("a server has one, and so has the setting storeconfigs")
        };
        self.store.as_ref().ok_or_else(missing)?.query(query)
    }

    pub(super) fn warn_of_missing_store(&mut self) {
        if !self.collects {
            let warning = error!(
                "resources are neither exported nor collected from other nodes: storeconfigs is off"
            );
            self.warn_once("storeconfigs", warning);
        }
    }

    /// The query for what the other nodes export to a collector.
    pub(super) fn import_query(&self, type_name: &Str, query: Option<&Query>) -> Value {
        let elsewhere = clause(["not".into(), equal("certname", &self.node.name)]);
        let conditions = [
            "and".into(),
            equal("type", type_name),
            equal("exported", true),
            elsewhere,
        ];
        clause([
            "from".into(),
            "resources".into(),
            conditions.into_iter().chain(query.map(filter)).collect(),
        ])
    }

    /// Declares in the current scope those of the answer that no collector has taken yet.
    pub(super) fn import(&mut self, type_name: &Str, query: &Value) -> Result<Vec<ResourceId>> {
        let resource_type = self.resource_type(type_name)?;
        let mut imported = Vec::new();
        for row in self.query_store(query)?.as_slice() {
            let (Some(Value::Str(exporter)), Some(Value::Str(title))) =
                (row.get("certname"), row.get("title"))
            else {
                bail!("the store gave a resource without its node or its title");
            };
            let reference = Reference {
                type_name: type_name.clone(),
                title: title.clone(),
            };
            if let Some(earlier) = self.find_resource(&reference)? {
                match self.pending.exporters.get(&earlier) {
                    Some(other) if other == exporter => continue,
                    Some(other) => {
                        let error =
                            error!("{reference} is exported by both {other} and {exporter}");
                        return Err(error.hint(
                            "give each its own title, or 'node deactivate' one that is gone",
                        ));
                    }
                    None => {
                        let error = error!(
                            "{reference} is exported by {exporter}, and is in this catalog already"
                        );
                        return Err(error.related(
                            self.resources[earlier].location.clone(),
                            "it is declared here",
                        ));
                    }
                }
            }
            let mut parameters = Parameters::default();
            for (name, value) in row
                .get("parameters")
                .and_then(Value::as_hash)
                .into_iter()
                .flat_map(|all| all.iter())
            {
                parameters.set(self.parameter(name.to_string().into(), value, None, false)?);
            }
            let mut resource = self.new_resource(resource_type.clone(), title.clone(), None);
            resource.parameters = self.with_defaults(parameters, type_name, self.scope);
            let id = self
                .add_resource(resource)
                .map_err(|error| error.context(format_args!("from {exporter}")))?;
            self.pending.exporters.insert(id, exporter.clone());
            imported.push(id);
        }
        Ok(imported)
    }
}
