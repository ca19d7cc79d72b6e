//! The link that works once.
//!
//! At each start, the server leaves a new key in a file that only its user can read. Whoever can
//! read that, and so the store beside it too, can sign a ticket.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::{Diagnostic, Map, Result, error};
use bunraku_settings::{Settings, keys};
use bunraku_system::{remove_if_present, write_private};
use bunraku_value::{hash, json};
use jiff::Timestamp;
use parking_lot::Mutex;
use ring::hmac;

use super::random_text;

/// How long a link may wait for its one use.
pub const LINK_MINUTES: i64 = 10;
const CONNECT_LIMIT: Duration = Duration::from_secs(5);

/// Takes each ticket once.
pub(super) struct Tickets {
    key: String,
    /// Those that were used and have not ended, each with its end.
    used: Mutex<Map<String, i64>>,
}

fn signing_key(key: &str) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes())
}

fn issue(key: &str, now: Timestamp) -> Result<String> {
    let end = now.as_second() + 60 * LINK_MINUTES;
    let claim = format!("{end}-{}", random_text(8)?);
    let signature = hmac::sign(&signing_key(key), claim.as_bytes());
    Ok(format!("{claim}-{}", hex::encode(signature)))
}

impl Tickets {
    pub fn new() -> Result<Self> {
        Ok(Self {
            key: random_text(32)?,
            used: Mutex::default(),
        })
    }

    /// Whether the ticket is ours, fresh and unused. After this it is used.
    pub fn redeem(&self, ticket: &str, now: Timestamp) -> bool {
        let Some((claim, end)) = self.verified(ticket) else {
            return false;
        };
        let mut used = self.used.lock();
        used.retain(|_, end| *end >= now.as_second());
        end >= now.as_second() && used.insert(claim.into(), end).is_none()
    }

    /// The signed part of a ticket, and its end.
    fn verified<'t>(&self, ticket: &'t str) -> Option<(&'t str, i64)> {
        let (claim, signature) = ticket.rsplit_once('-')?;
        let signature = hex::decode(signature).ok()?;
        hmac::verify(&signing_key(&self.key), claim.as_bytes(), &signature).ok()?;
        let (end, _) = claim.split_once('-')?;
        Some((claim, end.parse().ok()?))
    }

    /// Writes the file that [`login_link`] reads.
    pub fn publish(&self, settings: &Settings, url: &str, socket: SocketAddr) -> Result<KeyFile> {
        let content = hash! {
            "url" => url,
            "socket" => socket.to_string(),
            "key" => self.key.as_str(),
        };
        let path = key_path(settings);
        write_private(&path, json::to_string(&content.into())?.as_bytes(), 0o600)?;
        Ok(KeyFile(path))
    }
}

/// The file of a console that is running. Dropping this removes it.
pub struct KeyFile(PathBuf);

impl Drop for KeyFile {
    fn drop(&mut self) {
        // A key that stays behind opens nothing, since the next server makes its own.
        let _ = remove_if_present(&self.0);
    }
}

fn key_path(settings: &Settings) -> PathBuf {
    settings.get(keys::SERVER_DATADIR).join("console_key.json")
}

/// A link that signs its first visitor in to the console of the server that has these settings.
pub fn login_link(settings: &Settings) -> Result<String> {
    let path = key_path(settings);
    let not_running = || {
        if !settings.get(keys::CONSOLE) {
            return error!("the setting console is off");
        }
        error!("no console is running with these settings")
            .hint("run this on the server, as root or as the server's user")
            .hint("if the server is running, its log says why it has no console")
    };
    let text = std::fs::read_to_string(&path).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => not_running(),
        _ => Diagnostic::io("read", &path, &cause).hint("run this as root or as the server's user"),
    })?;
    let content = json::parse(&text, &path.to_string_lossy())?;
    let damaged = || error!("{} is damaged", path.display()).hint("restart the server");
    let field = |name| {
        let value = content.get(name).and_then(|value| value.as_str());
        value.ok_or_else(damaged)
    };
    // A server that was killed has left its file behind.
    let socket = field("socket")?.parse().map_err(|_| damaged())?;
    TcpStream::connect_timeout(&socket, CONNECT_LIMIT).map_err(|_| not_running())?;
    let ticket = issue(field("key")?, Timestamp::now())?;
    Ok(format!("{}login?ticket={ticket}", field("url")?))
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    #[test]
    fn a_ticket_works_once_for_ten_minutes_at_its_own_server() {
        let tickets = Tickets::new().unwrap();
        let now = Timestamp::now();
        let later = |minutes| now + SignedDuration::from_mins(minutes);
        let ticket = issue(&tickets.key, now).unwrap();
        assert!(!Tickets::new().unwrap().redeem(&ticket, now));
        assert!(!tickets.redeem(&ticket, later(11)));
        assert!(!tickets.redeem(&format!("9{ticket}"), later(11)));
        assert!(tickets.redeem(&ticket, later(9)));
        assert!(!tickets.redeem(&ticket, later(9)));

        let (claim, signature) = ticket.rsplit_once('-').unwrap();
        let respelled = format!("{claim}-{}", signature.to_uppercase());
        for bad in [respelled.as_str(), claim, "", "-", "--"] {
            assert!(!tickets.redeem(bad, now), "{bad}");
        }
    }
}
