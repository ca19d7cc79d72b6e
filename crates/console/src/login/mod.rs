//! Who may look: a browser that has traded a `ticket` for a session, or a user whom the `proxy`
//! names.

mod proxy;
mod ticket;

use std::net::SocketAddr;

use bunraku_base::{Map, Result, error};
use bunraku_settings::{Settings, keys};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use ring::digest::SHA256;
use ring::rand::{SecureRandom, SystemRandom};

use self::proxy::Proxy;
use self::ticket::Tickets;
pub use self::ticket::{KeyFile, LINK_MINUTES, login_link};
use crate::Request;

const SESSION_LENGTH: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Someone who may look.
pub enum User {
    /// Came by a link of `bunraku console`.
    Linked,
    /// As the proxy names them.
    Named(String),
}

impl User {
    /// As the logs have it.
    pub fn name(&self) -> &str {
        match self {
            Self::Linked => "(link)",
            Self::Named(name) => name,
        }
    }
}

pub(crate) struct Logins {
    tickets: Tickets,
    /// The end of each session, by the digest of its cookie.
    sessions: Mutex<Map<Vec<u8>, Timestamp>>,
    proxy: Option<Proxy>,
    /// Browsers share cookies between the ports of a host, so each server's has its own name.
    cookie_name: String,
    is_https: bool,
}

/// So many secret bytes, in hexadecimal.
fn random_text(length: usize) -> Result<String> {
    let mut bytes = vec![0; length];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| error!("the system gives no random numbers"))?;
    Ok(hex::encode(bytes))
}

/// Secrets are compared by their digests, so the time of a comparison tells nothing of them.
fn digest(secret: &str) -> Vec<u8> {
    ring::digest::digest(&SHA256, secret.as_bytes())
        .as_ref()
        .to_vec()
}

impl Logins {
    /// `url` is where browsers find the console, and `socket` is where it listens.
    pub fn open(settings: &Settings, url: &str, socket: SocketAddr) -> Result<(Self, KeyFile)> {
        let server = digest(&format!("{} {socket}", settings.get(keys::CERTNAME)));
        let logins = Self {
            tickets: Tickets::new()?,
            sessions: Mutex::default(),
            proxy: Proxy::configured(settings)?,
            cookie_name: format!("bunraku_{}", hex::encode(&server[..4])),
            is_https: url.starts_with("https:"),
        };
        let key_file = logins.tickets.publish(settings, url, socket)?;
        Ok((logins, key_file))
    }

    pub fn user(&self, request: &Request) -> Option<User> {
        if let Some(name) = self.proxy.as_ref().and_then(|proxy| proxy.user(request)) {
            return Some(User::Named(name));
        }
        let now = Timestamp::now();
        let sessions = self.sessions.lock();
        let is_live = |token: &str| sessions.get(&digest(token)).is_some_and(|end| now < *end);
        self.tokens(request).any(is_live).then_some(User::Linked)
    }

    /// Trades a ticket for the cookie of a new session. `None` if the ticket is not good.
    pub fn sign_in(&self, ticket: &str) -> Result<Option<String>> {
        let now = Timestamp::now();
        if !self.tickets.redeem(ticket, now) {
            return Ok(None);
        }
        let token = random_text(32)?;
        let mut sessions = self.sessions.lock();
        sessions.retain(|_, end| now < *end);
        sessions.insert(digest(&token), now + SESSION_LENGTH);
        Ok(Some(self.cookie(&token, SESSION_LENGTH)))
    }

    /// Ends the request's session, and gives the cookie that makes the browser forget it.
    pub fn sign_out(&self, request: &Request) -> String {
        let mut sessions = self.sessions.lock();
        for token in self.tokens(request) {
            sessions.remove(&digest(token));
        }
        self.cookie("", SignedDuration::ZERO)
    }

    fn tokens<'r>(&'r self, request: &'r Request) -> impl Iterator<Item = &'r str> {
        request
            .headers("cookie")
            .flat_map(|header| header.split(';'))
            .filter_map(|cookie| cookie.trim().split_once('='))
            .filter(|(name, _)| *name == self.cookie_name)
            .map(|(_, token)| token)
    }

    /// `Lax`, so that an address shared in a chat opens. No page changes anything.
    fn cookie(&self, token: &str, length: SignedDuration) -> String {
        let name = &self.cookie_name;
        let seconds = length.as_secs();
        let secure = if self.is_https { "; Secure" } else { "" };
        format!("{name}={token}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
    }
}
