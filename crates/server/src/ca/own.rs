//! The server's own certificate, which is issued again before it could lock agents out.

use std::path::PathBuf;

use bunraku_base::{Diagnostic, Level, Result, Source};
use bunraku_enrolment::generate_key;
use bunraku_pki::{AltName, Certificate, Claims, PrivateKey};
use bunraku_settings::keys;
use bunraku_system::{read_file, remove_if_present, sync_folder};
use jiff::Timestamp;

use super::files::Writer;
use super::setup::AUTHORITY_TTL;
use super::{Authority, RENEWAL_MARGIN};

impl Authority<'_> {
    /// The certificate that the server presents, if this CA has issued it.
    pub(super) fn own_certificate(&self) -> Option<Certificate> {
        let path = self.settings.get(keys::HOSTCERT);
        let certificate = Source::read_with(&path, Certificate::from_pem).ok()?;
        let (signer, _) = self.signer(&self.settings.get(keys::CAKEY)).ok()?;
        Some(certificate).filter(|certificate| certificate.issuer == signer.subject)
    }

    pub(super) fn is_own_name(&self, name: &str) -> bool {
        name == self.settings.get(keys::CERTNAME) && self.own_certificate().is_some()
    }

    pub(super) fn wanted_alt_names(&self) -> Result<Vec<AltName>> {
        let names = self.settings.get(keys::DNS_ALT_NAMES);
        names.iter().map(|name| AltName::parse(name)).collect()
    }

    /// Issues it again if it is revoked, or near its end at `now`.
    pub fn keep_own_valid(&self, now: Timestamp) -> Result<()> {
        let writer = self.files.writer()?;
        let Some(own) = self.own_certificate() else {
            return Ok(());
        };
        self.finish_key_change(&own)?;
        if self.revoked_serials()?.contains(&own.serial) {
            return self.replace_own_key(&writer, &own);
        }
        if now
            .checked_add(RENEWAL_MARGIN)
            .is_ok_and(|soon| own.not_after < soon)
        {
            self.issue_own(&writer, &own.claims()?, "the old one is near its end")?;
        }
        Ok(())
    }

    /// Issues it again if `dns_alt_names` has gained or lost a name. A name that came from
    /// elsewhere, such as `ca setup --subject-alt-names`, stays: agents may be using it.
    pub fn follow_alt_names(&self) -> Result<()> {
        let writer = self.files.writer()?;
        let Some(own) = self.own_certificate() else {
            return Ok(());
        };
        let record = self.settings.get(keys::SSLDIR).join("dns_alt_names.txt");
        let recorded = read_file(&record)?.unwrap_or_default();
        let recorded = String::from_utf8_lossy(&recorded);
        let former: Vec<_> = recorded.lines().flat_map(AltName::parse).collect();
        let wanted = self.wanted_alt_names()?;

        let mut claims = own.claims()?;
        let own_name = AltName::Dns(own.name.clone());
        claims
            .alt_names
            .retain(|name| *name == own_name || wanted.contains(name) || !former.contains(name));
        for name in &wanted {
            if !claims.alt_names.contains(name) {
                claims.alt_names.push(name.clone());
            }
        }
        if claims.alt_names != own.alt_names {
            self.issue_own(&writer, &claims, "dns_alt_names has changed")?;
        }
        if former != wanted {
            let lines: String = wanted.iter().map(|name| format!("{name}\n")).collect();
            writer.write_public(&record, &lines)?;
        }
        Ok(())
    }

    /// Gives the server a new key with the names and rights of `own`, since a certificate is often
    /// revoked for a key that has leaked. The key waits beside the old one until its certificate is
    /// on the disk.
    pub(super) fn replace_own_key(&self, writer: &Writer<'_>, own: &Certificate) -> Result<()> {
        self.finish_key_change(own)?;
        let pem = generate_key(self.settings)?;
        let key = PrivateKey::from_pem(&pem)?;
        let claims = Claims {
            public_key: key.public_key(),
            ..own.claims()?
        };
        writer.write_key(&self.next_key_file(), &pem)?;
        let reason = "the old one is revoked; the key is new too";
        let certificate = self.issue_own(writer, &claims, reason)?;
        self.finish_key_change(&certificate)?;
        writer.write(keys::HOSTPUBKEY, &key.public_pem())
    }

    fn next_key_file(&self) -> PathBuf {
        self.settings
            .get(keys::HOSTPRIVKEY)
            .with_added_extension("next")
    }

    /// Puts a waiting key in its place if `own` was made for it, and else drops it.
    fn finish_key_change(&self, own: &Certificate) -> Result<()> {
        let next = self.next_key_file();
        if !next.exists() {
            return Ok(());
        }
        if !own.belongs_to(&Source::read_with(&next, PrivateKey::from_pem)?) {
            remove_if_present(&next)?;
            return Ok(());
        }
        let path = self.settings.get(keys::HOSTPRIVKEY);
        std::fs::rename(&next, &path).map_err(|cause| Diagnostic::io("replace", &path, &cause))?;
        sync_folder(path.parent().unwrap_or(&path))
    }

    fn issue_own(&self, writer: &Writer<'_>, claims: &Claims, reason: &str) -> Result<Certificate> {
        let certificate = self.issue(writer, claims, AUTHORITY_TTL)?;
        writer.write(keys::HOSTCERT, &certificate.to_pem())?;
        self.log.say(
            Level::Notice,
            format_args!("The server has a new certificate, since {reason}"),
        );
        Ok(certificate)
    }
}
