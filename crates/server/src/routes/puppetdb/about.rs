//! The version, the status, and the metrics that dashboards read.

use bunraku_base::{Result, error};
use bunraku_store::timestamp_text;
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

use crate::Server;
use crate::health::Part;
use crate::http::{Outcome, Request, Response};

/// Of the PuppetDB whose answers ours are compared with.
const VERSION: &str = "8.4.1";
const POPULATION: &str = "puppetlabs.puppetdb.population";
const ACTIVE_NODES: &str = "nodes[count()] {}";
const RESOURCES: &str = "resources[count()] {}";

struct Metric {
    name: &'static str,
    /// The query that counts it.
    counted: &'static str,
    /// For an average, the query by whose count it is divided.
    divisor: Option<&'static str>,
}

impl Metric {
    const fn count(name: &'static str, counted: &'static str) -> Self {
        Self {
            name,
            counted,
            divisor: None,
        }
    }
}

const METRICS: [Metric; 5] = [
    Metric::count("num-nodes", ACTIVE_NODES),
    Metric::count("num-active-nodes", ACTIVE_NODES),
    Metric::count(
        "num-inactive-nodes",
        "nodes[count()] { node_state = 'inactive' }",
    ),
    Metric::count("num-resources", RESOURCES),
    Metric {
        name: "avg-resources-per-node",
        counted: RESOURCES,
        divisor: Some(ACTIVE_NODES),
    },
];

pub(super) fn version(_: &Server, _: &Request) -> Outcome {
    Response::json(&hash! { "version" => VERSION }.into())
}

pub(super) fn time(_: &Server, _: &Request) -> Outcome {
    Response::json(&hash! { "server_time" => timestamp_text(Timestamp::now()) }.into())
}

fn is_up(server: &Server) -> bool {
    server.health.fault(Part::Store).is_none()
}

fn state(server: &Server) -> &'static str {
    if is_up(server) { "running" } else { "error" }
}

/// Load balancers go by the status.
fn with_status(server: &Server, response: Response) -> Outcome {
    let status = if is_up(server) { 200 } else { 503 };
    Ok(Response { status, ..response })
}

fn described(server: &Server) -> Hash {
    hash! {
        "service_name" => "puppetdb-status",
        "service_version" => VERSION,
        "service_status_version" => 1,
        "detail_level" => "info",
        "state" => state(server),
        "status" => hash! {
            "maintenance_mode?" => false,
            // A command is stored before it is answered.
            "queue_depth" => 0,
            "read_db_up?" => is_up(server),
            "write_db_up?" => is_up(server),
        },
        "active_alerts" => Vec::new(),
    }
}

pub(super) fn simple_status(server: &Server, _: &Request) -> Outcome {
    with_status(server, Response::text(state(server)))
}

pub(super) fn status(server: &Server, _: &Request) -> Outcome {
    with_status(server, Response::json(&described(server).into())?)
}

pub(super) fn all_statuses(server: &Server, _: &Request) -> Outcome {
    let all = hash! { "puppetdb-status" => described(server) };
    with_status(server, Response::json(&all.into())?)
}

/// In the form of Jolokia.
fn measured(request: Hash, value: Hash) -> Outcome {
    let answer = hash! {
        "request" => request,
        "value" => value,
        "timestamp" => Timestamp::now().as_second(),
        "status" => 200,
    };
    Response::json(&answer.into())
}

pub(super) fn metric_names(_: &Server, _: &Request) -> Outcome {
    let attributes = hash! { "attr" => hash! { "Value" => hash! { "rw" => false } } };
    let entry = |metric: Metric| (format!("name={}", metric.name), attributes.clone());
    let names = Hash::from_iter(METRICS.map(entry));
    measured(hash! { "type" => "list" }, hash! { POPULATION => names })
}

pub(super) fn metric(server: &Server, request: &Request) -> Outcome {
    let is_asked_for =
        |metric: &Metric| request.key == format!("{POPULATION}:name={}", metric.name);
    let Some(Metric {
        counted, divisor, ..
    }) = METRICS.into_iter().find(is_asked_for)
    else {
        let error = error!("this server has no metric '{}'", request.key.escape_debug());
        // Jolokia, too, has its status in the body.
        return Response::json(&hash! { "error" => error.to_string(), "status" => 404 }.into());
    };
    let count = |query: &str| -> Result<i64> {
        let rows = server.store.query(&query.into())?;
        let count = rows
            .as_slice()
            .first()
            .and_then(|row| row.get("count")?.as_int());
        Ok(count.unwrap_or(0))
    };
    let value = match divisor {
        Some(divisor) => Value::from(count(counted)? as f64 / count(divisor)?.max(1) as f64),
        None => count(counted)?.into(),
    };
    let asked = hash! { "mbean" => request.key.as_str(), "type" => "read" };
    measured(asked, hash! { "Value" => value })
}
