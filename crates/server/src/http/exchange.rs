//! One request: who asks, whether they may, the route's answer, and the record of it.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use bunraku_base::{DiagnosticKind, Level, PUPPET_VERSION, Result, error};
use bunraku_console::Console;
use bunraku_pki::Certificate;
use bunraku_settings::keys;
use bunraku_store::timestamp_text;
use bunraku_value::hash;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use hyper::header::HeaderValue;
use rustls::pki_types::CertificateDer;

use super::body::{Budget, Outgoing};
use super::lanes::Lanes;
use super::{Failure, Lane, Outcome, Peer, Request, Response, Target};
use crate::identity::Credentials;
use crate::{Server, routes};

/// For the routes that take no facts, report or file.
const SMALL_BODY_LIMIT: usize = 256 << 10;
/// So many bodies of the largest size may be in memory at once.
const LARGE_BODIES: usize = 4;
/// What logs and metrics call every page of the console.
const CONSOLE_ROUTE: &str = "console";

/// What stands between the connections and the routes.
pub(super) struct Front {
    pub server: Arc<Server>,
    pub lanes: Lanes,
    body_limit: usize,
    budget: Budget,
    /// Apart, so that strangers cannot use up what nodes need.
    budget_of_strangers: Budget,
}

/// Which routes a port has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Api {
    Puppet,
    PuppetDb,
}

/// What answers on a port.
pub(super) enum Service {
    Routes(Api),
    Console(Arc<Console>),
}

pub(super) struct Connection {
    pub service: Service,
    pub address: IpAddr,
    /// The client's certificate first. Empty if it showed none.
    pub chain: Vec<CertificateDer<'static>>,
    /// What the handshake checked the chain against.
    pub credentials: Arc<Credentials>,
    /// It was taken only to be told that the server is full.
    pub is_surplus: bool,
}

/// What the logs say of a request.
#[derive(Default)]
struct Logged {
    route: Option<&'static str>,
    node: Option<String>,
}

impl Front {
    pub fn new(server: Arc<Server>) -> Result<Self> {
        let body_limit = server
            .settings
            .get(keys::MAX_REQUEST_SIZE)
            .max(1)
            .saturating_mul(1 << 20);
        let budget = Budget::new(body_limit.saturating_mul(LARGE_BODIES));
        let budget_of_strangers = Budget::new(64 * SMALL_BODY_LIMIT);
        Ok(Self {
            lanes: Lanes::start(&server)?,
            server,
            body_limit,
            budget,
            budget_of_strangers,
        })
    }

    pub async fn exchange(
        &self,
        connection: &Connection,
        request: hyper::Request<Incoming>,
    ) -> hyper::Response<Outgoing> {
        let start = Instant::now();
        let method = request.method().clone();
        let uri = request.uri().clone();
        let mut logged = Logged::default();
        let outcome = self.answer(connection, request, &mut logged).await;
        let reason = outcome
            .as_ref()
            .err()
            .map(|Failure(_, reason)| reason.to_string());
        let answer = outcome.unwrap_or_else(|failure| failure.into_response(uri.path()));
        let status = answer.status;
        let response = for_hyper(answer, connection);

        let server = &self.server;
        let took = start.elapsed();
        let level = log_level(status, logged.route);
        let client = logged
            .node
            .as_ref()
            .map_or(connection.address.to_string(), |node| {
                node.escape_debug().to_string()
            });
        let said = reason
            .as_deref()
            .unwrap_or_default()
            .replace(char::is_control, " ");
        server.log.say(
            level,
            format_args!("{client}: {method} {}: {status} {said}", uri.path()),
        );
        server
            .metrics
            .count_request(logged.route.unwrap_or("none"), status, took);
        server.policy().access_log.write(|| {
            hash! {
                "time" => timestamp_text(jiff::Timestamp::now()),
                "address" => connection.address.to_string(),
                "node" => logged.node,
                "method" => method.as_str(),
                "path" => uri.path(),
                "route" => logged.route,
                "status" => i64::from(status),
                "bytes" => response.body().size_hint().lower() as i64,
                "seconds" => took.as_secs_f64(),
                "error" => reason,
            }
        });
        response
    }

    /// Checked for each request, since a connection may outlive its certificate.
    fn peer(&self, connection: &Connection) -> Result<Option<Peer>> {
        let Some(leaf) = connection.chain.first() else {
            return Ok(None);
        };
        let current = self.server.credentials();
        let certificate = Certificate::from_der(leaf)?;
        if !Arc::ptr_eq(&current, &connection.credentials) {
            current.tls.verify(&connection.chain)?;
        }
        certificate.check_dates()?;
        Ok(Some(Peer::new(
            certificate,
            &self.server.policy().extension_names,
        )))
    }

    async fn answer(
        &self,
        connection: &Connection,
        request: hyper::Request<Incoming>,
        logged: &mut Logged,
    ) -> Outcome {
        if connection.is_surplus {
            return Err(Failure::busy("connections"));
        }
        let (head, body) = request.into_parts();
        let api = match &connection.service {
            Service::Routes(api) => *api,
            Service::Console(console) => {
                logged.route = Some(CONSOLE_ROUTE);
                return self.answer_browser(console, head, &mut logged.node).await;
            }
        };
        let server = self.server.clone();
        let policy = server.policy();
        let rules = match api {
            Api::Puppet => &policy.rules,
            Api::PuppetDb => &policy.puppetdb_rules,
        };
        let peer = if rules.trusts_headers {
            Peer::vouched_for(&head.headers, &policy.extension_names)?
        } else {
            self.peer(connection)
                .map_err(|reason| Failure(403, reason))?
        };
        logged.node = peer.as_ref().map(|peer| peer.name().into());
        let target = Target::parse(head.uri.path(), head.uri.query().unwrap_or_default())
            .map_err(Failure::bad)?;
        let (route, key) = routes::find(api, head.method.as_str(), &target.path)?;
        logged.route = Some(route.path);
        rules
            .check(head.method.as_str(), &target, peer.as_ref())
            .map_err(|reason| Failure(403, reason))?;

        if route.needs_store && server.health.store_is_frozen() {
            return Err(Failure(503, error!("the store does not answer")));
        }

        let budget = if peer.is_some() {
            &self.budget
        } else {
            &self.budget_of_strangers
        };
        let (body, held) = budget
            .read(
                body,
                if route.takes_large_bodies {
                    self.body_limit
                } else {
                    SMALL_BODY_LIMIT
                },
            )
            .await?;
        let mut request = Request {
            target,
            key,
            headers: head.headers,
            body,
            peer,
        };
        let is_readable = match request.header("content-encoding") {
            "gzip" => route.takes_gzip,
            encoding => matches!(encoding, "" | "identity"),
        };
        if !is_readable {
            return Err(Failure(415, error!("a compressed body is not supported")));
        }
        let client = logged
            .node
            .clone()
            .unwrap_or_else(|| connection.address.to_string());
        let work = move || {
            let _held = held;
            if head.method == "POST"
                && request
                    .header("content-type")
                    .starts_with("application/x-www-form-urlencoded")
            {
                request
                    .target
                    .add_form(&request.body)
                    .map_err(Failure::bad)?;
            }
            let _busy = (route.lane == Lane::Compile).then(|| server.health.begin_compile());
            let outcome = route.answer(&server, &request);
            match &outcome {
                Ok(_) if route.needs_store => server.health.note_write(true),
                Err(Failure(_, reason)) if reason.kind() == DiagnosticKind::DiskFull => {
                    server.health.note_write(false)
                }
                _ => {}
            }
            Ok(outcome?.compressed(request.header("accept-encoding")))
        };
        self.lanes.run(route.lane, &client, work).await
    }
}

fn for_hyper(answer: Response, connection: &Connection) -> hyper::Response<Outgoing> {
    let mut response = hyper::Response::new(Outgoing::from(answer.content));
    *response.status_mut() =
        StatusCode::from_u16(answer.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let mut headers = answer.headers;
    headers.push(("x-puppet-version", PUPPET_VERSION.into()));
    headers.push(("x-content-type-options", "nosniff".into()));
    if connection.is_surplus {
        headers.push(("connection", "close".into()));
    }
    for (name, value) in headers {
        if let Ok(value) = HeaderValue::try_from(value) {
            response.headers_mut().insert(name, value);
        }
    }
    response
}

fn log_level(status: u16, route: Option<&str>) -> Level {
    match status {
        404 | 503 => Level::Debug,
        // Agents send their request again each time that they look for their certificate.
        400 if route == Some(routes::CERTIFICATE_REQUEST) => Level::Info,
        // The page says what is wrong, and asks again every few seconds.
        _ if route == Some(CONSOLE_ROUTE) => Level::Debug,
        500.. => Level::Error,
        400.. => Level::Warning,
        _ => Level::Debug,
    }
}
