//! A program to run. Arguments go to it as they are; only [`Command::line`] involves a shell.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use bunraku_base::{Diagnostic, Level, Result, Str, error};

use crate::Context;

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub(super) words: Vec<OsString>,
    pub(super) environment: Vec<(OsString, OsString)>,
    pub(super) input: Option<Vec<u8>>,
    pub directory: Option<Str>,
    pub user: Option<Str>,
    pub group: Option<Str>,
    pub umask: Option<u32>,
    pub timeout: Option<Duration>,
    /// Otherwise the locale is C, so that the output can be parsed.
    pub keeps_locale: bool,
    /// Otherwise errors are mixed into the output.
    pub separates_errors: bool,
    /// The words appear in no message.
    pub is_secret: bool,
    shown: Option<String>,
}

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended the program.
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub errors: Vec<u8>,
}

impl Output {
    pub fn is_success(&self) -> bool {
        self.status == Some(0)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn ending(&self) -> String {
        self.status.map_or_else(
            || "was ended by a signal".into(),
            |status| format!("exited with {status}"),
        )
    }
}

impl Command {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self::default().arg(program)
    }

    /// A program and its arguments.
    pub fn of(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::default().args(words)
    }

    /// A command line that the manifest's author wrote. As in Ruby, only shell syntax brings in the shell.
    pub fn line(line: &str) -> Self {
        const SHELL_WORDS: &str = "! . : alias bg break case cd command continue do done elif else esac eval exec exit \
            export fc fg fi for getopts hash if in jobs read readonly return set shift then times trap type ulimit \
            umask unalias unset until wait while";
        let words = || line.split([' ', '\t']).filter(|word| !word.is_empty());
        let first = words().next().unwrap_or_default();
        let needs_shell = line.contains(|letter| "*?{}[]<>()~&|\\$;'`\"\n#".contains(letter))
            || first
                .split('/')
                .next()
                .is_some_and(|start| start.contains('='))
            || SHELL_WORDS.split(' ').any(|word| word == first);
        Self {
            shown: Some(line.into()),
            ..if needs_shell {
                Self::shell(line)
            } else {
                Self::of(words())
            }
        }
    }

    pub fn shell(line: &str) -> Self {
        Self {
            shown: Some(line.into()),
            ..Self::of(["/bin/sh", "-c", line])
        }
    }

    /// `text` as one word of a shell command.
    pub fn quote(text: &str) -> String {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter);
        if !text.is_empty() && text.chars().all(is_plain) {
            text.into()
        } else {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
    }

    /// These settings, with the words of `other`.
    pub fn running(self, other: Self) -> Self {
        Self {
            words: other.words,
            shown: other.shown,
            ..self
        }
    }

    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Self {
        self.words.push(word.as_ref().into());
        self
    }

    pub fn args(mut self, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.words
            .extend(words.into_iter().map(|word| word.as_ref().into()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            input: Some(bytes.into()),
            ..self
        }
    }

    pub fn secret(self, is_secret: bool) -> Self {
        Self { is_secret, ..self }
    }

    pub fn shown(&self) -> String {
        match &self.shown {
            _ if self.is_secret => "[command redacted]".into(),
            Some(line) => line.clone(),
            None => self
                .words
                .iter()
                .map(|word| word.to_string_lossy())
                .collect::<Vec<_>>()
                .join(" "),
        }
    }

    /// Fails only if the program can't start or runs out of time.
    pub fn run(&self, cx: &Context) -> Result<Output> {
        cx.say(Level::Debug, format_args!("running '{}'", self.shown()));
        self.execute(&cx.options.path)
    }

    /// Like [`Self::run`], outside a transaction. `path` is where programs are looked for.
    pub fn execute(&self, path: &str) -> Result<Output> {
        super::process::execute(self, path)
            .map_err(|cause| error!("cannot run '{}': {cause}", self.shown()))
    }

    /// The output of a program that must succeed.
    pub fn succeed(&self, cx: &Context) -> Result<String> {
        self.require_success(self.run(cx)?)
    }

    pub fn require_success(&self, output: Output) -> Result<String> {
        if output.is_success() {
            Ok(output.text())
        } else {
            Err(self.failure(&output))
        }
    }

    pub fn failure(&self, output: &Output) -> Diagnostic {
        let said = [output.bytes.as_slice(), &output.errors].concat();
        let said = if self.is_secret {
            "[output redacted]".into()
        } else {
            String::from_utf8_lossy(&said)
        };
        let colon = if said.trim().is_empty() { "" } else { ": " };
        error!(
            "'{}' {}{colon}{}",
            self.shown(),
            output.ending(),
            said.trim()
        )
    }

    /// Runs a program whose output will be parsed, so its complaints are kept apart.
    pub fn query(self, cx: &Context) -> Result<Output> {
        Self {
            separates_errors: true,
            ..self
        }
        .run(cx)
    }

    /// Like [`Self::query`], and the program must succeed.
    pub fn answer(self, cx: &Context) -> Result<String> {
        Self {
            separates_errors: true,
            ..self
        }
        .succeed(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(command: Command) -> String {
        command.execute("/usr/bin:/bin").unwrap().text()
    }

    #[test]
    fn data_reaches_no_shell_unquoted() {
        let nasty = "a b'; echo $HOME `id` \"*\n";
        assert_eq!(output(Command::of(["printf", "%s", nasty])), nasty);
        assert_eq!(
            output(Command::line(&format!(
                "printf %s {}",
                Command::quote(nasty)
            ))),
            nasty
        );
    }

    #[test]
    fn a_slow_program_is_stopped_and_a_daemon_is_not_waited_for() {
        let slow = Command {
            timeout: Some(Duration::from_millis(20)),
            ..Command::line("sleep 1000")
        };
        assert!(
            slow.execute("/usr/bin:/bin")
                .unwrap_err()
                .message()
                .contains("timeout")
        );
        let daemon = output(Command::line("sleep 1000 & echo $!"));
        assert!(
            Command::shell(&format!("kill {daemon}"))
                .execute("/bin")
                .unwrap()
                .is_success()
        );
    }

    #[test]
    fn another_user_keeps_none_of_our_groups() {
        let command = Command {
            user: Some("4242".into()),
            group: Some("4343".into()),
            ..Command::line("id -G")
        };
        match command.execute("/usr/bin:/bin") {
            Ok(output) => assert_eq!(output.text(), "4343\n"),
            Err(refusal) => assert!(
                !super::super::accounts::is_root() && refusal.message().contains("only root")
            ),
        }
    }
}
