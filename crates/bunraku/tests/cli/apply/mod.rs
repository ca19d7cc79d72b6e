//! `apply`, `resource`, `describe` and `filebucket`.
//!
//! Nothing outside the sandbox is touched: system tools are fakes.

mod batches;
mod commands;
mod edits;
mod execs;
mod faults;
mod files;
mod jobs;
mod plugins;
mod providers;
mod software;
mod stand_ins;
mod systemd;
mod tables;
mod transaction;

use bunraku_value::{Value, yaml};

use crate::sandbox::{Outcome, Sandbox, words};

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
        let mut arguments =
            words("apply --detailed-exitcodes --path ROOT/bin:/usr/bin:/bin site.pp");
        arguments.extend(flags);
        self.run(&arguments)
    }

    fn apply(&self, code: &str) -> Outcome {
        self.apply_with(&[], code)
    }

    /// Asserts that the code changes something, and then nothing. Gives the first run's marks.
    #[track_caller]
    fn converge(&self, code: &str) -> String {
        self.apply(code).says(2, &[]);
        let marks = self.marks();
        self.apply(code).says(0, &["nothing changed"]);
        marks
    }

    /// What `mark` was given in the last run, with commas between.
    fn marks(&self) -> String {
        self.read("marks").lines().collect::<Vec<_>>().join(",")
    }

    fn report(&self) -> Value {
        yaml::parse_saved(&self.read("var/state/last_run_report.yaml"), "the report").unwrap()
    }

    /// A line for each resource of the last report: its events, or that it was skipped.
    fn events(&self) -> Vec<String> {
        let report = self.report();
        let statuses = report.get("resource_statuses").unwrap().as_hash().unwrap();
        let mut lines = Vec::new();
        for (name, status) in statuses.iter() {
            let mut line = name.to_string();
            for event in status.get("events").unwrap().as_slice() {
                let field = |key| event.get(key).unwrap();
                line += &format!(" {}:{}", field("name"), field("status"));
            }
            if status.get("skipped").unwrap().is_truthy() {
                line += " skipped";
            }
            lines.push(line);
        }
        lines
    }

    /// Every path below `out`, with `/` after a folder and `@` after a link.
    fn tree(&self) -> String {
        let mut find = self.tool("find");
        let listing = self.finish(find.args(["out", "-mindepth", "1", "-printf", "%P:%y\n"]));
        let mut paths: Vec<_> = listing
            .ok()
            .lines()
            .map(|line| line.replace(":d", "/").replace(":f", "").replace(":l", "@"))
            .collect();
        paths.sort();
        paths.join(" ")
    }
}
