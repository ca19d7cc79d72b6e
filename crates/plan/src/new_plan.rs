//! `plan new`: the first text of a plan.

use std::path::PathBuf;

use bunraku_base::{Result, bail};
use bunraku_value::Value;

use crate::Project;
use crate::project::create_file;

const IN_YAML: &str = "\
description: Says what the plan does.

parameters:
  targets:
    type: TargetSpec
    description: The targets to run on.
    default: localhost

steps:
  - name: results
    STEP
    targets: $targets

return: $results
";

const IN_PUPPET: &str = "\
# @summary Says what the plan does.
# @param targets The targets to run on.
plan NAME (
  TargetSpec $targets = 'localhost',
) {
  $results = STEP
  return $results
}
";

/// Its one step runs `script`, or else a command.
fn text(name: &str, in_puppet: bool, script: Option<&str>) -> String {
    let (action, subject) = script.map_or(("command", "whoami"), |script| ("script", script));
    if in_puppet {
        let step = format!("run_{action}({}, $targets)", Value::from(subject).code());
        return IN_PUPPET.replace("NAME", name).replace("STEP", &step);
    }
    IN_YAML.replace(
        "STEP",
        &format!("{action}: '{}'", subject.replace('\'', "''")),
    )
}

impl Project {
    /// Writes a plan, in the language or in YAML, and gives its file. None is ever replaced.
    pub fn create_plan(
        &self,
        name: &str,
        in_puppet: bool,
        script: Option<&str>,
    ) -> Result<PathBuf> {
        let stem = self.stem_of("plan", "plans", name)?;
        let files = ["yaml", "pp"].map(|extension| stem.with_extension(extension));
        if let Some(file) = files.iter().find(|file| file.exists()) {
            bail!("the plan {name} exists, in {}", file.display());
        }
        let file = stem.with_extension(if in_puppet { "pp" } else { "yaml" });
        create_file(&file, &text(name, in_puppet, script))?;
        Ok(file)
    }
}
