//! Makes keys, and writes PKCS #7 enveloped data: a session key under RSA, and the text under AES.

use std::path::Path;

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeEncrypt, KeyIvInit};
use bunraku_base::{Diagnostic, Result, Source, bail, error};
use jiff::{SignedDuration, Timestamp};
use rsa::pkcs1::EncodeRsaPrivateKey;
use rsa::pkcs8::{DecodePublicKey, EncodePublicKey};
use rsa::{Pkcs1v15Sign, PrivateKey, PublicKey};
use sha2::{Digest, Sha256};
use yasna::models::ObjectIdentifier;
use yasna::tags::{TAG_GENERALIZEDTIME, TAG_UTCTIME};
use yasna::{DERWriterSeq, Tag};

use crate::Options;

const RSA: &[u64] = &[1, 2, 840, 113_549, 1, 1, 1];
const SHA256_WITH_RSA: &[u64] = &[1, 2, 840, 113_549, 1, 1, 11];
const DATA: &[u64] = &[1, 2, 840, 113_549, 1, 7, 1];
const ENVELOPED_DATA: &[u64] = &[1, 2, 840, 113_549, 1, 7, 3];
const AES_256_CBC: &[u64] = &[2, 16, 840, 1, 101, 3, 4, 1, 42];
const SHA256: &[u64] = &[2, 16, 840, 1, 101, 3, 4, 2, 1];

const NULL: &[u8] = &[5, 0];
const ZERO: &[u8] = &[2, 1, 0];
const NO_NAME: &[u8] = &[0x30, 0];
/// The tag of a certificate's version, which version 1 leaves out.
const VERSION_TAG: u8 = 0xa0;
const CERTIFICATE_LIFE: SignedDuration = SignedDuration::from_hours(50 * 365 * 24);

fn sequence(write: impl FnOnce(&mut DERWriterSeq<'_>)) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_sequence(write))
}

/// A sequence of elements that are DER already.
fn joined(elements: &[&[u8]]) -> Vec<u8> {
    sequence(|writer| {
        for element in elements {
            writer.next().write_der(element);
        }
    })
}

fn identifier(parts: &[u64]) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_oid(&ObjectIdentifier::from_slice(parts)))
}

fn octets(bytes: &[u8]) -> Vec<u8> {
    tagged(yasna::tags::TAG_OCTETSTRING, bytes)
}

fn tagged(tag: Tag, bytes: &[u8]) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_tagged_implicit(tag, |writer| writer.write_bytes(bytes))
    })
}

fn elements(der: &[u8]) -> Option<Vec<Vec<u8>>> {
    yasna::parse_der(der, |reader| {
        reader.collect_sequence_of(|element| element.read_der())
    })
    .ok()
}

fn failed(cause: impl std::fmt::Display) -> Diagnostic {
    error!("RSA failed: {cause}")
}

/// Whom a value is encrypted for.
struct Recipient {
    /// The issuer and serial number of its certificate, by which OpenSSL finds its session key.
    name: Vec<u8>,
    key: PublicKey,
}

impl Recipient {
    fn named_by(options: &Options) -> Result<Self> {
        let Some(variable) = options.get("pkcs7_public_key_env_var") else {
            let file = Path::new(options.text("pkcs7_public_key"));
            return Source::read_with(file, Self::from_pem).map_err(|error| {
                error.hint("--pkcs7-public-key names the file, and 'eyaml createkeys' makes one")
            });
        };
        let pem = std::env::var(variable).map_err(|_| {
            error!("pkcs7_public_key_env_var names the variable {variable}, which is not set")
        })?;
        Self::from_pem(&pem).map_err(|error| error.context(variable))
    }

    fn from_pem(text: &str) -> Result<Self> {
        let blocks = pem::parse_many(text).unwrap_or_default();
        let found = blocks.iter().find_map(|block| match block.tag() {
            "CERTIFICATE" => Self::from_certificate(block.contents()),
            "PUBLIC KEY" => Self::new(NO_NAME, ZERO, block.contents()),
            _ => None,
        });
        found.ok_or_else(|| error!("this is no certificate or public key of RSA in PEM form"))
    }

    fn from_certificate(der: &[u8]) -> Option<Self> {
        let fields = elements(elements(der)?.first()?)?;
        let has_version = fields.first()?.starts_with(&[VERSION_TAG]);
        match &fields[usize::from(has_version)..] {
            [serial, _algorithm, issuer, _validity, _subject, key, ..] => {
                Self::new(issuer, serial, key)
            }
            _ => None,
        }
    }

    fn new(issuer: &[u8], serial: &[u8], key: &[u8]) -> Option<Self> {
        Some(Self {
            name: joined(&[issuer, serial]),
            key: PublicKey::from_public_key_der(key).ok()?,
        })
    }
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|cause| error!("the system gave no random numbers: {cause}"))?;
    Ok(bytes)
}

/// RFC 2315's ContentInfo with an EnvelopedData, for the public key that the options name.
pub(crate) fn seal(plain: &[u8], options: &Options) -> Result<Vec<u8>> {
    let recipient = Recipient::named_by(options)?;
    let session_key = random::<32>()?;
    let iv = random::<16>()?;
    let encryptor = cbc::Encryptor::<aes::Aes256>::new(&session_key.into(), &iv.into());
    let content = encryptor.encrypt_padded_vec::<Pkcs7>(plain);
    let sealed_key = recipient
        .key
        .pkcs1v15_encrypt(&session_key)
        .map_err(failed)?;

    let key_algorithm = joined(&[&identifier(RSA), NULL]);
    let for_recipient = joined(&[ZERO, &recipient.name, &key_algorithm, &octets(&sealed_key)]);
    let cipher = joined(&[&identifier(AES_256_CBC), &octets(&iv)]);
    let encrypted = joined(&[
        &identifier(DATA),
        &cipher,
        &tagged(Tag::context(0), &content),
    ]);
    let enveloped = sequence(|writer| {
        writer.next().write_der(ZERO);
        writer
            .next()
            .write_set(|set| set.next().write_der(&for_recipient));
        writer.next().write_der(&encrypted);
    });
    Ok(sequence(|writer| {
        writer.next().write_der(&identifier(ENVELOPED_DATA));
        writer
            .next()
            .write_tagged(Tag::context(0), |writer| writer.write_der(&enveloped));
    }))
}

/// New keys, in PEM.
pub struct KeyPair {
    pub private: String,
    /// A certificate without a name, as hiera-eyaml makes it.
    pub public: String,
}

impl KeyPair {
    /// Of the size that `pkcs7_keysize` says.
    pub fn generate(options: &Options) -> Result<Self> {
        if !options.text("encrypt_method").eq_ignore_ascii_case("pkcs7") {
            bail!("only keys for PKCS7 are made here; 'gpg --gen-key' makes those for GPG");
        }
        let size = options.text("pkcs7_keysize");
        let Ok(bits @ 2048..=8192) = size.parse() else {
            bail!("a key has from 2048 to 8192 bits, not '{size}'");
        };
        let key = PrivateKey::new(&mut getrandom::SysRng, bits).map_err(failed)?;
        Ok(Self {
            private: to_pem(
                "RSA PRIVATE KEY",
                key.to_pkcs1_der().map_err(failed)?.as_bytes(),
            ),
            public: to_pem("CERTIFICATE", &certificate(&key)?),
        })
    }
}

fn to_pem(label: &str, der: &[u8]) -> String {
    let style = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    pem::encode_config(&pem::Pem::new(label, der), style)
}

/// RFC 5280 wants a year of two digits until 2049, and of four after that.
fn time(moment: Timestamp) -> Vec<u8> {
    let text = moment.strftime("%Y%m%d%H%M%SZ").to_string();
    if text.as_str() < "2050" {
        tagged(TAG_UTCTIME, &text.as_bytes()[2..])
    } else {
        tagged(TAG_GENERALIZEDTIME, text.as_bytes())
    }
}

fn certificate(key: &PrivateKey) -> Result<Vec<u8>> {
    let start = Timestamp::now();
    let end = start
        .checked_add(CERTIFICATE_LIFE)
        .unwrap_or(Timestamp::MAX);
    let validity = joined(&[&time(start), &time(end)]);
    let algorithm = joined(&[&identifier(SHA256_WITH_RSA), NULL]);
    let public = key.as_public_key().to_public_key_der().map_err(failed)?;
    let body = joined(&[
        ZERO,
        &algorithm,
        NO_NAME,
        &validity,
        NO_NAME,
        public.as_bytes(),
    ]);
    let digest = joined(&[
        &joined(&[&identifier(SHA256), NULL]),
        &octets(&Sha256::digest(&body)),
    ]);
    let signature = key
        .sign(Pkcs1v15Sign::new_unprefixed(), &digest)
        .map_err(failed)?;
    Ok(sequence(|writer| {
        writer.next().write_der(&body);
        writer.next().write_der(&algorithm);
        writer
            .next()
            .write_bitvec_bytes(&signature, signature.len() * 8);
    }))
}
