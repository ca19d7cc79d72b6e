//! Gets the CA bundle and its revocation lists, and keeps them fresh.

use std::time::SystemTime;

use bunraku_base::{Level, Result, bail, error};
use bunraku_pki::{Certificate, Revocation, RevocationList, Trust, fingerprint, tls};

use super::Enrolment;
use crate::{Client, Servers};

impl<'a> Enrolment<'a> {
    /// Only the very first bundle comes from a server that is not verified.
    pub fn trust(&self) -> Result<Trust> {
        let ssl = self.ssl();
        let revocation = self.ssl().revocation();
        let lists = if revocation == Revocation::Off {
            None
        } else {
            ssl.lists()?
        };
        let authorities = ssl.authorities()?.map_or_else(|| self.first_bundle(), Ok)?;
        let mut trust = Trust {
            authorities,
            lists: lists.unwrap_or_default(),
            revocation,
        };
        let mut lists_are_due = self.is_due("hostcrl", "crl_refresh_interval");
        if self.is_due("localcacert", "ca_refresh_interval") {
            lists_are_due |= self.or_keep("CA bundle", self.refresh_bundle(&mut trust));
        }
        if revocation != Revocation::Off && trust.lists.is_empty() {
            self.refresh_lists(&mut trust, false)?;
        } else if lists_are_due && revocation != Revocation::Off
            || trust.lists.iter().any(|list| list.check_dates().is_err())
        {
            self.or_keep("revocation list", self.refresh_lists(&mut trust, true));
        }
        Ok(trust)
    }

    /// For a server that is not the CA: takes its revocation lists, whatever their age.
    pub fn fetch_lists(&self, trust: &mut Trust) -> Result<()> {
        self.refresh_lists(trust, false).map(drop)
    }

    /// Passes a request for `/puppet-ca/v1/PATH` on to the CA, with no certificate. Gives the status and the text.
    pub fn relay(&self, trust: &Trust, path: &str, body: Option<&[u8]>) -> Result<(u16, String)> {
        let servers = self.anonymous(trust)?;
        let request = match body {
            Some(body) => super::request(&servers, "PUT", path)?.with_body(super::PEM, body),
            None => super::request(&servers, "GET", path)?,
        };
        let mut response = servers.client.send(request)?;
        Ok((response.status(), response.text()?))
    }

    pub(super) fn anonymous(&self, trust: &Trust) -> Result<Servers<'a>> {
        Ok(Servers::new(Client::new(
            self.settings,
            self.log,
            tls::for_servers(trust, None)?,
        )))
    }

    fn or_keep(&self, what: &str, refreshed: Result<bool>) -> bool {
        refreshed.unwrap_or_else(|cause| {
            self.log.say(
                Level::Warning,
                format_args!("Keeping the old {what}: {cause}"),
            );
            false
        })
    }

    fn written(&self, setting: &str) -> Option<SystemTime> {
        self.settings.path(setting).metadata().ok()?.modified().ok()
    }

    fn is_due(&self, setting: &str, interval: &str) -> bool {
        let age = self.written(setting).and_then(|time| time.elapsed().ok());
        age.zip(self.settings.limit(interval))
            .is_some_and(|(age, interval)| age > interval)
    }

    fn first_bundle(&self) -> Result<Vec<Certificate>> {
        let servers = Servers::new(Client::new(self.settings, self.log, tls::unverified()?));
        let text = servers
            .client
            .send(super::request(&servers, "GET", "certificate/ca")?)?
            .success()?
            .text()?;
        let actual = fingerprint("SHA256", text.as_bytes())?;
        if let Some(wanted) = self.settings.optional("ca_fingerprint")
            && !wanted
                .replace(":", "")
                .eq_ignore_ascii_case(&actual.replace(':', ""))
        {
            bail!("the server's CA bundle has the SHA256 {actual}, but ca_fingerprint is {wanted}");
        }
        let authorities = Certificate::all_from_pem(&text)
            .map_err(|error| error.context("the server's CA bundle"))?;
        self.ssl().write("localcacert", &text).map(|()| authorities)
    }

    /// None if the server has nothing newer than the file, which then counts as fresh again.
    fn fetch_newer(
        &self,
        trust: &Trust,
        path: &str,
        setting: &str,
        conditional: bool,
    ) -> Result<Option<String>> {
        let servers = self.anonymous(trust)?;
        let mut request = super::request(&servers, "GET", path)?;
        let since = self
            .written(setting)
            .filter(|_| conditional)
            .and_then(|time| jiff::Timestamp::try_from(time).ok());
        request.headers.extend(since.map(|time| {
            (
                "If-Modified-Since",
                time.strftime("%a, %d %b %Y %T GMT").to_string(),
            )
        }));
        let response = servers.client.send(request)?;
        if response.status() == 304 && conditional {
            let _ = std::fs::File::open(self.settings.path(setting))
                .and_then(|file| file.set_modified(SystemTime::now()));
            return Ok(None);
        }
        response.success()?.text().map(Some)
    }

    fn refresh_bundle(&self, trust: &mut Trust) -> Result<bool> {
        let Some(text) = self.fetch_newer(trust, "certificate/ca", "localcacert", true)? else {
            return Ok(false);
        };
        let renewed = Trust {
            authorities: Certificate::all_from_pem(&text)?,
            ..trust.clone()
        };
        tls::for_servers(&renewed, None)?;
        self.ssl().write("localcacert", &text)?;
        *trust = renewed;
        Ok(true)
    }

    fn refresh_lists(&self, trust: &mut Trust, has_some: bool) -> Result<bool> {
        let is_current = has_some && trust.lists.iter().all(|list| list.check_dates().is_ok());
        let Some(text) = self.fetch_newer(
            trust,
            "certificate_revocation_list/ca",
            "hostcrl",
            is_current,
        )?
        else {
            return Ok(false);
        };
        let lists = RevocationList::all_from_pem(&text)
            .map_err(|error| error.context("the server's revocation list"))?;
        for list in &lists {
            let mut signers = trust
                .authorities
                .iter()
                .filter(|authority| authority.subject == list.issuer)
                .peekable();
            let fault = |what| {
                error!(
                    "the server's revocation list of '{}' {what}",
                    list.issuer.escape_debug()
                )
            };
            if signers.peek().is_some() && !signers.any(|authority| list.is_signed_by(authority)) {
                return Err(fault("is not signed by that authority"));
            }
            if trust
                .lists
                .iter()
                .any(|old| old.issuer == list.issuer && old.issued > list.issued)
            {
                return Err(fault("is older than the one that this node has"));
            }
        }
        self.ssl().write("hostcrl", &text)?;
        trust.lists = lists;
        Ok(true)
    }
}
