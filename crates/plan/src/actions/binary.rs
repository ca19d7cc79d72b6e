//! Gets Bunraku's own binary onto a target.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Diagnostic, error};
use bunraku_system::process::LAUNCHER;
use sha2::{Digest, Sha256};

use super::{Glibc, Job, text};
use crate::transport::archive::file_error;
use crate::transport::{Output, Script, quote};
use crate::{Failure, Fallible};

/// The exit status by which the script says that the cache lacks the binary.
const MISSING: i32 = 90;
/// The one by which it says that the binary is there, and does not run.
const UNFIT: i32 = 91;
/// Prints the path of a Bunraku or a Puppet that is installed on the target.
const FIND_INSTALLED: &str = concat!(
    r#"for each in bunraku /opt/puppetlabs/bin/puppet puppet; do "#,
    r#"if "$each" --version >/dev/null 2>&1 </dev/null; then "#,
    r#"command -v "$each"; exit; fi; done; exit 1"#,
);
const CURE: &str = "set the target's option 'bunraku-path' to a binary that is there, or \
                    'bunraku-binary' to a file here that runs there";

/// A file to send to targets.
pub(crate) struct Binary {
    /// SHA-256, in hexadecimal.
    pub digest: String,
    pub bytes: Vec<u8>,
}

impl Binary {
    pub fn new(bytes: Vec<u8>) -> Self {
        let digest = hex::encode(Sha256::digest(&bytes));
        Self { digest, bytes }
    }
}

fn failure(error: Diagnostic) -> Failure {
    Failure::of("bolt/apply-error", error.hint(CURE))
}

/// Makes the user's cache, and refuses one that another user could have filled.
const MAKE_CACHE: &str = concat!(
    r#"mkdir -p "$folder" && chmod 700 "$cache" "$folder" && [ -O "$cache" ] "#,
    r#"&& [ ! -L "$cache" ] || { echo "$cache is not private" >&2; exit 1; }"#,
);

/// Puts the script's input into the cache, if all of it arrives.
const RECEIVE: &str = concat!(
    r#"new=$(mktemp "$folder/new.XXXXXXXXXX") || exit; trap 'rm -f "$new"' EXIT; "#,
    r#"cat >"$new" && whole "$new" && chmod 700 "$new" && mv -f "$new" "$folder/bunraku" "#,
    r#"|| { echo "it did not arrive whole" >&2; exit 1; }"#,
);

/// Moves the unpacked files into the cache, each in one step, as another run may be using them.
const RECEIVE_ALL: &str = concat!(
    r#"whole "$work/files" || { echo "its libraries did not arrive whole" >&2; exit 1; }; "#,
    r#"for each in "$work/files"/*; do new=$(mktemp "$folder/new.XXXXXXXXXX") || exit; "#,
    r#"cat "$each" >"$new" && chmod 700 "$new" && mv -f "$new" "$folder/${each##*/}" "#,
    r#"|| { rm -f "$new"; exit 1; }; done"#,
);

/// Runs `middle` where `$folder` is the cache's folder of that name, and the function `whole` has
/// that body. Then prints the path of `program` in it, if that runs.
fn cache_script(folder: &str, program: &str, whole: &str, middle: &str) -> Script {
    Script::default()
        .followed_by(r#"umask 077; cache="${XDG_CACHE_HOME:-$HOME/.cache}/bunraku""#)
        .followed_by(format!(r#"folder="$cache/"{}"#, quote(folder)))
        .followed_by(MAKE_CACHE)
        .followed_by(format!("whole() {{ {whole}; }}"))
        .followed_by(middle)
        .followed_by(format!(
            r#""$folder/{program}" --version >/dev/null || exit {UNFIT}"#
        ))
        .followed_by(format!(r#"printf %s "$folder/{program}""#))
}

impl Job<'_> {
    /// The path of a Bunraku that runs on the target, as the user of this job.
    pub(super) fn binary(&self) -> Fallible<String> {
        if let Some(path) = self.connection.option("bunraku-path") {
            return Ok(path.into());
        }
        let user = self.connection.user(self.options.run_as.as_ref());
        if let Some(known) = self.connection.binaries.lock().get(&user) {
            return Ok(known.clone());
        }
        let file = match self.connection.option("bunraku-binary") {
            Some(file) => self.session.project.folder.join(file.as_str()),
            None => std::env::current_exe()
                .map_err(|cause| error!("cannot tell where Bunraku's own binary is: {cause}"))?,
        };
        let path = if self.sees_our_files() {
            file.to_string_lossy().into_owned()
        } else {
            self.provide(&file)?
        };
        self.connection.binaries.lock().insert(user, path.clone());
        Ok(path)
    }

    /// Whether the job runs on this machine, as a user who can read all that we can.
    pub(super) fn sees_our_files(&self) -> bool {
        let user = self.connection.user(self.options.run_as.as_ref());
        self.connection.is_local() && user.is_none_or(|user| user == "root")
    }

    /// The cache is private to the user, and a binary in it is run only if its digest is right.
    fn send(&self, binary: &Binary) -> Fallible<Output> {
        let sum = quote(&format!("{}  -", binary.digest));
        let whole = format!(r#"[ -f "$1" ] && [ "$(sha256sum <"$1")" = {sum} ]"#);
        let script = |middle| cache_script(&binary.digest, "bunraku", &whole, middle);
        let check = format!(r#"whole "$folder/bunraku" || exit {MISSING}"#);
        let output = self.execute(&script(&check), &[])?;
        if output.status != MISSING {
            return Ok(output);
        }
        self.execute(&script(RECEIVE), &binary.bytes)
    }

    /// As [`Self::send`], for the libraries of a binary that is there.
    fn send_glibc(&self, binary: &Binary, glibc: &Glibc) -> Fallible<Output> {
        let folder = format!("{}/{}", binary.digest, glibc.folder_name());
        let sums = quote(&glibc.sums());
        let whole = format!(r#"(cd "$1" && printf %s {sums} | sha256sum -c) >/dev/null 2>&1"#);
        let script = |middle| cache_script(&folder, LAUNCHER, &whole, middle);
        let check = format!(r#"whole "$folder" || exit {MISSING}"#);
        let output = self.execute(&script(&check), &[])?;
        if output.status != MISSING {
            return Ok(output);
        }
        self.execute_with_files(glibc.archive()?, &script(RECEIVE_ALL), None)
    }

    /// Tries `file` alone, then with this machine's glibc, and then what is installed there.
    fn provide(&self, file: &Path) -> Fallible<String> {
        let binary = self.read_once(file)?;
        let mut output = self.send(&binary)?;
        let is_too_old = output.status == UNFIT && text(&output.stderr).contains("GLIBC_");
        // Another binary may be for another machine than this one's libraries are.
        if is_too_old && self.connection.option("bunraku-binary").is_none() {
            match self.session.glibc.get_or_init(|| Glibc::of(file)) {
                Ok(glibc) => output = self.send_glibc(&binary, glibc)?,
                Err(error) => self.session.warn_once(error.clone()),
            }
        }
        if output.status == 0 {
            return Ok(text(&output.stdout));
        }
        let cause = text(&output.stderr);
        let mut error = error!(
            "Bunraku's binary cannot run on {}: {}",
            self.target,
            cause.trim()
        );
        if is_too_old {
            error = error.hint("packaging/build-release.sh builds one for glibc 2.28 and later");
        }
        if output.status == UNFIT {
            let installed = self.execute(&Script::default().followed_by(FIND_INSTALLED), &[])?;
            if installed.status == 0 {
                let path = text(&installed.stdout).trim_end().to_owned();
                self.session
                    .log
                    .warn(error.hint(format!("{path} is used there instead")));
                return Ok(path);
            }
        }
        Err(failure(error))
    }

    fn read_once(&self, file: &Path) -> Fallible<Arc<Binary>> {
        let mut binaries = self.session.binaries.lock();
        if let Some(known) = binaries.get(file) {
            return Ok(known.clone());
        }
        let bytes = std::fs::read(file).map_err(|cause| file_error("read", file, &cause))?;
        let binary = Arc::new(Binary::new(bytes));
        binaries.insert(file.into(), binary.clone());
        Ok(binary)
    }
}
