//! `eyaml createkeys`.

use std::path::Path;

use bunraku_base::{Result, error};
use bunraku_eyaml::{KeyPair, Options};
use bunraku_system::{Place, create_folders};

use super::{Invocation, confirm, tell, write};
use crate::input::absolute;

pub fn create(options: &Options, cx: &Invocation) -> Result<()> {
    let private = absolute(options.text("pkcs7_private_key"))?;
    let public = absolute(options.text("pkcs7_public_key"))?;
    // Both are asked for first, so that a refusal leaves a pair that fits.
    for file in [&private, &public] {
        if file.exists() && !confirm(&format!("Replace {}?", file.display()))? {
            let error = error!("{} exists, and stays", file.display());
            return Err(error.hint("what was encrypted for the old keys needs them"));
        }
        create_folders(file.parent().unwrap_or(Path::new("/")), 0o755)?;
    }
    let pair = KeyPair::generate(options)?;
    // The new content keeps the mode of the old.
    if let Some(old) = Place::find_target(&private)?.filter(|_| private.exists()) {
        old.set_mode(0o600)?;
    }
    write(&private, pair.private.as_bytes(), 0o600)?;
    write(&public, pair.public.as_bytes(), 0o644)?;
    let written = format_args!("Wrote {} and {}", private.display(), public.display());
    tell(written, options, cx);
    Ok(())
}
