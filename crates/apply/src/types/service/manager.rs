//! The interface between the `service` type and service managers.

use bunraku_base::{Result, Str, bail};
use bunraku_system::{Command, Environment};
use bunraku_types::values::text_of;
use bunraku_value::Value;

use super::base::{self, Base};
use super::openrc::OpenRc;
use super::scripts::Scripts;
use super::systemd::Systemd;
use crate::{Context, Declaration, ForeignProvider};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Start,
    Stop,
    Restart,
    Status,
}

impl Action {
    const ALL: [Self; 4] = [Self::Start, Self::Stop, Self::Restart, Self::Status];

    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Restart => "restart",
            Self::Status => "status",
        }
    }
}

/// What the manifest says about how to control the service.
pub(super) struct Wanted {
    pub name: Str,
    /// In the order of [`Action::ALL`].
    commands: [Option<Command>; 4],
    pub binary: Option<Str>,
    pub pattern: Option<Str>,
    /// Where to look for an init script: the parameter `path`.
    pub folders: Vec<Str>,
    has_status: bool,
    has_restart: bool,
    /// The first value of `enable`.
    pub enable: Option<&'static str>,
}

/// A string is a command line, and an array holds a program and its arguments.
fn declared_command(declared: &Declaration, action: Action) -> Result<Option<Command>> {
    let name = action.name();
    if !declared.get(name).is_some_and(Value::is_truthy) {
        return Ok(None);
    }
    let command = match &declared.texts(name)?[..] {
        [line] => Command::line(line),
        words => Command::of(words),
    };
    let command = command.environment(Environment::SanitizedWithLocale);
    Ok(Some(command.secret(declared.is_sensitive(name))))
}

impl Wanted {
    pub fn new(declared: &Declaration) -> Result<Self> {
        let [start, stop, restart, status] =
            Action::ALL.map(|action| declared_command(declared, action));
        let pattern = match declared.get("pattern") {
            Some(Value::Regexp(regexp)) => Some(regexp.source().clone()),
            other => other.and_then(text_of),
        };
        let paths = declared.texts("path")?;
        let folders = paths.iter().flat_map(|folders| folders.split(':'));
        Ok(Self {
            name: declared.name("name")?,
            commands: [start?, stop?, restart?, status?],
            binary: declared.text("binary")?,
            pattern,
            folders: folders.map(Str::from).collect(),
            has_status: declared.is_set("hasstatus")?,
            has_restart: declared.is_set("hasrestart")?,
            enable: declared.word("enable")?,
        })
    }

    pub fn own_command(&self, action: Action) -> Option<&Command> {
        self.commands[action as usize].as_ref()
    }

    /// Whether an init script has the action, going by `hasstatus` and `hasrestart`.
    pub fn script_supports(&self, action: Action) -> bool {
        match action {
            Action::Status => self.has_status,
            Action::Restart => self.has_restart,
            Action::Start | Action::Stop => true,
        }
    }

    /// The name, for a program that can't be told where its options end.
    pub fn operand(&self) -> Result<&str> {
        if self.name.starts_with('-') {
            bail!("the name begins with a dash, so a program would take it for an option");
        }
        Ok(&self.name)
    }
}

/// A service manager, such as systemd. By default it acts as Puppet's provider `base` does, around
/// its own [`Self::command`].
#[allow(unused_variables)]
pub(super) trait Manager: Send {
    /// Its command for an action, which is used unless the manifest has one.
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        Ok(None)
    }

    /// `running` or `stopped`. A module's provider may know more.
    fn status(&mut self, wanted: &Wanted, cx: &Context) -> Result<Str> {
        base::status(self, wanted, cx)
    }

    /// Starts, stops or restarts the service.
    fn act(&mut self, action: Action, wanted: &Wanted, cx: &Context) -> Result<()> {
        base::act(self, action, wanted, cx)
    }

    /// Whether the service starts at boot, as a value of `enable`. Needs the feature `enableable`.
    fn enabled(&mut self, wanted: &Wanted, cx: &Context) -> Result<Str> {
        bail!("this provider has no say in booting")
    }

    /// Asked after [`Self::enabled`], whose answer is `current`.
    fn is_enabled_as(&mut self, current: &str, desired: &str, cx: &Context) -> Result<bool> {
        Ok(current == desired)
    }

    fn enable(&mut self, state: &str, wanted: &Wanted, cx: &Context) -> Result<()> {
        bail!("this provider can't set enable to {state}")
    }

    /// The services that exist.
    fn names(&self, cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Of a module's provider. A native one's features are in the type's description.
    fn has_feature(&self, feature: &str) -> bool {
        false
    }

    /// For a module's provider, which may know more than the native ones do.
    fn foreign(&mut self) -> Option<&mut dyn ForeignProvider> {
        None
    }
}

/// The manager of a native provider.
pub(super) fn native(provider: &str) -> Box<dyn Manager> {
    match provider {
        "systemd" => Box::<Systemd>::default(),
        "openrc" => Box::new(OpenRc),
        "debian" => Box::new(Scripts::Debian),
        "redhat" => Box::new(Scripts::RedHat),
        "init" => Box::new(Scripts::Init),
        _ => Box::new(Base),
    }
}
