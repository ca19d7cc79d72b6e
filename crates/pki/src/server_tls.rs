//! TLS for a server, whose clients may show a certificate.

use std::sync::Arc;

use bunraku_base::{Regex, Result, Str, error};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::NoServerSessionStorage;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::SingleCertAndKey;
use rustls::{DigitallySignedStruct, DistinguishedName, Error, ServerConfig, SignatureScheme};

use crate::{Identity, Trust, ciphers, tls};

/// Whether a client must show a certificate, may, or is not asked for one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClientAuth {
    Need,
    Want,
    None,
}

/// What a server takes. Each list has Java's names or patterns for them, and is no limit if empty.
pub struct TlsPolicy {
    pub client_auth: ClientAuth,
    pub protocols: Vec<Str>,
    pub ciphers: Vec<Str>,
}

impl TlsPolicy {
    /// Fails if it leaves nothing to speak.
    pub fn check(&self) -> Result<()> {
        self.provider().and(Ok(()))
    }

    /// A version of TLS is spoken only if one of its suites is left.
    fn provider(&self) -> Result<CryptoProvider> {
        let mut provider = Arc::unwrap_or_clone(tls::provider());
        for suite in std::mem::take(&mut provider.cipher_suites) {
            let protocol = match suite.tls13() {
                Some(_) => "TLSv1.3",
                None => "TLSv1.2",
            };
            let name = ciphers::standard_name(suite.suite());
            if allows(&self.protocols, protocol)? && allows(&self.ciphers, &name)? {
                provider.cipher_suites.push(suite);
            }
        }
        if provider.cipher_suites.is_empty() {
            return Err(error!(
                "no cipher suite is left: Bunraku has TLSv1.2 and TLSv1.3, \
                 with ECDHE and AES-GCM or ChaCha20"
            ));
        }
        Ok(provider)
    }
}

fn allows(patterns: &[Str], name: &str) -> Result<bool> {
    for pattern in patterns {
        if Regex::new(&format!(r"\A(?:{pattern})\z"))?.is_match(name)? {
            return Ok(true);
        }
    }
    Ok(patterns.is_empty())
}

pub struct ServerTls {
    /// For the agents' port, with the policy's `client_auth`.
    pub for_agents: Arc<ServerConfig>,
    /// For any other port, where a client may show a certificate.
    pub for_others: Arc<ServerConfig>,
    verifier: Arc<dyn ClientCertVerifier>,
}

impl ServerTls {
    pub fn new(trust: &Trust, identity: &Identity, policy: &TlsPolicy) -> Result<Self> {
        let provider = Arc::new(policy.provider()?);
        let chain = trust.client_verifier()?;
        let verifier = |client_auth| {
            Arc::new(Verifier {
                chain: chain.clone(),
                intermediates: trust.intermediates(),
                client_auth,
            })
        };
        let config = |client_auth| -> Result<_> {
            let builder = ServerConfig::builder_with_provider(provider.clone())
                .with_safe_default_protocol_versions();
            let mut config = (builder.map_err(|cause| error!("cannot set TLS up: {cause}"))?)
                .with_client_cert_verifier(verifier(client_auth))
                .with_cert_resolver(Arc::new(SingleCertAndKey::from(trust.certified(identity))));
            // A resumed session would skip the check of dates and revocation.
            config.session_storage = Arc::new(NoServerSessionStorage {});
            config.send_tls13_tickets = 0;
            Ok(Arc::new(config))
        };
        Ok(Self {
            for_agents: config(policy.client_auth)?,
            for_others: config(ClientAuth::Want)?,
            verifier: verifier(ClientAuth::Want),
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
    client_auth: ClientAuth,
}

impl ClientCertVerifier for Verifier {
    fn offer_client_auth(&self) -> bool {
        self.client_auth != ClientAuth::None
    }

    fn client_auth_mandatory(&self) -> bool {
        self.client_auth == ClientAuth::Need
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

#[cfg(test)]
mod tests {
    use super::*;

    fn left(protocols: &str, ciphers: &str) -> Result<Vec<String>> {
        let policy = TlsPolicy {
            client_auth: ClientAuth::Want,
            protocols: protocols.split_whitespace().map(Str::from).collect(),
            ciphers: ciphers.split_whitespace().map(Str::from).collect(),
        };
        let suites = policy.provider()?.cipher_suites.into_iter();
        Ok(suites
            .map(|one| ciphers::standard_name(one.suite()))
            .collect())
    }

    #[test]
    fn only_the_listed_protocols_and_suites_are_left() {
        assert_eq!(left("", "").unwrap().len(), 9);
        assert_eq!(
            left("TLSv1 TLSv1.3", ".*AES_256.*").unwrap(),
            ["TLS_AES_256_GCM_SHA384"]
        );
        let one = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256";
        assert_eq!(left("", one).unwrap(), [one]);
        assert!(left("TLSv1.3", one).is_err());
        assert!(left("TLSv1.1", "").is_err());
        assert!(left("", "TLS_RSA_WITH_AES_256_CBC_SHA").is_err());
    }
}
