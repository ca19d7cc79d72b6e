//! What surrounds the transaction in every run: the hooks, the report and the summary.

use std::sync::Arc;
use std::time::Instant;

use bunraku_apply::Transaction;
use bunraku_base::{Diagnostic, Level, Log, Record, Result, Str};
use bunraku_catalog::{Catalog, Report};
use bunraku_settings::kind::Text;
use bunraku_settings::{Key, Section, Settings, keys};
use bunraku_system::{Command, random, write_private};
use bunraku_value::yaml;

use crate::report_log::ReportLog;
use crate::{Context, transaction};

const PRIVATE: u32 = 0o640;

/// How a run ended.
#[derive(Clone, Copy)]
pub enum Outcome {
    /// The transaction came to its end, though resources may have failed. With the status that
    /// `--detailed-exitcodes` asks for.
    Completed { detailed_status: u8 },
    /// There was no catalog, or a hook or the transaction itself failed.
    Aborted,
}

impl Outcome {
    pub fn exit_status(self, is_detailed: bool) -> u8 {
        match self {
            Self::Completed { detailed_status } if is_detailed => detailed_status,
            Self::Completed { .. } => 0,
            Self::Aborted => 1,
        }
    }
}

/// One run, from before its catalog to after its report. Its steps log their errors and go on, so
/// that a failed run has a report too.
pub(crate) struct Configurer<'a> {
    cx: &'a Context,
    settings: &'a Settings,
    /// What is logged here is in the report too.
    pub log: Arc<ReportLog>,
    pub report: Report,
    classes: Vec<Str>,
    start: Instant,
    has_applied: bool,
}

impl<'a> Configurer<'a> {
    pub fn new(cx: &'a Context, node: Str, environment: Str) -> Self {
        let mut report = Report::new(node, environment, random::uuid());
        report.noop = cx.settings.get(keys::NOOP);
        Self {
            cx,
            settings: &cx.settings,
            log: Arc::new(ReportLog::new(cx.log())),
            report,
            classes: Vec::new(),
            start: Instant::now(),
            has_applied: false,
        }
    }

    /// For an agent, whose wait for its admission is no part of the run.
    pub fn restart_clock(&mut self) {
        self.start = Instant::now();
        self.report.time = jiff::Timestamp::now();
    }

    pub fn log_error(&self, error: Diagnostic) {
        self.log.write(Record::new(Level::Error, error));
    }

    /// For a step whose failure does not end the run.
    pub fn tolerate(&self, result: Result<()>) {
        if let Err(error) = result {
            self.log_error(error);
        }
    }

    /// Notes what the report says of the catalog, before [`Transaction::new`] takes the catalog.
    pub fn describe(&mut self, catalog: &Catalog) {
        self.report.configuration_version = catalog.version.clone();
        self.report.catalog_uuid.clone_from(&catalog.uuid);
        self.report.code_id.clone_from(&catalog.code_id);
        self.classes.clone_from(&catalog.classes);
    }

    /// `classes.txt` and `resources.txt`.
    pub fn write_catalog_summary(&self, transaction: &Transaction) {
        let classes: String = self
            .classes
            .iter()
            .map(|name| format!("{name}\n"))
            .collect();
        for (file, text) in [
            (keys::CLASSFILE, classes),
            (keys::RESOURCEFILE, transaction.resource_list()),
        ] {
            self.tolerate(write_private(
                &self.settings.get(file),
                text.as_bytes(),
                PRIVATE,
            ));
        }
    }

    /// Runs `prerun_command`, then the transaction.
    pub fn apply(&mut self, transaction: Transaction) -> Result<()> {
        self.run_hook(keys::PRERUN_COMMAND)?;
        let start = Instant::now();
        let result = transaction.run(&mut self.report);
        let seconds = start.elapsed().as_secs_f64();
        self.report.add_time("catalog_application", seconds);
        result?;
        self.has_applied = true;
        self.log.say(
            Level::Notice,
            format_args!("Applied catalog in {seconds:.2} seconds: {}", self.tally()),
        );
        Ok(())
    }

    fn run_hook(&self, hook: Key<Text>) -> Result<()> {
        let line = self.settings.get(hook);
        if line.is_empty() {
            return Ok(());
        }
        let command = Command::line(&line)
            .search_path(&transaction::search_path(self.settings))
            .drop_excess_output();
        let succeeded = command
            .execute()
            .and_then(|output| command.require_success(output));
        succeeded.map_err(|error| error.context(hook.name()))?;
        Ok(())
    }

    fn tally(&self) -> String {
        let counts = &self.report.counts;
        let statuses = self.report.resource_statuses.iter();
        let pending = statuses
            .filter(|status| !status.failed && status.change_count() < status.out_of_sync_count());
        let figures = [
            (counts.changed, "changed"),
            (pending.count(), "to change"),
            (counts.failed, "failed"),
            (counts.skipped, "skipped"),
        ];
        let parts: Vec<_> = figures
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        if parts.is_empty() {
            "nothing changed".into()
        } else {
            parts.join(", ")
        }
    }

    /// Runs `postrun_command`, with or without a catalog, and completes the report.
    pub fn finish(&mut self) -> Outcome {
        let postrun = self.run_hook(keys::POSTRUN_COMMAND);
        let is_complete = self.has_applied && postrun.is_ok();
        self.tolerate(postrun);
        self.report
            .add_time("total", self.start.elapsed().as_secs_f64());
        self.report.logs = self.log.take();
        if is_complete {
            Outcome::Completed {
                detailed_status: self.report.exit_status(),
            }
        } else {
            Outcome::Aborted
        }
    }

    /// Writes the summary and the last report, and prints the summary if that is wanted.
    pub fn save(&self) {
        let run_mode = if self.settings.section == Section::Agent {
            "agent"
        } else {
            "user"
        };
        if self.settings.get(keys::SUMMARIZE) {
            self.tolerate(self.cx.console.print(&self.report.summary_text(run_mode)));
        }
        self.tolerate(self.save_summary(run_mode));
        if self.settings.get(keys::REPORT) {
            self.tolerate(self.save_report());
        }
        self.tolerate(self.settings.apply_ownership());
    }

    fn save_summary(&self, run_mode: &str) -> Result<()> {
        let summary = yaml::to_string(&self.report.summary(run_mode).into())?;
        write_private(
            &self.settings.get(keys::LASTRUNFILE),
            summary.as_bytes(),
            PRIVATE,
        )
    }

    fn save_report(&self) -> Result<()> {
        let report = self.report.to_yaml()?;
        write_private(
            &self.settings.get(keys::LASTRUNREPORT),
            report.as_bytes(),
            PRIVATE,
        )
    }
}
