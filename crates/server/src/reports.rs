//! What becomes of an agent's report.

use std::sync::Arc;

use bunraku_agent::WebClient;
use bunraku_apply::RubyPlugins;
use bunraku_base::{Diagnostic, Level, Record, Result, bail, error};
use bunraku_catalog::report::yaml_of;
use bunraku_system::write_private;
use bunraku_value::Value;
use jiff::Timestamp;

use crate::Server;

/// A failure to keep the report is an error. A failure to pass it on is only logged, and stops no other processor.
pub(crate) fn take(server: &Server, node: &str, report: &Value) -> Result<()> {
    let settings = server.settings();
    let mut processors = settings.list("reports");
    // Upstream's default, where it has been at work. Debian's is none.
    if !settings.is_set("reports") && settings.path("reportdir").is_dir() {
        processors = vec!["store".into()];
    }
    if !server.store.is_puppetdb() || processors.contains(&"puppetdb".into()) {
        server.store.save_report(node, report)?;
    }
    if processors.contains(&"store".into()) {
        save(server, node, report)?;
    }
    server
        .metrics
        .count_report(report.get("status").and_then(Value::as_str));
    for name in processors {
        if let Err(error) = process(server, &name, node, report) {
            server.log.write(Record::new(
                Level::Error,
                error.context(format_args!("the report processor {name}, for {node}")),
            ));
        }
    }
    Ok(())
}

fn save(server: &Server, node: &str, report: &Value) -> Result<()> {
    let folder = server.settings().path("reportdir").join(node);
    crate::files::make_private_folder(&folder)?;
    let file = folder.join(Timestamp::now().strftime("%Y%m%d%H%M.yaml").to_string());
    write_private(&file, yaml_of(report)?.as_bytes(), 0o640)
}

fn process(server: &Server, name: &str, node: &str, report: &Value) -> Result<()> {
    let settings = server.settings();
    let log = &*server.log;
    match name {
        "none" | "store" | "puppetdb" => Ok(()),
        "log" => {
            for entry in report.get("logs").map_or(&[][..], Value::as_slice) {
                // A node must not forge lines of the server's log.
                let text = |key| {
                    entry
                        .get(key)
                        .map(Value::to_string)
                        .unwrap_or_default()
                        .replace(char::is_control, " ")
                };
                let record = Record::new(
                    Level::from_name(&text("level")).unwrap_or(Level::Notice),
                    Diagnostic::new(text("message")),
                );
                log.write(Record {
                    source: format!("//{node}/{}", text("source")).into(),
                    ..record
                });
            }
            Ok(())
        }
        "http" => WebClient::new(settings, log).post(
            &settings.text("reporturl"),
            "application/x-yaml",
            yaml_of(report)?.as_bytes(),
        ),
        _ => {
            // Not the environment that the report names: the wire chooses no code.
            let own = server
                .environments
                .get(&settings.text("environment"), &*server.site)?;
            let setup = own
                .ok_or_else(|| error!("the server's environment does not exist"))?
                .ruby_setup();
            let limit = setup.timeout;
            let plugins = RubyPlugins::new(
                setup,
                Arc::new(|_| bail!("a report processor cannot read data types")),
            )
            .within(limit);
            plugins.process_report_data(
                name,
                report,
                &server.site.server_facts(),
                &std::env::var("PATH").unwrap_or_default(),
                log,
            )
        }
    }
}
