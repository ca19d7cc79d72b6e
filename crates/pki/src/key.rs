//! Private keys.

use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use ring::signature::{
    ECDSA_P256_SHA256_ASN1_SIGNING, ECDSA_P384_SHA384_ASN1_SIGNING, EcdsaKeyPair,
};
use rsa::pkcs1::EncodeRsaPrivateKey;
use rustls::SignatureScheme;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{Signer, SigningKey};

use crate::{der, to_pem};

#[derive(Clone, Copy)]
pub enum KeyKind<'a> {
    Rsa { bits: usize },
    Elliptic { curve: &'a str },
}

/// Each scheme that a key may sign with, and its identifier.
const SCHEMES: [(SignatureScheme, &[u64]); 3] = [
    (
        SignatureScheme::RSA_PKCS1_SHA256,
        &[1, 2, 840, 113_549, 1, 1, 11],
    ),
    (
        SignatureScheme::ECDSA_NISTP256_SHA256,
        &[1, 2, 840, 10_045, 4, 3, 2],
    ),
    (
        SignatureScheme::ECDSA_NISTP384_SHA384,
        &[1, 2, 840, 10_045, 4, 3, 3],
    ),
];

#[derive(Clone)]
pub struct PrivateKey(pub(crate) Arc<dyn SigningKey>);

impl PrivateKey {
    /// A new key, as PEM.
    pub fn generate(kind: KeyKind<'_>) -> Result<String> {
        let algorithm = match kind {
            KeyKind::Rsa {
                bits: bits @ (2048 | 3072 | 4096),
            } => {
                let failed =
                    |cause: &dyn std::fmt::Display| error!("cannot make an RSA key: {cause}");
                let key = rsa::PrivateKey::new(&mut getrandom::SysRng, bits)
                    .map_err(|cause| failed(&cause))?;
                return Ok(to_pem(
                    "RSA PRIVATE KEY",
                    key.to_pkcs1_der()
                        .map_err(|cause| failed(&cause))?
                        .as_bytes(),
                ));
            }
            KeyKind::Rsa { bits } => {
                bail!(
                    "an RSA key of {bits} bits is not supported: keylength takes 2048, 3072 or 4096"
                )
            }
            KeyKind::Elliptic {
                curve: "prime256v1",
            } => &ECDSA_P256_SHA256_ASN1_SIGNING,
            KeyKind::Elliptic { curve: "secp384r1" } => &ECDSA_P384_SHA384_ASN1_SIGNING,
            KeyKind::Elliptic { curve } => {
                bail!(
                    "the curve {curve} is not supported: named_curve takes prime256v1 or secp384r1"
                )
            }
        };
        let key = EcdsaKeyPair::generate_pkcs8(algorithm, &ring::rand::SystemRandom::new());
        Ok(to_pem(
            "PRIVATE KEY",
            key.map_err(|_| error!("the system gave no random numbers for a key"))?
                .as_ref(),
        ))
    }

    pub fn from_pem(text: &str) -> Result<Self> {
        if text.contains("ENCRYPTED") {
            return Err(error!("a key with a password is not supported")
                .hint("'openssl pkey' takes the password off"));
        }
        let der = PrivateKeyDer::from_pem_slice(text.as_bytes())
            .map_err(|_| error!("this is not a private key in PEM"))?;
        let key = rustls::crypto::ring::sign::any_supported_type(&der);
        key.map(Self).map_err(|_| {
            error!(
                "this key is neither RSA of 2048 to 4096 bits, nor EC on prime256v1 or secp384r1"
            )
        })
    }

    /// The DER of its SubjectPublicKeyInfo.
    pub fn public_key(&self) -> Vec<u8> {
        self.0
            .public_key()
            .map(|key| key.to_vec())
            .unwrap_or_default()
    }

    pub fn public_pem(&self) -> String {
        to_pem("PUBLIC KEY", &self.public_key())
    }

    /// Its signer, and the DER of that one's AlgorithmIdentifier.
    pub(crate) fn signer(&self) -> Result<(Box<dyn Signer>, Vec<u8>)> {
        let chosen = SCHEMES
            .iter()
            .find_map(|(scheme, oid)| Some((self.0.choose_scheme(&[*scheme])?, oid)));
        let (signer, oid) =
            chosen.ok_or_else(|| error!("this kind of key cannot sign a request"))?;
        let algorithm = der::sequence(|writer| {
            writer
                .next()
                .write_oid(&yasna::models::ObjectIdentifier::from_slice(oid));
            if signer.scheme() == SignatureScheme::RSA_PKCS1_SHA256 {
                writer.next().write_null();
            }
        });
        Ok((signer, algorithm))
    }

    /// Wraps the DER of a request, certificate or revocation list with its algorithm and signature.
    pub(crate) fn sign(&self, body: &[u8]) -> Result<Vec<u8>> {
        let (signer, algorithm) = self.signer()?;
        let signature = signer
            .sign(body)
            .map_err(|cause| error!("cannot sign: {cause}"))?;
        Ok(der::sequence(|writer| {
            writer.next().write_der(body);
            writer.next().write_der(&algorithm);
            writer
                .next()
                .write_bitvec_bytes(&signature, signature.len() * 8);
        }))
    }
}
