//! Shell scripts for a target. They travel on standard input, so nothing in them shows in a list of
//! processes.

use std::fmt::Write;

use bunraku_base::{Result, bail};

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

/// Statements on one line.
#[derive(Default)]
pub(crate) struct Script(String);

impl Script {
    /// `code` is ours, and anything from the user in it has been through [`quote`].
    pub fn followed_by(mut self, code: impl AsRef<str>) -> Self {
        write!(self.0, "{}; ", code.as_ref()).ok();
        self
    }

    /// Makes a private folder `$work`, which is removed at the end, and unpacks the input there.
    pub fn with_files(self, tmpdir: Option<&str>) -> Self {
        let parent = tmpdir.map_or_else(|| r#""${TMPDIR:-/tmp}""#.into(), quote);
        let make_folder = format!("work=$(mktemp -d {parent}/bunraku.XXXXXXXXXX) || exit");
        self.followed_by(make_folder)
            .followed_by(r#"trap 'rm -rf "$work"' EXIT; trap exit HUP INT TERM"#)
            .followed_by(r#"mkdir "$work/files" && tar -xof - -C "$work/files" || exit"#)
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
