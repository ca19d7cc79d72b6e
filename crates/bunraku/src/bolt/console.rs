//! A run as a person or a program reads it.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bunraku_base::{Level, Log, Record, Result, error};
use bunraku_plan::{Event, Failure, Operator, Outcome, ResultSet, to_data};
use bunraku_value::{Value, hash, json};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use crate::output::{self, Terminal};

/// How many names a line lists before it only counts them.
const LISTED_NAMES: usize = 5;

pub struct Console {
    pub terminal: Arc<Terminal>,
    pub is_json: bool,
    is_plan: bool,
    is_verbose: bool,
    shows_targets: AtomicBool,
    /// One question at a time.
    asking: Mutex<()>,
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}

fn pretty(value: &Value) -> String {
    json::to_pretty(&to_data(value)).unwrap_or_else(|_| value.to_string())
}

impl Console {
    pub fn new(terminal: Arc<Terminal>, is_json: bool, is_plan: bool, is_verbose: bool) -> Self {
        Self {
            terminal,
            is_json,
            is_plan,
            is_verbose,
            shows_targets: (!is_plan || is_verbose).into(),
            asking: Mutex::default(),
        }
    }

    /// For people only. A reader that has gone must not stop the work on the targets.
    fn say(&self, text: &str) {
        if !self.is_json {
            self.terminal.close();
            output::print_line(text).ok();
        }
    }

    /// Runs a step whose results are not the point.
    pub fn unseen<T>(&self, step: impl FnOnce() -> T) -> T {
        let shown = self.shows_targets.swap(false, Ordering::Relaxed);
        let result = step();
        self.shows_targets.store(shown, Ordering::Relaxed);
        result
    }

    pub fn outcome(&self, outcome: &Outcome) {
        let field = |name| {
            outcome
                .value
                .get_str(name)
                .map(Value::to_string)
                .filter(|text| !text.trim().is_empty())
        };
        let logs = outcome
            .value
            .get_str("report")
            .and_then(|report| report.get("logs"))
            .map_or(&[][..], Value::as_slice)
            .iter();
        let part = |log: &Value, name| log.get(name).map(Value::to_string).unwrap_or_default();
        let logs = logs.map(|log| {
            format!(
                "{}: {}: {}",
                bunraku_value::text::capitalize(&part(log, "level")),
                part(log, "source"),
                part(log, "message")
            )
        });
        let mut rest = outcome.value.clone();
        rest.make_mut().retain(|key, _| {
            matches!(outcome.action, "task" | "lookup")
                && !matches!(key.as_str(), Some("_output" | "_error"))
        });
        let failure = outcome
            .failure()
            .map(|failure| failure.diagnostic.message().to_owned());
        let parts = [
            failure,
            field("merged_output"),
            field("_output"),
            (!rest.is_empty()).then(|| pretty(&rest.into())),
        ];
        let body: String = logs
            .chain(parts.into_iter().flatten())
            .map(|text| indented(&text))
            .collect();
        self.say(&format!(
            "{} on {}:\n{body}",
            if outcome.is_ok() {
                "Finished"
            } else {
                "Failed"
            },
            outcome.target
        ));
    }

    pub fn summary(&self, results: &ResultSet, time: Duration) -> Result<()> {
        if self.is_json {
            return self.data(&hash! { "items" => results.to_data(), "target_count" => results.0.len(), "elapsed_time" => time.as_secs() as i64 }.into());
        }
        self.tally(results);
        output::print_line(&format!(
            "Ran on {} in {:.2} sec",
            count(results.0.len(), "target"),
            time.as_secs_f64()
        ))
    }

    fn tally(&self, results: &ResultSet) {
        for (word, names) in [
            ("Successful", results.part(true).names()),
            ("Failed", results.part(false).names()),
        ] {
            if !names.is_empty() {
                self.say(&format!(
                    "{word} on {}: {}",
                    count(names.len(), "target"),
                    names.join(",")
                ));
            }
        }
    }

    fn results(&self, results: &ResultSet) {
        results.0.iter().for_each(|outcome| self.outcome(outcome));
        self.tally(results);
    }

    pub fn data(&self, value: &Value) -> Result<()> {
        output::print_line(&if self.is_json {
            json::to_string(&to_data(value))?
        } else {
            pretty(value)
        })
    }

    pub fn plan_result(&self, value: &Value) -> Result<()> {
        match (value.as_opaque(), value) {
            (Some(results), _) if !self.is_json => self.results(results),
            (_, Value::Undef) if !self.is_json => {
                self.say("Plan completed successfully with no result")
            }
            _ => self.data(value)?,
        }
        Ok(())
    }

    pub fn failure(&self, failure: &Failure) -> Result<()> {
        if self.is_json {
            return self.data(
                &if self.is_plan {
                    failure.to_data()
                } else {
                    hash! { "_error" => failure.to_data() }
                }
                .into(),
            );
        }
        if let Some(results) = failure
            .details
            .get_str("result_set")
            .and_then(Value::as_opaque)
        {
            self.results(results);
        }
        self.terminal.write(Record::new(
            Level::Error,
            failure.diagnostic.clone().context(&failure.kind),
        ));
        Ok(())
    }
}

impl Operator for Console {
    fn tell(&self, event: Event<'_>) {
        let shows_targets = self.shows_targets.load(Ordering::Relaxed);
        match event {
            Event::PlanStarted(name) => self.say(&format!("Starting: plan {name}")),
            Event::PlanFinished(name, time) => self.say(&format!(
                "Finished: plan {name} in {:.2} sec",
                time.as_secs_f64()
            )),
            Event::StepStarted(description, targets) => {
                let names = || {
                    targets
                        .iter()
                        .map(|target| target.safe_name())
                        .collect::<Vec<_>>()
                        .join(", ")
                };
                self.say(&format!(
                    "Starting: {description} on {}",
                    if targets.len() > LISTED_NAMES {
                        count(targets.len(), "target")
                    } else {
                        names()
                    }
                ));
            }
            Event::StepFinished(description, results, time) => {
                self.say(&format!(
                    "Finished: {description} with {} in {:.2} sec",
                    count(results.part(false).0.len(), "failure"),
                    time.as_secs_f64()
                ));
            }
            Event::TargetStarted(target) if shows_targets => {
                self.say(&format!("Started on {target}..."))
            }
            Event::TargetFinished(outcome, ..) if shows_targets => self.outcome(outcome),
            Event::TargetFinished(outcome, done, total) => {
                self.terminal.progress(done, total, &outcome.target)
            }
            Event::Message(text, is_detail) if self.is_verbose || !is_detail => {
                match self.is_json {
                    true => drop(writeln!(std::io::stderr(), "{text}")),
                    false => self.say(text),
                }
            }
            Event::TargetStarted(_) | Event::Message(..) => {}
        }
    }

    fn ask(&self, prompt: &str, is_secret: bool) -> Result<Option<String>> {
        let _turn = self.asking.lock();
        let stdin = std::io::stdin();
        let mut line = String::new();
        if !stdin.is_terminal() {
            return Ok(None);
        }
        self.terminal.close();
        let mut read = || {
            let modes = tcgetattr(&stdin)?;
            let mut hidden = modes.clone();
            hidden.local_modes.set(LocalModes::ECHO, !is_secret);
            hidden.local_modes.insert(LocalModes::ECHONL);
            tcsetattr(&stdin, OptionalActions::Now, &hidden)?;
            let length =
                write!(std::io::stderr(), "{prompt}: ").and_then(|()| stdin.read_line(&mut line));
            tcsetattr(&stdin, OptionalActions::Now, &modes)?;
            length
        };
        let length = read().map_err(|cause| error!("cannot read the answer: {cause}"))?;
        Ok((length > 0).then(|| line.trim_end_matches(['\r', '\n']).to_owned()))
    }
}
