//! Revocation lists.

use bunraku_base::{Result, Set, bail, error};
use jiff::Timestamp;
use rustls::pki_types::CertificateRevocationListDer;
use x509_parser::prelude::{CertificateRevocationList, FromDer, SubjectPublicKeyInfo};

use crate::{Certificate, pem_blocks, time, to_pem};

#[derive(Clone, Debug)]
pub struct RevocationList {
    pub der: CertificateRevocationListDer<'static>,
    pub issuer: String,
    pub issued: Timestamp,
    pub expires: Option<Timestamp>,
}

impl RevocationList {
    pub fn all_from_pem(text: &str) -> Result<Vec<Self>> {
        let parse = |der: Vec<u8>| {
            let (_, list) = x509_parser::parse_x509_crl(&der)
                .map_err(|cause| error!("this is not a revocation list: {cause}"))?;
            let issued = time(list.last_update().timestamp());
            let expires = list.next_update().map(|next| time(next.timestamp()));
            Ok(Self {
                issuer: list.issuer().to_string(),
                issued,
                expires,
                der: der.into(),
            })
        };
        pem_blocks(text, "X509 CRL")?
            .into_iter()
            .map(parse)
            .collect()
    }

    pub fn to_pem(&self) -> String {
        to_pem("X509 CRL", &self.der)
    }

    pub(crate) fn parsed(&self) -> Result<CertificateRevocationList<'_>> {
        let parsed = x509_parser::parse_x509_crl(&self.der);
        parsed
            .map(|(_, list)| list)
            .map_err(|cause| error!("this is not a revocation list: {cause}"))
    }

    /// In decimal, as [`Certificate::serial`] is.
    pub fn serials(&self) -> Result<Set<String>> {
        Ok(self
            .parsed()?
            .iter_revoked_certificates()
            .map(|entry| entry.serial().to_string())
            .collect())
    }

    /// How many entries it has. A serial number may have several.
    pub fn entry_count(&self) -> Result<usize> {
        Ok(self.parsed()?.iter_revoked_certificates().count())
    }

    pub fn is_signed_by(&self, authority: &Certificate) -> bool {
        let parts = (
            x509_parser::parse_x509_crl(&self.der),
            SubjectPublicKeyInfo::from_der(&authority.public_key),
        );
        matches!(parts, (Ok((_, list)), Ok((_, key))) if list.verify_signature(&key).is_ok())
    }

    pub fn check_dates(&self) -> Result<()> {
        match self.expires {
            Some(date) if date < Timestamp::now() => {
                bail!(
                    "the revocation list of '{}' expired on {date}",
                    self.issuer.escape_debug()
                )
            }
            _ => Ok(()),
        }
    }
}
