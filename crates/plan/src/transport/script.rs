//! Shell scripts for a target. They travel on standard input, so nothing in them shows in a list of
//! processes.

use bunraku_base::{Result, bail};

use super::archive::Packed;

/// What runs on the target: it says that it has started, then reads and runs one line. The rest of
/// the input is the script's. There is no quote in it that a login shell could read differently.
pub(super) const RUNNER: &str = concat!(
    r#"printf @bunraku-runs@; NL=$(printf "\n."); NL=${NL%.}; "#,
    r#"IFS= read -r script && eval "$script""#,
);
/// What [`RUNNER`] prints. Whatever comes before it is from a login script or from `sudo`.
pub(super) const RUNS: &[u8] = b"@bunraku-runs@";
/// Printed before any `sudo`.
pub(super) const CONNECTED: &str = "@bunraku-connected@";

/// One word for a POSIX shell, whatever the text holds.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A terminal is made on the target, by `script`, and not by `ssh -t`. That would merge the
/// streams, and change the bytes of files on their way.
const NEEDS_SCRIPT: &str = concat!(
    r#"command -v script >/dev/null || "#,
    r#"{ echo "a terminal needs the program script, of util-linux" >&2; exit 127; }"#,
);

/// A command that has a terminal to open, and keeps its three streams.
pub(super) fn with_controlling_terminal(command: &str) -> String {
    let inner = quote(&format!("exec {command} <&3 >&4 2>&5 3<&- 4>&- 5>&-"));
    let streams = "3<&0 4>&1 5>&2 </dev/null >/dev/null";
    let outer = format!("{NEEDS_SCRIPT}; SHELL=/bin/sh script -qec {inner} /dev/null {streams}");
    format!("sh -c {}", quote(&outer))
}

/// Statements on one line.
#[derive(Default)]
pub(crate) struct Script(String);

impl Script {
    /// `code` is ours, and anything from the user in it has been through [`quote`].
    pub fn followed_by(mut self, code: impl AsRef<str>) -> Self {
        self.0 += code.as_ref();
        self.0 += "; ";
        self
    }

    /// Makes a private folder `$work`, and unpacks the input, which is `files`, in `$work/files`.
    /// With `cleans`, the folder is removed at the end.
    pub fn unpacking(files: &Packed, tmpdir: Option<&str>, cleans: bool) -> Self {
        let parent = tmpdir.map_or_else(|| r#""${TMPDIR:-/tmp}""#.into(), quote);
        let make_folder = format!("work=$(mktemp -d {parent}/bunraku.XXXXXXXXXX) || exit");
        let mut script = Self::default().followed_by(make_folder);
        if cleans {
            script = script.followed_by(r#"trap 'rm -rf "$work"' EXIT; trap exit HUP INT TERM"#);
        }
        script
            .followed_by(r#"mkdir "$work/files" || exit"#)
            .followed_by(files.unpack_code())
    }

    /// Runs `program`, and gives it `input`, which is a word of the shell.
    pub fn running(self, program: &str, input: Option<&str>) -> Self {
        self.followed_by(match input {
            Some(input) => format!("printf %s {input} | {program}"),
            None => format!("{program} </dev/null"),
        })
    }

    /// As [`Self::running`], and the program prints to a terminal. Without `input`, it reads from
    /// that too.
    pub fn running_on_terminal(self, program: &str, input: Option<&str>) -> Self {
        let redirection = if input.is_some() { " <&3" } else { "" };
        let line = quote(&format!("{program}{redirection} 3<&-"));
        // In a variable, since an argument would show in a list of processes.
        let start = concat!(
            r#"{ SHELL=/bin/sh script -qec 'SHELL=$BUNRAKU_SHELL; eval "$BUNRAKU_LINE"' "#,
            "/dev/null </dev/null; } 3<&0",
        );
        self.followed_by(NEEDS_SCRIPT)
            .followed_by(format!(
                r#"export work BUNRAKU_SHELL="${{SHELL-}}" BUNRAKU_LINE={line}"#
            ))
            .followed_by(format!("printf %s {} | {start}", input.unwrap_or("''")))
    }

    /// This script, and then another.
    pub fn before(mut self, other: &Self) -> Self {
        self.0 += &other.0;
        self
    }

    pub fn export(self, name: &str, value: &str) -> Result<Self> {
        if name.is_empty()
            || name.starts_with(|first: char| first.is_ascii_digit())
            || !name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            bail!("'{name}' cannot be the name of an environment variable");
        }
        Ok(self.followed_by(format!("export {name}={}", quote(value))))
    }

    /// The script as one line. A line break can only be inside a quoted word, where `$NL` stands in
    /// for it.
    pub(super) fn line(&self) -> Result<String> {
        if self.0.contains('\0') {
            bail!("a command, argument or variable cannot hold a NUL character");
        }
        Ok(self.0.replace('\n', r#"'"$NL"'"#) + "\n")
    }
}
