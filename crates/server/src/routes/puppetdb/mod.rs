//! PuppetDB's API on our own store, which has a port of its own.
//!
//! A `query` goes to an `endpoint`, with `options` for paging. `event_counts` sums up the rows of
//! events. `commands` write, and `about` tells of the service itself.

mod about;
mod commands;
mod endpoint;
mod event_counts;
mod options;
mod query;

use super::Route;
use crate::http::Lane;

/// Anyone may ask the routes below this, as load balancers do.
pub(crate) const PUBLIC: &str = "/status/";

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET POST", "/pdb/query/v4", Lane::Queries, query::answer).with_large_bodies(),
    Route::new("GET POST", "/pdb/query/v4/", Lane::Queries, query::answer).with_large_bodies(),
    Route::new("POST", "/pdb/cmd/v1", Lane::Records, commands::submit)
        .with_large_bodies()
        .with_gzip()
        .with_store(),
    Route::new(
        "POST",
        "/pdb/admin/v1/cmd",
        Lane::Queries,
        commands::administer,
    ),
    Route::new("GET", "/pdb/meta/v1/version", Lane::Status, about::version),
    Route::new("GET", "/pdb/meta/v1/server-time", Lane::Status, about::time),
    Route::new(
        "GET",
        "/status/v1/simple",
        Lane::Status,
        about::simple_status,
    ),
    Route::new(
        "GET",
        "/status/v1/simple/puppetdb-status",
        Lane::Status,
        about::simple_status,
    ),
    Route::new(
        "GET",
        "/status/v1/services",
        Lane::Status,
        about::all_statuses,
    ),
    Route::new(
        "GET",
        "/status/v1/services/puppetdb-status",
        Lane::Status,
        about::status,
    ),
    Route::new("GET", "/metrics/v2/list", Lane::Status, about::metric_names),
    Route::new("GET", "/metrics/v2/read/", Lane::Queries, about::metric),
];
