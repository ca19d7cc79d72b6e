//! Gets the CA bundle and its revocation lists, and keeps them fresh.

use std::time::SystemTime;

use bunraku_base::{Level, Result, bail, error};
use bunraku_http::{Client, Request, Servers};
use bunraku_pki::{Certificate, Revocation, RevocationList, Trust, fingerprint, tls};
use bunraku_settings::kind::{File, Time};
use bunraku_settings::{Key, keys};
use jiff::Timestamp;

use crate::{Enrolment, PEM, ca_url, get, put};

const BUNDLE_PATH: &str = "certificate/ca";
const LISTS_PATH: &str = "certificate_revocation_list/ca";

#[derive(Clone, Copy, PartialEq)]
enum Fetch {
    Always,
    /// Only if the CA has something newer than our file.
    IfModified,
}

impl<'a> Enrolment<'a> {
    /// Whom this node trusts. Only the very first bundle comes from a server that is not verified.
    pub fn trust(&self) -> Result<Trust> {
        let ssl = self.ssl();
        let revocation = ssl.revocation();
        let checks_revocation = revocation != Revocation::Off;
        let lists = if checks_revocation {
            ssl.lists()?
        } else {
            None
        };
        let authorities = match ssl.authorities()? {
            Some(known) => known,
            None => self.first_bundle()?,
        };
        let mut trust = Trust {
            authorities,
            lists: lists.unwrap_or_default(),
            revocation,
        };

        let mut lists_are_due = self.is_due(keys::HOSTCRL, keys::CRL_REFRESH_INTERVAL);
        let has_ended = trust.authorities.iter().any(Certificate::has_expired);
        if has_ended || self.is_due(keys::LOCALCACERT, keys::CA_REFRESH_INTERVAL) {
            match self.refresh_bundle(&mut trust) {
                Ok(is_new) => lists_are_due |= is_new,
                Err(cause) => self.log.say(
                    Level::Warning,
                    format_args!("Keeping the old CA bundle: {cause}"),
                ),
            }
        }
        if !checks_revocation {
            return Ok(trust);
        }
        if trust.lists.is_empty() {
            self.fetch_lists(&mut trust)?;
            return Ok(trust);
        }
        let has_expired = trust.lists.iter().any(|list| list.check_dates().is_err());
        let fetch = if has_expired {
            Fetch::Always
        } else {
            Fetch::IfModified
        };
        if (has_expired || lists_are_due)
            && let Err(cause) = self.refresh_lists(&mut trust, fetch)
        {
            self.log.say(
                Level::Warning,
                format_args!("Keeping the old revocation list: {cause}"),
            );
        }
        Ok(trust)
    }

    /// Takes the CA's revocation lists, whatever the age of ours.
    pub fn fetch_lists(&self, trust: &mut Trust) -> Result<()> {
        self.refresh_lists(trust, Fetch::Always)
    }

    /// Passes a request for `/puppet-ca/v1/PATH` on to the CA, with no certificate: a `PUT` if it
    /// has a body, and otherwise a `GET`. Gives the status and the text of the answer.
    pub fn relay(&self, trust: &Trust, path: &str, body: Option<&[u8]>) -> Result<(u16, String)> {
        let servers = self.anonymous(trust)?;
        let response = match body {
            Some(body) => put(&servers, path, body)?,
            None => get(&servers, path)?,
        };
        Ok((response.status(), response.text()?))
    }

    pub(crate) fn anonymous(&self, trust: &Trust) -> Result<Servers<'a>> {
        let tls = tls::for_servers(trust, None, &self.settings.get(keys::CIPHERS))?;
        Ok(Servers::new(Client::anonymous(
            self.settings,
            self.log,
            tls,
        )))
    }

    fn modified(&self, file: Key<File>) -> Option<SystemTime> {
        self.settings.get(file).metadata().ok()?.modified().ok()
    }

    /// Whether the file is older than its interval allows.
    fn is_due(&self, file: Key<File>, interval: Key<Time>) -> bool {
        let age = self.modified(file).and_then(|time| time.elapsed().ok());
        age.zip(self.settings.limit(interval))
            .is_some_and(|(age, interval)| age > interval)
    }

    fn first_bundle(&self) -> Result<Vec<Certificate>> {
        let servers = Servers::new(Client::anonymous(
            self.settings,
            self.log,
            tls::unverified(&self.settings.get(keys::CIPHERS))?,
        ));
        let pem = get(&servers, BUNDLE_PATH)?.success()?.text()?;
        let actual = fingerprint("SHA256", pem.as_bytes())?;
        if let Some(wanted) = self.settings.get(keys::CA_FINGERPRINT)
            && !wanted
                .replace(":", "")
                .eq_ignore_ascii_case(&actual.replace(':', ""))
        {
            bail!("the server's CA bundle has the SHA256 {actual}, but ca_fingerprint is {wanted}");
        }
        let authorities = Certificate::all_from_pem(&pem)
            .map_err(|error| error.context("the server's CA bundle"))?;
        self.ssl().write(keys::LOCALCACERT, &pem)?;
        Ok(authorities)
    }

    /// `None` if the server has nothing newer than `file`, which then counts as fresh again.
    fn fetch(
        &self,
        trust: &Trust,
        path: &str,
        file: Key<File>,
        fetch: Fetch,
    ) -> Result<Option<String>> {
        let servers = self.anonymous(trust)?;
        let mut request = Request::get(ca_url(&servers, path)?, PEM);
        if fetch == Fetch::IfModified
            && let Some(Ok(since)) = self.modified(file).map(Timestamp::try_from)
        {
            let date = since.strftime("%a, %d %b %Y %T GMT").to_string();
            request = request.with_header("If-Modified-Since", date);
        }
        let response = servers.client.send(request)?;
        if fetch == Fetch::IfModified && response.status() == 304 {
            // If this fails, the next run merely asks again.
            if let Ok(file) = std::fs::File::open(self.settings.get(file)) {
                let _ = file.set_modified(SystemTime::now());
            }
            return Ok(None);
        }
        response.success()?.text().map(Some)
    }

    /// Answers whether there is a new one.
    fn refresh_bundle(&self, trust: &mut Trust) -> Result<bool> {
        let Some(pem) = self.fetch(trust, BUNDLE_PATH, keys::LOCALCACERT, Fetch::IfModified)?
        else {
            return Ok(false);
        };
        let renewed = Trust {
            authorities: Certificate::all_from_pem(&pem)?,
            ..trust.clone()
        };
        // A bundle that TLS can't use must not replace one that it can.
        tls::for_servers(&renewed, None, "")?;
        self.ssl().write(keys::LOCALCACERT, &pem)?;
        *trust = renewed;
        Ok(true)
    }

    fn refresh_lists(&self, trust: &mut Trust, fetch: Fetch) -> Result<()> {
        let Some(pem) = self.fetch(trust, LISTS_PATH, keys::HOSTCRL, fetch)? else {
            return Ok(());
        };
        let lists = RevocationList::all_from_pem(&pem)
            .map_err(|error| error.context("the server's revocation list"))?;
        for list in &lists {
            check_list(list, trust)?;
        }
        self.ssl().write(keys::HOSTCRL, &pem)?;
        trust.lists = lists;
        Ok(())
    }
}

/// A forged or replayed list could bring a revoked certificate back.
fn check_list(list: &RevocationList, trust: &Trust) -> Result<()> {
    let fault = |what| {
        error!(
            "the server's revocation list of '{}' {what}",
            list.issuer.escape_debug()
        )
    };
    let signers: Vec<_> = trust
        .authorities
        .iter()
        .filter(|authority| authority.subject == list.issuer)
        .collect();
    if !signers.is_empty() && !signers.iter().any(|authority| list.is_signed_by(authority)) {
        return Err(fault("is not signed by that authority"));
    }
    if trust
        .lists
        .iter()
        .any(|old| old.issuer == list.issuer && old.issued > list.issued)
    {
        return Err(fault("is older than the one that this node has"));
    }
    Ok(())
}
