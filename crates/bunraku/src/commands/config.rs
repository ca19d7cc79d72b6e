//! `config print`, `config set` and `config delete`.

use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::{CollectedLog, Log, Result, bail, error};
use bunraku_compiler::Manifest;
use bunraku_settings::{ConfigFile, Section, Settings, keys};
use bunraku_site::environments;
use bunraku_value::{Hash, Value};

use super::{Invocation, Subcommand};
use crate::output::{self, Format, RenderAs};

#[derive(clap::Args)]
pub struct Config {
    /// main, agent, server or user
    #[arg(long, global = true)]
    section: Option<String>,
    #[command(flatten)]
    render_as: RenderAs,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print these settings, or all
    Print {
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Write a setting to puppet.conf
    Set {
        name: String,
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Take a setting out of puppet.conf
    Delete { name: String },
}

impl Subcommand for Config {
    const NAME: &str = "config";
    const ABOUT: &str = "Show and change settings";
    const SECTION: Section = Section::Main;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let section = Section::named(self.section.as_deref().unwrap_or("main"))?;
        match self.action {
            Action::Print { names } => {
                cx.settings.section = section;
                cx.settings.load()?;
                if section == Section::Server {
                    cx.settings = cx.settings.of_server(&CollectedLog::default())?;
                }
                print(&cx.settings, &names, self.render_as.or(Format::Console))?;
            }
            Action::Set { name, value } => {
                let mut file = ConfigFile::read(&cx.settings.config_path())?;
                if value.contains(['\n', '\r']) {
                    bail!("the value of a setting must be on one line");
                }
                bunraku_settings::check(&name, &value)?;
                file.set(section, &name, &value);
                file.save()?;
            }
            Action::Delete { name } => {
                let mut file = ConfigFile::read(&cx.settings.config_path())?;
                if file.delete(section, &name) {
                    file.save()?;
                } else {
                    cx.terminal
                        .warn(error!("[{}] does not set '{name}'", section.name()));
                }
            }
        }
        Ok(0)
    }
}

pub fn print(settings: &Settings, names: &[impl AsRef<str>], format: Format) -> Result<()> {
    let mut names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    if names.is_empty() || names == ["all"] {
        names = bunraku_settings::names();
    }
    names.sort_unstable();
    let mut values = Hash::default();
    for &name in &names {
        values.insert(name, shown(settings, name)?);
    }
    if format.is_structured() {
        return format.print(&values.into());
    }
    let mut text = String::new();
    for (name, value) in values.iter() {
        if names.len() > 1 {
            text += &format!("{name} = ");
        }
        text += &format!("{}\n", value.to_s());
    }
    output::print(&text)
}

/// Puppet asks the environment for three settings, and shows two as they are written.
fn shown(settings: &Settings, name: &str) -> Result<Value> {
    let environment = || environments::find(settings, &settings.get(keys::ENVIRONMENT));
    let text_of = |path: &PathBuf| path.to_string_lossy().into_owned();
    Ok(
        if name == keys::MODULEPATH.name()
            && let Some(found) = environment()?
        {
            Vec::from_iter(found.modulepath.iter().map(text_of))
                .join(":")
                .into()
        } else if name == keys::MANIFEST.name()
            && let Some(found) = environment()?
        {
            match &found.manifest {
                Manifest::Path(path) => text_of(path).into(),
                _ => "no_manifest".into(),
            }
        } else if name == keys::CONFIG_VERSION.name()
            && let Some(found) = environment()?
        {
            found.config_version.clone().unwrap_or_default().into()
        } else if name == keys::SERVER_LIST.name() {
            settings.written(keys::SERVER_LIST).into()
        } else if name == keys::MAXWAITFORCERT.name()
            && settings.get(keys::MAXWAITFORCERT) == Duration::MAX
        {
            "unlimited".into()
        } else {
            settings
                .value(name)
                .ok_or_else(|| bunraku_settings::unknown(name))?
        },
    )
}
