//! Server certificates that OpenSSL accepts, and the TLS library refuses for their form alone: one
//! that is marked as a CA, as `openssl req -x509` marks it, and one of version 1, as `openssl x509
//! -req` wrote it before 3.2. Every other check is made here all the same.

use std::net::IpAddr;

use rustls::CertificateError;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use x509_parser::certificate::X509Certificate;
use x509_parser::extensions::ParsedExtension;
use x509_parser::x509::X509Version;

use crate::{AltName, Certificate, signatures};

const INTERMEDIATE_LIMIT: usize = 6;

fn parse<'a>(der: &'a CertificateDer<'_>) -> Option<X509Certificate<'a>> {
    Some(x509_parser::parse_x509_certificate(der).ok()?.1)
}

pub(crate) fn has_odd_form(leaf: &CertificateDer<'_>) -> bool {
    parse(leaf).is_some_and(|leaf| leaf.version() == X509Version::V1 || leaf.is_ca())
}

/// What a certificate is held against.
pub(crate) struct Judge<'a> {
    pub trusted: &'a [CertificateDer<'static>],
    pub algorithms: WebPkiSupportedAlgorithms,
    pub now: UnixTime,
}

impl Judge<'_> {
    pub fn verify(
        &self,
        leaf: &CertificateDer<'_>,
        sent: &[CertificateDer<'_>],
        name: &ServerName<'_>,
    ) -> Result<(), CertificateError> {
        let parsed = parse(leaf).ok_or(CertificateError::BadEncoding)?;
        self.check_alone(&parsed)?;
        if !self.trusted.iter().any(|one| one.as_ref() == leaf.as_ref()) {
            self.check_chain(parsed, sent)?;
        }
        let leaf = Certificate::from_der(leaf).or(Err(CertificateError::BadEncoding))?;
        if !is_for(&leaf, name) {
            return Err(CertificateError::NotValidForName);
        }
        Ok(())
    }

    /// Its dates, and that it forbids nothing that is done here.
    fn check_alone(&self, certificate: &X509Certificate<'_>) -> Result<(), CertificateError> {
        let now = i64::try_from(self.now.as_secs()).unwrap_or(i64::MAX);
        if now < certificate.validity().not_before.timestamp() {
            return Err(CertificateError::NotValidYet);
        }
        if now > certificate.validity().not_after.timestamp() {
            return Err(CertificateError::Expired);
        }
        for extension in certificate.extensions() {
            match extension.parsed_extension() {
                ParsedExtension::ExtendedKeyUsage(usage) if !usage.server_auth => {
                    return Err(CertificateError::InvalidPurpose);
                }
                ParsedExtension::BasicConstraints(_)
                | ParsedExtension::ExtendedKeyUsage(_)
                | ParsedExtension::KeyUsage(_)
                | ParsedExtension::SubjectAlternativeName(_) => {}
                // Limits on names are not checked here, so they must not be passed over.
                ParsedExtension::NameConstraints(_) | ParsedExtension::ParseError { .. } => {
                    return Err(CertificateError::UnhandledCriticalExtension);
                }
                _ if extension.critical => {
                    return Err(CertificateError::UnhandledCriticalExtension);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_chain<'a>(
        &self,
        mut subject: X509Certificate<'a>,
        sent: &'a [CertificateDer<'_>],
    ) -> Result<(), CertificateError> {
        for below in 0..=INTERMEDIATE_LIMIT {
            // A certificate of version 1 can't say that it is a CA, so only a trusted one may be.
            let is_root =
                |root: &X509Certificate| root.is_ca() || root.version() == X509Version::V1;
            let mut roots = self.trusted.iter().filter_map(parse).filter(is_root);
            if roots.any(|root| self.has_issued(&root, &subject, below)) {
                return Ok(());
            }
            let candidates = sent.iter().take(INTERMEDIATE_LIMIT).filter_map(parse);
            let mut intermediates = candidates.filter(|one| one.is_ca());
            let issuer = intermediates.find(|one| self.has_issued(one, &subject, below));
            subject = issuer.ok_or(CertificateError::UnknownIssuer)?;
        }
        Err(CertificateError::UnknownIssuer)
    }

    /// `below` is the number of intermediates under `issuer`.
    fn has_issued(
        &self,
        issuer: &X509Certificate<'_>,
        subject: &X509Certificate<'_>,
        below: usize,
    ) -> bool {
        if issuer.subject().as_raw() != subject.issuer().as_raw() {
            return false;
        }
        let may_issue =
            issuer
                .extensions()
                .iter()
                .all(|extension| match extension.parsed_extension() {
                    ParsedExtension::KeyUsage(usage) => usage.key_cert_sign(),
                    ParsedExtension::BasicConstraints(limits) => limits
                        .path_len_constraint
                        .is_none_or(|limit| below <= limit as usize),
                    _ => true,
                });
        let body = subject.tbs_certificate.as_ref();
        may_issue
            && self.check_alone(issuer).is_ok()
            && signatures::is_valid(
                self.algorithms.all,
                issuer.public_key(),
                body,
                &subject.signature_value.data,
            )
    }
}

/// The common name counts only where there are no alternative names.
pub(crate) fn is_for(leaf: &Certificate, name: &ServerName<'_>) -> bool {
    let wanted = name.to_str();
    if leaf.alt_names.is_empty() {
        return covers(&leaf.name, &wanted);
    }
    leaf.alt_names
        .iter()
        .any(|alt_name| match (alt_name, name) {
            (AltName::Dns(pattern), ServerName::DnsName(_)) => covers(pattern, &wanted),
            (AltName::Ip(address), ServerName::IpAddress(wanted)) => {
                *address == IpAddr::from(*wanted)
            }
            _ => false,
        })
}

/// A star stands for one label, below a domain of at least two.
fn covers(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, rest))) if host.parse::<IpAddr>().is_err() => {
            domain.contains('.') && domain.eq_ignore_ascii_case(rest)
        }
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

#[cfg(test)]
mod tests;
