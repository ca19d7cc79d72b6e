//! Opens `ENC[GPG,…]`, which hiera-eyaml-gpg writes, with the program `gpg`.

use std::path::Path;
use std::time::Duration;

use bunraku_base::{Result, bail, error};
use bunraku_system::{Command, Environment, Streams};
use bunraku_value::{Hash, Value};

/// It wins over the option `gpg_gnupghome`.
const HOME_VARIABLE: &str = "HIERA_EYAML_GPG_GNUPGHOME";
const TIMEOUT: Duration = Duration::from_secs(60);

/// The folder of the keyring.
pub(super) fn home(options: &Hash) -> Result<String> {
    let configured = || {
        options
            .get_str("gpg_gnupghome")
            .and_then(Value::as_str)
            .map(String::from)
    };
    let Some(home) = std::env::var(HOME_VARIABLE).ok().or_else(configured) else {
        let error = error!("a value is encrypted with GPG, and its level names no keyring");
        return Err(error.hint("set the option gpg_gnupghome to the keyring's folder"));
    };
    if !Path::new(&home).is_dir() {
        bail!("there is no folder '{home}' with a keyring for GPG");
    }
    Ok(home)
}

pub(super) fn open(sealed: Vec<u8>, home: &str) -> Result<Vec<u8>> {
    // Nobody is there to type a passphrase, and the file name inside a message must not count.
    let output = Command::of(["gpg", "--homedir", home, "--batch", "--no-tty", "--quiet"])
        .args(["--output", "-", "--decrypt"])
        .environment(Environment::Inherited)
        .streams(Streams::Separate)
        .timeout(Some(TIMEOUT))
        .input(sealed)
        .execute()?;
    if !output.is_success() {
        // Its standard output may hold a part of the secret.
        let reason = String::from_utf8_lossy(&output.stderr);
        bail!("gpg {}: {}", output.ending(), reason.trim());
    }
    Ok(output.stdout)
}
