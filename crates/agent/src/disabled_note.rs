//! A disabled agent tells a Bunraku server so, in place of a run. Otherwise its node would pass for
//! healthy until it counts as silent.
//!
//! Puppet Server has no such route. So the agent tells only a server that has offered it in its
//! answer to the last report.

use std::path::PathBuf;

use bunraku_base::{Level, Log, Result};
use bunraku_http::Request;
use bunraku_settings::{Settings, keys};
use bunraku_system::{remove_if_present, write_private};

use crate::{Disabled, enrolled_servers};

/// The header of the offer. It holds a path.
pub(crate) const OFFER: &str = "x-bunraku-disabled";
const TIMEOUT: &str = "3s";

fn file(settings: &Settings) -> PathBuf {
    settings.get(keys::STATEDIR).join("disabled_note_url")
}

/// Keeps the address that the server has offered, or forgets it.
pub(crate) fn remember(settings: &Settings, url: Option<String>) -> Result<()> {
    let file = file(settings);
    match url {
        url if url == std::fs::read_to_string(&file).ok() => Ok(()),
        Some(url) => write_private(&file, url.as_bytes(), 0o640),
        None => remove_if_present(&file).map(drop),
    }
}

/// A disabled agent never fails, so a fault here shows only with `--debug`.
pub fn report_if_disabled(settings: &Settings, log: &dyn Log) {
    let reason = Disabled::of(settings).reason();
    let (Some(reason), Ok(url)) = (reason, std::fs::read_to_string(file(settings))) else {
        return;
    };
    if let Err(error) = send(settings, log, url, &reason) {
        let error = error.context("cannot tell the server that the agent is disabled");
        log.say(Level::Debug, format_args!("{error}"));
    }
}

fn send(settings: &Settings, log: &dyn Log, url: String, reason: &str) -> Result<()> {
    let mut hurried = settings.clone();
    hurried.set(keys::HTTP_CONNECT_TIMEOUT, TIMEOUT);
    hurried.set(keys::HTTP_READ_TIMEOUT, TIMEOUT);
    let request = Request::put(url, "application/json").with_body("text/plain", reason.as_bytes());
    let servers = enrolled_servers(&hurried, log)?;
    servers
        .client
        .send(request.without_retries())?
        .success()?
        .discard()
}
