//! Gets Bunraku's own binary onto a target.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Diagnostic, error};
use sha2::{Digest, Sha256};

use super::{Job, text};

use crate::transport::archive::file_error;
use crate::transport::{Script, quote};
use crate::{Failure, Fallible};

/// The exit status by which the script says that the cache lacks the binary.
const MISSING: i32 = 90;
const CURE: &str = "set the target's option 'bunraku-path' to a binary that is there, or 'bunraku-binary' to a file here that runs there";

fn failure(error: Diagnostic) -> Failure {
    Failure::of("bolt/apply-error", error.hint(CURE))
}

impl Job<'_> {
    /// The path of a Bunraku that runs on the target, as the user of this job.
    pub(super) fn binary(&self) -> Fallible<String> {
        let user = self.connection.user(self.options.run_as.as_ref());
        if let Some(known) = self
            .connection
            .option("bunraku-path")
            .map(String::from)
            .or_else(|| self.connection.binaries.lock().get(&user).cloned())
        {
            return Ok(known);
        }
        let own = || {
            std::env::current_exe()
                .map_err(|cause| error!("cannot tell where Bunraku's own binary is: {cause}"))
        };
        let file = self
            .connection
            .option("bunraku-binary")
            .map_or_else(own, |file| {
                Ok(self.session.project.folder.join(file.as_str()))
            })?;
        let is_reachable =
            self.connection.is_local() && user.as_ref().is_none_or(|user| user == "root");
        let path = if is_reachable {
            file.to_string_lossy().into_owned()
        } else {
            self.send(file)?
        };
        self.connection.binaries.lock().insert(user, path.clone());
        Ok(path)
    }

    /// The cache is private to the user, and a binary in it is run only if its digest is right.
    fn send(&self, file: PathBuf) -> Fallible<String> {
        let binary = self.read_once(file)?;
        let (digest, bytes) = &*binary;
        let start = || {
            Script::default()
                .then(format!(r#"umask 077; cache="${{XDG_CACHE_HOME:-$HOME/.cache}}/bunraku"; folder="$cache/"{}"#, quote(digest)))
                .then(r#"mkdir -p "$folder" && chmod 700 "$cache" "$folder" && [ -O "$cache" ] && [ ! -L "$cache" ] || { echo "$cache is not private" >&2; exit 1; }"#)
                .then(format!(r#"whole() {{ [ -f "$1" ] && [ "$(sha256sum <"$1")" = {} ]; }}"#, quote(&format!("{digest}  -"))))
        };
        let finish = |script: Script| {
            script.then(r#""$folder/bunraku" --version >/dev/null && printf %s "$folder/bunraku""#)
        };
        let mut output = self.execute(
            &finish(start().then(format!(r#"whole "$folder/bunraku" || exit {MISSING}"#))),
            &[],
        )?;
        if output.status == MISSING {
            let receive = r#"new=$(mktemp "$folder/new.XXXXXXXXXX") || exit; trap 'rm -f "$new"' EXIT; cat >"$new" && whole "$new" && chmod 700 "$new" && mv -f "$new" "$folder/bunraku" || { echo "it did not arrive whole" >&2; exit 1; }"#;
            output = self.execute(&finish(start().then(receive)), bytes)?;
        }
        match output.status {
            0 => Ok(text(&output.stdout)),
            _ => Err(failure(error!(
                "Bunraku's binary cannot run on {}: {}",
                self.target,
                text(&output.stderr).trim()
            ))),
        }
    }

    fn read_once(&self, file: PathBuf) -> Fallible<Arc<(String, Vec<u8>)>> {
        let mut binaries = self.session.binaries.lock();
        if let Some(known) = binaries.get(&file) {
            return Ok(known.clone());
        }
        let bytes = std::fs::read(&file).map_err(|cause| file_error("read", &file, &cause))?;
        Ok(binaries
            .entry(file)
            .or_insert(Arc::new((hex::encode(Sha256::digest(&bytes)), bytes)))
            .clone())
    }
}
