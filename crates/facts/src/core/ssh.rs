//! `ssh`: the host's public keys.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_value::Value;
use sha2::Digest;

use crate::machine::Machine;
use crate::tree::{compact, record};

const FOLDERS: [&str; 5] = [
    "/etc/ssh",
    "/usr/local/etc/ssh",
    "/etc",
    "/usr/local/etc",
    "/etc/opt/ssh",
];
/// With the number of each in SSHFP records.
const KINDS: [(&str, u8); 4] = [("rsa", 1), ("dsa", 2), ("ecdsa", 3), ("ed25519", 4)];

pub(super) fn resolve(machine: &Machine) -> Value {
    let key = |kind, number| {
        let text = FOLDERS
            .iter()
            .find_map(|folder| machine.word(&format!("{folder}/ssh_host_{kind}_key.pub")))?;
        let mut words = text.split_whitespace();
        let algorithm = words.next()?;
        let key = words.next()?;
        let bytes = STANDARD.decode(key).ok()?;
        let fingerprints = record! {
            "sha1" => format!("SSHFP {number} 1 {}", hex::encode(sha1::Sha1::digest(&bytes))),
            "sha256" => format!("SSHFP {number} 2 {}", hex::encode(sha2::Sha256::digest(&bytes))),
        };
        Some(record! { "fingerprints" => fingerprints, "key" => key, "type" => algorithm })
    };
    compact(
        KINDS
            .into_iter()
            .map(|(kind, number)| (kind, key(kind, number)))
            .collect(),
    )
}
