//! From the settings to a transaction, with its hooks, report and summary. `apply`, `resource` and the agent share it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_apply::{
    Functions, Options, Progress, ReportLog, RubyPlugins, Transaction, save_report, save_summary,
};
use bunraku_base::names::lowercase;
use bunraku_base::{Diagnostic, Level, Log, Record, Result, Str};
use bunraku_catalog::{Catalog, Reference, Report};
use bunraku_compiler::{Compiler, Environment, Node};
use bunraku_system::{Command, write_private};
use bunraku_value::{Hash, Object, Value};

use crate::output::{self, Terminal};
use crate::settings::{Section, Settings};

/// Where programs are looked for. The folders of root's tools are among them even under cron.
fn program_path(settings: &Settings) -> String {
    let given = settings
        .optional("path")
        .map(String::from)
        .or_else(|| std::env::var("PATH").ok());
    let mut path = given.unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    for folder in ["/usr/sbin", "/sbin"] {
        if !path.split(':').any(|known| known == folder) {
            path = format!("{path}:{folder}");
        }
    }
    path
}

pub fn options(settings: &Settings) -> Options {
    let tags = |name| {
        settings
            .list(name)
            .iter()
            .map(|tag| lowercase(tag))
            .collect()
    };
    Options {
        noop: settings.flag("noop"),
        show_diff: settings.flag("show_diff"),
        tags: tags("tags"),
        skip_tags: tags("skip_tags"),
        ignore_schedules: settings.flag("ignoreschedules"),
        preprocess_deferred: settings.flag("preprocess_deferred"),
        keep_pending_refresh: settings.flag("keep_pending_refresh"),
        exclude_unchanged_resources: settings.flag("exclude_unchanged_resources"),
        trace_evaluation: settings.flag("evaltrace"),
        graph_directory: settings.flag("graph").then(|| settings.path("graphdir")),
        state_file: Some(settings.path("statefile")),
        state_ttl: Some(settings.duration("statettl"))
            .filter(|ttl| *ttl != Duration::MAX)
            .unwrap_or_default(),
        transaction_store: (settings.section == Section::Agent)
            .then(|| settings.path("transactionstorefile")),
        client_bucket: settings.path("clientbucketdir"),
        digest_algorithm: settings.text("digest_algorithm"),
        lens_directories: vec![settings.path("libdir").join("augeas/lenses")],
        path: program_path(settings),
        use_twins: crate::code::native_is_on(),
        jobs: settings.text("jobs").parse().unwrap_or(1),
        batch_packages: settings.flag("batch_packages"),
    }
}

/// The Ruby types and providers of an environment's modules and libraries.
pub fn plugins(environment: &Arc<Environment>, log: Arc<dyn Log>) -> RubyPlugins {
    let setup = environment.ruby_setup();
    let environment = environment.clone();
    let parse = move |text: &str| {
        Compiler::new(
            environment.clone(),
            Node::local("", Hash::default()),
            log.clone(),
        )?
        .parse_type(text)
    };
    RubyPlugins::new(setup, Arc::new(parse))
}

/// Makes deferred calls. The compiler is asked for only when there is one.
pub struct DeferredCalls<'a> {
    compiler: Option<Compiler>,
    make: Box<dyn Fn() -> Result<Compiler> + 'a>,
}

impl<'a> DeferredCalls<'a> {
    pub fn new(compiler: Option<Compiler>, make: impl Fn() -> Result<Compiler> + 'a) -> Self {
        Self {
            compiler,
            make: Box::new(make),
        }
    }
}

impl Functions for DeferredCalls<'_> {
    fn call(&mut self, name: &str, arguments: Vec<Value>) -> Result<Value> {
        let compiler = self.compiler.take().map_or_else(&self.make, Ok)?;
        bunraku_functions::resolve_deferred(
            self.compiler.insert(compiler),
            &Object::deferred(name, arguments).into(),
        )
    }
}

pub struct ProgressLine(pub Arc<Terminal>);

impl Progress for ProgressLine {
    fn advance(&self, done: usize, total: usize, next: &Reference) {
        self.0.progress(done, total, next);
    }
}

/// One run, from before its catalog to after its report.
pub struct Session {
    /// What is logged here is in the report too.
    pub log: Arc<ReportLog>,
    pub report: Report,
    classes: Vec<Str>,
    start: Instant,
}

impl Session {
    pub fn begin(settings: &Settings, log: Arc<dyn Log>, node: Str, environment: Str) -> Self {
        let report = Report {
            noop: settings.flag("noop"),
            ..Report::new(node, environment, bunraku_system::random::uuid())
        };
        Self {
            log: Arc::new(ReportLog::new(log)),
            report,
            classes: Vec::new(),
            start: Instant::now(),
        }
    }

    /// For an agent, whose wait for its turn is no part of the run.
    pub fn begin_now(&mut self, job_id: Option<&str>) {
        self.start = Instant::now();
        self.report.time = jiff::Timestamp::now();
        self.report.job_id = job_id.map(Str::from);
    }

    pub fn error(&self, problem: Diagnostic) {
        self.log.write(Record::new(Level::Error, problem));
    }

    /// Takes what the report says of the catalog, before [`Transaction::new`] takes the catalog.
    pub fn describe(&mut self, catalog: &Catalog) {
        self.report.configuration_version = catalog.version.clone();
        self.report.catalog_uuid.clone_from(&catalog.uuid);
        self.report.code_id.clone_from(&catalog.code_id);
        self.classes.clone_from(&catalog.classes);
    }

    /// `classes.txt` and `resources.txt`.
    pub fn write_catalog_summary(&self, settings: &Settings, transaction: &Transaction) {
        let classes: String = self
            .classes
            .iter()
            .map(|name| format!("{name}\n"))
            .collect();
        for (setting, text) in [
            ("classfile", classes),
            ("resourcefile", transaction.resource_list()),
        ] {
            write_private(&settings.path(setting), text.as_bytes(), 0o640)
                .unwrap_or_else(|problem| self.error(problem));
        }
    }

    fn hook(&self, settings: &Settings, name: &str) -> bool {
        let line = settings.text(name);
        let command = Command::line(&line)
            .search_path(&program_path(settings))
            .drop_excess_output();
        let run = || command.require_success(command.execute()?);
        line.is_empty()
            || run()
                .map_err(|problem| self.error(problem.context(name)))
                .is_ok()
    }

    /// Runs `prerun_command`, then the transaction. Answers whether the run came to its end.
    pub fn apply(&mut self, settings: &Settings, transaction: Transaction) -> bool {
        if !self.hook(settings, "prerun_command") {
            return false;
        }
        let start = Instant::now();
        let outcome = transaction.run(&mut self.report);
        self.report
            .add_time("catalog_application", start.elapsed().as_secs_f64());
        if outcome.is_ok() {
            self.log.say(
                Level::Notice,
                format_args!(
                    "Applied catalog in {:.2} seconds{}",
                    start.elapsed().as_secs_f64(),
                    self.tally()
                ),
            );
        }
        outcome.map_err(|problem| self.error(problem)).is_ok()
    }

    fn tally(&self) -> String {
        let counts = &self.report.counts;
        let pending = self
            .report
            .resource_statuses
            .iter()
            .filter(|one| !one.failed && one.change_count() < one.out_of_sync_count())
            .count();
        let figures = [
            (counts.changed, "changed"),
            (pending, "to change"),
            (counts.failed, "failed"),
            (counts.skipped, "skipped"),
        ];
        let parts: Vec<_> = figures
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        if parts.is_empty() {
            ": nothing changed".into()
        } else {
            format!(": {}", parts.join(", "))
        }
    }

    /// Runs `postrun_command`, with or without a catalog, and completes the report. Answers whether the hook worked.
    pub fn end(&mut self, settings: &Settings) -> bool {
        let has_worked = self.hook(settings, "postrun_command");
        self.report
            .add_time("total", self.start.elapsed().as_secs_f64());
        self.report.logs = self.log.take();
        has_worked
    }

    /// Writes the summary and the last report, and prints the summary if that is wanted. A failure is only logged.
    pub fn save(&self, settings: &Settings) {
        let run_mode = if settings.section == Section::Agent {
            "agent"
        } else {
            "user"
        };
        let outcomes = [
            settings
                .flag("summarize")
                .then(|| output::print(&self.report.summary_text(run_mode))),
            Some(save_summary(
                &self.report,
                run_mode,
                &settings.path("lastrunfile"),
                0o640,
            )),
            settings
                .flag("report")
                .then(|| save_report(&self.report, &settings.path("lastrunreport"))),
        ];
        outcomes
            .into_iter()
            .flatten()
            .filter_map(Result::err)
            .for_each(|problem| self.error(problem));
    }
}
