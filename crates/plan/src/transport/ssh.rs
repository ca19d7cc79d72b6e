//! The command line of the system's OpenSSH for a target.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, bail};
use bunraku_system::{Command, write_private};
use bunraku_value::{Hash, Value};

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
}

struct Password {
    /// Where [`ASKPASS`] is.
    askpass: PathBuf,
    text: String,
}

fn given<'a>(options: &'a Hash, name: &str) -> Option<&'a Value> {
    options.get_str(name).filter(|value| !value.is_undef())
}

fn joined(list: &Value, separator: &str) -> String {
    let parts: Vec<_> = list.flattened().iter().map(Value::to_string).collect();
    parts.join(separator)
}

/// What goes after each `-o`. With `socket`, all commands use one connection.
fn settings(options: &Hash, has_password: bool, socket: Option<&Path>) -> Vec<String> {
    let mut settings = Vec::new();
    for (ours, theirs) in PASSED {
        if let Some(value) = given(options, ours) {
            settings.push(format!("{theirs}={}", joined(value, ",")));
        }
    }
    if given(options, "host-key-check") == Some(&Value::Bool(false)) {
        settings.push("StrictHostKeyChecking=no".into());
        settings.push("UserKnownHostsFile=/dev/null".into());
    } else {
        settings.push("StrictHostKeyChecking=yes".into());
    }
    if has_password {
        settings.push("NumberOfPasswordPrompts=1".into());
    } else {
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
fn key_file(key: &Value, stem: &Path) -> Result<String> {
    let Some(data) = key.get("key-data") else {
        return Ok(key.to_string());
    };
    let path = stem.with_extension("key");
    let text = format!("{}\n", data.unwrapped().to_string().trim_end());
    write_private(&path, text.as_bytes(), 0o600)?;
    Ok(path.to_string_lossy().into_owned())
}

impl Ssh {
    /// `stem` starts the names of its files, in a private folder. With `shares`, all commands use
    /// one connection.
    pub fn new(options: &Hash, stem: &Path, shares: bool) -> Result<Self> {
        let Some(host) = given(options, "host").map(Value::to_string) else {
            bail!("the target has no uri, and no host in its configuration")
        };
        if host.starts_with('-') {
            bail!("'{host}' is not a valid host name");
        }
        if given(options, "tty").is_some_and(Value::is_truthy) {
            bail!("the option 'tty' is not supported");
        }
        let password = given(options, "password").map(|password| Password {
            askpass: stem.with_extension("askpass"),
            text: password.unwrapped().to_string(),
        });
        if let Some(password) = &password {
            write_private(&password.askpass, ASKPASS.as_bytes(), 0o700)?;
        }
        let program =
            given(options, "ssh-command").map_or("ssh".into(), |words| joined(words, " "));
        let mut words: Vec<_> = program.split_whitespace().map(String::from).collect();
        let socket = if shares { Some(stem) } else { None };
        for setting in settings(options, password.is_some(), socket) {
            words.push(format!("-o{setting}"));
        }
        if let Some(user) = given(options, "user") {
            words.extend(["-l".into(), user.to_string()]);
        }
        if given(options, "load-config").is_some_and(|loads| !loads.is_truthy()) {
            words.push("-F/dev/null".into());
        }
        if let Some(key) = given(options, "private-key") {
            words.extend(["-i".into(), key_file(key, stem)?]);
        }
        Ok(Self {
            words,
            host,
            password,
        })
    }

    pub fn program(&self) -> &str {
        self.words.first().map_or("ssh", String::as_str)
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
        command
            .env("SSH_ASKPASS", &password.askpass)
            .env("SSH_ASKPASS_REQUIRE", "force")
            .env("BUNRAKU_SSH_PASSWORD", &password.text)
    }
}
