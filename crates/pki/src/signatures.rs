//! The signatures that are accepted: those of the TLS library, and ECDSA on P-521, which it lacks.

use std::sync::OnceLock;

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use ring::digest;
use rustls::SignatureScheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use x509_parser::x509::SubjectPublicKeyInfo;

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

#[derive(Debug)]
struct P521 {
    digest: &'static digest::Algorithm,
    identifier: AlgorithmIdentifier,
}

/// The first is the only one that a handshake may use.
static P521_ALGORITHMS: &[Algorithm] = &[
    &P521 {
        digest: &digest::SHA512,
        identifier: alg_id::ECDSA_SHA512,
    },
    &P521 {
        digest: &digest::SHA384,
        identifier: alg_id::ECDSA_SHA384,
    },
    &P521 {
        digest: &digest::SHA256,
        identifier: alg_id::ECDSA_SHA256,
    },
];

/// The length of a number on the curve, in bytes.
const P521_WIDTH: usize = 66;

impl SignatureVerificationAlgorithm for P521 {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(key).or(Err(InvalidSignature))?;
        let signature = Signature::from_der(signature).or(Err(InvalidSignature))?;
        let hash = digest::digest(self.digest, message);
        // The library refuses a hash of less than half the curve's width, so the zeros are spelled out.
        let mut number = vec![0; (P521_WIDTH - 1).saturating_sub(hash.as_ref().len())];
        number.extend(hash.as_ref());
        key.verify_prehash(&number, &signature)
            .or(Err(InvalidSignature))
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.identifier
    }
}

/// `library`, with P-521.
pub(crate) fn extended(library: WebPkiSupportedAlgorithms) -> WebPkiSupportedAlgorithms {
    let own = (
        SignatureScheme::ECDSA_NISTP521_SHA512,
        &P521_ALGORITHMS[..1],
    );
    // The library wants them to live for ever.
    static EXTENDED: OnceLock<WebPkiSupportedAlgorithms> = OnceLock::new();
    *EXTENDED.get_or_init(|| WebPkiSupportedAlgorithms {
        all: [library.all, P521_ALGORITHMS].concat().leak(),
        mapping: [library.mapping, &[own]].concat().leak(),
    })
}

/// Whether `key` made `signature` with one of `algorithms`.
pub(crate) fn is_valid(
    algorithms: &[Algorithm],
    key: &SubjectPublicKeyInfo,
    message: &[u8],
    signature: &[u8],
) -> bool {
    algorithms.iter().any(|algorithm| {
        let kind = algorithm.public_key_alg_id();
        let fits_key = key.raw.windows(kind.len()).any(|part| part == &*kind);
        fits_key
            && algorithm
                .verify_signature(&key.subject_public_key.data, message, signature)
                .is_ok()
    })
}
