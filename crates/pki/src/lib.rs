//! Keys, requests, certificates, revocation lists and TLS. Touches no file and no network.
//!
//! A node makes a [`Request`] with its [`PrivateKey`], and an [`Issuer`] turns its [`Claims`] into a
//! [`Certificate`]. A [`Trust`] judges certificates, for [`tls`] clients and for [`ServerTls`].

mod certificate;
mod ciphers;
mod der;
mod home_made;
mod issuer;
mod key;
pub mod oid;
mod request;
mod revocation;
mod server_tls;
mod signatures;
pub mod tls;
mod trust;

pub use certificate::{AltName, Certificate};
pub use issuer::{Issuer, Role};
pub use key::{KeyKind, PrivateKey};
pub use request::{Claims, Request, RequestDetails};
pub use revocation::RevocationList;
pub use server_tls::{ClientAuth, ServerTls, TlsPolicy};
pub use trust::{Identity, Revocation, Trust};

use bunraku_base::{Result, bail, error};
use jiff::Timestamp;

/// Upper-case hexadecimal digits with colons, as Puppet shows them.
pub fn fingerprint(algorithm: &str, bytes: &[u8]) -> Result<String> {
    let digest = match algorithm.to_uppercase().as_str() {
        "SHA1" => &ring::digest::SHA1_FOR_LEGACY_USE_ONLY,
        "SHA256" => &ring::digest::SHA256,
        "SHA384" => &ring::digest::SHA384,
        "SHA512" => &ring::digest::SHA512,
        _ => bail!("a fingerprint is SHA1, SHA256, SHA384 or SHA512, not {algorithm}"),
    };
    let digest = ring::digest::digest(digest, bytes);
    let pairs: Vec<_> = digest
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02X}"))
        .collect();
    Ok(pairs.join(":"))
}

/// The contents of the blocks with this label. There is at least one.
fn pem_blocks(text: &str, label: &str) -> Result<Vec<Vec<u8>>> {
    let blocks = pem::parse_many(text).map_err(|cause| error!("this is not valid PEM: {cause}"))?;
    let found: Vec<_> = blocks
        .into_iter()
        .filter(|block| block.tag() == label)
        .map(pem::Pem::into_contents)
        .collect();
    if found.is_empty() {
        Err(error!("this holds no PEM block of the kind {label}"))
    } else {
        Ok(found)
    }
}

fn to_pem(label: &str, der: &[u8]) -> String {
    pem::encode_config(
        &pem::Pem::new(label, der),
        pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF),
    )
}

fn time(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests;
