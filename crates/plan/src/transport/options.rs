//! The options of each transport, and the check of a target's against them.

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_value::{Hash, Value};

/// Those of every transport that starts a shell. A target's URI gives the first four.
const COMMON: &[&str] = &[
    "host",
    "port",
    "user",
    "password",
    "transport",
    "run-as",
    "run-as-command",
    "sudo-password",
    "sudo-executable",
    "tmpdir",
    "cleanup",
    "interpreters",
    "bunraku-path",
    "bunraku-binary",
];

const SSH: &[&str] = &[
    "private-key",
    "host-key-check",
    "connect-timeout",
    "proxyjump",
    "load-config",
    "ssh-command",
    "batch-mode",
    "tty",
    "login-shell",
    "encryption-algorithms",
    "host-key-algorithms",
    "kex-algorithms",
    "mac-algorithms",
    // There is no need of these: SSH is always the system's, and files travel on its input.
    "native-ssh",
    "copy-command",
    "disconnect-timeout",
    "extensions",
];

/// Those that start a shell, each with its own options.
const TRANSPORTS: [(&str, &[&str]); 5] = [
    ("ssh", SSH),
    ("local", &["bundled-ruby", "extensions"]),
    ("docker", &["service-url", "shell-command", "tty"]),
    ("podman", &["shell-command", "tty"]),
    ("lxd", &["remote", "shell-command", "tty"]),
];

/// A wrong value of one of these would be taken for its opposite.
const SWITCHES: [&str; 6] = [
    "host-key-check",
    "load-config",
    "batch-mode",
    "tty",
    "cleanup",
    "bundled-ruby",
];

pub(super) fn given<'a>(options: &'a Hash, name: &str) -> Option<&'a Value> {
    options.get_str(name).filter(|value| !value.is_undef())
}

pub(super) fn text(options: &Hash, name: &str) -> Option<String> {
    given(options, name).map(|value| value.unwrapped().to_string())
}

/// For a switch that is on by default.
pub(crate) fn is_off(options: &Hash, name: &str) -> bool {
    options.get_str(name) == Some(&Value::Bool(false))
}

/// The name of the machine or container, which no program may take for a flag.
pub(super) fn host(options: &Hash) -> Result<String> {
    let Some(host) = text(options, "host") else {
        bail!("the target has no uri, and no host in its configuration")
    };
    if host.starts_with('-') {
        bail!("'{host}' is not a valid host name");
    }
    Ok(host)
}

/// An inventory's `config` in which each transport has those of `options` that it takes.
pub fn config_for_all_transports(options: &Hash) -> Hash {
    let mut config = Hash::default();
    for (transport, own) in TRANSPORTS {
        let known = [COMMON, own].concat();
        let mut taken = options.clone();
        taken
            .make_mut()
            .retain(|name, _| known.contains(&name.as_str().unwrap_or_default()));
        if !taken.is_empty() {
            config.insert(transport, taken);
        }
    }
    config
}

/// Fails for an option that can't be followed. Gives a warning for each that has no effect.
pub(crate) fn check(options: &Hash) -> Result<Vec<Diagnostic>> {
    let transport = text(options, "transport").unwrap_or_default();
    let Some((_, own)) = TRANSPORTS.into_iter().find(|(name, _)| *name == transport) else {
        return Ok(Vec::new());
    };
    for name in SWITCHES {
        if let Some(value) = given(options, name)
            && value.as_bool().is_none()
        {
            let found = value.described();
            bail!("the option '{name}' must be true or false, not {found}");
        }
    }
    if text(options, "login-shell").as_deref() == Some("powershell") {
        bail!(
            "the option 'login-shell: powershell' is not supported: a target needs a POSIX shell"
        );
    }
    let known = [COMMON, own].concat();
    let names = options.keys().map(Value::to_string);
    let unknown = names.filter(|name| !known.contains(&name.as_str()));
    let warning = |name: String| {
        error!("the option '{name}' of the transport {transport} has no effect")
            .suggest(&name, &known)
    };
    Ok(unknown.map(warning).collect())
}
