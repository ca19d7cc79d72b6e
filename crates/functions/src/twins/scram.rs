//! The verifier that PostgreSQL stores for SCRAM-SHA-256.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use bunraku_base::Str;
use bunraku_value::Base64;
use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256, compress256};

const ROUNDS: u32 = 4096;
/// How many passwords take turns on one thread.
const ABREAST: usize = 4;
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

/// What a verifier is made of.
#[derive(Clone)]
pub(super) struct Login {
    pub password: Str,
    pub salt: Str,
}

/// The verifiers of many logins, which a second thread makes while the compile goes on.
pub(super) struct Batch {
    groups: Vec<Group>,
    /// The first group that no thread has taken.
    next: AtomicUsize,
}

struct Group {
    logins: Vec<Login>,
    verifiers: OnceLock<Option<Vec<String>>>,
}

impl Group {
    fn verifiers(&self) -> Option<&[String]> {
        let made = self.verifiers.get_or_init(|| verifiers_of(&self.logins));
        made.as_deref()
    }
}

impl Batch {
    pub fn start(logins: &[Login]) -> Arc<Self> {
        let group = |logins: &[Login]| Group {
            logins: logins.to_vec(),
            verifiers: OnceLock::new(),
        };
        let batch = Arc::new(Self {
            groups: logins.chunks(ABREAST).map(group).collect(),
            next: AtomicUsize::new(0),
        });
        if batch.groups.len() > 1 {
            // It ends with the compile. If it can't start, the compile does all the work.
            let wanted = Arc::downgrade(&batch);
            let help = move || while wanted.upgrade().is_some_and(|batch| batch.make_next()) {};
            let _ = std::thread::Builder::new().spawn(help);
        }
        batch
    }

    /// Says whether there was a group left.
    fn make_next(&self) -> bool {
        let next = self.groups.get(self.next.fetch_add(1, Ordering::Relaxed));
        next.and_then(Group::verifiers).is_some()
    }

    /// That of the login at `place`. It makes others sooner than wait.
    pub fn verifier(&self, place: usize) -> Option<&str> {
        let group = self.groups.get(place / ABREAST)?;
        while group.verifiers.get().is_none() && self.make_next() {}
        Some(group.verifiers()?.get(place % ABREAST)?)
    }
}

/// For at most [`ABREAST`] logins.
fn verifiers_of(logins: &[Login]) -> Option<Vec<String>> {
    let start = |login: &Login| Derivation::new(login.password.as_bytes(), login.salt.as_bytes());
    let mut derivations: Vec<_> = logins.iter().map(start).collect::<Option<_>>()?;
    run_rounds(&mut derivations);
    let each = logins.iter().zip(derivations);
    each.map(|(login, done)| verifier(&done.sum, &login.salt))
        .collect()
}

fn verifier(key: &[u8], salt: &str) -> Option<String> {
    let client = Sha256::digest(signed(key, b"Client Key")?);
    let server = signed(key, b"Server Key")?;
    let [salt, client, server] =
        [salt.as_bytes(), &client, &server].map(|bytes| Base64::Strict.encode(bytes));
    Some(format!("SCRAM-SHA-256${ROUNDS}:{salt}${client}:{server}"))
}

fn signed(key: &[u8], text: &[u8]) -> Option<[u8; DIGEST_SIZE]> {
    let signer = Hmac::<Sha256>::new_from_slice(key).ok()?;
    Some(signer.chain_update(text).finalize().into_bytes().into())
}

/// PBKDF2 under way, with one padded block that all rounds reuse. These rounds are the largest part
/// of a database host's compile, and the `pbkdf2` crate spends a third of them on its buffers.
struct Derivation {
    /// The states of SHA-256 after HMAC's inner key, and after its outer one.
    keyed: [[u32; 8]; 2],
    block: [u8; BLOCK_SIZE],
    sum: [u8; DIGEST_SIZE],
}

impl Derivation {
    /// After the first round.
    fn new(password: &[u8], salt: &[u8]) -> Option<Self> {
        let shortened = Sha256::digest(password);
        let is_long = password.len() > BLOCK_SIZE;
        let key = if is_long { &shortened[..] } else { password };
        let keyed = [0x36, 0x5c].map(|pad| {
            let mut block = [pad; BLOCK_SIZE];
            mix(&mut block, key);
            let mut state = START;
            compress256(&mut state, &[block.into()]);
            state
        });

        let sum = signed(password, &[salt, &1u32.to_be_bytes()].concat())?;
        let bit_count = 8 * (BLOCK_SIZE + DIGEST_SIZE) as u64;
        let mut block = [0; BLOCK_SIZE];
        block[..DIGEST_SIZE].copy_from_slice(&sum);
        block[DIGEST_SIZE] = 0x80;
        block[BLOCK_SIZE - 8..].copy_from_slice(&bit_count.to_be_bytes());
        Some(Self { keyed, block, sum })
    }
}

/// Each step waits for the one before, so the processor has room for those of other passwords.
fn run_rounds(group: &mut [Derivation]) {
    let mut states = [START; ABREAST];
    for _ in 1..ROUNDS {
        for half in 0..2 {
            for (one, state) in group.iter().zip(&mut states) {
                *state = one.keyed[half];
                compress256(state, std::slice::from_ref((&one.block).into()));
            }
            for (one, state) in group.iter_mut().zip(&states) {
                let digest = state.map(u32::to_be_bytes);
                one.block[..DIGEST_SIZE].copy_from_slice(digest.as_flattened());
            }
        }
        for one in group.iter_mut() {
            mix(&mut one.sum, &one.block);
        }
    }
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
    fn it_is_pbkdf2_alone_and_together_for_passwords_around_the_size_of_a_block() {
        let logins = [0, 9, 63, 64, 65, 200, 1, 2, 3, 4, 5].map(|length| Login {
            password: ('a'..='z').cycle().take(length).collect(),
            salt: format!("salt {length}").into(),
        });
        let expected = logins.each_ref().map(|Login { password, salt }| {
            let [password, salt_bytes] = [password.as_bytes(), salt.as_bytes()];
            let key = pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(password, salt_bytes, ROUNDS);
            verifier(&key, salt).unwrap()
        });
        let batch = Batch::start(&logins);
        for (place, expected) in expected.iter().enumerate().rev() {
            assert_eq!(batch.verifier(place).unwrap(), expected);
        }
        assert_eq!(Batch::start(&logins[..1]).verifier(0).unwrap(), expected[0]);
    }
}
