//! Shortening the CA's revocation list.

use bunraku_base::{Result, Set};
use jiff::Timestamp;

use super::lists::{ChainLists, validity_after};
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

/// How many entries the list has had, and has now.
pub struct Pruned {
    pub before: usize,
    pub after: usize,
}

impl Authority<'_> {
    pub fn prune(&self, wanted: &Prune) -> Result<Pruned> {
        let writer = self.files.writer()?;
        let ChainLists {
            mut lists,
            place,
            issuer,
        } = self.chain_lists()?;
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
        Ok(Pruned { before, after })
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
        let mut expired = Set::default();
        let mut valid = Set::default();
        let mut note = |serial: String, has_expired: bool| {
            if has_expired {
                expired.insert(serial);
            } else {
                valid.insert(serial);
            }
        };
        for issued in self.files.inventory()? {
            let is_a_date = issued.end.starts_with(|first: char| first.is_ascii_digit());
            note(issued.serial.to_string(), is_a_date && issued.end < now);
        }
        let statuses = self.certificate_statuses()?.into_iter();
        for signed in statuses.filter_map(|status| status.certificate) {
            note(signed.serial.clone(), signed.has_expired());
        }
        expired.retain(|serial| !valid.contains(serial));
        Ok(expired)
    }
}
