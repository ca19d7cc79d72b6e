//! The plugin `pkcs7`. Its keys and values are those of eyaml.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use bunraku_eyaml::{Cipher, KeyPair, Layout, Options};
use bunraku_system::write_private;
use bunraku_value::{Hash, Value};

use super::needed;
use crate::Session;
use crate::hashes::refuse_unknown_keys;

const KEYS: [&str; 6] = [
    "private_key",
    "public_key",
    "keysize",
    "force",
    "encrypted_value",
    "plaintext_value",
];

/// `which` is `private_key` or `public_key`.
fn key_file(session: &Session, options: &Hash, which: &str) -> PathBuf {
    let path = needed(options, which).unwrap_or_else(|_| format!("keys/{which}.pkcs7.pem"));
    session.project.locate(&path)
}

fn eyaml_options(session: &Session, options: &Hash) -> Result<Options> {
    refuse_unknown_keys(options, &KEYS, "option")?;
    let mut eyaml = Options::default();
    for which in ["private_key", "public_key"] {
        let file = key_file(session, options, which);
        eyaml.set(&format!("pkcs7_{which}"), &file.to_string_lossy());
    }
    eyaml.set_if_given("pkcs7_keysize", needed(options, "keysize").ok().as_deref());
    Ok(eyaml)
}

pub(super) fn encrypt(session: &Arc<Session>, options: &Hash) -> Result<Value> {
    let plain = needed(options, "plaintext_value")?;
    let eyaml = eyaml_options(session, options)?;
    let sealed = Cipher::new(&eyaml).seal(plain.as_bytes(), "pkcs7", Layout::Inline)?;
    Ok(Value::from_bytes(sealed.to_bytes()))
}

pub(super) fn decrypt(session: &Arc<Session>, options: &Hash) -> Result<Value> {
    let sealed: String = needed(options, "encrypted_value")?
        .split_whitespace()
        .collect();
    let eyaml = eyaml_options(session, options)?;
    let plain = Cipher::new(&eyaml).decrypt(sealed.as_bytes())?;
    // Text that is not encrypted comes back as it is.
    if !sealed.starts_with("ENC[PKCS7,") || !sealed.ends_with(']') || plain == sealed.as_bytes() {
        bail!("'encrypted_value' is not of the form ENC[PKCS7,…]");
    }
    Ok(Value::from_bytes(plain))
}

/// Gives the paths of the public and the private key.
pub(super) fn create_keys(session: &Arc<Session>, options: &Hash) -> Result<Value> {
    let files = ["public_key", "private_key"].map(|which| key_file(session, options, which));
    let replaces = options.get_str("force").is_some_and(Value::is_truthy);
    if !replaces && let Some(file) = files.iter().find(|file| file.exists()) {
        return Err(error!("{} exists, and stays", file.display())
            .hint("--force replaces the keys, and what was encrypted for them is then lost"));
    }
    let pair = KeyPair::generate(&eyaml_options(session, options)?)?;
    let [public, private] = &files;
    write_private(private, pair.private.as_bytes(), 0o600)?;
    write_private(public, pair.public.as_bytes(), 0o644)?;
    Ok(files
        .iter()
        .map(|file| file.to_string_lossy().into_owned())
        .collect())
}
