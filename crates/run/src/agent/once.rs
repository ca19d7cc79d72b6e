//! One run of the agent.

use std::sync::Arc;

use bunraku_agent::{Admission, Exchange, Prepared};
use bunraku_apply::{Services, Transaction};
use bunraku_base::{DiagnosticKind, Level, Log, Result, Str};
use bunraku_compiler::{Compiler, Environment, Manifest, Node};
use bunraku_http::WebClient;
use bunraku_ruby::RunProcess;
use bunraku_settings::{Settings, keys};
use bunraku_site::environments;

use super::watchdog::Watchdog;
use crate::configurer::Configurer;
use crate::transaction::{self, DeferredCalls};
use crate::{Context, Outcome, facts};

/// An error means that the run was not admitted, so there is no report.
pub fn run_once(cx: &Context, job_id: Option<&str>) -> Result<Outcome> {
    match super::full_disk::settings_with_room(&cx.settings, &*cx.console) {
        Some(settings) => run(
            &Context {
                settings,
                console: cx.console.clone(),
            },
            job_id,
        ),
        None => run(cx, job_id),
    }
}

fn run(cx: &Context, job_id: Option<&str>) -> Result<Outcome> {
    let settings = &cx.settings;
    let watchdog = Watchdog::start(cx)?;
    let mut configurer = Configurer::new(
        cx,
        settings.get(keys::NODE_NAME_VALUE),
        settings.get(keys::ENVIRONMENT),
    );
    configurer.report.job_id = job_id.map(Str::from);
    let log = configurer.log.clone();
    let admission = match Admission::wait_for(settings, &*log) {
        Err(reason) if reason.kind() == DiagnosticKind::Skipped => {
            cx.console.say(Level::Notice, format_args!("{reason}"));
            bunraku_agent::report_if_disabled(settings, &*cx.console);
            return Ok(Outcome::Aborted);
        }
        admitted => admitted?,
    };
    watchdog.start_clock();
    configurer.restart_clock();

    let ruby = RunProcess::default();
    let gather = || facts::gather_for_run(settings, &*synced_plugins_only(settings)?, &ruby, &*log);
    let prepared = Exchange::new(&admission.servers, &mut configurer.report, &gather).prepare();
    let applied = prepared.and_then(|prepared| {
        let applied = apply(cx, &mut configurer, prepared, &ruby, &watchdog);
        applied.map_err(|error| error.context("Failed to apply catalog"))
    });
    ruby.end();
    configurer.tolerate(applied);
    let outcome = configurer.finish();

    if settings.get(keys::RESUBMIT_FACTS) {
        let sent = Exchange::new(&admission.servers, &mut configurer.report, &gather).send_facts();
        configurer.tolerate(sent.map_err(|error| error.context("cannot send the facts again")));
    }
    configurer.save();
    if settings.get(keys::REPORT) {
        let sent = Exchange::new(&admission.servers, &mut configurer.report, &gather).send_report();
        configurer.tolerate(sent.map_err(|error| error.context("Could not send report")));
    }
    Ok(outcome)
}

fn apply(
    cx: &Context,
    configurer: &mut Configurer<'_>,
    prepared: Prepared<'_>,
    ruby: &RunProcess,
    watchdog: &Watchdog,
) -> Result<()> {
    let Prepared {
        catalog,
        facts,
        files,
        cache,
    } = prepared;
    let settings = &cx.settings;
    let log = configurer.log.clone();
    let environment = synced_plugins_only(settings)?;
    environment.run_plugins_in(ruby);
    let options = transaction::options(settings);
    let plugins = transaction::plugins(&environment, log.clone());
    let web = WebClient::new(settings, &*log);
    let services = Services {
        web: Some(&web),
        buckets: Some(&files),
        plugins: Some(&plugins),
        progress: Some(&*cx.console),
        stop: Some(watchdog.stop()),
        ..Services::new(&*log, &facts, &files)
    };
    let name = configurer.report.host.clone();
    let mut functions = DeferredCalls::new(None, || {
        let node = Node::local(&name, facts.clone());
        Compiler::new(environment.clone(), node, log.clone())
    });
    configurer.describe(&catalog);
    let transaction = Transaction::new(catalog, &options, services, &mut functions)?;
    // A full disk must not keep the run from mending it.
    if let Some(cache) = cache {
        configurer.tolerate(cache.keep());
    }
    if settings.get(keys::WRITE_CATALOG_SUMMARY) {
        configurer.write_catalog_summary(&transaction);
    }
    let version = &configurer.report.configuration_version;
    log.say(
        Level::Info,
        format_args!("Applying configuration version '{version}'"),
    );
    watchdog.changes_begin();
    configurer.apply(transaction)
}

/// Modules that happen to lie on the node play no part in an agent's run.
pub(crate) fn synced_plugins_only(settings: &Settings) -> Result<Arc<Environment>> {
    let mut settings = settings.clone();
    settings.set(keys::MODULEPATH, "");
    settings.set(keys::ENVIRONMENTPATH, "$vardir/no_environments");
    environments::named(&settings, environments::PRODUCTION, Some(Manifest::None))
}
