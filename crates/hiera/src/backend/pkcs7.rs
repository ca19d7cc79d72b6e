//! Opens PKCS #7 enveloped data: a session key under RSA, and the text under AES.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit};
use bunraku_base::{Result, error};
use rsa::PrivateKey;
use rsa::pkcs8::der::{AnyRef, Decode, Reader, SliceReader};

/// The start of the identifiers of NIST's AES modes; one more byte tells the size and mode.
const AES: &[u8] = &[0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x01];

struct Envelope<'a> {
    /// The session key, once for each recipient.
    sealed_keys: Vec<&'a [u8]>,
    cipher: &'a [u8],
    iv: &'a [u8],
    content: &'a [u8],
}

pub(super) fn open(der: &[u8], key: &PrivateKey) -> Result<Vec<u8>> {
    let envelope =
        parse(der).ok_or_else(|| error!("it is not PKCS #7 enveloped data; is it cut short?"))?;
    let decrypt = match envelope.cipher.strip_prefix(AES) {
        Some([2]) => cbc::<aes::Aes128>,
        Some([22]) => cbc::<aes::Aes192>,
        Some([42]) => cbc::<aes::Aes256>,
        _ => return Err(error!("its cipher is not AES in CBC mode")),
    };
    let mut session_keys = envelope
        .sealed_keys
        .iter()
        .filter_map(|sealed| key.pkcs1v15_decrypt(sealed).ok());
    session_keys
        .find_map(|key| decrypt(&key, &envelope))
        .ok_or_else(|| error!("it was encrypted for another key"))
}

fn cbc<Cipher: BlockCipherDecrypt + KeyInit>(
    key: &[u8],
    envelope: &Envelope<'_>,
) -> Option<Vec<u8>> {
    let decryptor = cbc::Decryptor::<Cipher>::new_from_slices(key, envelope.iv).ok()?;
    decryptor.decrypt_padded_vec::<Pkcs7>(envelope.content).ok()
}

/// The contents of each element in a row of DER elements.
fn elements(der: &[u8]) -> Option<Vec<&[u8]>> {
    let mut reader = SliceReader::new(der).ok()?;
    let mut all = Vec::new();
    while !reader.is_finished() {
        all.push(AnyRef::decode(&mut reader).ok()?.value());
    }
    Some(all)
}

fn exactly<const N: usize>(der: &[u8]) -> Option<[&[u8]; N]> {
    elements(der)?.try_into().ok()
}

fn parse(der: &[u8]) -> Option<Envelope<'_>> {
    let [content_info] = exactly(der)?;
    let [_kind, wrapper] = exactly(content_info)?;
    let [enveloped] = exactly(wrapper)?;
    let [_version, recipients, encrypted] = exactly(enveloped)?;
    let [_kind, algorithm, content] = exactly(encrypted)?;
    let [cipher, iv] = exactly(algorithm)?;
    let sealed_keys = elements(recipients)?
        .into_iter()
        .filter_map(|recipient| elements(recipient)?.pop())
        .collect();
    Some(Envelope {
        sealed_keys,
        cipher,
        iv,
        content,
    })
}
