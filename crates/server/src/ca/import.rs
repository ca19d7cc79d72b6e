//! Taking over a CA that was made elsewhere.

use std::path::Path;

use bunraku_base::{Level, Result, Source, bail};
use bunraku_enrolment::SslDir;
use bunraku_pki::{
    Certificate, Identity, Issuer, PrivateKey, Revocation, RevocationList, Role, Trust,
};
use bunraku_settings::keys;

use super::lists::next_list;
use super::setup::{AUTHORITY_TTL, FIRST_SERIAL, claims};
use super::{Authority, validity};

/// The files of such a CA, in PEM.
pub struct Import<'a> {
    pub private_key: &'a Path,
    /// Its certificate, and those above it up to a root.
    pub bundle: &'a Path,
    /// The revocation lists of those above it. Its own is made if it is not among them.
    pub lists: &'a Path,
}

impl Authority<'_> {
    /// Nothing is written unless a node of this CA would be accepted.
    pub fn import(&self, given: &Import<'_>) -> Result<()> {
        let key_text = Source::read(given.private_key)?;
        let key = Source::read_with(given.private_key, PrivateKey::from_pem)?;
        let mut chain = Source::read_with(given.bundle, Certificate::all_from_pem)?;
        let mut lists = Source::read_with(given.lists, RevocationList::all_from_pem)?;

        // The one that signs comes first in both.
        chain.sort_by_key(|certificate| !certificate.belongs_to(&key));
        let Some(own) = chain.first().filter(|first| first.belongs_to(&key)) else {
            bail!(
                "no certificate of {} belongs to {}",
                given.bundle.display(),
                given.private_key.display()
            );
        };
        let issuer = Issuer::new(own, key.clone())?;
        if !lists.iter().any(|list| list.issuer == own.subject) {
            lists.push(next_list(&issuer, None, &[])?);
        }
        lists.sort_by_key(|list| list.issuer != own.subject);
        let serial = serial_after(&lists[0])?;

        let trust = Trust {
            authorities: chain.clone(),
            lists: lists.clone(),
            revocation: match SslDir(self.settings).revocation() {
                Revocation::Off => Revocation::Leaf,
                chosen => chosen,
            },
        };
        let trial = claims("trial", &key);
        let trial = Identity {
            certificate: issuer.certify(&trial, Role::Node, serial, validity(AUTHORITY_TTL))?,
            key: key.clone(),
        };
        trust
            .verify(&trial)
            .map_err(|error| error.context("this CA's certificates would be refused"))?;

        let writer = self.files.writer()?;
        self.check_is_new()?;
        let key_file = self.settings.get(keys::CAKEY);
        if !key_file.exists() {
            writer.write_key(&key_file, key_text.text())?;
        } else if !own.belongs_to(&Source::read_with(&key_file, PrivateKey::from_pem)?) {
            bail!(
                "{} holds another key, which is never replaced",
                key_file.display()
            );
        }
        self.lay_out(&writer, &key, &chain, &lists, serial)?;
        let folder = self.settings.get(keys::CADIR);
        self.log.say(
            Level::Notice,
            format_args!(
                "Imported the CA '{}' into {}",
                own.name.escape_debug(),
                folder.display()
            ),
        );
        Ok(())
    }
}

/// A serial number above those of the list, so that no new certificate is revoked from its start.
fn serial_after(list: &RevocationList) -> Result<u128> {
    let serials = list.serials()?;
    // Larger ones were drawn at random, and counting never reaches them.
    let counted = serials
        .iter()
        .filter_map(|serial| serial.parse::<u32>().ok());
    let next = counted.max().map_or(0, |last| u128::from(last) + 1);
    Ok(next.max(FIRST_SERIAL))
}
