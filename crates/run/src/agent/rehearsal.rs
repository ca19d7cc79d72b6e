//! A catalog in noop, with no trace on the node and no report to a server.

use std::sync::Arc;

use bunraku_agent::{RemoteFiles, enrolled_servers};
use bunraku_apply::{Options, Services, Transaction};
use bunraku_base::{Log, Result};
use bunraku_catalog::{Catalog, Report};
use bunraku_compiler::{Compiler, Node};
use bunraku_http::WebClient;
use bunraku_ruby::RunProcess;
use bunraku_settings::Settings;
use bunraku_system::random;

use super::synced_plugins_only;
use crate::facts;
use crate::transaction::{self, DeferredCalls};

/// No resource of the catalog may have `noop => false`. An error means that it is refused.
pub fn rehearse(catalog: Catalog, settings: &Settings, log: Arc<dyn Log>) -> Result<Report> {
    let environment = synced_plugins_only(settings)?;
    let ruby = RunProcess::default();
    let facts = facts::gather_for_run(settings, &environment, &ruby, &*log)?;
    let servers = enrolled_servers(settings, &*log)?;
    let files = RemoteFiles {
        servers: &servers,
        environment: catalog.environment.clone(),
        code_id: catalog.code_id.clone(),
    };
    let options = Options {
        noop: true,
        show_diff: false,
        ignore_schedules: true,
        tags: Vec::new(),
        skip_tags: Vec::new(),
        graph_directory: None,
        state_file: None,
        transaction_store: None,
        ..transaction::options(settings)
    };
    let plugins = transaction::plugins(&environment, log.clone());
    let web = WebClient::new(settings, &*log);
    let services = Services {
        web: Some(&web),
        plugins: Some(&plugins),
        ..Services::new(&*log, &facts, &files)
    };
    let name = catalog.name.clone();
    let mut functions = DeferredCalls::new(None, || {
        Compiler::new(
            environment.clone(),
            Node::local(&name, facts.clone()),
            log.clone(),
        )
    });
    let mut report = Report::new(name.clone(), catalog.environment.clone(), random::uuid());
    Transaction::new(catalog, &options, services, &mut functions)?.run(&mut report)?;
    Ok(report)
}
