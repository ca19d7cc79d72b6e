//! The files and programs that facts come from. Tests give it another root.

use std::io::{Error, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal};

const SYSTEM_FOLDERS: [&str; 3] = ["/sbin", "/usr/sbin", "/opt/puppetlabs/puppet/bin"];

#[derive(Clone)]
pub(crate) struct Machine {
    pub root: PathBuf,
    pub timeout: Duration,
    /// Where a cloud's metadata service answers. Without it none is asked.
    pub metadata_url: Option<String>,
}

impl Machine {
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path.trim_start_matches('/'))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Empty if the file cannot be read.
    pub fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(path)).unwrap_or_default()).into_owned()
    }

    /// The text without the blanks around it, unless there is none.
    pub fn word(&self, path: &str) -> Option<String> {
        Some(self.text(path).trim().to_owned()).filter(|word| !word.is_empty())
    }

    pub fn number(&self, path: &str) -> Option<i64> {
        self.word(path)?.parse().ok()
    }

    pub fn dmi(&self, name: &str) -> Option<String> {
        self.word(&format!("/sys/class/dmi/id/{name}"))
    }

    /// The names in a folder, sorted.
    pub fn list(&self, path: &str) -> Vec<String> {
        let entries = self.path(path).read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    }

    /// Never from a relative folder, where anyone may have put a program.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        let search = std::env::var("PATH").unwrap_or_default();
        let folders = search
            .split(':')
            .filter(|folder| folder.starts_with('/'))
            .chain(SYSTEM_FOLDERS);
        folders
            .map(|folder| self.path(folder).join(program))
            .find(|path| is_program(path))
    }

    /// What the program prints on stdout and stderr, if it is installed and ends well.
    pub fn ask(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let output = run(
            Command::new(self.which(program)?)
                .args(arguments)
                .env("LC_ALL", "C"),
            self.timeout,
        )
        .ok()?;
        output.status.success().then(|| {
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
                .trim()
                .into()
        })
    }
}

pub(crate) fn is_program(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Past the timeout, the program is killed with all that it started.
pub(crate) fn run(command: &mut Command, timeout: Duration) -> std::io::Result<Output> {
    let child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()?;
    let group = Pid::from_child(&child);
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    receiver.recv_timeout(timeout).unwrap_or_else(|_| {
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
        Err(Error::new(
            ErrorKind::TimedOut,
            format!("it ran past the limit of {timeout:?} (fact_timeout)"),
        ))
    })
}

/// The value in the first line of the form `key SEPARATOR value`, without quotes.
pub(crate) fn field<'t>(text: &'t str, key: &str, separator: char) -> Option<&'t str> {
    let value = text.lines().find_map(|line| {
        line.trim_start()
            .strip_prefix(key)?
            .trim_start()
            .strip_prefix(separator)
    })?;
    Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}
