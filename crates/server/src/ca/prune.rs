//! Shortening the CA's revocation list.

use bunraku_base::{Result, Set};
use jiff::Timestamp;

use super::lists::validity_after;
use super::{Authority, time_text};

/// Which entries go, besides repeated ones.
#[derive(Default)]
pub struct Prune {
    /// Those of certificates that have expired.
    pub expired: bool,
    /// These, whose certificates are valid again then.
    pub serials: Vec<u128>,
    /// The same, for the newest revoked certificate of each of these names.
    pub names: Vec<String>,
}

impl Authority<'_> {
    /// Gives the number of entries before and after.
    pub fn prune(&self, wanted: &Prune) -> Result<(usize, usize)> {
        let writer = self.files.writer()?;
        let (mut lists, place, issuer) = self.own_list()?;
        let former = &lists[place];
        let mut dropped: Set<String> = wanted.serials.iter().map(u128::to_string).collect();
        if wanted.expired {
            dropped.extend(self.expired_serials()?);
        }
        let revoked = former.serials()?;
        for name in &wanted.names {
            let mut serials = self.serials_of(name)?;
            serials.retain(|serial| revoked.contains(serial));
            dropped.extend(serials.pop());
        }
        let next = issuer.list_without(former, &dropped, validity_after(Some(former)))?;
        let before = former.entry_count()?;
        let after = next.entry_count()?;
        if after < before {
            lists[place] = next;
            self.save_lists(&writer, &lists)?;
        }
        Ok((before, after))
    }

    /// In decimal, the oldest first.
    fn serials_of(&self, name: &str) -> Result<Vec<String>> {
        let mut inventory = self.files.inventory()?;
        inventory.retain(|issued| issued.name == name);
        let listed = inventory.iter().map(|issued| issued.serial.to_string());
        let current = self.files.certificate(name)?;
        Ok(listed
            .chain(current.map(|current| current.serial))
            .collect())
    }

    /// A number that was given twice, as after a reset of `serial`, counts once both have expired.
    fn expired_serials(&self) -> Result<Set<String>> {
        let now = time_text(Timestamp::now());
        let mut ends = Vec::new();
        for issued in self.files.inventory()? {
            let is_a_date = issued.end.starts_with(|first: char| first.is_ascii_digit());
            ends.push((issued.serial.to_string(), is_a_date && issued.end < now));
        }
        let statuses = self.certificate_statuses()?.into_iter();
        for signed in statuses.filter_map(|status| status.certificate) {
            ends.push((signed.serial.clone(), signed.has_expired()));
        }
        let mut expired: Set<String> = ends.iter().map(|(serial, _)| serial.clone()).collect();
        let valid = ends.iter().filter(|(_, has_expired)| !has_expired);
        let valid: Set<&String> = valid.map(|(serial, _)| serial).collect();
        expired.retain(|serial| !valid.contains(serial));
        Ok(expired)
    }
}
