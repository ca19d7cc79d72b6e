//! The real Puppet of this machine, and how to ask it without leaving a trace.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, error};
use bunraku_settings::{Section, Settings};
use bunraku_system::{Command, Environment, Streams, is_executable};
use bunraku_value::{Value, json};

const USUAL_FOLDERS: [&str; 3] = ["/opt/puppetlabs/bin", "/usr/bin", "/usr/local/bin"];
/// Those of our flags that say which node this is, and that Puppet has too.
const SHARED_FLAGS: &str = "certname codedir confdir config environment logdir publicdir rundir \
    server serverport ssldir vardir";

pub(crate) struct Puppet {
    pub program: PathBuf,
    flags: Vec<String>,
    /// What it prints for the section `agent`.
    agents_settings: Value,
}

/// Whether it is Bunraku under another name.
fn is_ours(program: &Path) -> bool {
    let real = program.canonicalize().ok();
    real == std::env::current_exe().ok() || real.is_some_and(|real| real.ends_with("bunraku"))
}

impl Puppet {
    pub fn find(named: Option<&Path>, settings: &Settings) -> Result<Option<Self>> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = USUAL_FOLDERS
            .map(PathBuf::from)
            .into_iter()
            .chain(std::env::split_paths(&path));
        let mut usual = folders
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join("puppet"));
        let found = || usual.find(|program| is_executable(program) && !is_ours(program));
        let Some(program) = named.map(PathBuf::from).or_else(found) else {
            return Ok(None);
        };
        let mut puppet = Self {
            program,
            flags: Vec::new(),
            agents_settings: Value::Undef,
        };
        for name in settings
            .flag_names()
            .filter(|name| SHARED_FLAGS.split(' ').any(|one| one == *name))
        {
            let value = settings.value(name).unwrap_or_default();
            puppet
                .flags
                .extend([format!("--{name}"), value.to_string()]);
        }
        puppet.agents_settings = puppet.print_settings(Section::Agent)?;
        // It would make its folders, and set their owners.
        puppet
            .flags
            .push("--no-manage_internal_file_permissions".into());
        if puppet.agents_settings.get("settings_catalog").is_some() {
            puppet.flags.push("--no-settings_catalog".into());
        }
        Ok(Some(puppet))
    }

    pub fn command(&self, words: &[&str]) -> Command {
        Command::new(&self.program)
            .args(words)
            .args(&self.flags)
            .args(["--color", "false"])
            .environment(Environment::Inherited)
            .streams(Streams::Separate)
    }

    /// What a command prints as JSON. Notices may come before that.
    pub fn ask(&self, words: &[&str]) -> Result<Value> {
        let command = self.command(words).args(["--render-as", "json"]);
        let printed = command.require_success(command.execute()?)?;
        let line = printed.lines().rfind(|line| line.starts_with('{'));
        let line = line.ok_or_else(|| error!("'{}' printed no JSON", command.shown()))?;
        json::parse(line, "what Puppet printed")
    }

    fn print_settings(&self, section: Section) -> Result<Value> {
        self.ask(&["config", "print", "--section", section.name()])
    }

    pub fn settings(&self, section: Section) -> Result<Value> {
        match section {
            Section::Agent => Ok(self.agents_settings.clone()),
            other => self.print_settings(other),
        }
    }
}
