//! The command line that reaches into a container of Docker, Podman or LXD.

use bunraku_base::{Result, bail};
use bunraku_system::Command;
use bunraku_value::Hash;

use super::options::{host, text};

pub(super) struct Container {
    /// The program and its arguments, up to the shell's `-c`.
    words: Vec<String>,
    /// Docker's `service-url`.
    daemon: Option<String>,
}

impl Container {
    /// `transport` is `docker`, `podman` or `lxd`.
    pub fn new(transport: &str, options: &Hash) -> Result<Self> {
        let name = host(options)?;
        let mut words: Vec<String> = if transport == "lxd" {
            let remote = text(options, "remote").unwrap_or_else(|| "local".into());
            if remote.starts_with('-') {
                bail!("'{remote}' is not a valid name for a remote of LXD");
            }
            let instance = format!("{remote}:{name}");
            ["lxc", "exec", &instance, "--mode", "non-interactive", "--"]
                .map(String::from)
                .into()
        } else {
            [transport, "exec", "--interactive", &name]
                .map(String::from)
                .into()
        };
        let shell = text(options, "shell-command").filter(|shell| !shell.trim().is_empty());
        let shell = shell.as_deref().unwrap_or("sh -c");
        words.extend(shell.split_whitespace().map(String::from));
        Ok(Self {
            words,
            daemon: text(options, "service-url").filter(|_| transport == "docker"),
        })
    }

    pub fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// It takes one more word: a line for the shell.
    pub fn command(&self) -> Command {
        let command = Command::of(&self.words);
        match &self.daemon {
            Some(address) => command.env("DOCKER_HOST", address),
            None => command,
        }
    }
}
