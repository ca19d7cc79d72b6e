//! The `service` type.
//!
//! This file decides what to do, and prefers the manifest's own commands to the manager's. To add a
//! service manager, implement [`Manager`] and list it in [`PROVIDERS`]. A module's provider takes a
//! separate path, in `foreign`.

mod foreign;
mod openrc;
mod processes;
mod scripts;
mod systemd;

use bunraku_base::{Result, Str, error};
use bunraku_system::{Command, Output};
use bunraku_value::Value;

use super::provided;
use crate::execute::Execute;
use crate::{Announcement, Change, Claim, Context, Declaration, Instance, Property, Refreshes};

struct Provider {
    name: &'static str,
    /// Why it can't work on this machine.
    why_unsuitable: fn(&Context) -> Option<String>,
    manager: &'static dyn Manager,
}

/// The first suitable one is the default.
const PROVIDERS: [&Provider; 7] = [
    &systemd::SYSTEMD,
    &openrc::OPENRC,
    &scripts::DEBIAN,
    &scripts::REDHAT,
    &scripts::INIT,
    &processes::BASE,
    &processes::SERVICE,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Action {
    Start,
    Stop,
    Restart,
    Status,
}

impl Action {
    const ALL: [Self; 4] = [Self::Start, Self::Stop, Self::Restart, Self::Status];

    fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Restart => "restart",
            Self::Status => "status",
        }
    }
}

/// What the manifest says about how to control the service.
struct Wanted {
    name: Str,
    /// The manifest's own command for each action, in the order of [`Action::ALL`].
    commands: [Option<Command>; 4],
    binary: Option<Str>,
    pattern: Option<Str>,
    /// Where to look for an init script: the parameter `path`.
    folders: Vec<Str>,
    has_status: bool,
    has_restart: Option<bool>,
}

/// A service manager, such as systemd.
#[allow(unused_variables)]
trait Manager: Sync {
    /// The command for an action. Without one, a status or a stop goes by the process table, and a
    /// restart is a stop and a start.
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>>;

    /// Called before a start or a restart.
    fn prepare(&self, action: Action, wanted: &Wanted, cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Whether the output of its own status command says that the service runs.
    fn is_active(&self, output: &Output) -> Result<bool> {
        Ok(output.is_success())
    }

    /// What may explain why the service failed.
    fn recent_log(&self, wanted: &Wanted, cx: &Context) -> Option<String> {
        None
    }

    /// Whether the service starts at boot: `true`, `false`, `mask`, or `fixed` for one that can't
    /// be enabled or disabled. `None` if the manager has no say in booting.
    fn enabled(&self, wanted: &Wanted, cx: &Context) -> Result<Option<&'static str>> {
        Ok(None)
    }

    /// `state` is `true`, `false` or `mask`.
    fn enable(&self, state: &str, wanted: &Wanted, cx: &Context) -> Result<()> {
        Err(error!("this provider can't set enable to {state}"))
    }

    /// The services that exist.
    fn names(&self, cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// Holding this empty cache entry keeps two services from being enabled at the same time.
#[derive(Default)]
struct Enabling;

struct Service {
    wanted: Wanted,
    ensure: Option<&'static str>,
    enable: Option<&'static str>,
    provider: Option<&'static Provider>,
    /// What the manager last said about starting at boot.
    enabled: Option<&'static str>,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let command = |action: Action| -> Result<_> {
        let words = declared.texts(action.name())?;
        if words.is_empty() {
            return Ok(None);
        }
        let is_secret = declared.is_sensitive(action.name());
        Ok(Some(Command::line(&words.join(" ")).secret(is_secret)))
    };
    let [start, stop, restart, status] = Action::ALL.map(command);
    let wanted = Wanted {
        name: declared.name("name")?,
        commands: [start?, stop?, restart?, status?],
        binary: declared.text("binary")?,
        pattern: declared.text("pattern")?,
        folders: declared
            .texts("path")?
            .iter()
            .flat_map(|folders| folders.split(':'))
            .map(Str::from)
            .collect(),
        has_status: declared.flag("hasstatus")?.unwrap_or(true),
        has_restart: declared.flag("hasrestart")?,
    };
    let ensure = declared.choice("ensure", &["running", "stopped", "true", "false"])?;
    let ensure = ensure.map(|word| {
        if matches!(word, "running" | "true") {
            "running"
        } else {
            "stopped"
        }
    });
    let enable = declared.choice("enable", &["true", "false", "mask"])?;
    if let Some(provider) = provided::foreign(declared, cx)? {
        return Ok(foreign::service(wanted.name, ensure, enable, provider));
    }
    let named = declared.text("provider")?;
    // A name must not look like an option. Units such as -.mount are let through, since systemctl
    // is told where its options end.
    if !wanted.name.starts_with("-.") {
        declared.operand("name")?;
    }
    let provider = PROVIDERS
        .into_iter()
        .find(|provider| Some(provider.name) == named.as_deref());
    Ok(Box::new(Service {
        wanted,
        ensure,
        enable,
        provider,
        enabled: None,
    }))
}

fn default_provider(cx: &Context) -> &'static Provider {
    PROVIDERS
        .into_iter()
        .find(|provider| (provider.why_unsuitable)(cx).is_none())
        .unwrap_or(&processes::BASE)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(default_provider(cx)
        .manager
        .names(cx)?
        .iter()
        .map(|name| Declaration::new("service", name))
        .collect())
}

fn properties(ensure: Option<&str>, enable: Option<&str>) -> Vec<Property> {
    [("ensure", ensure), ("enable", enable)]
        .into_iter()
        .filter_map(|(name, value)| Some(Property::new(name, value?)))
        .collect()
}

/// A service that has just been started need not be restarted by a refresh.
fn announcement(change: Change) -> Announcement {
    let event = match change.should() {
        "running" => "service_started",
        "stopped" => "service_stopped",
        "true" => "service_enabled",
        _ => "service_disabled",
    };
    Announcement {
        event_name: Some(event.into()),
        cancels_refresh: change.should() == "running",
        ..Announcement::default()
    }
}

impl Service {
    fn manager(&self) -> &'static dyn Manager {
        self.provider.unwrap_or(&processes::BASE).manager
    }

    fn command(&self, action: Action) -> Result<Option<Command>> {
        match &self.wanted.commands[action as usize] {
            Some(own) => Ok(Some(own.clone())),
            None => self.manager().command(action, &self.wanted),
        }
    }

    fn is_running(&self, cx: &Context) -> Result<bool> {
        match self.command(Action::Status)? {
            Some(command) if self.wanted.commands[Action::Status as usize].is_some() => {
                Ok(command.run(cx)?.is_success())
            }
            Some(command) => self.manager().is_active(&command.run(cx)?),
            None => Ok(processes::find(&self.wanted, cx)?.is_some()),
        }
    }

    /// Starts, stops or restarts the service. A failure comes with the service's recent log.
    fn act(&self, action: Action, cx: &Context) -> Result<()> {
        if action != Action::Stop {
            self.manager().prepare(action, &self.wanted, cx)?;
        }
        let outcome = match (self.command(action)?, action) {
            (Some(command), _) => command.succeed(cx).and(Ok(())),
            (None, Action::Restart) => {
                self.act(Action::Stop, cx)?;
                return self.act(Action::Start, cx);
            }
            (None, Action::Stop) => processes::stop(&self.wanted, cx),
            (None, _) => Err(error!(
                "a service without a manager needs a start command or a binary"
            )),
        };
        outcome.map_err(
            |problem| match self.manager().recent_log(&self.wanted, cx) {
                Some(log) => error!("{problem}\n{log}"),
                None => problem,
            },
        )
    }

    fn is_enabled_as(&self, state: &str) -> bool {
        match self.enabled {
            None => true,
            Some("fixed") => state != "mask",
            Some("mask") => state != "true",
            Some(enabled) => enabled == state,
        }
    }
}

impl Instance for Service {
    fn claim(&self) -> Claim {
        Claim::Nothing
    }

    fn name(&self) -> Option<Str> {
        Some(self.wanted.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        self.provider.map(|provider| provider.name)
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        let provider = self.provider.get_or_insert_with(|| default_provider(cx));
        Ok((provider.why_unsuitable)(cx))
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(properties(self.ensure, self.enable))
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        Ok(match property {
            "ensure" if self.is_running(cx)? => "running".into(),
            "ensure" => "stopped".into(),
            "enable" => {
                self.enabled = self.manager().enabled(&self.wanted, cx)?;
                let shown = |state| match state {
                    "fixed" => "true",
                    "mask" if self.enable.is_some_and(|wanted| wanted != "mask") => "false",
                    state => state,
                };
                self.enabled.map(shown).into()
            }
            _ => Value::Undef,
        })
    }

    fn in_sync(&mut self, change: Change, _cx: &Context) -> Result<bool> {
        Ok(if change.property == "enable" {
            self.is_enabled_as(change.should())
        } else {
            change.current == change.desired
        })
    }

    fn announce(&mut self, change: Change, _cx: &Context) -> Result<Announcement> {
        Ok(announcement(change))
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        if change.property == "ensure" {
            let action = match change.should() {
                "running" => Action::Start,
                _ => Action::Stop,
            };
            self.act(action, cx)?;
            // When ensure changes, enable gets no sync of its own, so it is done here.
            if self.enable.is_some() {
                self.retrieve("enable", cx)?;
            }
        }
        match self.enable.filter(|state| !self.is_enabled_as(state)) {
            // The tools that enable a service rewrite files that all services share.
            Some(state) => {
                cx.with_cache(|_: &mut Enabling| self.manager().enable(state, &self.wanted, cx))
            }
            None => Ok(()),
        }
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if self.is_running(cx)? {
            self.act(Action::Restart, cx)
        } else {
            Ok(())
        }
    }
}
