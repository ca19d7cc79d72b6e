//! Compiling an environment's nodes with its next release, before that goes live.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::text::counted;
use bunraku_base::{Result, Str, error};
use bunraku_deploy::Proposal;
use bunraku_diff::{Fleet, Report, Status, open_sides, render};
use bunraku_settings::keys;
use bunraku_site::known_nodes::KnownNodes;
use bunraku_site::nodes;
use bunraku_store::Store;
use bunraku_value::{Hash, Value};

use crate::commands::Invocation;
use crate::commands::diff::environment_options;
use crate::output;

const FORCE: &str = "--force deploys all the same";

pub(super) struct Vetting<'a> {
    cx: &'a Invocation,
    shows_changes: bool,
    /// `None` on a machine whose server has never run.
    store: OnceCell<Result<Option<Arc<dyn Store>>>>,
    server_facts: OnceCell<Hash>,
}

impl<'a> Vetting<'a> {
    pub fn new(cx: &'a Invocation, shows_changes: bool) -> Self {
        Self {
            cx,
            shows_changes,
            store: OnceCell::new(),
            server_facts: OnceCell::new(),
        }
    }

    fn store(&self) -> Result<Option<Arc<dyn Store>>> {
        let open = || {
            let settings = &self.cx.settings;
            let has_one = settings.is_set(keys::STORE_URL)
                || settings.get(keys::CONFDIR).join("puppetdb.conf").exists()
                || settings.get(keys::STORE_FILE).try_exists().unwrap_or(true);
            if !has_one {
                self.cx.notice(format_args!(
                    "No node is compiled first, since no server here has a store"
                ));
                return Ok(None);
            }
            self.cx
                .server_store()
                .map(Some)
                .map_err(|error| error.hint(FORCE))
        };
        self.store.get_or_init(open).clone()
    }

    /// Fails if a node would, that does not now.
    pub fn check(&self, proposal: &Proposal<'_>) -> Result<()> {
        let name = proposal.environment;
        if self.shows_changes {
            let verb = if proposal.next.is_some() {
                "deploy"
            } else {
                "remove"
            };
            self.cx
                .notice(format_args!("Would {verb} the environment {name}"));
        }
        let Some(store) = self.store()? else {
            return Ok(());
        };
        let names = nodes_of(name, &*store)?;
        if names.is_empty() {
            return Ok(());
        }
        let Some(next) = proposal.next else {
            return Err(error!("it stays, since it has nodes: {}", names.join(", "))
                .hint("--force removes it"));
        };
        let live = proposal.live.unwrap_or(next);
        let report = self.diff(name, [live, next], &names, &store)?;
        if self.shows_changes {
            output::print(&render::text(&report, self.cx.terminal.colors_stdout()))?;
        }
        let mut broken = failed(&report);
        if proposal.live.is_some() && !broken.is_empty() {
            let before = failed(&self.diff(name, [live, live], &broken, &store)?);
            broken.retain(|node| !before.contains(node));
        }
        if broken.is_empty() {
            return Ok(());
        }
        let mut message = format!("it would break {}", counted(broken.len(), "node"));
        for group in &report.groups {
            let nodes = Vec::from_iter(
                group
                    .nodes
                    .iter()
                    .filter(|node| broken.contains(node))
                    .map(Str::as_str),
            );
            if let Some(cause) = group.error.as_ref().filter(|_| !nodes.is_empty()) {
                message += &format!("\n{}: {cause}", nodes.join(", "));
            }
        }
        Err(error!("{message}").hint(FORCE))
    }

    fn diff(
        &self,
        environment: &str,
        folders: [&Path; 2],
        names: &[Str],
        store: &Arc<dyn Store>,
    ) -> Result<Report> {
        let mut settings = self.cx.settings.clone();
        settings.set(keys::ENVIRONMENT, environment);
        let [from, to] = folders.map(Path::to_string_lossy);
        let mut sides = open_sides(
            &from,
            Some(&to),
            Path::new("/"),
            &environment_options(&settings)?,
            self.cx.log(),
        )?;
        sides[0].label = environment.into();
        sides[1].label = "its next release".into();
        let known = KnownNodes::in_store(store)?;
        let server_facts = self
            .server_facts
            .get_or_init(|| nodes::facts_of_server(&settings));
        let terminal = &self.cx.terminal;
        let fleet = Fleet {
            names,
            node: &|name| known.node(&settings, server_facts, name),
            store: Some(store.clone()),
            collects: settings.get(keys::STORECONFIGS),
            progress: &|done, total, last| terminal.progress(done, total, &last),
            stop: &AtomicBool::new(false),
            threads: std::thread::available_parallelism().map_or(1, usize::from),
        };
        fleet.diff(&sides)
    }
}

fn failed(report: &Report) -> Vec<Str> {
    let failed = report
        .nodes
        .iter()
        .filter(|node| node.status == Status::Failed);
    failed.map(|node| node.name.clone()).collect()
}

/// The active nodes that last asked in the environment.
fn nodes_of(environment: &str, store: &dyn Store) -> Result<Vec<Str>> {
    let condition = Value::from_iter(["=", "facts_environment", environment]);
    let columns = Value::from_iter(["extract".into(), Value::from_iter(["certname"]), condition]);
    let rows = store.query(&Value::from_iter(["from".into(), "nodes".into(), columns]))?;
    let names = rows
        .as_slice()
        .iter()
        .filter_map(|row| row.get("certname")?.as_str());
    Ok(names.map(Str::from).collect())
}
