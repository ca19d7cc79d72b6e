//! TLS for a server, whose clients may show a certificate.

use std::sync::Arc;

use bunraku_base::{Result, error};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::NoServerSessionStorage;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::SingleCertAndKey;
use rustls::{DigitallySignedStruct, DistinguishedName, Error, ServerConfig, SignatureScheme};

use crate::{Identity, Trust, tls};

pub struct ServerTls {
    pub config: Arc<ServerConfig>,
    verifier: Arc<Verifier>,
}

impl ServerTls {
    pub fn new(trust: &Trust, identity: &Identity) -> Result<Self> {
        let verifier = Arc::new(Verifier {
            chain: trust.client_verifier()?,
            intermediates: trust.intermediates(),
        });
        let builder = ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions();
        let mut config = (builder.map_err(|cause| error!("cannot set TLS up: {cause}"))?)
            .with_client_cert_verifier(verifier.clone())
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(trust.certified(identity))));
        // A resumed session would skip the check of dates and revocation.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Self {
            config: Arc::new(config),
            verifier,
        })
    }

    /// Checks again, for a connection that is older than this set-up. The leaf comes first.
    pub fn verify(&self, chain: &[CertificateDer<'_>]) -> Result<()> {
        let Some((leaf, rest)) = chain.split_first() else {
            return Ok(());
        };
        let verdict = self
            .verifier
            .verify_client_cert(leaf, rest, UnixTime::now());
        verdict.map_err(|cause| error!("{}", tls::explain(&cause)))?;
        Ok(())
    }
}

/// The library's own checks, with the bundle's intermediates, which clients often leave out.
#[derive(Debug)]
struct Verifier {
    chain: Arc<dyn ClientCertVerifier>,
    intermediates: Vec<CertificateDer<'static>>,
}

impl ClientCertVerifier for Verifier {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    /// None, as a client whose issuer is an intermediate would otherwise keep its certificate back.
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        sent: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.chain
            .verify_client_cert(leaf, &[sent, &self.intermediates].concat(), now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chain
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chain
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chain.supported_verify_schemes()
    }
}
