//! Asking PuppetDB, as the project or PuppetDB's client tools configure it.

use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{OrderedSet, Result, Source, bail, error};
use bunraku_http::PuppetDb;
use bunraku_value::{Hash, Value, hash, json};

use crate::functions::seconds;
use crate::hashes::deep_merge;
use crate::project::own_path;
use crate::{Failure, Fallible, Project, Session};

pub(crate) const PUPPETDB_ERROR: &str = "bolt/puppetdb-error";
/// How many nodes one query names.
const BATCH: usize = 500;
const OPTIONS: [&str; 7] = [
    "server_urls",
    "cacert",
    "cert",
    "key",
    "token",
    "connect_timeout",
    "read_timeout",
];
const TIMEOUT: Duration = Duration::from_secs(60);

/// One instance of PuppetDB.
pub(crate) struct Server {
    pub client: PuppetDb,
}

impl Session {
    /// The named instance, or the default one.
    pub(crate) fn puppetdb(self: &Arc<Self>, instance: Option<&Value>) -> Result<Server> {
        let instance = instance.filter(|name| !name.is_undef());
        let instance = instance.or(self.project.settings.get_str("default-puppetdb"));
        let settings = self.references().settings_of("puppetdb")?;
        let client = configured(&self.project, &options(&settings, instance)?)?;
        Ok(Server { client })
    }

    /// The names of the nodes that a query finds.
    pub fn query_certnames(self: &Arc<Self>, query: &str) -> Fallible<Value> {
        let server = self.puppetdb(None);
        let names = server.and_then(|server| server.certnames(&query.into()));
        Ok(names
            .map_err(|error| Failure::of(PUPPETDB_ERROR, error))?
            .into())
    }
}

impl Server {
    /// Each name once.
    pub fn certnames(&self, query: &Value) -> Result<Vec<Value>> {
        let mut names = OrderedSet::default();
        for row in self.client.query(query)?.as_slice() {
            let Some(name) = row.get("certname") else {
                bail!("the rows of the query must have the field 'certname'");
            };
            names.insert(name.clone());
        }
        Ok(names.into_iter().collect())
    }

    /// The facts of each node that it knows, by the node's name.
    pub fn facts_of(&self, names: &[Value]) -> Result<Hash> {
        let mut facts = Hash::default();
        for batch in names.chunks(BATCH) {
            let listed = Value::from(vec!["array".into(), Value::from(batch.to_vec())]);
            let query: Vec<Value> = vec!["in".into(), "certname".into(), listed];
            let rows = self
                .client
                .rows_at("inventory", hash! { "query" => query })?;
            for row in rows.as_slice() {
                facts.insert(row.get("certname").cloned(), row.get("facts").cloned());
            }
        }
        Ok(facts)
    }
}

/// The options of a named instance, or the project's over those of the client tools.
fn options(settings: &Hash, instance: Option<&Value>) -> Result<Hash> {
    if let Some(name) = instance {
        let found = settings
            .get_str("puppetdb-instances")
            .and_then(|all| all.get(&name.to_string()));
        return found
            .and_then(Value::as_hash)
            .cloned()
            .ok_or_else(|| error!("'puppetdb-instances' has no '{name}'"));
    }
    let of_tools = options_of_client_tools()?;
    Ok(match settings.get_str("puppetdb") {
        Some(Value::Hash(own)) => deep_merge(&of_tools, own),
        _ => of_tools,
    })
}

/// The user's file, or else the machine's.
fn options_of_client_tools() -> Result<Hash> {
    let files = [
        own_path("client-tools/puppetdb.conf"),
        "/etc/puppetlabs/client-tools/puppetdb.conf".into(),
    ];
    let Some(file) = files.iter().find(|file| file.exists()) else {
        return Ok(Hash::default());
    };
    let source = Source::read(file)?;
    let content = json::parse(source.text(), source.name())?;
    let options = content.get("puppetdb").and_then(Value::as_hash);
    Ok(options.cloned().unwrap_or_default())
}

/// A relative path among the options starts at the project.
fn configured(project: &Project, options: &Hash) -> Result<PuppetDb> {
    if let Some(key) = options
        .keys()
        .find(|key| !OPTIONS.contains(&key.as_str().unwrap_or_default()))
    {
        return Err(error!("the PuppetDB option '{key}' is not supported")
            .suggest(&key.to_string(), OPTIONS));
    }
    let given = |name| options.get_str(name).filter(|value| !value.is_undef());
    let path = |name| Some(project.locate(&given(name)?.to_string()));
    let timeout = |name| given(name).map_or(Ok(TIMEOUT), seconds);
    let server_urls: Vec<_> = given("server_urls")
        .into_iter()
        .flat_map(Value::flattened)
        .map(|url| url.to_string())
        .collect();
    if server_urls.is_empty() {
        return Err(error!("no PuppetDB is configured")
            .hint("set 'server_urls' under 'puppetdb' in bolt-project.yaml"));
    }
    let identity = match (path("cert"), path("key")) {
        (Some(_), None) | (None, Some(_)) => bail!("PuppetDB's 'cert' and 'key' go together"),
        (certificate, key) => certificate.zip(key),
    };
    let mut token = path("token");
    // Without any credentials, the token that `puppet access login` saves is used.
    if identity.is_none() && options.get_str("token").is_none() {
        token = Some(own_path("token")).filter(|file| file.exists());
    }
    Ok(PuppetDb {
        server_urls,
        cacert: path("cacert"),
        token,
        identity,
        connect_timeout: timeout("connect_timeout")?,
        read_timeout: timeout("read_timeout")?,
    })
}
