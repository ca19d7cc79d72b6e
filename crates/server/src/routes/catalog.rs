//! Catalogs, and what the classifier says of a node.

use std::sync::Arc;

use bunraku_base::{CollectedLog, Level, Log, Record, Result, Str, error};
use bunraku_catalog::Catalog;
use bunraku_compiler::{Environment, Node};
use bunraku_store::{CatalogRecord, stored_facts};
use bunraku_value::{Hash, Value, hash, json};
use percent_encoding::percent_decode_str;

use super::{Route, environment, environment_name, named_environment, node_name, trusted};
use crate::Server;
use crate::compile::{NodeLog, inline_files};
use crate::files::Files;
use crate::http::{Content, Failure, Lane, Outcome, Request, Response};

const RICH_JSON: &str = "application/vnd.puppet.rich+json";

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET POST", "/puppet/v3/catalog/", Lane::Compile, for_agent).with_large_bodies(),
    Route::new("POST", "/puppet/v4/catalog", Lane::Compile, for_service).with_large_bodies(),
    Route::new("GET", "/puppet/v3/node/", Lane::Compile, node),
];

fn node(server: &Server, request: &Request) -> Outcome {
    let name = node_name(&request.key)?;
    let asked = environment(server, request)?;
    let classification = server.site.classify(name)?;
    let mut node =
        hash! { "name" => name, "environment" => server.assigned(&classification, asked)?.name() };
    let classes: Hash = classification.classes.into_iter().collect();
    for (key, entries) in [
        ("classes", classes),
        ("parameters", classification.parameters),
    ] {
        if !entries.is_empty() {
            node.insert(key, entries);
        }
    }
    Response::json(&node.into())
}

/// The `values` of a document of facts, which must be about `name`.
pub(super) fn facts_in(document: &Value, name: &str) -> Result<Hash, Failure> {
    if document.get("name").and_then(Value::as_str) != Some(name) {
        return Err(Failure::bad(error!(
            "the request is about {name}, but its facts are not"
        )));
    }
    document
        .get("values")
        .and_then(Value::as_hash)
        .cloned()
        .ok_or_else(|| Failure::bad(error!("the facts have no hash of 'values'")))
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
    facts_in(
        &json::parse(&text, "the facts").map_err(Failure::bad)?,
        name,
    )
    .map(Some)
}

/// The first of the agent's kinds of checksum that the server has too, if the catalog is to be static.
fn static_checksum<'r>(
    server: &Server,
    environment: &Environment,
    request: &'r Request,
) -> Result<Option<&'r str>> {
    let is_on = environment
        .own_setting("static_catalogs")
        .map_or(server.settings().flag("static_catalogs"), |text| {
            text == "true"
        });
    if !is_on || !request.is_true("static_catalog") {
        return Ok(None);
    }
    let known = server.settings().list("supported_checksum_types");
    let offered = request.parameter("checksum_type").unwrap_or_default();
    let common = offered
        .split('.')
        .find(|kind| known.iter().any(|known| known == kind));
    common.map(Some).ok_or_else(|| {
        error!("the agent's checksums ({offered}) are none of supported_checksum_types")
    })
}

fn answer(server: &Server, request: &Request, catalog: &Catalog) -> Outcome {
    let mut response = match request.header("accept").contains(RICH_JSON) {
        true => Response::of(
            &format!("{RICH_JSON}; charset=utf-8"),
            Content::Bytes(catalog.to_json()?.into()),
        ),
        false => Response::encoded_json(catalog.to_plain_json()?),
    };
    response.headers.push((
        "x-puppet-compiler-name",
        server.settings().text("certname").into(),
    ));
    Ok(response)
}

fn for_agent(server: &Server, request: &Request) -> Outcome {
    let name = node_name(&request.key)?;
    let asked = match server
        .environments
        .get(environment_name(request)?, &*server.site)?
    {
        Some(asked) => asked,
        // The agent learns from the catalog where it belongs.
        None => named_environment(server, &server.settings().text("environment"))?,
    };
    let sent = sent_facts(request, name)?;
    let trusted = trusted(server, request)?;
    let facts = match sent {
        Some(facts) => server
            .save_facts(name, asked.name(), &facts, &trusted)
            .map(|()| facts)?,
        None => stored_facts(&*server.store, Some(name))?
            .pop()
            .map(|stored| stored.facts)
            .unwrap_or_default(),
    };
    let classification = server.site.classify(name)?;
    let environment = server.assigned(&classification, asked.clone())?;
    if request.is_true("check_environment") && environment.name() != asked.name() {
        // The agent would only sync that environment's plugins and ask again.
        return answer(
            server,
            request,
            &Catalog {
                name: name.into(),
                environment: environment.name().clone(),
                ..Catalog::default()
            },
        );
    }
    let log = Arc::new(NodeLog {
        node: name.into(),
        inner: server.log.clone(),
    });
    let code_id = server.code_id(environment.name())?;
    let node = Node {
        name: name.into(),
        facts,
        trusted,
        classification,
        ..Node::default()
    };
    let mut compiled = server.compile(environment.clone(), node, log.clone())?;
    if code_id.is_some()
        && let Some(checksum) = static_checksum(server, &environment, request)?
    {
        let files = Files {
            server,
            environment: &environment,
            node: request.peer.as_ref().map(|peer| peer.name()),
        };
        inline_files(&mut compiled.catalog, &files, checksum)?;
    }
    compiled.catalog.code_id = code_id;
    let response = answer(server, request, &compiled.catalog)?;
    let record = CatalogRecord {
        compiled: &compiled,
        transaction_uuid: request.parameter("transaction_uuid"),
        job_id: request.parameter("job_uuid"),
    };
    Ok(server.save_catalog(&record, &*log).map(|()| response)?)
}

fn log_entry(record: &Record) -> Value {
    let source = if record.source.is_empty() {
        "Puppet"
    } else {
        &record.source
    };
    let location = record.diagnostic.location();
    let file = location.and_then(|place| place.file());
    let line = location.map(|place| place.line());
    hash! { "level" => record.level.name(), "message" => record.diagnostic.message(), "source" => source, "file" => file, "line" => line }.into()
}

/// A catalog of any node, with facts that the request or the store gives. Only what is asked for is stored.
fn for_service(server: &Server, request: &Request) -> Outcome {
    let body = request.json()?;
    let text = |key| body.get(key).and_then(Value::as_str);
    let need = |key| text(key).ok_or_else(|| Failure::bad(error!("the body needs '{key}'")));
    let part = |outer, inner| body.get(outer).and_then(|outer: &Value| outer.get(inner));
    let is_on = |outer, inner| part(outer, inner).is_some_and(Value::is_truthy);
    let name = node_name(need("certname")?)?;
    let asked = named_environment(server, need("environment")?)?;
    body.get("persistence")
        .ok_or_else(|| Failure::bad(error!("the body needs 'persistence'")))?;

    let [facts, claimed] =
        ["facts", "trusted_facts"].map(|key| part(key, "values").and_then(Value::as_hash).cloned());
    let stored = if facts.is_none() || claimed.is_none() {
        stored_facts(&*server.store, Some(name))?.pop()
    } else {
        None
    };
    let facts = facts.or_else(|| stored.as_ref().map(|stored| stored.facts.clone()));
    let facts = facts.ok_or_else(|| {
        Failure::bad(error!(
            "the store has no facts of {name}, so the body needs 'facts'"
        ))
    })?;
    let mut trusted = Node::trusted("remote", name, Hash::default());
    trusted.make_mut().extend(
        claimed
            .or(stored.map(|stored| stored.trusted))
            .unwrap_or_default()
            .into_map(),
    );
    if is_on("persistence", "facts") {
        server.save_facts(name, asked.name(), &facts, &trusted)?;
    }

    let classification = server.site.classify(name)?;
    let environment = if is_on("options", "prefer_requested_environment") {
        asked
    } else {
        server.assigned(&classification, asked)?
    };
    let code_id = server.code_id(environment.name())?;
    let captured = is_on("options", "capture_logs").then(|| Arc::new(CollectedLog::default()));
    let log: Arc<dyn Log> = match &captured {
        Some(captured) => captured.clone(),
        None => Arc::new(NodeLog {
            node: Str::from(name),
            inner: server.log.clone(),
        }),
    };
    let mut compiled = server.compile(
        environment,
        Node {
            name: name.into(),
            facts,
            trusted,
            classification,
            ..Node::default()
        },
        log.clone(),
    )?;
    compiled.catalog.code_id = code_id;
    if is_on("persistence", "catalog") {
        server.save_catalog(
            &CatalogRecord {
                compiled: &compiled,
                transaction_uuid: text("transaction_uuid"),
                job_id: text("job_id"),
            },
            &*log,
        )?;
    }
    let least = part("options", "log_level")
        .and_then(|level| Level::from_name(level.as_str()?))
        .unwrap_or(Level::Notice);
    let logs = captured.map(|log| {
        log.take()
            .iter()
            .filter(|record| record.level >= least)
            .map(log_entry)
            .collect::<Value>()
    });
    let logs = logs
        .map(|logs| json::to_string(&logs))
        .transpose()?
        .map(|logs| format!(",\"logs\":{logs}"))
        .unwrap_or_default();
    Ok(Response::encoded_json(format!(
        "{{\"catalog\":{}{logs}}}",
        compiled.catalog.to_json()?
    )))
}
