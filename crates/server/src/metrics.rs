//! Figures for Prometheus. No label comes from a request's text, so their number is bounded.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use bunraku_base::{Result, Set, error};
use bunraku_compiler::{Cost, Outside};
use bunraku_system::process::resident_memory;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::Server;
use crate::health::Part;
use crate::identity::Expiring;

type Labels = Vec<(&'static str, String)>;

/// A manifest may make a name from a fact. Past so many, all others count as one.
const SITE_NAME_LIMIT: usize = 500;

/// The library writes a label as it is.
fn label(text: &str) -> String {
    let is_unfit = |letter: char| letter.is_control() || matches!(letter, '"' | '\\');
    text.replace(is_unfit, "_")
}

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    durations: Family<Labels, Histogram, fn() -> Histogram>,
    reports: Family<Labels, Counter>,
    site_labels: Mutex<Set<Labels>>,
    site_calls: Family<Labels, Counter>,
    site_seconds: Family<Labels, Counter<f64, AtomicU64>>,
    waiting: Family<Labels, Gauge>,
    expiries: Family<Labels, Gauge>,
    healthy: Family<Labels, Gauge>,
    stuck_compiles: Gauge,
    environments: Gauge,
    idle_rubies: Gauge,
    memory: Gauge,
    pub connections: Gauge,
    pub expiring_nodes: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("bunraku");
        macro_rules! metric {
            ($name:literal, $help:literal, $metric:expr) => {{
                let metric = $metric;
                registry.register($name, $help, Clone::clone(&metric));
                metric
            }};
        }
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 3.0, 11));
        Self {
            requests: metric!(
                "requests",
                "Requests, by route and status",
                Family::default()
            ),
            durations: metric!(
                "request_duration_seconds",
                "The time to an answer, by route",
                Family::new_with_constructor(histogram)
            ),
            reports: metric!(
                "reports",
                "Reports, by the status of their run",
                Family::default()
            ),
            site_labels: Mutex::default(),
            site_calls: metric!(
                "site_code_calls",
                "Calls of the site's own Ruby and programs, by kind and name",
                Family::default()
            ),
            site_seconds: metric!(
                "site_code_seconds",
                "The time that those calls took",
                Family::default()
            ),
            waiting: metric!(
                "waiting_requests",
                "Requests that wait for a thread, by lane",
                Family::default()
            ),
            expiries: metric!(
                "expiry_timestamp_seconds",
                "The end of each CA, list and the server's certificate",
                Family::default()
            ),
            healthy: metric!("healthy", "1 if a part works, by part", Family::default()),
            stuck_compiles: metric!(
                "stuck_compiles",
                "Compiles that have run for too long",
                Gauge::default()
            ),
            idle_rubies: metric!(
                "idle_rubies",
                "Ruby processes that wait for a compile",
                Gauge::default()
            ),
            environments: metric!("environments", "Environments in memory", Gauge::default()),
            memory: metric!(
                "resident_memory_bytes",
                "Memory of the server, without its Ruby",
                Gauge::default()
            ),
            connections: metric!("connections", "Open connections", Gauge::default()),
            expiring_nodes: metric!(
                "expiring_certificates",
                "Nodes whose certificates end soon",
                Gauge::default()
            ),
            registry,
        }
    }

    pub fn count_request(&self, route: &str, status: u16, took: Duration) {
        self.requests
            .get_or_create(&vec![
                ("route", route.into()),
                ("status", status.to_string()),
            ])
            .inc();
        self.durations
            .get_or_create(&vec![("route", route.into())])
            .observe(took.as_secs_f64());
    }

    pub fn count_report(&self, status: Option<&str>) {
        let known = ["changed", "unchanged", "failed"]
            .into_iter()
            .find(|known| Some(*known) == status);
        self.reports
            .get_or_create(&vec![("status", known.unwrap_or("unknown").into())])
            .inc();
    }

    pub fn count_site_code(&self, kind: Outside, name: &str, cost: Cost) {
        let named = |name: &str| vec![("kind", kind.name().into()), ("name", label(name))];
        let mut labels = named(name);
        let mut known = self.site_labels.lock();
        if known.len() >= SITE_NAME_LIMIT && !known.contains(&labels) {
            labels = named("(others)");
        }
        known.insert(labels.clone());
        self.site_calls.get_or_create(&labels).inc_by(cost.calls);
        let seconds = self.site_seconds.get_or_create(&labels);
        seconds.inc_by(cost.time.as_secs_f64());
    }

    pub fn waiting_in(&self, lane: &str) -> Gauge {
        self.waiting
            .get_or_create(&vec![("lane", lane.into())])
            .clone()
    }

    pub fn render(&self, server: &Server) -> Result<String> {
        for part in Part::ALL {
            let is_healthy = server.health.fault(part).is_none();
            let labels = vec![("part", part.name().into())];
            self.healthy.get_or_create(&labels).set(is_healthy.into());
        }
        self.stuck_compiles
            .set(server.health.stuck_compiles() as i64);
        self.idle_rubies
            .set(server.environments.idle_hosts() as i64);
        self.environments.set(server.environments.count() as i64);
        self.memory
            .set(resident_memory().unwrap_or_default() as i64);
        self.expiries.clear();
        for expiry in server.credentials().expiries() {
            let kind = match expiry.of {
                Expiring::Authority => "ca",
                Expiring::RevocationList => "crl",
                Expiring::ServerCertificate => "server",
            };
            let labels = vec![("kind", kind.into()), ("name", label(expiry.name))];
            self.expiries
                .get_or_create(&labels)
                .set(expiry.time.as_second());
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .map_err(|_| error!("cannot write the metrics"))?;
        Ok(text)
    }
}
