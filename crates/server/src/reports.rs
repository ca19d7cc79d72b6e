//! What becomes of an agent's report.

use bunraku_base::{Level, Record, Result, Str, error};
use bunraku_ruby::Setup;
use bunraku_settings::{Settings, keys};
use bunraku_site::reports::Processing;
use bunraku_system::Isolation;
use bunraku_value::Value;

use crate::Server;

/// A failure to keep the report is an error, so that the agent hears of it. A failure to pass it on
/// is only logged, and stops no other processor.
pub(crate) fn take(server: &Server, node: &str, report: &Value) -> Result<()> {
    let settings = &server.settings;
    let ruby_setup = || {
        // Not the environment that the report names: the wire chooses no code.
        let own = server
            .environments
            .outline(&settings.get(keys::ENVIRONMENT), settings)?;
        let own = own.ok_or_else(|| error!("the server's environment does not exist"))?;
        // What a processor loads is no reason to end the hosts of compiles.
        Ok(Setup {
            watch: Default::default(),
            isolation: Isolation::ProcessGroup,
            ..own.ruby_setup()
        })
    };
    let processing = Processing {
        settings,
        log: &*server.log,
        node,
        report,
        ruby_setup: &ruby_setup,
        facts: &server.facts,
        search_path: &bunraku_system::process::search_path().unwrap_or_default(),
    };
    let processors = processors(settings);
    let is_named = |name: &str| processors.iter().any(|processor| processor == name);
    if !server.store.is_puppetdb() || is_named("puppetdb") {
        server.store.save_report(node, report)?;
    }
    if is_named("store") {
        processing.run("store")?;
    }
    server
        .metrics
        .count_report(report.get("status").and_then(Value::as_str));
    for name in processors
        .iter()
        .filter(|name| *name != "puppetdb" && *name != "store")
    {
        if let Err(error) = processing.run(name) {
            let error = error.context(format_args!("the report processor {name}, for {node}"));
            server.log.write(Record::new(Level::Error, error));
        }
    }
    Ok(())
}

pub(crate) fn processors(settings: &Settings) -> Vec<Str> {
    // Upstream's default is `store`, and Debian's is none. The folder shows which was at work here.
    if !settings.is_set(keys::REPORTS) && settings.get(keys::REPORTDIR).is_dir() {
        return vec!["store".into()];
    }
    settings.get(keys::REPORTS)
}
