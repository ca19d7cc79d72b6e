//! `.rerun.json`: how the last run ended on each target, for `--rerun`.

use std::path::PathBuf;

use bunraku_base::{Result, Source, bail};
use bunraku_system::{remove_if_present, write_private};
use bunraku_value::{Value, hash, json};

use crate::{Failure, Fallible, Project, ResultSet};

impl Project {
    fn rerun_file(&self) -> PathBuf {
        self.path("rerunfile", ".rerun.json")
    }

    /// The names of the last run's targets. `wanted` is `all`, `failure` or `success`.
    pub fn rerun_targets(&self, wanted: &str) -> Fallible<Value> {
        let file = self.rerun_file();
        let read = |text: &str| {
            let mut names = Vec::new();
            for entry in json::parse(text, &file.to_string_lossy())?.as_slice() {
                let (Some(name), Some(status)) = (entry.get("target"), entry.get("status")) else {
                    bail!("each entry needs a 'target' and a 'status'");
                };
                if wanted == "all" || status.as_str() == Some(wanted) {
                    names.push(name.clone());
                }
            }
            Ok(Value::from(names))
        };
        Source::read_with(&file, read).map_err(|error| {
            let error = error.hint("a run leaves this file if it ends with the results of targets");
            Failure::of("bolt/file-error", error)
        })
    }

    /// Without results the file is removed, so that no older run is taken for the last.
    pub fn save_rerun(&self, results: Option<&ResultSet>) -> Result<()> {
        let file = self.rerun_file();
        let Some(results) = results else {
            remove_if_present(&file)?;
            return Ok(());
        };
        let entries = results.0.iter().map(|outcome| {
            hash! { "target" => &outcome.target.name, "status" => outcome.status() }
        });
        // A target's name may hold a password.
        write_private(
            &file,
            json::to_string(&entries.collect())?.as_bytes(),
            0o600,
        )
    }
}
