//! Asking PuppetDB, as the project or PuppetDB's client tools configure it.

use std::time::Duration;

use bunraku_base::{Result, Source, bail, error};
use bunraku_http::PuppetDb;
use bunraku_value::{Hash, Value, json};

use super::Usable::Anywhere;
use super::{PlanFunction, seconds};
use crate::project::{in_home, own_path};
use crate::{Failure, Project};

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

pub(super) const FUNCTIONS: &[PlanFunction] = &[PlanFunction {
    name: "puppetdb_query",
    signatures: &[
        "(Variant[String, Array[Data]] $query)",
        "(Variant[String, Array[Data]] $query, String $instance)",
    ],
    doc: "Gives the rows that PuppetDB has for a query.",
    run: Anywhere(|call, context| {
        let session = &context.session;
        let instance = call
            .arguments
            .get(1)
            .or(session.project.settings.get_str("default-puppetdb"));
        let rows = configured(&session.project, instance)
            .and_then(|server| server.query(call.argument(0)));
        rows.map_err(|error| Failure::of("bolt/puppetdb-error", error).into())
    }),
}];

/// The options of a named instance, or the project's over those of the client tools.
fn options(project: &Project, instance: Option<&Value>) -> Result<Hash> {
    if let Some(name) = instance {
        let found = project
            .settings
            .get_str("puppetdb-instances")
            .and_then(|all| all.get(&name.to_string()));
        return found
            .and_then(Value::as_hash)
            .cloned()
            .ok_or_else(|| error!("'puppetdb-instances' has no '{name}'"));
    }
    let files = [
        own_path("client-tools/puppetdb.conf"),
        "/etc/puppetlabs/client-tools/puppetdb.conf".into(),
    ];
    let source = files
        .iter()
        .find(|file| file.exists())
        .map(|file| Source::read(file))
        .transpose()?;
    let tools = source
        .map(|source| json::parse(source.text(), source.name()))
        .transpose()?;
    let layers = [
        tools.as_ref().and_then(|tools| tools.get("puppetdb")),
        project.settings.get_str("puppetdb"),
    ];
    let layers = layers.into_iter().flatten().filter_map(Value::as_hash);
    Ok(layers.fold(Hash::default(), |merged, layer| {
        crate::inventory::deep_merge(&merged, layer)
    }))
}

/// A relative path among the options starts at the project.
fn configured(project: &Project, instance: Option<&Value>) -> Result<PuppetDb> {
    let options = options(project, instance)?;
    if let Some(key) = options
        .keys()
        .find(|key| !OPTIONS.contains(&key.as_str().unwrap_or_default()))
    {
        return Err(error!("the PuppetDB option '{key}' is not supported")
            .suggest(&key.to_string(), OPTIONS));
    }
    let given = |name| options.get_str(name).filter(|value| !value.is_undef());
    let path = |name| {
        let text = given(name)?.to_string();
        Some(
            text.strip_prefix("~/")
                .map_or_else(|| project.folder.join(&text), in_home),
        )
    };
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
