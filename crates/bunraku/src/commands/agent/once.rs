//! One run of the agent.

use std::sync::Arc;

use bunraku_agent::{Prepared, Run as Exchange, Turn, WebClient};
use bunraku_apply::{Services, Transaction};
use bunraku_base::Result;
use bunraku_compiler::{Compiler, Environment, Manifest, Node};

use super::watchdog::Watchdog;
use crate::commands::Run;
use crate::settings::Settings;
use crate::transaction::{self, DeferredCalls, ProgressLine, Session};
use crate::{code, facts};

/// The detailed exit status, or None if the run did not come to its end.
pub(super) fn run(run: &Run, job_id: Option<&str>) -> Result<Option<u8>> {
    let settings = &run.settings;
    let watchdog = Watchdog::start(run)?;
    let mut session = Session::begin(
        settings,
        run.log.clone(),
        settings.text("node_name_value"),
        settings.text("environment"),
    );
    let log = session.log.clone();
    let turn = Turn::wait_for(settings, &*log)?;
    watchdog.start_clock();
    session.begin_now(job_id);
    let gather = || facts::for_node(settings, &[], &*log);
    let prepared = Exchange::new(&turn, &mut session.report, &gather).prepare();
    let applied = prepared.and_then(|prepared| apply(run, &mut session, prepared, &watchdog));
    let applied = applied
        .map_err(|error| session.error(error))
        .unwrap_or(false);
    let has_ended = applied & session.end(settings);
    if settings.flag("resubmit_facts") {
        let sent = Exchange::new(&turn, &mut session.report, &gather).resubmit_facts();
        sent.unwrap_or_else(|error| session.error(error.context("cannot send the facts again")));
    }
    session.save(settings);
    if settings.flag("report") {
        let sent = Exchange::new(&turn, &mut session.report, &gather).send_report();
        sent.unwrap_or_else(|error| session.error(error.context("cannot send the report")));
    }
    Ok(has_ended.then(|| session.report.exit_status()))
}

fn apply(
    run: &Run,
    session: &mut Session,
    prepared: Prepared<'_>,
    watchdog: &Watchdog,
) -> Result<bool> {
    let Prepared {
        catalog,
        facts,
        files,
        cache,
    } = prepared;
    let settings = &run.settings;
    let log = session.log.clone();
    let name = session.report.host.clone();
    let environment = synced_plugins_only(settings)?;
    let options = transaction::options(settings);
    let plugins = transaction::plugins(&environment, log.clone());
    let web = WebClient::new(settings, &*log);
    let progress = ProgressLine(run.log.clone());
    let services = Services {
        web: Some(&web),
        buckets: Some(&files),
        plugins: Some(&plugins),
        progress: Some(&progress),
        stop: Some(watchdog.stop()),
        ..Services::new(&*log, &facts, &files)
    };
    let mut functions = DeferredCalls::new(None, || {
        Compiler::new(
            environment.clone(),
            Node::local(&name, facts.clone()),
            log.clone(),
        )
    });
    session.describe(&catalog);
    let transaction = Transaction::new(catalog, &options, services, &mut functions)?;
    // A full disk must not keep the run from mending it.
    cache
        .map_or(Ok(()), |cache| cache.keep())
        .unwrap_or_else(|error| session.error(error));
    if settings.flag("write_catalog_summary") {
        session.write_catalog_summary(settings, &transaction);
    }
    watchdog.changes_begin();
    Ok(session.apply(settings, transaction))
}

/// Modules that happen to lie on the node play no part in an agent's run.
fn synced_plugins_only(settings: &Settings) -> Result<Arc<Environment>> {
    let mut settings = settings.clone();
    settings.set("modulepath", "");
    settings.set("environmentpath", "$vardir/no_environments");
    code::named_environment(&settings, "production", Some(Manifest::None))
}
