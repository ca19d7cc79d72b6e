//! `r10k deploy display`.

use bunraku_base::Result;
use bunraku_deploy::{Branch, Config, Module, Record, Source, corrected};
use bunraku_http::without_login;
use bunraku_value::{Hash, Value};

use crate::commands::Invocation;
use crate::output::Format;

#[derive(clap::Args)]
pub struct Display {
    #[arg(value_name = "ENVIRONMENT")]
    names: Vec<String>,
    /// List the modules that each has
    #[arg(short, long, short_alias = 'p', alias = "puppetfile")]
    modules: bool,
    /// Show commits and versions
    #[arg(long)]
    detail: bool,
    /// Ask the sources for their branches first
    #[arg(long)]
    fetch: bool,
    /// The form of the output
    #[arg(long, value_parser = ["yaml", "json"], default_value = "yaml")]
    format: String,
}

/// r10k's YAML has symbols for keys.
fn entry<const COUNT: usize>(fields: [(&str, Value); COUNT]) -> Hash {
    let given = fields
        .into_iter()
        .filter(|(name, value)| *name == "signature" || !value.is_undef());
    given
        .map(|(name, value)| (Value::Symbol(name.into()), value))
        .collect()
}

impl Display {
    pub fn print(&self, config: &Config, cx: &Invocation) -> Result<()> {
        let sources = config.sources()?;
        let mut branches = config.branches(&sources, self.fetch, cx.log())?;
        branches.retain(|branch| {
            self.names.is_empty()
                || self
                    .names
                    .iter()
                    .any(|name| corrected(name) == corrected(&branch.short_name))
        });
        let sources = sources.iter().map(|source| self.source(source, &branches));
        let format = if self.format == "json" {
            Format::Console
        } else {
            Format::Yaml
        };
        format.print(&entry([("sources", sources.collect())]).into())
    }

    fn source(&self, source: &Source, branches: &[Branch<'_>]) -> Hash {
        let own = branches
            .iter()
            .filter(|branch| branch.source.name == source.name);
        let prefix = match source.prefix.as_str() {
            Some(text) => text.into(),
            None => source.prefix.as_bool().filter(|is_on| *is_on).into(),
        };
        entry([
            ("name", Value::Symbol(source.name.as_str().into())),
            ("basedir", source.basedir.to_str().into()),
            ("prefix", prefix),
            ("remote", without_login(&source.remote).into()),
            (
                "environments",
                own.map(|branch| self.environment(branch)).collect(),
            ),
        ])
    }

    fn environment(&self, branch: &Branch<'_>) -> Value {
        if !self.modules && !self.detail {
            return branch.environment.as_str().into();
        }
        let record = Record::read(&branch.source.basedir.join(&branch.environment));
        let status = match &record {
            None => "absent",
            Some(record) if record.signature == *branch.commit => "insync",
            Some(_) => "outdated",
        };
        let modules = record
            .iter()
            .flat_map(|record| &record.module_deploys)
            .map(|module| self.module(module));
        Value::Hash(entry([
            ("name", branch.short_name.as_str().into()),
            (
                "signature",
                record
                    .as_ref()
                    .map(|record| record.signature.as_str())
                    .into(),
            ),
            ("status", Value::Symbol(status.into())),
            (
                "modules",
                self.modules.then(|| modules.collect::<Value>()).into(),
            ),
        ]))
    }

    fn module(&self, module: &Module) -> Value {
        if !self.detail {
            return module.name.as_str().into();
        }
        let kind = if module.sha.is_some() { "git" } else { "forge" };
        let properties = entry([
            ("expected", module.version.as_deref().into()),
            (
                "actual",
                module.sha.as_deref().or(module.version.as_deref()).into(),
            ),
            ("type", Value::Symbol(kind.into())),
        ]);
        entry([
            ("name", module.name.as_str().into()),
            ("properties", properties.into()),
        ])
        .into()
    }
}
