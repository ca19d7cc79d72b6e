//! Certificates, with the fields that Puppet cares about.

use std::fmt;
use std::net::IpAddr;

use bunraku_base::{Result, bail, error};
use jiff::Timestamp;
use rustls::pki_types::CertificateDer;
use x509_parser::extensions::GeneralName;

use crate::{Claims, PrivateKey, der, oid, pem_blocks, time, to_pem};

#[derive(Clone, Debug, PartialEq)]
pub enum AltName {
    Dns(String),
    Ip(IpAddr),
}

impl AltName {
    /// `host`, `DNS:host` or `IP:address`.
    pub fn parse(text: &str) -> Result<Self> {
        match text.strip_prefix("IP:") {
            Some(address) => address
                .parse()
                .map(Self::Ip)
                .map_err(|_| error!("'{address}' is not an IP address")),
            None if text.is_ascii() => Ok(Self::Dns(text.trim_start_matches("DNS:").into())),
            None => bail!("the name '{text}' must be given in its ASCII form"),
        }
    }

    pub(crate) fn from_general(name: &GeneralName<'_>) -> Option<Self> {
        match *name {
            GeneralName::DNSName(host) => Some(Self::Dns(host.into())),
            GeneralName::IPAddress(bytes) => {
                let address = <[u8; 4]>::try_from(bytes)
                    .map(IpAddr::from)
                    .or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
                address.ok().map(Self::Ip)
            }
            _ => None,
        }
    }
}

impl fmt::Display for AltName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dns(host) => write!(f, "DNS:{}", host.escape_debug()),
            Self::Ip(address) => write!(f, "IP:{address}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Certificate {
    pub der: CertificateDer<'static>,
    pub name: String,
    pub subject: String,
    pub issuer: String,
    pub serial: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub alt_names: Vec<AltName>,
    /// Puppet's own, by short name where they have one.
    pub extensions: Vec<(String, String)>,
    pub(crate) public_key: Vec<u8>,
}

impl Certificate {
    pub fn from_pem(text: &str) -> Result<Self> {
        Ok(Self::all_from_pem(text)?.remove(0))
    }

    pub fn all_from_pem(text: &str) -> Result<Vec<Self>> {
        pem_blocks(text, "CERTIFICATE")?
            .iter()
            .map(|der| Self::from_der(der))
            .collect()
    }

    pub fn from_der(der: &[u8]) -> Result<Self> {
        let (_, parsed) = x509_parser::parse_x509_certificate(der)
            .map_err(|cause| error!("this is not a certificate: {cause}"))?;
        let general_names = parsed
            .subject_alternative_name()
            .ok()
            .flatten()
            .into_iter()
            .flat_map(|all| &all.value.general_names);
        let alt_names = general_names.filter_map(AltName::from_general);
        let extensions = parsed.extensions().iter().filter_map(|extension| {
            let dotted =
                Some(extension.oid.to_id_string()).filter(|dotted| oid::is_puppets(dotted))?;
            Some((oid::short(&dotted).into(), der::read_text(extension.value)))
        });
        let name = parsed
            .subject()
            .iter_common_name()
            .next()
            .and_then(|name| name.as_str().ok());
        Ok(Self {
            der: der.to_vec().into(),
            name: name.unwrap_or_default().into(),
            subject: parsed.subject().to_string(),
            issuer: parsed.issuer().to_string(),
            serial: parsed.serial.to_string(),
            not_before: time(parsed.validity().not_before.timestamp()),
            not_after: time(parsed.validity().not_after.timestamp()),
            alt_names: alt_names.collect(),
            extensions: extensions.collect(),
            public_key: parsed.public_key().raw.to_vec(),
        })
    }

    pub fn to_pem(&self) -> String {
        to_pem("CERTIFICATE", &self.der)
    }

    pub(crate) fn parsed(&self) -> Result<x509_parser::certificate::X509Certificate<'_>> {
        let parsed = x509_parser::parse_x509_certificate(&self.der);
        parsed
            .map(|(_, parsed)| parsed)
            .map_err(|cause| error!("this is not a certificate: {cause}"))
    }

    /// What a renewal of it would ask for.
    pub fn claims(&self) -> Result<Claims> {
        let parsed = self.parsed()?;
        let all = parsed
            .extensions()
            .iter()
            .map(|extension| (extension.oid.to_id_string(), extension.value.to_vec()));
        Ok(Claims {
            name: self.name.clone(),
            alt_names: self.alt_names.clone(),
            extensions: all.filter(|(dotted, _)| oid::is_puppets(dotted)).collect(),
            attributes: Vec::new(),
            public_key: self.public_key.clone(),
        })
    }

    pub fn belongs_to(&self, key: &PrivateKey) -> bool {
        self.public_key == key.public_key()
    }

    /// Whether both have one subject and one key, as a certificate and its renewal do.
    pub fn has_same_holder(&self, other: &Self) -> bool {
        self.subject == other.subject && self.public_key == other.public_key
    }

    pub fn has_expired(&self) -> bool {
        self.not_after < Timestamp::now()
    }

    pub fn is_root(&self) -> bool {
        self.subject == self.issuer
    }

    pub fn check_dates(&self) -> Result<()> {
        match Timestamp::now() {
            now if now > self.not_after => {
                bail!(
                    "the certificate '{}' expired on {}",
                    self.name.escape_debug(),
                    self.not_after
                )
            }
            now if now < self.not_before => {
                let error = error!(
                    "the certificate '{}' is not valid before {}",
                    self.name.escape_debug(),
                    self.not_before
                );
                Err(error.hint("check this machine's clock"))
            }
            _ => Ok(()),
        }
    }
}
