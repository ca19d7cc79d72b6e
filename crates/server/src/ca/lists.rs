//! Revocation, and keeping the lists from expiring.

use std::ops::Range;
use std::time::Duration;

use bunraku_base::{Level, Result, Set, Source, bail, error};
use bunraku_pki::{Issuer, RevocationList};
use bunraku_settings::keys;
use jiff::Timestamp;

use super::files::Writer;
use super::{Authority, RENEWAL_MARGIN, Refusal, time_text, unknown, validity};

const DAY: Duration = Duration::from_secs(86_400);
const LIST_TTL: Duration = DAY.saturating_mul(5 * 365);

/// A list is never dated before the former one, since agents would refuse it then.
pub(super) fn validity_after(former: Option<&RevocationList>) -> Range<Timestamp> {
    let mut valid = validity(LIST_TTL);
    valid.start = former.map_or(valid.start, |former| former.issued.max(valid.start));
    valid
}

/// `former` with these serial numbers added.
pub(super) fn next_list(
    issuer: &Issuer,
    former: Option<&RevocationList>,
    serials: &[u128],
) -> Result<RevocationList> {
    issuer.list(former, serials, validity_after(former))
}

/// The revocation lists of the CA's chain, with what it needs to replace its own.
pub(super) struct ChainLists {
    pub lists: Vec<RevocationList>,
    /// The place of the CA's own list in `lists`.
    pub place: usize,
    pub issuer: Issuer,
}

impl Authority<'_> {
    /// Its own, and those of the authorities above it.
    pub fn lists(&self) -> Result<Vec<RevocationList>> {
        Source::read_with(
            &self.settings.get(keys::CACRL),
            RevocationList::all_from_pem,
        )
    }

    pub(super) fn save_lists(&self, writer: &Writer<'_>, lists: &[RevocationList]) -> Result<()> {
        let text: String = lists.iter().map(RevocationList::to_pem).collect();
        writer.write(keys::CACRL, &text)?;
        writer.write(keys::HOSTCRL, &text)
    }

    pub(super) fn chain_lists(&self) -> Result<ChainLists> {
        let (own, issuer) = self.signer(&self.settings.get(keys::CAKEY))?;
        let lists = self.lists()?;
        let Some(place) = lists.iter().position(|list| list.issuer == own.subject) else {
            bail!(
                "{} holds no list of this CA",
                self.settings.get(keys::CACRL).display()
            );
        };
        Ok(ChainLists {
            lists,
            place,
            issuer,
        })
    }

    pub(super) fn revoked_serials(&self) -> Result<Set<String>> {
        let ChainLists { lists, place, .. } = self.chain_lists()?;
        lists[place].serials()
    }

    /// Revokes every certificate of the name that has not expired, so those before a renewal too.
    /// The server's own is replaced first, since no agent would talk to it otherwise.
    pub fn revoke(&self, name: &str) -> Result<(), Refusal> {
        let writer = self.files.writer()?;
        let ChainLists {
            mut lists,
            place,
            issuer,
        } = self.chain_lists()?;
        let mut revoked = lists[place].serials()?;
        let own = self.own_certificate().filter(|own| own.name == name);
        let current = self.files.certificate(name)?;
        let mut serials = Vec::new();
        for certificate in current.iter().chain(&own) {
            let serial = certificate.serial.parse::<u128>();
            serials.push(serial.map_err(|_| {
                error!("the serial number of {name} is past the limit of 128 bits")
            })?);
        }
        let now = time_text(Timestamp::now());
        for issued in self.files.inventory()? {
            if issued.name == name && issued.end > now {
                serials.push(issued.serial);
            }
        }
        serials.retain(|serial| revoked.insert(serial.to_string()));
        if serials.is_empty() && current.is_none() && own.is_none() {
            return Err(match self.files.request(name)? {
                Some(_) => {
                    Refusal::Conflict(error!("{name} has only a request, so nothing to revoke"))
                }
                None => unknown(name),
            });
        }
        if let Some(own) = own {
            self.replace_own_key(&writer, &own)?;
        }
        if !serials.is_empty() {
            lists[place] = next_list(&issuer, Some(&lists[place]), &serials)?;
            self.save_lists(&writer, &lists)?;
        }
        self.log.say(
            Level::Notice,
            format_args!("Revoked the certificate of {name}"),
        );
        Ok(())
    }

    /// Signs again each list that will soon expire, if its key is here.
    pub fn renew_lists(&self, now: Timestamp) -> Result<()> {
        let writer = self.files.writer()?;
        let mut lists = self.lists()?;
        let soon = now.checked_add(RENEWAL_MARGIN).ok();
        let key_files = [self.settings.get(keys::CAKEY), self.root_key_file()];
        for (own, issuer) in key_files.iter().filter_map(|key| self.signer(key).ok()) {
            let is_due = |list: &&mut RevocationList| {
                list.issuer == own.subject && list.expires.is_some() && list.expires < soon
            };
            if let Some(list) = lists.iter_mut().find(is_due) {
                *list = next_list(&issuer, Some(list), &[])?;
                self.save_lists(&writer, &lists)?;
                self.log.say(
                    Level::Notice,
                    format_args!(
                        "Renewed the revocation list of '{}'",
                        own.name.escape_debug()
                    ),
                );
            }
        }
        Ok(())
    }

    /// Takes newer lists of the authorities above it.
    pub fn update_lists(&self, pem: &str) -> Result<(), Refusal> {
        let writer = self.files.writer()?;
        let ChainLists {
            mut lists,
            place: own,
            ..
        } = self.chain_lists()?;
        let authorities = self.authorities()?;
        for new in RevocationList::all_from_pem(pem).map_err(Refusal::Conflict)? {
            if !authorities
                .iter()
                .any(|authority| authority.subject == new.issuer && new.is_signed_by(authority))
            {
                return Err(Refusal::Conflict(error!(
                    "no authority of this CA's chain has signed the list of '{}'",
                    new.issuer.escape_debug()
                )));
            }
            match lists.iter().position(|old| old.issuer == new.issuer) {
                Some(place) if place != own && lists[place].issued < new.issued => {
                    lists[place] = new
                }
                Some(_) => {}
                None => lists.push(new),
            }
        }
        Ok(self.save_lists(&writer, &lists)?)
    }
}
