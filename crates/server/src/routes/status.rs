//! Health for load balancers, and metrics.

use bunraku_base::{PUPPET_VERSION, error};
use bunraku_value::{Hash, Value, hash};

use super::Route;
use crate::Server;
use crate::health::Part;
use crate::http::{Content, Failure, Lane, Outcome, Request, Response};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET", "/status/v1/simple", Lane::Status, simple),
    Route::new("GET", "/status/v1/simple/", Lane::Status, simple),
    Route::new("GET", "/status/v1/services", Lane::Status, all),
    Route::new("GET", "/status/v1/services/", Lane::Status, one),
    Route::new("GET", "/metrics", Lane::Status, metrics),
];

fn services(server: &Server) -> impl Iterator<Item = &'static str> {
    let mut services = vec!["server", "master", "status-service"];
    if server.identity.is_authority {
        services.push("ca");
    }
    services.into_iter()
}

/// The service that the path names, or else the main one.
fn named_service(server: &Server, request: &Request) -> Result<&'static str, Failure> {
    let name = services(server).find(|name| request.key.is_empty() || *name == request.key);
    name.ok_or_else(|| Failure::missing(error!("there is no service '{}'", request.key)))
}

fn faults(server: &Server, service: &str) -> Vec<&'static str> {
    let parts: &[Part] = match service {
        "status-service" => &[],
        "ca" => &[Part::Disk],
        _ => &Part::ALL,
    };
    parts
        .iter()
        .filter_map(|part| server.health.fault(*part))
        .collect()
}

fn state(faults: &[&str]) -> &'static str {
    if faults.is_empty() {
        "running"
    } else {
        "error"
    }
}

/// Load balancers go by the status.
fn with_status(response: Response, faults: &[&str]) -> Outcome {
    let status = if faults.is_empty() { 200 } else { 503 };
    Ok(Response { status, ..response })
}

fn described(server: &Server, service: &str) -> Hash {
    let faults = faults(server, service);
    let alert = |severity, message: &str| hash! { "severity" => severity, "message" => message };
    let mut alerts: Vec<_> = faults.iter().map(|fault| alert("error", fault)).collect();
    let stuck = server.health.stuck_compiles();
    if stuck > 0 && matches!(service, "server" | "master") {
        alerts.push(alert(
            "warning",
            &format!("compiles that are stuck: {stuck}"),
        ));
    }
    hash! {
        "service_version" => PUPPET_VERSION,
        "service_status_version" => 1,
        "detail_level" => "info",
        "state" => state(&faults),
        "status" => Hash::default(),
        "active_alerts" => alerts.into_iter().collect::<Value>(),
    }
}

fn simple(server: &Server, request: &Request) -> Outcome {
    let faults = faults(server, named_service(server, request)?);
    with_status(Response::text(state(&faults)), &faults)
}

fn one(server: &Server, request: &Request) -> Outcome {
    let name = named_service(server, request)?;
    let mut status = described(server, name);
    status.insert("service_name", name);
    with_status(Response::json(&status.into())?, &faults(server, name))
}

fn all(server: &Server, _: &Request) -> Outcome {
    let all: Hash = services(server)
        .map(|name| (name, described(server, name)))
        .collect();
    with_status(Response::json(&all.into())?, &faults(server, "server"))
}

fn metrics(server: &Server, _: &Request) -> Outcome {
    Ok(Response::of(
        OPEN_METRICS,
        Content::Bytes(server.metrics.render(server)?.into()),
    ))
}
