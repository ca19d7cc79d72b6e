//! Extending the CA. Its names and keys stay, so all that it has signed stays valid.

use std::time::Duration;

use bunraku_base::{Level, Result, Source, error};
use bunraku_pki::Certificate;
use bunraku_settings::keys;
use jiff::Timestamp;

use super::files::Writer;
use super::{Authority, validity};

impl Authority<'_> {
    /// Makes each certificate of the CA last `ttl` from now, if it ends sooner and its issuer's key
    /// is here. Says whether there was one.
    pub fn extend(&self, ttl: Duration) -> Result<bool> {
        let has_changed = self.extend_bundle(validity(ttl).end)?;
        let now = Timestamp::now();
        self.renew_lists(now)?;
        self.keep_own_valid(now)?;
        Ok(has_changed)
    }

    fn extend_bundle(&self, end: Timestamp) -> Result<bool> {
        let writer = self.files.writer()?;
        let mut signers = vec![self.signer(&self.settings.get(keys::CAKEY))?];
        if self.root_key_file().exists() {
            signers.push(self.signer(&self.root_key_file())?);
        }
        let mut bundle = self.authorities()?;
        let mut extended = Vec::new();
        let mut out_of_reach = Vec::new();
        for certificate in bundle.iter_mut().filter(|each| each.not_after < end) {
            let signer = signers
                .iter()
                .find(|(own, _)| own.subject == certificate.issuer);
            let Some((_, issuer)) = signer else {
                out_of_reach.push(format!("'{}'", certificate.name.escape_debug()));
                continue;
            };
            if certificate.has_expired() {
                let error = error!("'{}' had expired", certificate.name.escape_debug());
                self.log.warn(error.hint(
                    "Puppet's agents cannot fetch the new bundle by themselves now: on each, \
                     replace certs/ca.pem in the ssldir with ca_crt.pem, or remove it",
                ));
            }
            *certificate = issuer.extend(certificate, end)?;
            extended.push(certificate.clone());
        }
        if !extended.is_empty() {
            writer.write(keys::CACERT, &to_pem(&bundle))?;
        }
        self.update_local_bundle(&writer, &bundle)?;
        for certificate in &extended {
            let name = certificate.name.escape_debug();
            let end = certificate.not_after;
            self.log.say(
                Level::Notice,
                format_args!("'{name}' now lasts until {end}"),
            );
        }
        if out_of_reach.is_empty() {
            return Ok(!extended.is_empty());
        }
        let names = out_of_reach.join(" and ");
        let error = error!("cannot extend {names}, since the key of the issuer is not here");
        let cure = format!(
            "put the root's key in {}; or have the issuer sign the same name and key again, put \
             that into {}, and run this again",
            self.root_key_file().display(),
            self.settings.get(keys::CACERT).display()
        );
        Err(error.hint(cure))
    }

    /// Brings renewed certificates into this machine's own bundle, which may hold others too.
    fn update_local_bundle(&self, writer: &Writer<'_>, bundle: &[Certificate]) -> Result<()> {
        let path = self.settings.get(keys::LOCALCACERT);
        if !path.exists() {
            return Ok(());
        }
        let mut local = Source::read_with(&path, Certificate::all_from_pem)?;
        let before = to_pem(&local);
        for old in &mut local {
            let follows =
                |new: &&Certificate| new.has_same_holder(old) && new.not_after > old.not_after;
            if let Some(new) = bundle.iter().find(follows) {
                old.clone_from(new);
            }
        }
        let after = to_pem(&local);
        if after != before {
            writer.write_public(&path, &after)?;
        }
        Ok(())
    }
}

fn to_pem(bundle: &[Certificate]) -> String {
    bundle.iter().map(Certificate::to_pem).collect()
}
