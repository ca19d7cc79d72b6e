//! A proxy that names the user.

use bunraku_base::{Diagnostic, Result, bail};
use bunraku_settings::{Settings, keys};

use super::digest;
use crate::Request;

/// Any user of the machine can reach loopback and send a header, so the proxy proves itself.
const SECRET_HEADER: &str = "x-bunraku-proxy-secret";
const SHORTEST_SECRET: usize = 16;

pub(super) struct Proxy {
    user_header: String,
    secret_digest: Vec<u8>,
}

impl Proxy {
    /// `None` if the settings name no proxy.
    pub fn configured(settings: &Settings) -> Result<Option<Self>> {
        let Some(user_header) = settings.get(keys::CONSOLE_USER_HEADER) else {
            return Ok(None);
        };
        let Some(path) = settings.get(keys::CONSOLE_PROXY_SECRET_FILE) else {
            bail!(
                "console_user_header needs console_proxy_secret_file, \
                 or anyone who reaches the port could name a user"
            );
        };
        let secret = std::fs::read_to_string(&path)
            .map_err(|cause| Diagnostic::io("read", &path, &cause))?;
        let secret = secret.trim_start_matches('\u{feff}').trim();
        if secret.len() < SHORTEST_SECRET {
            bail!(
                "the secret in {} is shorter than {SHORTEST_SECRET} characters",
                path.display()
            );
        }
        Ok(Some(Self {
            user_header: user_header.to_string(),
            secret_digest: digest(secret),
        }))
    }

    pub fn user(&self, request: &Request) -> Option<String> {
        if digest(request.sole_header(SECRET_HEADER)?) != self.secret_digest {
            return None;
        }
        let name = request.sole_header(&self.user_header)?.trim();
        (!name.is_empty()).then(|| name.into())
    }
}
