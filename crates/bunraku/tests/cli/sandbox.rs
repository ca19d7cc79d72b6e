//! Runs the binary with all its folders inside a temporary one.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const FOLDER_FLAGS: &str = "--confdir etc --codedir . --vardir var --publicdir var/public \
    --rundir var/run --logdir var/log --ssldir ssl --basemodulepath modules";

/// The status of a program that a signal has ended.
pub const KILLED: i32 = -1;

pub struct Sandbox(TempDir);

/// What a run gave, with the sandbox's path written as `ROOT`.
#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// `etc` is the confdir, and `modules` and `environments` hold code.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        std::fs::create_dir_all(sandbox.path("environments/production")).unwrap();
        for (name, text) in files {
            sandbox.write(name, text);
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn root(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    /// `ROOT` in the text stands for the sandbox. A text that starts with `#!` becomes a program.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text.replace("ROOT", self.root())).unwrap();
        if text.starts_with("#!") {
            self.set_mode(name, 0o755);
        }
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name))
            .unwrap()
            .replace(self.root(), "ROOT")
    }

    /// The permission bits of a file.
    pub fn mode(&self, name: impl AsRef<Path>) -> u32 {
        let metadata = self.0.path().join(name).metadata().unwrap();
        metadata.permissions().mode() & 0o7777
    }

    pub fn set_mode(&self, name: &str, mode: u32) {
        std::fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    /// The binary through a link of this name, with these arguments and no others.
    pub fn program(&self, name: &str, arguments: &[&str]) -> Command {
        let link = self.path(name);
        if !link.exists() {
            symlink(env!("CARGO_BIN_EXE_bunraku"), &link).unwrap();
        }
        let mut command = Command::new(link);
        command
            .current_dir(self.root())
            .env("HOME", self.root())
            .stdin(Stdio::null());
        // On a machine in a cloud, facts would otherwise ask its metadata service.
        command.env("BUNRAKU_NO_CLOUD_FACTS", "1");
        for argument in arguments {
            command.arg(argument.replace("ROOT", self.root()));
        }
        command
    }

    /// `bunraku` with these arguments, and with flags that keep it inside the sandbox.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut all = words(FOLDER_FLAGS);
        all.extend(arguments);
        self.program("bunraku", &all)
    }

    /// Another program than ours, which starts in the sandbox.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.root());
        command
    }

    pub fn finish(&self, command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(self.root(), "ROOT");
        Outcome {
            status: output.status.code().unwrap_or(KILLED),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.finish(&mut self.command(arguments))
    }

    /// Like [`Self::run`], for arguments without spaces.
    pub fn run_line(&self, line: &str) -> Outcome {
        self.run(&words(line))
    }
}

/// The arguments of a command line in which none holds a space.
pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

impl Outcome {
    /// The stdout of a run that must have ended well.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{self:#?}");
        self.stdout
    }

    /// Asserts the status, and that the output holds each of `parts`.
    #[track_caller]
    pub fn says(&self, status: i32, parts: &[&str]) {
        let holds = |part: &&str| self.stdout.contains(part) || self.stderr.contains(part);
        assert!(
            self.status == status && parts.iter().all(holds),
            "expected {status} and {parts:?} in {self:#?}"
        );
    }
}
