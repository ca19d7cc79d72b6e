//! `config print`, `config set` and `config delete`.

use std::time::Duration;

use bunraku_base::{CollectedLog, Log, Result, bail, error};
use bunraku_compiler::Manifest;
use bunraku_settings::{ConfigFile, Section, Settings, keys};
use bunraku_site::environments;
use bunraku_value::{Hash, Value, hash};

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
    let of_environment = values_of_environment(settings, &names)?;
    let mut values = Hash::default();
    for &name in &names {
        let value = match of_environment.get_str(name) {
            Some(value) => value.clone(),
            None => shown(settings, name)?,
        };
        values.insert(name, value);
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

/// The three settings for which Puppet asks the environment. Empty if there is no such environment,
/// or if none of them is among `names`, so that a broken one hides no other setting.
fn values_of_environment(settings: &Settings, names: &[&str]) -> Result<Hash> {
    let own = [
        keys::MODULEPATH.name(),
        keys::MANIFEST.name(),
        keys::CONFIG_VERSION.name(),
    ];
    if !names.iter().any(|name| own.contains(name)) {
        return Ok(Hash::default());
    }
    let Some(environment) = environments::find(settings, &settings.get(keys::ENVIRONMENT))? else {
        return Ok(Hash::default());
    };
    let folders: Vec<_> = environment
        .modulepath
        .iter()
        .map(|folder| folder.to_string_lossy())
        .collect();
    let manifest = match &environment.manifest {
        Manifest::Path(path) => path.to_string_lossy(),
        _ => "no_manifest".into(),
    };
    Ok(hash! {
        keys::MODULEPATH.name() => folders.join(":"),
        keys::MANIFEST.name() => manifest.as_ref(),
        keys::CONFIG_VERSION.name() => environment.config_version.clone().unwrap_or_default(),
    })
}

/// A setting's value, but for two that Puppet shows as they are written.
fn shown(settings: &Settings, name: &str) -> Result<Value> {
    if name == keys::SERVER_LIST.name() {
        return Ok(settings.written(keys::SERVER_LIST).into());
    }
    if name == keys::MAXWAITFORCERT.name() && settings.get(keys::MAXWAITFORCERT) == Duration::MAX {
        return Ok("unlimited".into());
    }
    settings
        .value(name)
        .ok_or_else(|| bunraku_settings::unknown(name))
}
