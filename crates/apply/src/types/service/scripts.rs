//! Init scripts: bare, and with Debian's or Red Hat's tools for starting at boot.

use std::path::Path;

use bunraku_base::{Result, Str, bail, str_format};
use bunraku_system::{Command, is_executable};

use super::manager::{Action, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

const FOLDER: &str = "/etc/init.d";

pub enum Scripts {
    Init,
    Debian,
    RedHat,
}

/// Whether the script starts in each of the ordinary run levels.
fn has_start_links(name: &str) -> bool {
    let name = name.strip_suffix(".service").unwrap_or(name);
    glob::glob(&format!("/etc/rc*.d/S??{}", glob::Pattern::escape(name)))
        .is_ok_and(|links| links.count() >= 4)
}

pub fn is_enabled_on_debian(name: &str, cx: &Context) -> Result<bool> {
    let question = Command::of(["invoke-rc.d", "--quiet", "--query", name, "start"]);
    Ok(match question.run(cx)?.status() {
        Some(104 | 106) => true,
        // A policy forbids the start, or can't tell.
        Some(101 | 105) => has_start_links(name),
        _ => false,
    })
}

fn is_enabled_by_chkconfig(name: &str, cx: &Context) -> Result<bool> {
    let output = Command::of(["chkconfig", name]).run(cx)?;
    // SUSE's chkconfig always succeeds, and prints its answer.
    let says_yes = |line: &str| {
        line.split_whitespace()
            .nth(1)
            .is_some_and(|state| matches!(state, "on" | "B"))
    };
    Ok(output.is_success()
        && (cx.fact("os.family") != "Suse" || output.text().lines().any(says_yes)))
}

pub fn script_names() -> Vec<String> {
    const NOT_SERVICES: &[&str] = &[
        "boot",
        "functions",
        "functions.sh",
        "halt",
        "killall",
        "linuxconf",
        "rc",
        "rcS",
        "reboot",
        "reboot.sh",
        "shutdown.sh",
        "single",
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
        if !wanted.script_supports(action) {
            return Ok(None);
        }
        Ok(Some(match (self, action) {
            (Self::RedHat, _) | (Self::Debian, Action::Status) => {
                Command::of(["service", wanted.operand()?, action.name()])
            }
            _ => Command::of([&find_script(wanted)?, action.name()]),
        }))
    }

    fn enabled(&mut self, wanted: &Wanted, cx: &Context) -> Result<Str> {
        let is_enabled = match self {
            Self::Init => bail!("the provider init has no say in booting"),
            Self::RedHat => is_enabled_by_chkconfig(wanted.operand()?, cx)?,
            Self::Debian => is_enabled_on_debian(wanted.operand()?, cx)?,
        };
        Ok(str_format!("{is_enabled}"))
    }

    fn enable(&mut self, state: &str, wanted: &Wanted, cx: &Context) -> Result<()> {
        let name = wanted.operand()?;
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
