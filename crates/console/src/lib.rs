//! The web console, which shows a fleet and changes nothing. Knows nothing of sockets or the CA.
//!
//! [`Console::answer`] is a plain function from a request to an answer. `login` says who may look.
//! Each of the `pages` asks the store for what it shows and no more, and fills its template in
//! `templates/`. `parts` and `chart` are what several pages share.

mod address;
mod assets;
mod chart;
mod csv;
mod fact_path;
mod login;
mod message;
mod pages;
mod paging;
mod parts;
mod search;
mod select;
mod show;

use std::net::SocketAddr;
use std::sync::Arc;

use bunraku_base::Result;
use bunraku_settings::{Settings, keys};
use bunraku_store::Store;
use jiff::Timestamp;

use address::Address;
use login::{KeyFile, Logins};
pub use login::{LINK_MINUTES, User, login_link};
pub use message::{Request, Response};
use pages::Visit;

/// The console of one server.
pub struct Console {
    logins: Logins,
    store: Arc<dyn Store>,
    settings: Settings,
    _key_file: KeyFile,
}

/// What the server knows of certificates.
#[derive(Default)]
pub struct Certificates {
    /// The CA's host, if that is another server.
    pub elsewhere: Option<String>,
    /// Why the lists may be out of date.
    pub fault: Option<String>,
    pub waiting: Vec<SigningRequest>,
    /// The CA's own and this server's.
    pub own: Vec<Expiry>,
    /// Those of nodes that are not revoked, the first to end first.
    pub signed: Vec<Expiry>,
}

/// A request for a certificate.
pub struct SigningRequest {
    pub name: String,
    pub fingerprint: String,
    /// The other names and the rights that it asks for.
    pub claims: Vec<String>,
}

/// When a certificate or a revocation list ends.
pub struct Expiry {
    pub name: String,
    pub end: Timestamp,
    /// From then on it needs attention.
    pub notice: Timestamp,
}

impl Console {
    /// `url` is where browsers find it, and ends in a slash. `socket` is where it listens.
    pub fn open(
        settings: &Settings,
        store: Arc<dyn Store>,
        url: &str,
        socket: SocketAddr,
    ) -> Result<Self> {
        let (logins, key_file) = Logins::open(settings, url, socket)?;
        Ok(Self {
            logins,
            store,
            settings: settings.clone(),
            _key_file: key_file,
        })
    }

    /// Who asks, if they have a login. It does not block.
    pub fn user(&self, request: &Request) -> Option<User> {
        self.logins.user(request)
    }

    /// Without a `user`, it gives no data and does not block.
    pub fn answer(
        &self,
        request: &Request,
        user: Option<&User>,
        certificates: &Certificates,
    ) -> Response {
        let address = Address::parse(&request.path, &request.query);
        match (request.method.as_str(), address.page.as_str()) {
            ("POST", "logout") => {
                return Response::redirect("./")
                    .with_header("set-cookie", self.logins.sign_out(request));
            }
            ("GET", "login") => return self.sign_in(&address, user),
            ("GET" | "HEAD", _) => {}
            _ => {
                return Response::new("text/plain", "The console only reads.\n")
                    .with_status(405)
                    .with_header("allow", "GET, HEAD");
            }
        }
        if let Some(asset) = assets::find(&request.path) {
            return asset;
        }
        let Some(user) = user else {
            return pages::signed_out(None);
        };
        pages::answer(&Visit {
            address,
            user,
            store: &*self.store,
            settings: &self.settings,
            server: self.settings.get(keys::CERTNAME).to_string(),
            certificates,
            now: Timestamp::now(),
        })
    }

    /// It leaves the address at once, so that no ticket stays in view.
    fn sign_in(&self, address: &Address, user: Option<&User>) -> Response {
        match self.logins.sign_in(address.get("ticket")) {
            Ok(Some(cookie)) => Response::redirect("./").with_header("set-cookie", cookie),
            Ok(None) if user.is_some() => Response::redirect("./"),
            Ok(None) => pages::signed_out(Some(
                "This link was used already, is too old, or is from before the server's restart.",
            )),
            Err(error) => pages::signed_out(Some(error.message())),
        }
    }
}
