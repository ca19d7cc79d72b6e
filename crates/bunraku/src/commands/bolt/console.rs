//! What happens on the targets, as a person or a program reads it.

use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bunraku_base::text::counted;
use bunraku_base::{Level, Result, error};
use bunraku_plan::{
    ContainerResult, Event, Failure, Operator, Outcome, ResultSet, Stream, Target, to_data,
};
use bunraku_value::{Value, hash, json};
use parking_lot::Mutex;

use super::logs::Logs;
use crate::output::{self, Terminal};

/// How many names a line lists before it only counts them.
const LISTED_NAMES: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Style {
    /// Stdout then holds one JSON document, and nothing for people.
    pub is_json: bool,
    pub is_plan: bool,
    /// In JSON a failure stands alone, and not under `_error`.
    pub has_bare_errors: bool,
    pub is_verbose: bool,
}

pub(super) struct Console {
    pub terminal: Arc<Terminal>,
    pub logs: Arc<Logs>,
    pub style: Style,
    /// Whether each target's start and result is shown, and not only each step's.
    shows_targets: AtomicBool,
    /// One question at a time.
    asking: Mutex<()>,
}

impl Console {
    pub fn new(terminal: Arc<Terminal>, logs: Arc<Logs>, style: Style) -> Self {
        Self {
            terminal,
            logs,
            style,
            shows_targets: AtomicBool::new(!style.is_plan || style.is_verbose),
            asking: Mutex::default(),
        }
    }

    /// For people only. A reader that has gone must not stop the work on the targets.
    fn say(&self, text: &str) {
        self.logs.keep(Level::Info, &text.trim_end());
        if !self.style.is_json {
            self.terminal.close();
            let _ = output::print_line(text);
        }
    }

    /// Runs a step without showing the start and the result of each target.
    pub fn without_targets<T>(&self, step: impl FnOnce() -> T) -> T {
        let shown = self.shows_targets.swap(false, Ordering::Relaxed);
        let result = step();
        self.shows_targets.store(shown, Ordering::Relaxed);
        result
    }

    fn outcome(&self, outcome: &Outcome) {
        let verdict = if outcome.is_ok() {
            "Finished"
        } else {
            "Failed"
        };
        self.section(
            &format!("{verdict} on {}", outcome.target),
            &paragraphs(outcome),
        );
    }

    fn container(&self, result: &ContainerResult) {
        let image = result.image.clone().unwrap_or_default();
        if let Some(failure) = result.failure() {
            let message = failure.diagnostic.message().to_owned();
            self.section(&format!("Failed running container {image}"), &[message]);
            return;
        }
        let streams = ["stdout", "stderr"].map(|name| result.value.get_str(name));
        let streams: Vec<_> = streams
            .into_iter()
            .flatten()
            .map(Value::to_string)
            .collect();
        self.section(&format!("Finished running container {image}"), &streams);
    }

    fn section(&self, title: &str, paragraphs: &[String]) {
        let mut text = format!("{title}:\n");
        for line in paragraphs.iter().flat_map(|paragraph| paragraph.lines()) {
            text += &format!("  {line}\n");
        }
        self.say(&text);
    }

    pub fn outcomes(&self, results: &ResultSet) {
        for outcome in &results.0 {
            self.outcome(outcome);
        }
    }

    fn tally(&self, results: &ResultSet) {
        for (verdict, part) in [
            ("Successful", results.ok_set()),
            ("Failed", results.error_set()),
        ] {
            let names = part.names();
            if !names.is_empty() {
                let targets = counted(names.len(), "target");
                self.say(&format!("{verdict} on {targets}: {}", names.join(",")));
            }
        }
    }

    pub fn summary(&self, results: &ResultSet, time: Duration) -> Result<()> {
        if self.style.is_json {
            return self.data(&Value::Hash(hash! {
                "items" => results.to_data(),
                "target_count" => results.0.len(),
                "elapsed_time" => time.as_secs() as i64,
            }));
        }
        self.tally(results);
        let targets = counted(results.0.len(), "target");
        output::print_line(&format!("Ran on {targets} in {}", seconds(time)))
    }

    pub fn data(&self, value: &Value) -> Result<()> {
        if self.style.is_json {
            output::print_line(&json::to_string(&to_data(value))?)
        } else {
            output::print_line(&pretty(value))
        }
    }

    pub fn plan_result(&self, value: &Value) -> Result<()> {
        if self.style.is_json {
            self.data(value)?;
        } else if let Some(results) = value.as_opaque() {
            self.outcomes(results);
            self.tally(results);
        } else if let Some(result) = value.as_opaque() {
            self.container(result);
        } else if value.is_undef() {
            self.say("Plan completed successfully with no result");
        } else {
            self.data(value)?;
        }
        Ok(())
    }

    pub fn failure(&self, failure: &Failure) -> Result<()> {
        if self.style.is_json {
            self.logs.keep(Level::Error, &failure.diagnostic);
            let mut data = failure.to_data();
            if !self.style.has_bare_errors {
                data = hash! { "_error" => data };
            }
            return self.data(&data.into());
        }
        if let Some(results) = failure
            .details
            .get_str("result_set")
            .and_then(Value::as_opaque)
        {
            self.outcomes(results);
            self.tally(results);
        }
        if let Some(result) = ContainerResult::of_failure(failure) {
            self.container(&result);
        }
        self.logs
            .error(failure.diagnostic.clone().context(&failure.kind));
        Ok(())
    }

    /// The end of `plan run --noop`.
    pub fn left_out(&self, steps: &[String]) {
        if steps.is_empty() {
            self.message("Ran with --noop, and left nothing out");
            return;
        }
        let number = counted(steps.len(), "step");
        let list = steps.join("\n  ");
        self.message(&format!(
            "Ran with --noop, and left out {number}:\n  {list}"
        ));
    }

    /// Such as a plan's `out::message`. With JSON on stdout, it goes to stderr.
    fn message(&self, text: &str) {
        if self.style.is_json {
            let _ = writeln!(std::io::stderr(), "{text}");
        } else {
            self.say(text);
        }
    }
}

impl Operator for Console {
    fn tell(&self, event: Event<'_>) {
        let shows_targets = self.shows_targets.load(Ordering::Relaxed);
        match event {
            Event::PlanStarted(name) => self.say(&format!("Starting: plan {name}")),
            Event::PlanFinished(name, time) => {
                self.say(&format!("Finished: plan {name} in {}", seconds(time)))
            }
            Event::StepStarted(step, targets) => {
                self.say(&format!("Starting: {step} on {}", names(targets)))
            }
            Event::StepFinished(step, results, time) => {
                let failures = counted(results.error_set().0.len(), "failure");
                self.say(&format!(
                    "Finished: {step} with {failures} in {}",
                    seconds(time)
                ));
            }
            Event::ContainerStarted(image) => {
                self.say(&format!("Starting: run container '{image}'"))
            }
            Event::ContainerFinished(result) => {
                let image = result.image.clone().unwrap_or_default();
                let verdict = if result.is_ok() {
                    "succeeded"
                } else {
                    "failed"
                };
                self.say(&format!("Finished: run container '{image}' {verdict}."));
                if shows_targets {
                    self.container(result);
                }
            }
            Event::TargetStarted(target) if shows_targets => {
                self.say(&format!("Started on {target}..."))
            }
            Event::TargetFinished { outcome, .. } if shows_targets => self.outcome(outcome),
            Event::TargetFinished {
                outcome,
                done,
                total,
            } => self.terminal.progress(done, total, &outcome.target),
            Event::Message(text) => self.message(text),
            Event::VerboseMessage(text) if self.style.is_verbose => self.message(text),
            Event::Output(target, stream, line) => {
                let stream = if stream == Stream::Stdout {
                    "out"
                } else {
                    "err"
                };
                self.message(&format!("[{target}] {stream}: {line}"))
            }
            Event::Change(target, line) => self.say(&format!("[{target}] {line}")),
            Event::LeftOut(step) => self.say(&format!("Left out: {step}")),
            Event::TargetStarted(_) | Event::VerboseMessage(_) => {}
        }
    }

    fn ask(&self, prompt: &str, is_secret: bool) -> Result<Option<String>> {
        let _asking = self.asking.lock();
        if !std::io::stdin().is_terminal() {
            return Ok(None);
        }
        self.terminal.close();
        bunraku_system::terminal::ask(&format!("{prompt}: "), is_secret)
            .map_err(|cause| error!("cannot read the answer: {cause}"))
    }
}

/// What there is to say of one target: the error, the output, and what a task or a lookup gave. The
/// log of an `apply` has been shown as it came.
fn paragraphs(outcome: &Outcome) -> Vec<String> {
    let mut paragraphs = Vec::new();
    if let Some(failure) = outcome.failure() {
        paragraphs.push(failure.diagnostic.message().to_owned());
    }
    for name in ["merged_output", "_output"] {
        if let Some(text) = outcome.value.get_str(name).map(Value::to_string)
            && !text.trim().is_empty()
        {
            paragraphs.push(text);
        }
    }
    if matches!(outcome.action.as_str(), "task" | "lookup") {
        let mut rest = outcome.value.clone();
        rest.make_mut()
            .retain(|key, _| !matches!(key.as_str(), Some("_output" | "_error")));
        if !rest.is_empty() {
            paragraphs.push(pretty(&rest.into()));
        }
    }
    paragraphs
}

fn names(targets: &[Arc<Target>]) -> String {
    if targets.len() > LISTED_NAMES {
        return counted(targets.len(), "target");
    }
    let names: Vec<_> = targets.iter().map(|target| target.safe_name()).collect();
    names.join(", ")
}

fn seconds(time: Duration) -> String {
    format!("{:.2} sec", time.as_secs_f64())
}

fn pretty(value: &Value) -> String {
    json::to_pretty(&to_data(value)).unwrap_or_else(|_| value.to_string())
}
