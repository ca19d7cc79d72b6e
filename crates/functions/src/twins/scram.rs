//! The verifier that PostgreSQL stores for SCRAM-SHA-256.

use bunraku_value::Base64;
use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256, compress256};

const ROUNDS: u32 = 4096;
const BLOCK_SIZE: usize = 64;
const DIGEST_SIZE: usize = 32;
/// The state in which SHA-256 starts.
const START: [u32; 8] = [
    0x6a09_e667,
    0xbb67_ae85,
    0x3c6e_f372,
    0xa54f_f53a,
    0x510e_527f,
    0x9b05_688c,
    0x1f83_d9ab,
    0x5be0_cd19,
];

pub(super) fn verifier(password: &str, salt: &str) -> Option<String> {
    let key = salted(password.as_bytes(), salt.as_bytes())?;
    let client = Sha256::digest(signed(&key, b"Client Key")?);
    let server = signed(&key, b"Server Key")?;
    let [salt, client, server] =
        [salt.as_bytes(), &client, &server].map(|bytes| Base64::Strict.encode(bytes));
    Some(format!("SCRAM-SHA-256${ROUNDS}:{salt}${client}:{server}"))
}

fn signed(key: &[u8], text: &[u8]) -> Option<[u8; DIGEST_SIZE]> {
    let signer = Hmac::<Sha256>::new_from_slice(key).ok()?;
    Some(signer.chain_update(text).finalize().into_bytes().into())
}

/// PBKDF2, with one padded block that all rounds reuse. These rounds are the largest part of a
/// database host's compile, and the `pbkdf2` crate spends a third of them on its buffers.
fn salted(password: &[u8], salt: &[u8]) -> Option<[u8; DIGEST_SIZE]> {
    let shortened = Sha256::digest(password);
    let is_long = password.len() > BLOCK_SIZE;
    let key = if is_long { &shortened[..] } else { password };
    let inner_and_outer = [0x36, 0x5c].map(|pad| {
        let mut block = [pad; BLOCK_SIZE];
        mix(&mut block, key);
        let mut state = START;
        compress256(&mut state, &[block.into()]);
        state
    });

    let mut sum = signed(password, &[salt, &1u32.to_be_bytes()].concat())?;
    let bit_count = 8 * (BLOCK_SIZE + DIGEST_SIZE) as u64;
    let mut block = [0; BLOCK_SIZE];
    block[..DIGEST_SIZE].copy_from_slice(&sum);
    block[DIGEST_SIZE] = 0x80;
    block[BLOCK_SIZE - 8..].copy_from_slice(&bit_count.to_be_bytes());
    for _ in 1..ROUNDS {
        for mut state in inner_and_outer {
            compress256(&mut state, std::slice::from_ref((&block).into()));
            block[..DIGEST_SIZE].copy_from_slice(state.map(u32::to_be_bytes).as_flattened());
        }
        mix(&mut sum, &block);
    }
    Some(sum)
}

fn mix(bytes: &mut [u8], other: &[u8]) {
    for (byte, other) in bytes.iter_mut().zip(other) {
        *byte ^= other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_pbkdf2_for_passwords_around_the_size_of_a_block() {
        for length in [0, 9, 64, 65, 200] {
            let password = Vec::from_iter((0..length).map(|byte: u8| byte.wrapping_mul(7)));
            let expected = pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(&password, b"salt", ROUNDS);
            assert_eq!(salted(&password, b"salt"), Some(expected), "{length}");
        }
    }
}
