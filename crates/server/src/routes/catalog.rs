//! An agent's catalog, and what the classifier says of its node.

use std::sync::Arc;

use bunraku_base::{Result, error};
use bunraku_catalog::Catalog;
use bunraku_compiler::{Environment, Node};
use bunraku_settings::keys;
use bunraku_store::{CatalogRecord, stored_facts};
use bunraku_value::{Hash, Value, hash, json};
use percent_encoding::percent_decode_str;

use super::{Route, environment, environment_name, named_environment, node_name, trusted};
use crate::Server;
use crate::compile::inline_files;
use crate::files::Files;
use crate::http::{Content, Failure, Lane, Outcome, Request, Response};

const RICH_JSON: &str = "application/vnd.puppet.rich+json";

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET POST", "/puppet/v3/catalog/", Lane::Compile, catalog)
        .with_large_bodies()
        .with_store(),
    Route::new("GET", "/puppet/v3/node/", Lane::Compile, node),
];

fn node(server: &Server, request: &Request) -> Outcome {
    let name = node_name(&request.key)?;
    let asked = environment(server, request)?;
    let classification = server.classify(name)?;
    let environment = server.assigned(&classification, asked)?;
    let mut node = hash! { "name" => name, "environment" => environment.name() };
    if !classification.classes.is_empty() {
        node.insert(
            "classes",
            classification.classes.into_iter().collect::<Hash>(),
        );
    }
    if !classification.parameters.is_empty() {
        node.insert("parameters", classification.parameters);
    }
    Response::json(&node.into())
}

fn catalog(server: &Server, request: &Request) -> Outcome {
    let name = node_name(&request.key)?;
    let asked = match server
        .environments
        .get(environment_name(request)?, &server.settings)?
    {
        Some(asked) => asked,
        // The agent learns from the catalog where it belongs.
        None => named_environment(server, &server.settings.get(keys::ENVIRONMENT))?,
    };
    let sent = sent_facts(request, name)?;
    let trusted = trusted(server, request)?;
    let facts = match sent {
        Some(facts) => {
            server.save_facts(name, asked.name(), &facts, &trusted)?;
            facts
        }
        None => {
            let stored = stored_facts(&*server.store, Some(name))?.pop();
            stored.map(|stored| stored.facts).unwrap_or_default()
        }
    };
    let classification = server.classify(name)?;
    let environment = server.assigned(&classification, asked.clone())?;
    if request.is_true("check_environment") && environment.name() != asked.name() {
        // The agent would only sync that environment's plugins and ask again.
        let empty = Catalog {
            name: name.into(),
            environment: environment.name().clone(),
            ..Catalog::default()
        };
        return answer(server, request, &empty);
    }
    let node = Node {
        name: name.into(),
        facts,
        trusted,
        classification,
        ..Node::default()
    };
    compile_for_agent(server, request, environment, node)
}

fn compile_for_agent(
    server: &Server,
    request: &Request,
    environment: Arc<Environment>,
    node: Node,
) -> Outcome {
    let log = server.node_log(&node.name);
    let (mut compiled, environment) = server.compile(environment, node, log)?;
    if compiled.catalog.code_id.is_some()
        && let Some(checksum_type) = static_checksum(server, &environment, request)?
    {
        let files = Files {
            server,
            environment: &environment,
            node: request.peer_name(),
        };
        inline_files(&mut compiled.catalog, &files, checksum_type)?;
    }
    // A catalog that can't be sent is not stored.
    let response = answer(server, request, &compiled.catalog)?;
    let record = CatalogRecord {
        compiled: &compiled,
        transaction_uuid: request.parameter("transaction_uuid"),
        job_id: request.parameter("job_uuid"),
    };
    server.save_catalog(&record)?;
    Ok(response)
}

/// The `values` of a document of facts, which must be about `name`.
pub(super) fn facts_in(document: &Value, name: &str) -> Result<Hash, Failure> {
    if document.get("name").and_then(Value::as_str) != Some(name) {
        return Err(Failure::bad(error!(
            "the request is about {name}, but its facts are not"
        )));
    }
    let values = document.get("values").and_then(Value::as_hash).cloned();
    values.ok_or_else(|| Failure::bad(error!("the facts have no hash of 'values'")))
}

fn sent_facts(request: &Request, name: &str) -> Result<Option<Hash>, Failure> {
    let Some(encoded) = request.parameter("facts") else {
        return Ok(None);
    };
    if !matches!(
        request.parameter("facts_format"),
        Some("application/json" | "json" | "pson" | "text/pson")
    ) {
        return Err(Failure::bad(error!(
            "facts_format must be application/json"
        )));
    }
    // Agents encode them once more than the form needs.
    let spaced = encoded.replace('+', " ");
    let text = percent_decode_str(&spaced)
        .decode_utf8()
        .map_err(|_| Failure::bad(error!("the facts are not UTF-8 text")))?;
    let document = json::parse(&text, "the facts").map_err(Failure::bad)?;
    facts_in(&document, name).map(Some)
}

/// The first of the agent's kinds of checksum that the server has too. `None` if the catalog is not
/// to be static.
fn static_checksum<'r>(
    server: &Server,
    environment: &Environment,
    request: &'r Request,
) -> Result<Option<&'r str>> {
    let is_on = match environment.own_setting(keys::STATIC_CATALOGS.name()) {
        Some(text) => text == "true",
        None => server.settings.get(keys::STATIC_CATALOGS),
    };
    if !is_on || !request.is_true("static_catalog") {
        return Ok(None);
    }
    let known = server.settings.get(keys::SUPPORTED_CHECKSUM_TYPES);
    let offered = request.parameter("checksum_type").unwrap_or_default();
    match offered
        .split('.')
        .find(|kind| known.iter().any(|known| known == kind))
    {
        Some(common) => Ok(Some(common)),
        None => Err(error!(
            "the agent's checksums ({offered}) are none of supported_checksum_types"
        )),
    }
}

fn answer(server: &Server, request: &Request, catalog: &Catalog) -> Outcome {
    let mut response = if request.header("accept").contains(RICH_JSON) {
        let content = Content::Bytes(catalog.to_json()?.into());
        Response::of(&format!("{RICH_JSON}; charset=utf-8"), content)
    } else {
        Response::encoded_json(catalog.to_plain_json()?)
    };
    let compiler = server.settings.get(keys::CERTNAME);
    response
        .headers
        .push(("x-puppet-compiler-name", compiler.into()));
    Ok(response)
}
