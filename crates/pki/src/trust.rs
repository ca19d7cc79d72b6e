//! Whom a node trusts, and who it is.

use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use rustls::RootCertStore;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::sign::CertifiedKey;

use crate::{Certificate, PrivateKey, RevocationList, tls};

/// Which certificates of a chain are checked against revocation lists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Revocation {
    Chain,
    Leaf,
    Off,
}

#[derive(Clone, Debug)]
pub struct Trust {
    /// The CA bundle.
    pub authorities: Vec<Certificate>,
    /// Without any, revocation is not checked.
    pub lists: Vec<RevocationList>,
    pub revocation: Revocation,
}

#[derive(Clone)]
pub struct Identity {
    pub certificate: Certificate,
    pub key: PrivateKey,
}

impl Trust {
    /// Only roots are anchors: an intermediate that was one would pass even when it is revoked.
    pub(crate) fn anchors(&self) -> Result<RootCertStore> {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(
            self.authorities
                .iter()
                .filter(|each| each.is_root())
                .map(|root| root.der.clone()),
        );
        if store.is_empty() {
            Err(error!("the CA bundle holds no root certificate"))
        } else {
            Ok(store)
        }
    }

    pub(crate) fn intermediates(&self) -> Vec<CertificateDer<'static>> {
        self.authorities
            .iter()
            .filter(|each| !each.is_root())
            .map(|each| each.der.clone())
            .collect()
    }

    pub(crate) fn checked_lists(
        &self,
    ) -> impl Iterator<Item = CertificateRevocationListDer<'static>> {
        let lists = match self.revocation {
            Revocation::Off => &[][..],
            _ => &self.lists,
        };
        lists.iter().map(|list| list.der.clone())
    }

    /// The authorities above `certificate`, nearest first. Of two with one name, the one that lasts
    /// longer counts.
    pub(crate) fn chain<'a>(
        &'a self,
        certificate: &'a Certificate,
    ) -> impl Iterator<Item = &'a Certificate> {
        let issuer = |child: &Certificate| {
            self.authorities
                .iter()
                .filter(|each| each.subject == child.issuer && !child.is_root())
                .max_by_key(|each| each.not_after)
        };
        std::iter::successors(issuer(certificate), move |child| issuer(child))
            .take(self.authorities.len())
    }

    /// That the certificate belongs to the key, comes from this CA, and is neither expired nor
    /// revoked.
    pub fn verify(&self, Identity { certificate, key }: &Identity) -> Result<()> {
        let name = certificate.name.escape_debug();
        if !certificate.belongs_to(key) {
            let error = error!("the certificate '{name}' was not made for this node's private key");
            return Err(error.hint("clean it on the CA, run 'ssl clean' here, and enrol again"));
        }
        certificate.check_dates()?;
        for authority in self.chain(certificate) {
            authority.check_dates()?;
        }
        let checked_levels = match self.revocation {
            Revocation::Chain => usize::MAX,
            Revocation::Leaf => 1,
            Revocation::Off => 0,
        };
        for authority in self.chain(certificate).take(checked_levels) {
            match self
                .lists
                .iter()
                .find(|list| list.issuer == authority.subject)
            {
                Some(list) => list.check_dates()?,
                None => bail!(
                    "there is no revocation list of '{}'; certificate_revocation asks for one",
                    authority.name.escape_debug()
                ),
            }
        }
        let verdict = self.client_verifier()?.verify_client_cert(
            &certificate.der,
            &self.intermediates(),
            UnixTime::now(),
        );
        verdict.map_err(|cause| {
            error!(
                "the certificate '{name}' cannot be used: {}",
                tls::explain(&cause)
            )
        })?;
        Ok(())
    }

    pub(crate) fn client_verifier(&self) -> Result<Arc<dyn ClientCertVerifier>> {
        let builder =
            WebPkiClientVerifier::builder_with_provider(Arc::new(self.anchors()?), tls::provider());
        let builder = builder.with_crls(self.checked_lists());
        let builder = if self.revocation == Revocation::Leaf {
            builder.only_check_end_entity_revocation()
        } else {
            builder
        };
        builder
            .build()
            .map_err(|cause| error!("cannot use the revocation lists: {cause}"))
    }

    /// The key with the certificates that a peer needs to reach the root.
    pub(crate) fn certified(&self, Identity { certificate, key }: &Identity) -> CertifiedKey {
        let chain = std::iter::once(certificate)
            .chain(self.chain(certificate).filter(|each| !each.is_root()));
        CertifiedKey::new(chain.map(|each| each.der.clone()).collect(), key.0.clone())
    }
}
