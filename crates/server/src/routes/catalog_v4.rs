//! A catalog of any node, for a service. The request or the store gives the facts, and only what
//! the request asks for is stored.

use std::sync::Arc;

use bunraku_base::{CollectedLog, Level, Log, Record, error};
use bunraku_compiler::Node;
use bunraku_store::{CatalogRecord, stored_facts};
use bunraku_value::{Hash, Value, hash, json};

use super::{Route, named_environment, node_name};
use crate::Server;
use crate::http::{Failure, Lane, Outcome, Request, Response};

pub(super) const ROUTES: &[Route] =
    &[
        Route::new("POST", "/puppet/v4/catalog", Lane::Compile, catalog)
            .with_large_bodies()
            .with_store(),
    ];

struct Body(Value);

impl Body {
    fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str()
    }

    fn required(&self, key: &str) -> Result<&str, Failure> {
        self.text(key).ok_or_else(|| lacks(key))
    }

    fn part(&self, section: &str, key: &str) -> Option<&Value> {
        self.0.get(section)?.get(key)
    }

    fn is_on(&self, section: &str, key: &str) -> bool {
        self.part(section, key).is_some_and(Value::is_truthy)
    }

    fn values(&self, section: &str) -> Option<Hash> {
        self.part(section, "values")?.as_hash().cloned()
    }
}

fn lacks(key: &str) -> Failure {
    Failure::bad(error!("the body needs '{key}'"))
}

fn catalog(server: &Server, request: &Request) -> Outcome {
    let body = Body(request.json()?);
    let name = node_name(body.required("certname")?)?;
    let mut environment = named_environment(server, body.required("environment")?)?;
    if body.0.get("persistence").is_none() {
        return Err(lacks("persistence"));
    }
    let mut node = node(server, &body, name)?;
    if body.is_on("persistence", "facts") {
        server.save_facts(name, environment.name(), &node.facts, &node.trusted)?;
    }
    node.classification = server.classify(name)?;
    if !body.is_on("options", "prefer_requested_environment") {
        environment = server.assigned(&node.classification, environment)?;
    }

    let captures_logs = body.is_on("options", "capture_logs");
    let captured = Arc::new(CollectedLog::default());
    let log: Arc<dyn Log> = if captures_logs {
        captured.clone()
    } else {
        server.node_log(name)
    };
    let (compiled, _) = server.compile(environment, node, log)?;
    if body.is_on("persistence", "catalog") {
        let record = CatalogRecord {
            compiled: &compiled,
            transaction_uuid: body.text("transaction_uuid"),
            job_id: body.text("job_id"),
        };
        server.save_catalog(&record)?;
    }

    // Joined as text, since the catalog writes its own JSON.
    let mut answer = format!("{{\"catalog\":{}", compiled.catalog.to_json()?);
    if captures_logs {
        let least = body
            .part("options", "log_level")
            .and_then(|level| Level::from_name(level.as_str()?));
        let mut records = captured.take();
        records.retain(|record| record.level >= least.unwrap_or(Level::Notice));
        answer += ",\"logs\":";
        answer += &json::to_string(&records.iter().map(log_entry).collect())?;
    }
    Ok(Response::encoded_json(answer + "}"))
}

/// With its facts and trusted data. What the request lacks comes from the store.
fn node(server: &Server, body: &Body, name: &str) -> Result<Node, Failure> {
    let mut facts = body.values("facts");
    let mut claimed = body.values("trusted_facts");
    if (facts.is_none() || claimed.is_none())
        && let Some(stored) = stored_facts(&*server.store, Some(name))?.pop()
    {
        facts.get_or_insert(stored.facts);
        claimed.get_or_insert(stored.trusted);
    }
    let facts = facts.ok_or_else(|| {
        Failure::bad(error!(
            "the store has no facts of {name}, so the body needs 'facts'"
        ))
    })?;
    let mut trusted = Node::trusted("remote", name, Hash::default());
    trusted
        .make_mut()
        .extend(claimed.unwrap_or_default().into_map());
    Ok(Node {
        name: name.into(),
        facts,
        trusted,
        ..Node::default()
    })
}

fn log_entry(record: &Record) -> Hash {
    let location = record.diagnostic.location();
    hash! {
        "level" => record.level.name(),
        "message" => record.diagnostic.message(),
        "source" => if record.source.is_empty() { "Puppet" } else { &record.source },
        "file" => location.and_then(|place| place.file()),
        "line" => location.map(|place| place.line()),
    }
}
