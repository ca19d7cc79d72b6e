//! The command line of the system's OpenSSH for a target.

use std::path::{Path, PathBuf};

use bunraku_base::Result;
use bunraku_system::{Command, Isolation, write_private};
use bunraku_value::{Hash, Value};

use super::options::{given, host, is_off};
use crate::Project;

/// The options that go to ssh as they are, by Bolt's name.
const PASSED: [(&str, &str); 7] = [
    ("port", "Port"),
    ("proxyjump", "ProxyJump"),
    ("encryption-algorithms", "Ciphers"),
    ("host-key-algorithms", "HostKeyAlgorithms"),
    ("kex-algorithms", "KexAlgorithms"),
    ("mac-algorithms", "MACs"),
    ("connect-timeout", "ConnectTimeout"),
];

/// For an option that is given twice, ssh takes the first.
const DEFAULTS: [&str; 5] = [
    "ConnectTimeout=10",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    "LogLevel=ERROR",
    "RequestTTY=no",
];

/// Gives ssh the password from the environment, where other users can't read it.
const ASKPASS: &str = "#!/bin/sh\nprintf '%s\\n' \"$BUNRAKU_SSH_PASSWORD\"\n";

pub(super) struct Ssh {
    /// The program, and its options.
    words: Vec<String>,
    host: String,
    password: Option<Password>,
    is_batch: bool,
}

struct Password {
    /// Where [`ASKPASS`] is.
    askpass: PathBuf,
    text: String,
}

/// A list as ssh takes it. Bolt's word `defaults` stands for those that ssh has by itself.
fn setting_value(list: &Value) -> Option<String> {
    let mut parts: Vec<_> = list.flattened().iter().map(Value::to_string).collect();
    let Some(place) = parts.iter().position(|part| part == "defaults") else {
        return Some(parts.join(","));
    };
    parts.remove(place);
    if parts.is_empty() {
        return None;
    }
    Some(format!("+{}", parts.join(",")))
}

/// `ssh-command` is a list of words, or one string of them.
fn program(options: &Hash) -> Vec<String> {
    match given(options, "ssh-command") {
        None => vec!["ssh".into()],
        Some(Value::Array(words)) => words.iter().map(Value::to_string).collect(),
        Some(line) => line
            .to_string()
            .split_whitespace()
            .map(String::from)
            .collect(),
    }
}

/// What goes after each `-o`. With `socket`, all commands use one connection.
fn settings(options: &Hash, has_password: bool, socket: Option<&Path>) -> Vec<String> {
    let mut settings = Vec::new();
    for (ours, theirs) in PASSED {
        if let Some(value) = given(options, ours).and_then(setting_value) {
            settings.push(format!("{theirs}={value}"));
        }
    }
    if is_off(options, "host-key-check") {
        settings.push("StrictHostKeyChecking=no".into());
        settings.push("UserKnownHostsFile=/dev/null".into());
    } else {
        settings.push("StrictHostKeyChecking=yes".into());
    }
    if has_password {
        settings.push("NumberOfPasswordPrompts=1".into());
    } else if !is_off(options, "batch-mode") {
        settings.push("BatchMode=yes".into());
    }
    if let Some(socket) = socket {
        settings.push("ControlMaster=auto".into());
        settings.push("ControlPersist=120".into());
        settings.push(format!("ControlPath=\"{}\"", socket.display()));
    }
    settings.extend(DEFAULTS.map(String::from));
    settings
}

/// The option `private-key` is a path, or holds the key itself, which then goes into a file.
fn key_file(key: &Value, stem: &Path, project: &Project) -> Result<String> {
    let Some(data) = key.get("key-data") else {
        return Ok(project
            .locate(&key.to_string())
            .to_string_lossy()
            .into_owned());
    };
    let path = stem.with_extension("key");
    let text = format!("{}\n", data.unwrapped().to_string().trim_end());
    write_private(&path, text.as_bytes(), 0o600)?;
    Ok(path.to_string_lossy().into_owned())
}

impl Ssh {
    /// `stem` starts the names of its files, in a private folder. With `is_shared`, all commands use
    /// one connection.
    pub fn new(options: &Hash, stem: &Path, project: &Project, is_shared: bool) -> Result<Self> {
        let host = host(options)?;
        let password = given(options, "password").map(|password| Password {
            askpass: stem.with_extension("askpass"),
            text: password.unwrapped().to_string(),
        });
        if let Some(password) = &password {
            write_private(&password.askpass, ASKPASS.as_bytes(), 0o700)?;
        }
        let mut words = program(options);
        let socket = if is_shared { Some(stem) } else { None };
        for setting in settings(options, password.is_some(), socket) {
            words.push(format!("-o{setting}"));
        }
        if let Some(user) = given(options, "user") {
            words.extend(["-l".into(), user.to_string()]);
        }
        if is_off(options, "load-config") {
            words.push("-F/dev/null".into());
        }
        if let Some(key) = given(options, "private-key") {
            words.extend(["-i".into(), key_file(key, stem, project)?]);
        }
        Ok(Self {
            words,
            host,
            password,
            is_batch: !is_off(options, "batch-mode"),
        })
    }

    pub fn program(&self) -> &str {
        self.words.first().map_or("ssh", String::as_str)
    }

    /// Before OpenSSH 8.4, ssh asks `SSH_ASKPASS` only if it has no terminal. Without a terminal it
    /// also fails where it would ask a question that nobody sees.
    pub fn isolation(&self) -> Isolation {
        if self.password.is_some() || !self.is_batch {
            Isolation::Session
        } else {
            Isolation::ProcessGroup
        }
    }

    /// `flags` stand before the host.
    pub fn command(&self, flags: &[&str]) -> Command {
        let command = Command::of(&self.words)
            .args(flags)
            .arg("--")
            .arg(&self.host);
        let Some(password) = &self.password else {
            return command;
        };
        // Before OpenSSH 8.4, ssh also wants a display for that, though it uses none.
        let display = std::env::var_os("DISPLAY").filter(|name| !name.is_empty());
        command
            .env("DISPLAY", display.unwrap_or_else(|| "none".into()))
            .env("SSH_ASKPASS", &password.askpass)
            .env("SSH_ASKPASS_REQUIRE", "force")
            .env("BUNRAKU_SSH_PASSWORD", &password.text)
    }
}
