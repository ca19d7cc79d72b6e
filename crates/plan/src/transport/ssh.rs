//! The command line of the system's OpenSSH for a target.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use bunraku_base::{Diagnostic, Result, bail};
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

pub(super) struct Ssh {
    words: Vec<String>,
    host: String,
    askpass: Option<(PathBuf, String)>,
}

fn write_private(path: &Path, text: &str, mode: u32) -> Result<()> {
    let file = std::fs::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|cause| Diagnostic::io("write", path, &cause))
}

impl Ssh {
    /// `stem` starts the names of its files, in a private folder. With `shares`, all commands use one connection.
    pub fn new(options: &Hash, stem: &Path, shares: bool) -> Result<Self> {
        let given = |name| options.get_str(name).filter(|value| !value.is_undef());
        let list = |value: &Value| {
            value
                .flattened()
                .iter()
                .map(Value::to_string)
                .collect::<Vec<_>>()
        };
        let Some(host) = given("host").map(Value::to_string) else {
            bail!("the target has no uri, and no host in its configuration")
        };
        if host.starts_with('-') {
            bail!("'{host}' is not a valid host name");
        }
        if given("tty").is_some_and(Value::is_truthy) {
            bail!("the option 'tty' is not supported");
        }
        let mut settings: Vec<String> = PASSED
            .iter()
            .filter_map(|&(ours, theirs)| {
                Some(format!("{theirs}={}", list(given(ours)?).join(",")))
            })
            .collect();
        match given("host-key-check") {
            Some(Value::Bool(false)) => settings.extend(
                ["StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null"].map(String::from),
            ),
            _ => settings.push("StrictHostKeyChecking=yes".into()),
        }
        let askpass = given("password").map(|password| {
            (
                stem.with_extension("askpass"),
                password.unwrapped().to_string(),
            )
        });
        match &askpass {
            Some((program, _)) => {
                write_private(
                    program,
                    "#!/bin/sh\nprintf '%s\\n' \"$BUNRAKU_SSH_PASSWORD\"\n",
                    0o700,
                )?;
                settings.push("NumberOfPasswordPrompts=1".into());
            }
            None => settings.push("BatchMode=yes".into()),
        }
        if shares {
            settings.extend([
                "ControlMaster=auto".into(),
                "ControlPersist=120".into(),
                format!("ControlPath=\"{}\"", stem.display()),
            ]);
        }
        let mut words = given("ssh-command").map_or_else(
            || vec!["ssh".into()],
            |command| {
                list(command)
                    .iter()
                    .flat_map(|part| {
                        part.split_whitespace()
                            .map(String::from)
                            .collect::<Vec<_>>()
                    })
                    .collect()
            },
        );
        words.extend(
            settings
                .iter()
                .map(String::as_str)
                .chain(DEFAULTS)
                .map(|setting| format!("-o{setting}")),
        );
        words.extend(
            given("user")
                .into_iter()
                .flat_map(|user| ["-l".into(), user.to_string()]),
        );
        words.extend(
            given("load-config")
                .filter(|loads| !loads.is_truthy())
                .map(|_| "-F/dev/null".into()),
        );
        if let Some(key) = given("private-key") {
            let path = key
                .get("key-data")
                .map_or_else(|| key.to_string().into(), |_| stem.with_extension("key"));
            key.get("key-data").map_or(Ok(()), |data| {
                write_private(
                    &path,
                    &format!("{}\n", data.unwrapped().to_string().trim_end()),
                    0o600,
                )
            })?;
            words.extend(["-i".into(), path.to_string_lossy().into_owned()]);
        }
        Ok(Self {
            words,
            host,
            askpass,
        })
    }

    /// `flags` stand before the host.
    pub fn command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(self.words.first().map_or("ssh", String::as_str));
        command
            .args(self.words.iter().skip(1))
            .args(flags)
            .arg("--")
            .arg(&self.host);
        if let Some((program, password)) = &self.askpass {
            command
                .env("SSH_ASKPASS", program)
                .env("SSH_ASKPASS_REQUIRE", "force")
                .env("BUNRAKU_SSH_PASSWORD", password);
        }
        command
    }
}
