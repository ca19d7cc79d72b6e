//! Puppet's catalog of a node: from the running server if it lets us ask, or else from PuppetDB.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bunraku_base::{Diagnostic, Log, Result, error};
use bunraku_compiler::{Compiled, Node};
use bunraku_enrolment::SslDir;
use bunraku_http::{Address, Client, Request, Response};
use bunraku_settings::{Settings, keys};
use bunraku_store::Store;
use bunraku_value::{Hash, Value, hash, json};

const JSON: &str = "application/json";

/// The parameters of each resource, by its reference.
pub(super) type Resources = BTreeMap<String, Hash>;

pub(super) struct PuppetCatalogs<'a> {
    settings: &'a Settings,
    client: Result<Client<'a>>,
    store: Option<Arc<dyn Store>>,
    /// Why the server is not asked again.
    refusal: OnceLock<Diagnostic>,
    /// The first failure of a query to PuppetDB.
    query_fault: OnceLock<Diagnostic>,
}

pub(super) struct PuppetCatalog {
    pub resources: Resources,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Server,
    PuppetDb,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Server => "Puppet Server's catalog",
            Self::PuppetDb => "PuppetDB's last catalog",
        }
    }
}

fn by_reference(rows: &[Value]) -> Resources {
    let entry = |row: &Value| {
        let field = |name| row.get(name).cloned().unwrap_or_default();
        let parameters = field("parameters").as_hash().cloned().unwrap_or_default();
        (format!("{}[{}]", field("type"), field("title")), parameters)
    };
    rows.iter().map(entry).collect()
}

/// PuppetDB adds aliases of its own.
fn as_in_puppetdb(rows: &[Value]) -> Resources {
    let mut resources = by_reference(rows);
    for parameters in resources.values_mut() {
        parameters.make_mut().shift_remove(&Value::from("alias"));
    }
    resources
}

impl PuppetCatalog {
    pub fn in_same_form(&self, ours: &Compiled) -> Result<Resources> {
        if self.origin == Origin::PuppetDb {
            let own = ours
                .catalog
                .resources
                .iter()
                .filter(|resource| !resource.exported);
            let row = |resource| bunraku_store::exported_row("", resource, true);
            return Ok(as_in_puppetdb(&Vec::from_iter(
                own.chain(&ours.exported).map(row),
            )));
        }
        let catalog = json::parse(&ours.catalog.to_json()?, "the catalog")?;
        Ok(by_reference(
            catalog.get("resources").map_or(&[], Value::as_slice),
        ))
    }
}

impl<'a> PuppetCatalogs<'a> {
    pub fn new(settings: &'a Settings, log: &'a dyn Log, store: Option<Arc<dyn Store>>) -> Self {
        let client = SslDir(settings)
            .credentials()
            .and_then(|(trust, identity)| Client::identified(settings, log, &trust, &identity));
        Self {
            settings,
            client,
            store,
            refusal: OnceLock::new(),
            query_fault: OnceLock::new(),
        }
    }

    /// `None` if there is none to be had. An error is Puppet's own, in compiling.
    pub fn catalog(&self, node: &Node, environment: &str) -> Option<Result<PuppetCatalog>> {
        if self.refusal.get().is_none() {
            match self.ask_server(node, environment) {
                Ok(response) => return Some(Self::read(response)),
                Err(refusal) => self.refusal.get_or_init(|| refusal),
            };
        }
        let of_node = Value::from_iter(["=", "certname", &node.name]);
        let query = Value::from_iter(["from".into(), "resources".into(), of_node]);
        let rows = self.store.as_ref()?.query(&query);
        let rows = match rows {
            Ok(rows) => rows,
            Err(fault) => {
                let subject = format!("PuppetDB gave no catalog of {} to compare with", node.name);
                self.query_fault.get_or_init(|| fault.context(subject));
                return None;
            }
        };
        let theirs = PuppetCatalog {
            resources: as_in_puppetdb(rows.as_slice()),
            origin: Origin::PuppetDb,
        };
        if theirs.resources.is_empty() {
            return None;
        }
        Some(Ok(theirs))
    }

    /// This route, unlike an agent's, stores neither facts nor the catalog.
    fn ask_server(&self, node: &Node, environment: &str) -> Result<Response> {
        let body = hash! {
            "certname" => &node.name,
            "environment" => environment,
            "persistence" => hash! { "facts" => false, "catalog" => false },
            "facts" => hash! { "values" => node.facts.clone() },
            "trusted_facts" => hash! { "values" => node.trusted.clone() },
        };
        let body = json::to_string(&body.into())?;
        let address = Address {
            host: self.settings.get(keys::CERTNAME),
            port: self.settings.port(keys::LISTEN_PORT)?,
        };
        let request = Request::post(address.url("/puppet/v4/catalog", &[]), JSON)
            .with_body(JSON, body.as_bytes());
        let response = self.client.as_ref().map_err(Clone::clone)?.send(request)?;
        match response.status() {
            200 | 500 => Ok(response),
            status => Err(error!("it answers {status}")),
        }
    }

    fn read(response: Response) -> Result<PuppetCatalog> {
        response.success()?.json(|answer| {
            let resources = answer
                .get("catalog")
                .and_then(|catalog| catalog.get("resources"));
            let resources = resources.ok_or_else(|| error!("its answer holds no catalog"))?;
            Ok(PuppetCatalog {
                resources: by_reference(resources.as_slice()),
                origin: Origin::Server,
            })
        })
    }

    pub fn query_fault(&self) -> Option<&Diagnostic> {
        self.query_fault.get()
    }

    pub fn advice(&self) -> Option<String> {
        let refusal = self.refusal.get()?.message();
        Some(format!(
            "Puppet Server gave no catalog to compare with: {refusal}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use bunraku_settings::Section;

    use super::*;

    #[test]
    fn a_query_that_fails_is_not_taken_for_a_node_without_a_catalog() {
        let folder = tempfile::TempDir::new().unwrap();
        let mut settings = Settings::new("doctor", Section::Server);
        for key in [keys::CONFDIR, keys::SSLDIR, keys::VARDIR] {
            settings.set(key, folder.path().to_str().unwrap());
        }
        settings.set(keys::CERTNAME, "localhost");
        // Without storeconfigs it refuses the query, and without a certificate no server is asked.
        let store = bunraku_store::open_own(&settings).unwrap();
        let log = crate::unread_log();
        let catalogs = PuppetCatalogs::new(&settings, &*log, Some(store));
        let node = Node::local("web", Hash::default());
        assert!(catalogs.catalog(&node, "production").is_none());
        let fault = catalogs.query_fault().unwrap();
        assert!(fault.message().contains("no catalog of web"));
    }
}
