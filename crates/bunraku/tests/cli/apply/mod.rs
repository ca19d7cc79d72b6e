//! `apply`, `resource`, `describe` and `filebucket`. Nothing outside the sandbox is touched: system tools are fakes.

mod batches;
mod commands;
mod edits;
mod faults;
mod files;
mod jobs;
mod plugins;
mod providers;
mod stand_ins;
mod systemd;
mod tables;
mod transaction;

use bunraku_value::{Value, yaml};

use crate::sandbox::{Outcome, Sandbox};

/// `mark WORD...` leaves a trace, and `ROOT/out` is there for files.
fn machine(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(files);
    sandbox.write("bin/mark", "#!/bin/sh\necho \"$*\" >>ROOT/marks\n");
    std::fs::create_dir_all(sandbox.path("out")).unwrap();
    sandbox
}

impl Sandbox {
    fn apply_with(&self, flags: &[&str], code: &str) -> Outcome {
        self.write("marks", "");
        self.write(
            "site.pp",
            &format!("Exec {{ path => 'ROOT/bin:/usr/bin:/bin' }}\n{code}"),
        );
        self.run(
            &[
                &[
                    "apply",
                    "--detailed-exitcodes",
                    "--path",
                    "ROOT/bin:/usr/bin:/bin",
                    "site.pp",
                ],
                flags,
            ]
            .concat(),
        )
    }

    fn apply(&self, code: &str) -> Outcome {
        self.apply_with(&[], code)
    }

    /// The code changes something, and then nothing.
    #[track_caller]
    fn converge(&self, code: &str) -> String {
        self.apply(code).says(2, &[]);
        let marks = self.marks();
        self.apply(code).says(0, &["nothing changed"]);
        marks
    }

    /// Of the last run.
    fn marks(&self) -> String {
        self.read("marks").lines().collect::<Vec<_>>().join(",")
    }

    fn report(&self) -> Value {
        yaml::parse_saved(&self.read("var/state/last_run_report.yaml"), "the report").unwrap()
    }

    /// A line for each resource of the last report: its events, or that it was skipped.
    fn events(&self) -> Vec<String> {
        let line = |(name, status): (&Value, &Value)| {
            let event = |event: &Value| {
                format!(
                    " {}:{}",
                    event.get("name").unwrap(),
                    event.get("status").unwrap()
                )
            };
            let events: String = status
                .get("events")
                .unwrap()
                .as_slice()
                .iter()
                .map(event)
                .collect();
            format!(
                "{name}{events}{}",
                if status.get("skipped").unwrap().is_truthy() {
                    " skipped"
                } else {
                    ""
                }
            )
        };
        self.report()
            .get("resource_statuses")
            .unwrap()
            .as_hash()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    /// Every path below `out`, with a slash after a folder.
    fn tree(&self) -> String {
        let listing = self.finish(
            std::process::Command::new("find")
                .current_dir(self.path("out"))
                .args(["-mindepth", "1", "-printf", "%P:%y\n"]),
        );
        let mut paths: Vec<_> = listing
            .ok()
            .lines()
            .map(|line| line.replace(":d", "/").replace(":f", "").replace(":l", "@"))
            .collect();
        paths.sort();
        paths.join(" ")
    }
}
