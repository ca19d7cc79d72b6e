//! Which requests are signed at once: all, none, those on a list, or those that a program approves.

use std::path::Path;
use std::time::Duration;

use bunraku_base::{Level, Log, Result, Source};
use bunraku_pki::Request;
use bunraku_settings::{Settings, keys};
use bunraku_site::programs;
use bunraku_system::is_executable;

const PROGRAM_LIMIT: Duration = Duration::from_secs(60);

pub(super) fn approves(
    settings: &Settings,
    name: &str,
    request: &Request,
    log: &dyn Log,
) -> Result<bool> {
    let autosign = settings.get(keys::AUTOSIGN);
    if let Ok(answer) = autosign.to_lowercase().parse::<bool>() {
        return Ok(answer);
    }
    let path = Path::new(autosign.as_str());
    if !path.exists() {
        return Ok(false);
    }
    if !is_executable(path) {
        return Ok(is_listed(Source::read_lines(path)?.text(), name));
    }
    let policy = programs::command(path, &[name], Some(PROGRAM_LIMIT)).input(request.to_pem());
    match programs::output(&policy) {
        Ok(_) => Ok(true),
        Err(reason) => {
            log.say(
                Level::Notice,
                format_args!("{name} is not signed at once: {reason}"),
            );
            Ok(false)
        }
    }
}

/// A line is a name, `*.DOMAIN` or `*`.
fn is_listed(list: &str, name: &str) -> bool {
    let mut entries = list.lines().map(|line| line.trim().to_lowercase());
    entries.any(|entry| match entry.strip_prefix('*') {
        Some(domain) => domain.is_empty() || (domain.starts_with('.') && name.ends_with(domain)),
        None => entry == name && !entry.starts_with('#'),
    })
}
