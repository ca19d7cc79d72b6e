//! `/puppet-ca/v1`.

use std::time::Duration;

use bunraku_base::{Diagnostic, Result, error};
use bunraku_settings::kind::File;
use bunraku_settings::{Key, keys};
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;
use jiff::fmt::rfc2822::{DateTimeParser, DateTimePrinter};

use super::Route;
use crate::Server;
use crate::ca::{Refusal, State, Status, time_text};
use crate::http::{Content, Failure, Lane, Outcome, Request, Response};
use crate::identity::Expiring;

const CERTIFICATE: &str = "/puppet-ca/v1/certificate/";
const LISTS: &str = "/puppet-ca/v1/certificate_revocation_list/";
pub(crate) const REQUEST: &str = "/puppet-ca/v1/certificate_request/";
const STATUS: &str = "/puppet-ca/v1/certificate_status/";

const fn route(
    methods: &'static str,
    path: &'static str,
    run: fn(&Server, &Request) -> Outcome,
) -> Route {
    Route::new(methods, path, Lane::Authority, run)
}

pub(super) const ROUTES: &[Route] = &[
    route("GET", CERTIFICATE, certificate),
    route("GET", LISTS, |server, request| {
        dated_file(server, request, keys::CACRL)
    }),
    route(
        "PUT",
        "/puppet-ca/v1/certificate_revocation_list",
        update_lists,
    )
    .with_large_bodies(),
    route("GET", REQUEST, waiting_request),
    route("PUT", REQUEST, submit),
    route("DELETE", REQUEST, delete_request),
    route("POST", "/puppet-ca/v1/certificate_renewal", renew),
    route("GET", STATUS, status),
    route("PUT", STATUS, change_status),
    route("DELETE", STATUS, delete_status),
    route("GET", "/puppet-ca/v1/certificate_statuses/", statuses),
    route("GET", "/puppet-ca/v1/certificate_statuses", statuses),
    route("GET", "/puppet-ca/v1/expirations", expirations),
    route("PUT", "/puppet-ca/v1/clean", clean),
    route("POST", "/puppet-ca/v1/sign", |server, request| {
        sign_each(server, names(request)?)
    }),
    route("POST", "/puppet-ca/v1/sign/all", sign_all),
];

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unknown(reason) => Self(404, reason),
            Refusal::Conflict(reason) => Self(409, reason),
            Refusal::Failure(reason) => Self(500, reason),
        }
    }
}

/// Where the fault is in what was sent.
fn as_bad_request(refusal: Refusal) -> Failure {
    if let Refusal::Conflict(reason) = refusal {
        Failure::bad(reason)
    } else {
        refusal.into()
    }
}

/// Behind a load balancer, any server may be asked to enrol a node. What needs the client's
/// certificate cannot be passed on.
pub(super) fn relay(server: &Server, route: &Route, request: &Request) -> Outcome {
    if ![CERTIFICATE, LISTS, REQUEST].contains(&route.path) || route.methods == "DELETE" {
        return Err(Failure::missing(error!(
            "this server is not the CA: ask {}",
            server.settings.get(keys::CA_SERVER)
        )));
    }
    let path = format!(
        "{}{}",
        route.path.trim_start_matches("/puppet-ca/v1/"),
        super::node_name(&request.key)?
    );
    let body = match route.methods {
        "PUT" => Some(request.body.as_slice()),
        _ => None,
    };
    let answer = server
        .enrolment()
        .relay(&server.credentials().trust, &path, body);
    let (status, text) =
        answer.map_err(|error| Failure(502, error.context("the CA does not answer")))?;
    Ok(Response {
        status,
        ..Response::text(text)
    })
}

/// A file, unless the client says that it has one as new.
fn dated_file(server: &Server, request: &Request, file: Key<File>) -> Outcome {
    let path = server.settings.get(file);
    let failed = |cause| Diagnostic::io("read", &path, &cause);
    let written = path
        .metadata()
        .and_then(|file| file.modified())
        .map_err(failed)?;
    let written = Timestamp::try_from(written).unwrap_or_default();
    // Rounded up, as the header has only seconds.
    let written = Timestamp::from_second(written.as_second() + 1).unwrap_or_default();
    if DateTimeParser::new()
        .parse_timestamp(request.header("if-modified-since"))
        .is_ok_and(|since| since >= written)
    {
        return Ok(Response::empty(304));
    }
    let mut response = Response::of(
        "text/plain",
        Content::Bytes(std::fs::read(&path).map_err(failed)?),
    );
    response.headers.extend(
        DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&written)
            .map(|date| ("last-modified", date)),
    );
    Ok(response)
}

fn missing(what: &str, request: &Request) -> Failure {
    Failure::missing(error!("the CA has no {what} for '{}'", request.key))
}

fn certificate(server: &Server, request: &Request) -> Outcome {
    if request.key == "ca" {
        return dated_file(server, request, keys::CACERT);
    }
    let found = server.authority().certificate(&request.key)?;
    Ok(Response::text(
        found
            .ok_or_else(|| missing("certificate", request))?
            .to_pem(),
    ))
}

fn update_lists(server: &Server, request: &Request) -> Outcome {
    server
        .authority()
        .update_lists(request.text()?)
        .map_err(as_bad_request)?;
    Ok(Response::text("The lists are taken."))
}

fn waiting_request(server: &Server, request: &Request) -> Outcome {
    let found = server.authority().request(&request.key)?;
    Ok(Response::text(
        found.ok_or_else(|| missing("request", request))?.to_pem(),
    ))
}

fn submit(server: &Server, request: &Request) -> Outcome {
    server
        .authority()
        .submit(&request.key, request.text()?)
        .map_err(as_bad_request)?;
    Ok(Response::text(""))
}

fn delete_request(server: &Server, request: &Request) -> Outcome {
    if server.authority().delete_request(&request.key)? {
        Ok(Response::empty(204))
    } else {
        Err(missing("request", request))
    }
}

fn renew(server: &Server, request: &Request) -> Outcome {
    if !server.settings.get(keys::ALLOW_AUTO_RENEWAL) {
        return Err(Failure::missing(error!(
            "this CA does not renew certificates: allow_auto_renewal is off"
        )));
    }
    let peer = request.peer.as_ref();
    let certificate = peer
        .and_then(|peer| peer.certificate.as_ref())
        .ok_or_else(|| {
            Failure::bad(error!(
                "a renewal needs the certificate that is to be renewed"
            ))
        })?;
    let renewed = server.authority().renew(certificate);
    Ok(Response::text(renewed.map_err(as_bad_request)?.to_pem()))
}

fn status(server: &Server, request: &Request) -> Outcome {
    Response::json(
        &server
            .authority()
            .status(&request.key)?
            .ok_or_else(|| missing("certificate or request", request))?
            .to_value()?,
    )
}

fn delete_status(server: &Server, request: &Request) -> Outcome {
    server.authority().delete(&request.key)?;
    Ok(Response::empty(204))
}

fn parse_ttl(seconds: &Value) -> Result<Duration, Failure> {
    match seconds.to_string().parse() {
        Ok(seconds @ 1..) => Ok(Duration::from_secs(seconds)),
        _ => Err(Failure::bad(error!("cert_ttl must be a number of seconds"))),
    }
}

fn change_status(server: &Server, request: &Request) -> Outcome {
    let wish = request.json()?;
    let ttl = wish.get("cert_ttl").map(parse_ttl).transpose()?;
    match wish.get("desired_state").and_then(Value::as_str) {
        Some("signed") => server.authority().sign(&request.key, ttl)?,
        Some("revoked") => server.authority().revoke(&request.key)?,
        _ => {
            return Err(Failure::bad(error!(
                "desired_state must be 'signed' or 'revoked'"
            )));
        }
    }
    Ok(Response::empty(204))
}

fn statuses(server: &Server, request: &Request) -> Outcome {
    let wanted = request.parameter("state");
    if wanted.is_some_and(|wanted| !State::ALL.iter().any(|state| state.name() == wanted)) {
        return Err(Failure::bad(error!(
            "state must be 'requested', 'signed' or 'revoked'"
        )));
    }
    let all = server.authority().statuses()?;
    let chosen = all
        .iter()
        .filter(|status| wanted.is_none_or(|wanted| status.state.name() == wanted));
    Response::json(&chosen.map(Status::to_value).collect::<Result<Value>>()?)
}

fn expirations(server: &Server, _: &Request) -> Outcome {
    let credentials = server.credentials();
    let expiries = credentials.expiries();
    let times_of = |kind| -> Hash {
        let chosen = expiries.iter().filter(|expiry| expiry.of == kind);
        chosen
            .map(|expiry| (expiry.name, time_text(expiry.time)))
            .collect()
    };
    Response::json(&Value::Hash(hash! {
        "ca-certs" => times_of(Expiring::Authority),
        "crls" => times_of(Expiring::RevocationList),
    }))
}

fn names(request: &Request) -> Result<Vec<String>, Failure> {
    let body = request.json()?;
    let names = body
        .get("certnames")
        .and_then(Value::as_array)
        .ok_or_else(|| Failure::bad(error!("the body needs a list 'certnames'")))?;
    Ok(names.iter().map(Value::to_string).collect())
}

fn clean(server: &Server, request: &Request) -> Outcome {
    let mut lines = String::new();
    for name in names(request)? {
        let fate = match server.authority().clean(&name) {
            Ok(_) => "cleaned",
            Err(Refusal::Unknown(_)) => "unknown",
            Err(refusal) => return Err(refusal.into()),
        };
        lines += &format!("{}: {fate}\n", name.escape_debug());
    }
    Ok(Response::text(lines))
}

fn sign_all(server: &Server, _: &Request) -> Outcome {
    let waiting = server
        .authority()
        .statuses()?
        .into_iter()
        .filter(|status| status.state == State::Requested);
    sign_each(server, waiting.map(|status| status.name).collect())
}

fn sign_each(server: &Server, names: Vec<String>) -> Outcome {
    let authority = server.authority();
    let mut signed = Vec::<Value>::new();
    let mut absent = Vec::<Value>::new();
    let mut refused = Vec::<Value>::new();
    for name in names {
        if authority.request(&name)?.is_none() {
            absent.push(name.into());
            continue;
        }
        match authority.sign(&name, None) {
            Ok(()) => signed.push(name.into()),
            Err(refusal) => {
                server.log.warn(refusal.into());
                refused.push(name.into());
            }
        }
    }
    Response::json(
        &hash! { "signed" => signed, "no-csr" => absent, "signing-errors" => refused }.into(),
    )
}
