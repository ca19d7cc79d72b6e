//! The routes. Each file lists its own.

mod authority;
mod bucket;
mod catalog;
mod catalog_v4;
mod classes;
mod environments;
mod files;
mod plans;
mod puppetdb;
mod records;
mod status;
mod tasks;

use std::sync::Arc;

use bunraku_base::{Result, error, names};
use bunraku_compiler::{Environment, Node};
use bunraku_site::nodes::trusted_external;
use bunraku_value::{Hash, Value};

pub(crate) use self::authority::REQUEST as CERTIFICATE_REQUEST;
pub(crate) use self::puppetdb::PUBLIC as PUPPETDB_PUBLIC;
use crate::Server;
use crate::http::{Api, Failure, Lane, Outcome, Request};

const ALL: &[&[Route]] = &[
    authority::ROUTES,
    bucket::ROUTES,
    catalog::ROUTES,
    catalog_v4::ROUTES,
    classes::ROUTES,
    environments::ROUTES,
    files::ROUTES,
    plans::ROUTES,
    records::ROUTES,
    status::ROUTES,
    tasks::ROUTES,
];

pub(crate) struct Route {
    /// The HTTP methods, with spaces between them.
    methods: &'static str,
    /// One that ends with `/` takes a key after it.
    pub path: &'static str,
    pub lane: Lane,
    pub takes_large_bodies: bool,
    /// It unpacks a compressed body itself.
    pub takes_gzip: bool,
    pub needs_store: bool,
    run: fn(&Server, &Request) -> Outcome,
}

impl Route {
    const fn new(
        methods: &'static str,
        path: &'static str,
        lane: Lane,
        run: fn(&Server, &Request) -> Outcome,
    ) -> Self {
        Self {
            methods,
            path,
            lane,
            takes_large_bodies: false,
            takes_gzip: false,
            needs_store: false,
            run,
        }
    }

    const fn with_large_bodies(self) -> Self {
        Self {
            takes_large_bodies: true,
            ..self
        }
    }

    const fn with_gzip(self) -> Self {
        Self {
            takes_gzip: true,
            ..self
        }
    }

    const fn with_store(self) -> Self {
        Self {
            needs_store: true,
            ..self
        }
    }

    /// What follows this route's own part of `path`. `None` if the path is another route's.
    fn key_in<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(self.path)
            .filter(|key| key.is_empty() != self.path.ends_with('/'))
    }

    pub fn answer(&self, server: &Server, request: &Request) -> Outcome {
        match self.lane {
            Lane::Authority if !server.identity.is_authority => {
                authority::relay(server, self, request)
            }
            _ => (self.run)(server, request),
        }
    }
}

/// The route, and its key.
pub(crate) fn find(
    api: Api,
    method: &str,
    path: &str,
) -> Result<(&'static Route, String), Failure> {
    let lists = match api {
        Api::Puppet => ALL,
        Api::PuppetDb => &[puppetdb::ROUTES],
    };
    let mut routes = lists
        .iter()
        .copied()
        .flatten()
        .filter(|route| route.methods.split(' ').any(|known| known == method));
    let found = routes.find_map(|route| Some((route, route.key_in(path)?.into())));
    found.ok_or_else(|| Failure::missing(error!("this server has no route for {method} {path}")))
}

/// Checks a node's name whatever `auth.conf` lets through, since it names files and goes to
/// programs.
fn node_name(name: &str) -> Result<&str, Failure> {
    let is_fit = names::is_fit_for_a_file(name) && !name.starts_with('-');
    if is_fit {
        Ok(name)
    } else {
        Err(Failure::bad(error!(
            "'{}' cannot be the name of a node",
            name.escape_debug()
        )))
    }
}

fn environment_name(request: &Request) -> Result<&str, Failure> {
    let name = request
        .parameter("environment")
        .ok_or_else(|| Failure::bad(error!("the request needs the parameter 'environment'")))?;
    let unfit = || {
        Failure::bad(error!(
            "'{}' is not the name of an environment, which has letters, digits and '_'",
            name.escape_debug()
        ))
    };
    Some(name)
        .filter(|name| names::is_environment_name(name))
        .ok_or_else(unfit)
}

fn no_environment(name: &str) -> Failure {
    Failure::missing(error!("there is no environment '{}'", name.escape_debug()))
}

/// For a compile.
fn named_environment(server: &Server, name: &str) -> Result<Arc<Environment>, Failure> {
    let found = server.environments.get(name, &server.settings)?;
    found.ok_or_else(|| no_environment(name))
}

/// For its settings and its modules' files.
fn environment(server: &Server, request: &Request) -> Result<Arc<Environment>, Failure> {
    let name = environment_name(request)?;
    let found = server.environments.outline(name, &server.settings)?;
    found.ok_or_else(|| no_environment(name))
}

/// `$trusted`, which comes from the certificate alone.
fn trusted(server: &Server, request: &Request) -> Result<Hash> {
    let Some(peer) = &request.peer else {
        let mut trusted = Node::trusted("", "", Hash::default());
        trusted.insert("authenticated", false);
        trusted.insert("certname", Value::Undef);
        trusted.insert("hostname", Value::Undef);
        return Ok(trusted);
    };
    let mut trusted = Node::trusted("remote", peer.name(), peer.extensions());
    trusted.insert("external", trusted_external(&server.settings, peer.name())?);
    Ok(trusted)
}
