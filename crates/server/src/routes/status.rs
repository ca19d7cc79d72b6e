//! Health for load balancers, and metrics.

use bunraku_base::{PUPPET_VERSION, error};
use bunraku_value::{Hash, Value, hash};

use super::Route;
use crate::Server;
use crate::http::{Content, Failure, Lane, Outcome, Request, Response};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET", "/status/v1/simple", Lane::Status, |_, _| {
        Ok(Response::text("running"))
    }),
    Route::new(
        "GET",
        "/status/v1/simple/",
        Lane::Status,
        |server, request| service(server, request).map(|_| Response::text("running")),
    ),
    Route::new("GET", "/status/v1/services", Lane::Status, all),
    Route::new(
        "GET",
        "/status/v1/services/",
        Lane::Status,
        |server, request| Response::json(&service(server, request)?.into()),
    ),
    Route::new("GET", "/metrics", Lane::Status, metrics),
];

fn services(server: &Server) -> impl Iterator<Item = &'static str> {
    let mut services = vec!["server", "master", "status-service"];
    if server.identity.is_authority {
        services.push("ca");
    }
    services.into_iter()
}

fn running() -> Hash {
    hash! {
        "service_version" => PUPPET_VERSION,
        "service_status_version" => 1,
        "detail_level" => "info",
        "state" => "running",
        "status" => Hash::default(),
        "active_alerts" => Vec::<Value>::new(),
    }
}

fn service(server: &Server, request: &Request) -> Result<Hash, Failure> {
    let name = services(server).find(|name| *name == request.key);
    let mut status = running();
    status.insert(
        "service_name",
        name.ok_or_else(|| Failure::missing(error!("there is no service '{}'", request.key)))?,
    );
    Ok(status)
}

fn all(server: &Server, _: &Request) -> Outcome {
    Response::json(
        &services(server)
            .map(|name| (name, running()))
            .collect::<Hash>()
            .into(),
    )
}

fn metrics(server: &Server, _: &Request) -> Outcome {
    Ok(Response::of(
        OPEN_METRICS,
        Content::Bytes(server.metrics.render(server)?.into()),
    ))
}
