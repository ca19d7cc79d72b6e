//! The blocking HTTP client. It knows nothing of catalogs, reports or files.
//!
//! A [`Client`] sends a [`Request`] as Puppet's agent would: through its proxy, after redirects,
//! and again when a busy server says when. Three faces stand on it or beside it: [`Servers`] finds
//! the Puppet server for each service, [`WebClient`] is for any other address, and [`PuppetDb`] is
//! configured as PuppetDB's own tools are.

mod client;
mod forwarding;
mod proxy;
mod puppetdb;
mod request;
mod response;
mod servers;
mod source;
mod transport;
mod web;

pub use client::Client;
pub use proxy::use_proxy;
pub use puppetdb::PuppetDb;
pub use request::{Request, encode, form, without_login};
pub use response::Response;
pub use servers::{Address, Servers, Service};
pub use web::WebClient;
