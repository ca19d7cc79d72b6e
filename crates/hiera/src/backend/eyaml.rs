//! `ENC[PKCS7,…]` and `ENC[GPG,…]` inside the strings of a YAML file.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_base::{Regex, Result, Str, bail, error, with_stack};
use bunraku_system::{Kept, Watch};
use bunraku_value::{Hash, Value};
use rsa::PrivateKey;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;

use super::{gpg, pkcs7};

pub(crate) const ENVELOPE: &str = r"ENC\[(?:(\w+),)?([a-zA-Z0-9+/=\s]+)\]";
const DEFAULT_KEY: &str = "./keys/private_key.pkcs7.pem";
/// The options that can name the private key. The first that is set counts.
const KEY_OPTIONS: [&str; 3] = [
    "pkcs7_private_key_env_var",
    "pkcs7_b64_private_key_env_var",
    "pkcs7_private_key",
];

/// The private keys that were read, and the texts that they have opened. Both are kept because RSA
/// is slow beside the rest of a compile.
pub struct Keys {
    keys: Kept<Result<Arc<Key>>>,
    opened_by_gpg: Opened,
}

type Opened = Kept<Result<Arc<[u8]>>>;

struct Key {
    private: PrivateKey,
    opened: Opened,
}

/// The value with every `ENC[…]` in its strings replaced by the plain text.
pub(crate) fn decrypt_all(value: &Value, options: &Hash, keys: &Keys) -> Result<Value> {
    let inner = |value| with_stack(|| decrypt_all(value, options, keys));
    match value {
        Value::Str(text) if text.contains("ENC[") => decrypt(text, options, keys),
        Value::Array(array) => array.iter().map(inner).collect(),
        Value::Hash(hash) => hash
            .iter()
            .map(|(key, value)| Ok((key.clone(), inner(value)?)))
            .collect::<Result<_>>()
            .map(Value::Hash),
        other => Ok(other.clone()),
    }
}

fn decrypt(text: &str, options: &Hash, keys: &Keys) -> Result<Value> {
    let mut plain = Vec::new();
    let mut done = 0;
    for envelope in Regex::new(ENVELOPE)?.all_captures(text)? {
        plain.extend(text[done..envelope.whole().start].bytes());
        let sealed = envelope.get(text, 2).unwrap_or_default();
        plain.extend_from_slice(&keys.decrypt(envelope.get(text, 1), sealed, options)?);
        done = envelope.whole().end;
    }
    plain.extend(text[done..].bytes());
    // As in hiera-eyaml, a decrypted string loses one line break at its end.
    if done > 0 {
        plain.pop_if(|last| *last == b'\n');
        plain.pop_if(|last| *last == b'\r');
    }
    Ok(Value::from_bytes(plain))
}

enum Method {
    Pkcs7,
    Gpg,
}

impl Method {
    /// The one that a value names, or else the option `encrypt_method`.
    fn named(name: Option<&str>, options: &Hash) -> Result<Self> {
        let name = name.or(options.get_str("encrypt_method").and_then(Value::as_str));
        match name.unwrap_or("PKCS7").to_ascii_uppercase().as_str() {
            "PKCS7" => Ok(Self::Pkcs7),
            "GPG" => Ok(Self::Gpg),
            other => bail!("eyaml's method {other} is not supported; PKCS7 and GPG are"),
        }
    }
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    STANDARD
        .decode(base64.split_whitespace().collect::<String>())
        .map_err(|_| error!("it is not valid Base64"))
}

impl Keys {
    /// A key is read again when a watch like `model` sees its file change.
    pub fn new(model: &Watch) -> Self {
        Self {
            keys: Kept::new(model),
            opened_by_gpg: Kept::new(&Watch::new(Default::default())),
        }
    }

    /// The plain text of one value. `options` are those of a level of the hierarchy.
    pub fn decrypt(&self, method: Option<&str>, base64: &str, options: &Hash) -> Result<Arc<[u8]>> {
        match Method::named(method, options)? {
            Method::Pkcs7 => self.open(base64, options),
            Method::Gpg => self.open_with_gpg(base64, options),
        }
    }

    /// Whether the private key is at hand that the level names for this `ENC[…]`.
    pub fn has_key_for(&self, envelope: &str, options: &Hash) -> bool {
        let inside = envelope.trim_start_matches("ENC[").trim_end_matches(']');
        let (method, sealed) = match inside.split_once(',') {
            Some((method, sealed)) => (Some(method), sealed),
            None => (None, inside),
        };
        match Method::named(method, options) {
            Ok(Method::Pkcs7) => {
                let (option, name) = named_key(options);
                self.key(option, name).is_ok()
            }
            // Only a try tells whether a keyring has the key.
            Ok(Method::Gpg) => self.open_with_gpg(sealed, options).is_ok(),
            Err(_) => false,
        }
    }

    fn open_with_gpg(&self, base64: &str, options: &Hash) -> Result<Arc<[u8]>> {
        let home = gpg::home(options)?;
        self.opened_by_gpg
            .get(&fingerprint(&home, base64), |watch| {
                let plain = decode(base64).and_then(|sealed| gpg::open(sealed, &home));
                plain.map(Arc::from).map_err(|error| {
                    // The key may yet be imported or unlocked.
                    watch.spoil();
                    error.context(format!("cannot decrypt a value with the keyring {home}"))
                })
            })
    }

    fn key(&self, option: &str, name: &str) -> Result<Arc<Key>> {
        self.keys.get(&format!("{option} {name}"), |watch| {
            let private = read_key(option, name, watch)?;
            let opened = Kept::new(&Watch::default());
            Ok(Arc::new(Key { private, opened }))
        })
    }

    fn open(&self, base64: &str, options: &Hash) -> Result<Arc<[u8]>> {
        let (option, name) = named_key(options);
        let key = self.key(option, name)?;
        key.opened.get(&fingerprint(name, base64), |_| {
            let plain = decode(base64).and_then(|sealed| pkcs7::open(&sealed, &key.private));
            plain.map(Arc::from).map_err(|error| {
                error.context(format!("cannot decrypt a value with the key {name}"))
            })
        })
    }
}

/// A sealed text may be far longer than a key of [`Kept`].
fn fingerprint(key_name: &str, base64: &str) -> String {
    let digest = bunraku_system::checksum::of_bytes("sha256", base64.as_bytes());
    format!("{digest} {key_name}")
}

/// The option that names the private key, and its value.
fn named_key(options: &Hash) -> (&str, &str) {
    let named = KEY_OPTIONS
        .into_iter()
        .find_map(|option| Some((option, options.get_str(option)?.as_str()?)));
    named.unwrap_or(("pkcs7_private_key", DEFAULT_KEY))
}

/// `name` is the value of `option`: the path of a file, or the name of an environment variable.
fn read_key(option: &str, name: &str, watch: &Watch) -> Result<PrivateKey> {
    let variable = || {
        std::env::var(name)
            .map_err(|_| error!("{option} names the variable {name}, which is not set"))
    };
    let pem: Str = match option {
        "pkcs7_private_key" => watch
            .source(Path::new(name))
            .map_err(|error| error.context(option))?
            .text()
            .into(),
        "pkcs7_private_key_env_var" => variable()?.into(),
        _ => String::from_utf8_lossy(&decode(&variable()?)?)
            .as_ref()
            .into(),
    };
    let key = PrivateKey::from_pkcs1_pem(pem.trim())
        .ok()
        .or_else(|| PrivateKey::from_pkcs8_pem(pem.trim()).ok());
    key.ok_or_else(|| error!("{name} is not an RSA private key in PEM form without a password"))
}
