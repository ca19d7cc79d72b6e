//! Gets Bunraku's own binary onto a target.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Diagnostic, error};
use sha2::{Digest, Sha256};

use super::{Job, text};
use crate::session::Binary;

use crate::transport::archive::file_error;
use crate::transport::{Script, quote};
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

/// Runs `middle` where `$folder` is the binary's place in the cache and `whole` checks a file's
/// digest, and then prints the binary's path if it runs.
fn cache_script(digest: &str, middle: &str) -> Script {
    let sum = quote(&format!("{digest}  -"));
    Script::default()
        .followed_by(r#"umask 077; cache="${XDG_CACHE_HOME:-$HOME/.cache}/bunraku""#)
        .followed_by(format!(r#"folder="$cache/"{}"#, quote(digest)))
        .followed_by(MAKE_CACHE)
        .followed_by(format!(
            r#"whole() {{ [ -f "$1" ] && [ "$(sha256sum <"$1")" = {sum} ]; }}"#
        ))
        .followed_by(middle)
        .followed_by(format!(
            r#""$folder/bunraku" --version >/dev/null || exit {UNFIT}"#
        ))
        .followed_by(r#"printf %s "$folder/bunraku""#)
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
            self.send(file)?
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
    fn send(&self, file: PathBuf) -> Fallible<String> {
        let binary = self.read_once(file)?;
        let check = format!(r#"whole "$folder/bunraku" || exit {MISSING}"#);
        let mut output = self.execute(&cache_script(&binary.digest, &check), &[])?;
        if output.status == MISSING {
            output = self.execute(&cache_script(&binary.digest, RECEIVE), &binary.bytes)?;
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
        if cause.contains("GLIBC_") {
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

    fn read_once(&self, file: PathBuf) -> Fallible<Arc<Binary>> {
        let mut binaries = self.session.binaries.lock();
        if let Some(known) = binaries.get(&file) {
            return Ok(known.clone());
        }
        let bytes = std::fs::read(&file).map_err(|cause| file_error("read", &file, &cause))?;
        let digest = hex::encode(Sha256::digest(&bytes));
        let binary = Arc::new(Binary { digest, bytes });
        binaries.insert(file, binary.clone());
        Ok(binary)
    }
}
