//! Writes `ENC[GPG,…]` as hiera-eyaml-gpg does, with the program `gpg`.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, Source, bail, error};
use bunraku_system::{Command, Environment, Streams};

use crate::Options;

const RECIPIENTS_FILE: &str = "hiera-eyaml-gpg.recipients";

pub(crate) fn seal(plain: &[u8], options: &Options) -> Result<Vec<u8>> {
    let home = std::env::var("HIERA_EYAML_GPG_GNUPGHOME");
    let home = home.as_deref().unwrap_or(options.text("gpg_gnupghome"));
    let mut command = Command::of(["gpg", "--homedir", home, "--batch", "--no-tty", "--quiet"]);
    // Only the keyring says who a recipient is, never the network.
    command = command.args(["--no-auto-key-locate", "--output", "-", "--encrypt"]);
    if options.is_on("gpg_always_trust") {
        command = command.args(["--trust-model", "always"]);
    }
    for recipient in recipients(options)? {
        command = command.args(["--recipient", &recipient]);
    }
    let output = command
        .environment(Environment::Inherited)
        .streams(Streams::Separate)
        .input(plain)
        .execute()?;
    if !output.is_success() {
        bail!("gpg {}: {}", output.ending(), output.error_text().trim());
    }
    Ok(output.stdout)
}

fn recipients(options: &Options) -> Result<Vec<String>> {
    if let Some(names) = options.get("gpg_recipients") {
        return Ok(names.split(',').map(|name| name.trim().into()).collect());
    }
    let named = options.get("gpg_recipients_file").map(PathBuf::from);
    let file = named.or_else(|| nearest_list(Path::new(options.get("file")?)));
    let file = file.ok_or_else(|| {
        error!("nothing names the recipients for GPG").hint(format!(
            "give --gpg-recipients, or write {RECIPIENTS_FILE} beside the file"
        ))
    })?;
    let list = Source::read(&file)?;
    let names = list
        .text()
        .lines()
        .filter_map(|line| line.split('#').next());
    Ok(names
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect())
}

/// In the folder of `file`, or above it.
fn nearest_list(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    let mut lists = file
        .ancestors()
        .skip(1)
        .map(|folder| folder.join(RECIPIENTS_FILE));
    lists.find(|list| list.is_file())
}
