//! Which branches of which repositories become which environments.

use std::path::PathBuf;

use bunraku_base::{Log, Regex, Result, Str, bail, error};
use bunraku_forge::Mirrors;
use bunraku_system::{Command, Environment};
use serde::Deserialize;

use crate::Config;

#[derive(Deserialize)]
pub struct Source {
    #[serde(skip)]
    pub name: String,
    pub remote: String,
    pub basedir: PathBuf,
    #[serde(default)]
    pub prefix: serde_json::Value,
    #[serde(default)]
    strip_component: serde_json::Value,
    #[serde(default)]
    invalid_branches: InvalidBranches,
    #[serde(default)]
    ignore_branch_prefixes: Vec<String>,
    filter_command: Option<String>,
    pub(crate) puppetfile_name: Option<PathBuf>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum InvalidBranches {
    #[default]
    CorrectAndWarn,
    Correct,
    Error,
}

/// A branch that is to be an environment.
pub struct Branch<'s> {
    pub source: &'s Source,
    pub name: Str,
    pub commit: Str,
    /// The name without its stripped component, as `.r10k-deploy.json` has it.
    pub short_name: String,
    pub environment: String,
}

/// What r10k makes of a name with other signs than letters, digits and `_`.
pub fn corrected(name: &str) -> String {
    let letter = |byte: u8| {
        if byte.is_ascii_alphanumeric() {
            byte.into()
        } else {
            '_'
        }
    };
    name.bytes().map::<char, _>(letter).collect()
}

impl Config {
    pub fn sources(&self) -> Result<Vec<Source>> {
        if self.sources.is_empty() {
            bail!("r10k.yaml has no sources");
        }
        let read = |(name, data): (&String, &serde_json::Value)| {
            Source::read(name, data)
                .map_err(|error| error.context(format_args!("the source {name}")))
        };
        self.sources.iter().map(read).collect()
    }
}

impl Source {
    fn read(name: &str, data: &serde_json::Value) -> Result<Self> {
        if let Some(kind) = data["type"].as_str().filter(|kind| *kind != "git") {
            bail!("the type {kind} is not supported: only git is");
        }
        let mut source = Self::deserialize(data).map_err(|cause| error!("{cause}"))?;
        source.name = name.into();
        source.basedir =
            std::path::absolute(&source.basedir).map_err(|cause| error!("its basedir: {cause}"))?;
        if let Ok(local) = std::fs::canonicalize(&source.remote) {
            source.remote = local.to_string_lossy().into_owned();
        }
        if source.prefix().contains('/') || source.prefix().starts_with('.') {
            bail!("its prefix can't be part of a folder's name");
        }
        Ok(source)
    }

    fn prefix(&self) -> String {
        match &self.prefix {
            serde_json::Value::Bool(true) => format!("{}_", self.name),
            serde_json::Value::String(own) => format!("{own}_"),
            _ => String::new(),
        }
    }

    fn stripped(&self, branch: &str) -> Result<String> {
        let Some(component) = self.strip_component.as_str() else {
            return Ok(branch.into());
        };
        let Some(pattern) = component
            .strip_prefix('/')
            .and_then(|rest| rest.strip_suffix('/'))
        else {
            return Ok(branch.strip_prefix(component).unwrap_or(branch).into());
        };
        let mut name = branch.to_owned();
        for found in Regex::new(pattern)?.all_captures(branch)?.iter().rev() {
            name.replace_range(found.whole(), "");
        }
        Ok(name)
    }

    fn passes_filters(&self, branch: &str, mirrors: &Mirrors<'_>) -> Result<bool> {
        let mut prefixes = self.ignore_branch_prefixes.iter();
        if prefixes.any(|prefix| branch.starts_with(prefix)) {
            return Ok(false);
        }
        let Some(line) = self
            .filter_command
            .as_deref()
            .filter(|line| !line.is_empty())
        else {
            return Ok(true);
        };
        let command = Command::shell(line)
            .environment(Environment::Inherited)
            .env("GIT_DIR", mirrors.repository(&self.remote))
            .env("R10K_BRANCH", branch)
            .env("R10K_NAME", &self.name);
        let output = command.execute()?;
        // A filter that can't run would drop every environment.
        if matches!(output.status(), None | Some(126 | 127)) {
            return Err(command.failure(&output).context("filter_command"));
        }
        Ok(output.is_success())
    }

    /// Without `fetches`, those that the last deploy saw.
    pub(crate) fn branches(
        &self,
        mirrors: &Mirrors<'_>,
        fetches: bool,
        log: &dyn Log,
    ) -> Result<Vec<Branch<'_>>> {
        let mut branches = Vec::new();
        for (name, commit) in mirrors.branches(&self.remote, fetches)? {
            if !self.passes_filters(&name, mirrors)? {
                continue;
            }
            let short_name = self.stripped(&name)?;
            let valid = corrected(&short_name);
            let is_valid = valid == short_name;
            if valid.is_empty() || (!is_valid && self.invalid_branches == InvalidBranches::Error) {
                log.warn(error!(
                    "the branch '{name}' is left out, since no environment can have its name"
                ));
                continue;
            }
            let environment = self.prefix() + &valid;
            if !is_valid && self.invalid_branches == InvalidBranches::CorrectAndWarn {
                log.warn(error!(
                    "the branch '{name}' becomes the environment {environment}"
                ));
            }
            branches.push(Branch {
                source: self,
                name,
                commit,
                short_name,
                environment,
            });
        }
        Ok(branches)
    }
}
