//! What nodes tell the server: facts, reports, and that their agent is disabled.

use bunraku_base::error;
use bunraku_store::Command;
use bunraku_value::{Hash, Value};

use super::{Route, environment_name, node_name, trusted};
use crate::http::{Failure, Lane, Outcome, Request, Response};
use crate::{Server, reports};

pub(super) const ROUTES: &[Route] = &[
    Route::new("PUT", "/puppet/v3/facts/", Lane::Records, facts)
        .with_large_bodies()
        .with_store(),
    Route::new("PUT", "/puppet/v3/report/", Lane::Records, report)
        .with_large_bodies()
        .with_store(),
    Route::new("PUT", DISABLED, Lane::Records, disabled).with_store(),
];

const DISABLED: &str = "/bunraku/v1/disabled/";
/// In characters.
const REASON_LIMIT: usize = 500;

fn facts(server: &Server, request: &Request) -> Outcome {
    let name = node_name(&request.key)?;
    let environment = environment_name(request)?;
    let facts = super::catalog::facts_in(&request.json()?, name)?;
    server.save_facts(name, environment, &facts, &trusted(server, request)?)?;
    Response::json(&Hash::default().into())
}

fn report(server: &Server, request: &Request) -> Outcome {
    let name = node_name(&request.key)?;
    let report = request.json()?;
    let text = |key| report.get(key).and_then(Value::as_str);
    if text("host") != Some(name) {
        return Err(Failure::bad(error!(
            "the request is about {name}, but the 'host' of its report is not"
        )));
    }
    if text("time").is_none_or(|time| time.parse::<jiff::Timestamp>().is_err()) {
        return Err(Failure::bad(error!("the report has no valid 'time'")));
    }
    reports::take(server, name, &report)?;
    let processors = reports::processors(&server.settings);
    let mut response = Response::json(&processors.into_iter().collect())?;
    // A PuppetDB has no place for this.
    if !server.store.is_puppetdb() {
        response
            .headers
            .push(("x-bunraku-disabled", DISABLED.into()));
    }
    Ok(response)
}

/// The body is the reason that `agent --disable` was given.
fn disabled(server: &Server, request: &Request) -> Outcome {
    let name = node_name(&request.key)?;
    let reason: String = request.text()?.chars().take(REASON_LIMIT).collect();
    server
        .store
        .own()?
        .submit(&[Command::disabled(name, &reason)])?;
    Ok(Response::empty(204))
}
