//! What the CA knows of each name.

use bunraku_base::{Result, Set, error};
use bunraku_pki::{AltName, Certificate, Request, fingerprint, oid};
use bunraku_settings::keys;
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

use super::Authority;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Requested,
    Signed,
    Revoked,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Requested, Self::Signed, Self::Revoked];

    pub fn name(self) -> &'static str {
        match self {
            Self::Requested => "requested",
            Self::Signed => "signed",
            Self::Revoked => "revoked",
        }
    }
}

pub struct Status {
    pub name: String,
    pub state: State,
    pub alt_names: Vec<AltName>,
    /// The extensions that give rights.
    pub rights: Vec<(String, String)>,
    pub der: Vec<u8>,
    pub certificate: Option<Certificate>,
}

/// As the inventory and the status routes have it.
pub fn time_text(moment: Timestamp) -> String {
    moment.strftime("%FT%TUTC").to_string()
}

fn rights(extensions: &[(String, String)]) -> Vec<(String, String)> {
    extensions
        .iter()
        .filter(|(name, _)| oid::is_authorization(&oid::dotted(name)))
        .cloned()
        .collect()
}

impl Status {
    /// One whose claims cannot be read is listed all the same, so that it can be cleaned.
    fn of_request(name: &str, request: Request) -> Self {
        let claims = request.claims().unwrap_or_default();
        let rights = rights(&claims.extension_texts());
        let alt_names = claims.alt_names;
        Self {
            name: name.into(),
            state: State::Requested,
            alt_names,
            rights,
            der: request.der,
            certificate: None,
        }
    }

    fn of_certificate(name: &str, certificate: Certificate, revoked: &Set<String>) -> Self {
        Self {
            name: name.into(),
            state: if revoked.contains(&certificate.serial) {
                State::Revoked
            } else {
                State::Signed
            },
            alt_names: certificate.alt_names.clone(),
            rights: rights(&certificate.extensions),
            der: certificate.der.to_vec(),
            certificate: Some(certificate),
        }
    }

    pub fn has_expired(&self) -> bool {
        self.certificate
            .as_ref()
            .is_some_and(Certificate::has_expired)
    }

    pub fn to_value(&self) -> Result<Value> {
        let digests = [
            ("SHA1", "SHA1"),
            ("SHA256", "SHA256"),
            ("SHA512", "SHA512"),
            ("default", "SHA256"),
        ];
        let fingerprints = digests
            .into_iter()
            .map(|(key, algorithm)| Ok((key, fingerprint(algorithm, &self.der)?)));
        let hosts = self
            .alt_names
            .iter()
            .filter(|name| matches!(name, AltName::Dns(_)));
        let mut status = hash! {
            "name" => self.name.as_str(),
            "state" => self.state.name(),
            "dns_alt_names" => hosts.map(AltName::to_string).collect::<Value>(),
            "subject_alt_names" => self.alt_names.iter().map(AltName::to_string).collect::<Value>(),
            "authorization_extensions" => self.rights.iter().cloned().collect::<Hash>(),
            "fingerprint" => fingerprint("SHA256", &self.der)?,
            "fingerprints" => fingerprints.collect::<Result<Hash>>()?,
        };
        if let Some(Certificate {
            serial,
            not_before,
            not_after,
            ..
        }) = &self.certificate
        {
            status.insert(
                "serial_number",
                serial
                    .parse::<i64>()
                    .map_or_else(|_| serial.as_str().into(), Value::from),
            );
            status.insert("not_before", time_text(*not_before));
            status.insert("not_after", time_text(*not_after));
        }
        Ok(status.into())
    }
}

impl Authority<'_> {
    pub fn status(&self, name: &str) -> Result<Option<Status>> {
        self.status_by(name, &self.revoked_serials()?)
    }

    fn status_by(&self, name: &str, revoked: &Set<String>) -> Result<Option<Status>> {
        Ok(match self.files.request(name)? {
            Some(request) => Some(Status::of_request(name, request)),
            None => self
                .files
                .certificate(name)?
                .map(|certificate| Status::of_certificate(name, certificate, revoked)),
        })
    }

    /// Of the certificates alone, also where a newer request waits under the same name.
    pub fn certificate_statuses(&self) -> Result<Vec<Status>> {
        let revoked = self.revoked_serials()?;
        let mut names = self.files.names(keys::SIGNEDDIR)?;
        names.sort();
        let mut statuses = Vec::new();
        for name in names {
            match self.files.certificate(&name) {
                Ok(Some(signed)) => statuses.push(Status::of_certificate(&name, signed, &revoked)),
                Ok(None) => {}
                Err(damage) => self.log.warn(damage),
            }
        }
        Ok(statuses)
    }

    /// By name. A damaged file is warned of, and hides no other.
    pub fn statuses(&self) -> Result<Vec<Status>> {
        let mut names = [
            self.files.names(keys::CSRDIR)?,
            self.files.names(keys::SIGNEDDIR)?,
        ]
        .concat();
        let revoked = self.revoked_serials()?;
        names.sort();
        names.dedup();
        let read = |name: &String| {
            self.status_by(name, &revoked).unwrap_or_else(|damage| {
                self.log
                    .warn(error!("leaving out {}: {damage}", name.escape_debug()));
                None
            })
        };
        Ok(names.iter().filter_map(read).collect())
    }
}
