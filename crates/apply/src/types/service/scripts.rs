//! Init scripts: bare, and with Debian's or Red Hat's tools for starting at boot.

use std::path::Path;

use bunraku_base::{Result, Str, bail};
use bunraku_system::{Command, is_executable};

use super::{Action, Manager, Provider, Wanted};
use crate::Context;
use crate::execute::Execute;

const FOLDER: &str = "/etc/init.d";

pub const INIT: Provider = Provider {
    name: "init",
    why_unsuitable: |_| {
        if Path::new(FOLDER).is_dir() {
            return None;
        }
        Some(format!("{FOLDER} does not exist"))
    },
    manager: &Scripts::Init,
};
pub const DEBIAN: Provider = Provider {
    name: "debian",
    why_unsuitable: |cx| cx.missing(&["update-rc.d", "invoke-rc.d", "service"]),
    manager: &Scripts::Debian,
};
pub const REDHAT: Provider = Provider {
    name: "redhat",
    why_unsuitable: |cx| cx.missing(&["chkconfig", "service"]),
    manager: &Scripts::RedHat,
};

#[derive(PartialEq)]
enum Scripts {
    Init,
    Debian,
    RedHat,
}

/// Whether the script starts in each of the ordinary run levels.
pub fn has_start_links(name: &str) -> bool {
    glob::glob(&format!("/etc/rc*.d/S??{}", glob::Pattern::escape(name)))
        .is_ok_and(|links| links.count() >= 4)
}

/// Whether the script has the action, going by `hasstatus` and `hasrestart`.
pub fn supports(action: Action, wanted: &Wanted) -> bool {
    match action {
        Action::Status => wanted.has_status,
        Action::Restart => wanted.has_restart == Some(true),
        _ => true,
    }
}

pub fn script_names() -> Vec<String> {
    const NOT_SERVICES: [&str; 7] = [
        "functions",
        "halt",
        "killall",
        "single",
        "reboot",
        "rc",
        "rcS",
    ];
    let scripts = std::fs::read_dir(FOLDER)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| is_executable(&entry.path()));
    let names = scripts.filter_map(|entry| entry.file_name().into_string().ok());
    names
        .filter(|name| !name.starts_with(['.', '-']) && !NOT_SERVICES.contains(&name.as_str()))
        .collect()
}

/// The path of the service's script. A bare name in any folder wins over one with `.sh`.
fn find_script(wanted: &Wanted) -> Result<String> {
    let mut folders: Vec<&str> = wanted.folders.iter().map(Str::as_str).collect();
    if folders.is_empty() {
        folders.push(FOLDER);
    }
    for suffix in ["", ".sh"] {
        for folder in &folders {
            let path = format!("{folder}/{}{suffix}", wanted.name);
            if Path::new(&path).is_file() {
                return Ok(path);
            }
        }
    }
    bail!("there is no init script for {}", wanted.name)
}

impl Manager for Scripts {
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        if !supports(action, wanted) {
            return Ok(None);
        } else if *self != Self::Init {
            return Ok(Some(Command::of(["service", &wanted.name, action.name()])));
        }
        let script = find_script(wanted)?;
        Ok(Some(Command::of([&script, action.name()])))
    }

    fn enabled(&self, wanted: &Wanted, cx: &Context) -> Result<Option<&'static str>> {
        let is_enabled = match self {
            Self::Init => return Ok(None),
            Self::RedHat => Command::of(["chkconfig", &wanted.name])
                .run(cx)?
                .is_success(),
            Self::Debian => match Command::of(["invoke-rc.d", "--query", &wanted.name, "start"])
                .run(cx)?
                .status()
            {
                Some(104 | 106) => true,
                // A policy forbids the start, or can't tell.
                Some(101 | 105) => has_start_links(&wanted.name),
                _ => false,
            },
        };
        Ok(Some(if is_enabled { "true" } else { "false" }))
    }

    fn enable(&self, state: &str, wanted: &Wanted, cx: &Context) -> Result<()> {
        let name = wanted.name.as_str();
        let commands: &[&[&str]] = match (self, state) {
            (Self::Debian, "true") => &[
                &["update-rc.d", "-f", name, "remove"],
                &["update-rc.d", name, "defaults"],
            ],
            (Self::Debian, "false") => &[&["update-rc.d", name, "disable"]],
            (Self::RedHat, "true") => &[&["chkconfig", "--add", name], &["chkconfig", name, "on"]],
            (Self::RedHat, "false") => &[&["chkconfig", "--level", "0123456", name, "off"]],
            _ => bail!("an init script can't have enable => {state}"),
        };
        for words in commands {
            cx.run(words)?;
        }
        Ok(())
    }

    fn names(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(script_names())
    }
}
