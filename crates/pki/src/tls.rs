//! TLS for a client.

use std::sync::Arc;

use bunraku_base::{Result, error};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme,
};

use crate::home_made::{self, Judge};
use crate::{Certificate, Identity, PrivateKey, Revocation, Trust, signatures, time};

#[expect(
    deprecated,
    reason = "it lacks post-quantum key exchange, but builds in a fraction of the other one's time"
)]
pub fn provider() -> Arc<CryptoProvider> {
    let mut provider = rustls::crypto::ring::default_provider();
    provider.signature_verification_algorithms =
        signatures::extended(provider.signature_verification_algorithms);
    Arc::new(provider)
}

/// Takes any server for true. Only the first request for the CA bundle may use it.
pub fn unverified(ciphers: &str) -> Result<ClientConfig> {
    configure(Verifier::lenient(), None, ciphers)
}

/// For the servers of one CA. `ciphers` is the setting of that name.
pub fn for_servers(
    trust: &Trust,
    identity: Option<&Identity>,
    ciphers: &str,
) -> Result<ClientConfig> {
    configure(
        Verifier::new(trust.anchors()?, Some(trust))?,
        identity.map(|identity| trust.certified(identity)),
        ciphers,
    )
}

/// For any site: the system's authorities, and these.
pub fn for_the_web(more: &[Certificate], ciphers: &str) -> Result<ClientConfig> {
    configure(Verifier::for_the_web(more, true)?, None, ciphers)
}

/// How much of a server's certificate is checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scrutiny {
    None,
    Issuer,
    IssuerAndName,
}

/// For a client that its operator sets up in detail, as that of a database.
pub struct Choices {
    pub scrutiny: Scrutiny,
    pub authorities: Vec<Certificate>,
    pub trusts_system: bool,
    /// The client's certificate and those above it, with its key.
    pub identity: Option<(Vec<Certificate>, PrivateKey)>,
}

pub fn as_chosen(choices: Choices) -> Result<ClientConfig> {
    let verifier = match choices.scrutiny {
        Scrutiny::None => Verifier::lenient(),
        scrutiny => Verifier {
            takes_any_name: scrutiny == Scrutiny::Issuer,
            ..Verifier::for_the_web(&choices.authorities, choices.trusts_system)?
        },
    };
    let certified = |(chain, key): (Vec<Certificate>, PrivateKey)| {
        CertifiedKey::new(
            chain.into_iter().map(|each| each.der).collect(),
            key.0.clone(),
        )
    };
    configure(verifier, choices.identity.map(certified), "")
}

fn configure(
    verifier: Verifier,
    identity: Option<CertifiedKey>,
    ciphers: &str,
) -> Result<ClientConfig> {
    let mut provider = Arc::unwrap_or_clone(provider());
    crate::ciphers::restrict(&mut provider.cipher_suites, ciphers);
    let builder =
        ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|cause| error!("cannot set TLS up: {cause}"))?;
    let builder = builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    Ok(match identity {
        Some(identity) => {
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        None => builder.with_no_client_auth(),
    })
}

/// The library's own checks, with the bundle's intermediates, and with the common name of old
/// certificates.
#[derive(Debug)]
struct Verifier {
    chain: Option<Arc<WebPkiServerVerifier>>,
    intermediates: Vec<CertificateDer<'static>>,
    /// For home-made certificates. Empty for a Puppet server, whose revocation must be checked.
    web_authorities: Vec<CertificateDer<'static>>,
    takes_any_name: bool,
    provider: Arc<CryptoProvider>,
}

impl Verifier {
    fn lenient() -> Self {
        Self {
            chain: None,
            web_authorities: Vec::new(),
            intermediates: Vec::new(),
            takes_any_name: true,
            provider: provider(),
        }
    }

    fn for_the_web(more: &[Certificate], trusts_system: bool) -> Result<Self> {
        let mut web_authorities: Vec<_> = more.iter().map(|each| each.der.clone()).collect();
        if trusts_system {
            web_authorities.extend(rustls_native_certs::load_native_certs().certs);
        }
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(web_authorities.iter().cloned());
        Ok(Self {
            web_authorities,
            ..Self::new(anchors, None)?
        })
    }

    fn new(anchors: RootCertStore, trust: Option<&Trust>) -> Result<Self> {
        let mut builder = WebPkiServerVerifier::builder_with_provider(anchors.into(), provider());
        builder = builder.with_crls(trust.into_iter().flat_map(Trust::checked_lists));
        if trust.is_some_and(|trust| trust.revocation == Revocation::Leaf) {
            builder = builder.only_check_end_entity_revocation();
        }
        let chain = builder
            .build()
            .map_err(|cause| error!("cannot check certificates: {cause}"))?;
        Ok(Self {
            chain: Some(chain),
            web_authorities: Vec::new(),
            intermediates: trust.map(Trust::intermediates).unwrap_or_default(),
            takes_any_name: false,
            provider: provider(),
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        sent: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(chain) = &self.chain else {
            return Ok(ServerCertVerified::assertion());
        };
        if !self.web_authorities.is_empty() && home_made::has_odd_form(leaf) {
            let judge = Judge {
                trusted: &self.web_authorities,
                algorithms: self.provider.signature_verification_algorithms,
                now,
            };
            return match judge.verify(leaf, sent, name) {
                Err(fault)
                    if fault != CertificateError::NotValidForName || !self.takes_any_name =>
                {
                    Err(fault.into())
                }
                _ => Ok(ServerCertVerified::assertion()),
            };
        }
        // A node chooses its own common name, so a star in one counts only on the web.
        let is_named = |leaf: Certificate| {
            let is_plain = !leaf.name.contains('*') || !self.web_authorities.is_empty();
            leaf.alt_names.is_empty() && is_plain && home_made::is_for(&leaf, name)
        };
        // The name is the library's last check, so this error means that the chain holds.
        match chain.verify_server_cert(leaf, &[sent, &self.intermediates].concat(), name, ocsp, now)
        {
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. }))
                if self.takes_any_name || Certificate::from_der(leaf).is_ok_and(is_named) =>
            {
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        // The library's own function can't read a certificate of version 1.
        let (_, parsed) = x509_parser::parse_x509_certificate(certificate)
            .or(Err(CertificateError::BadEncoding))?;
        let mut known = self
            .provider
            .signature_verification_algorithms
            .mapping
            .iter();
        let is_valid = known.any(|(scheme, algorithms)| {
            *scheme == signature.scheme
                && signatures::is_valid(
                    algorithms,
                    parsed.public_key(),
                    message,
                    signature.signature(),
                )
        });
        if !is_valid {
            return Err(CertificateError::BadSignature.into());
        }
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let certificate =
            Certificate::from_der(certificate).or(Err(CertificateError::BadEncoding))?;
        verify_tls13_signature_with_raw_key(
            message,
            &certificate.public_key.into(),
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}

/// A failed check in an operator's words.
pub fn explain(error: &Error) -> String {
    use AlertDescription::{
        BadCertificate, CertificateExpired, CertificateRevoked, CertificateUnknown, UnknownCA,
    };
    let date = |moment: &UnixTime| time(moment.as_secs() as i64);
    match error {
        Error::InvalidCertificate(fault) => match fault {
            CertificateError::Revoked => {
                "the certificate, or an authority above it, is revoked".into()
            }
            CertificateError::ExpiredContext { not_after, .. } => {
                format!("the certificate expired on {}", date(not_after))
            }
            CertificateError::NotValidYetContext { not_before, .. } => {
                format!(
                    "the certificate is not valid before {}; check this machine's clock",
                    date(not_before)
                )
            }
            CertificateError::UnknownIssuer | CertificateError::BadSignature => {
                "the certificate does not come from a CA that this node trusts".into()
            }
            CertificateError::NotValidForNameContext {
                expected,
                presented,
            } => {
                // The library gives each as `DnsName("host")`.
                let names: Vec<_> = presented
                    .iter()
                    .map(|name| name.split(['(', ')']).nth(1).unwrap_or(name))
                    .collect();
                format!(
                    "the certificate is not valid for {}, only for {}",
                    expected.to_str(),
                    names.join(", ")
                )
            }
            CertificateError::Expired => "the certificate has expired".into(),
            CertificateError::NotValidYet => {
                "the certificate is not valid yet; check this machine's clock".into()
            }
            CertificateError::NotValidForName => "the certificate is for another name".into(),
            CertificateError::UnknownRevocationStatus => {
                "no revocation list covers the certificate".into()
            }
            other => other.to_string(),
        },
        Error::AlertReceived(
            alert @ (BadCertificate | CertificateExpired | CertificateRevoked | CertificateUnknown
            | UnknownCA),
        ) => {
            format!(
                "the server refuses this node's certificate ({alert:?}); it may have been revoked"
            )
        }
        other => other.to_string(),
    }
}

/// Like [`explain`], for the side that took the connection.
pub fn explain_to_server(error: &Error) -> String {
    match error {
        Error::AlertReceived(alert) => {
            format!("the client does not take this server's certificate ({alert:?})")
        }
        Error::InvalidCertificate(_) => format!("the client is refused: {}", explain(error)),
        other => other.to_string(),
    }
}
