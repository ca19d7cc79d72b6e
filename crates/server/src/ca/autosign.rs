//! Which requests are signed at once: all, none, those on a list, or those that a program approves.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use bunraku_agent::Settings;
use bunraku_base::{Level, Log, Result, Source};
use bunraku_pki::Request;

use crate::programs;

const PROGRAM_LIMIT: Duration = Duration::from_secs(60);

pub(super) fn approves(
    settings: &dyn Settings,
    name: &str,
    request: &Request,
    log: &dyn Log,
) -> Result<bool> {
    if let Ok(answer) = settings.text("autosign").to_lowercase().parse::<bool>() {
        return Ok(answer);
    }
    let path = settings.path("autosign");
    match path.metadata() {
        Err(_) => Ok(false),
        Ok(file) if file.permissions().mode() & 0o111 == 0 => {
            Ok(is_listed(Source::read_lines(&path)?.text(), name))
        }
        Ok(_) => {
            let command = programs::command(&[&path.to_string_lossy(), name], PROGRAM_LIMIT)
                .input(request.to_pem());
            let refusal = programs::output(&command).err();
            refusal.iter().for_each(|reason| {
                log.say(
                    Level::Notice,
                    format_args!("{name} is not signed at once: {reason}"),
                )
            });
            Ok(refusal.is_none())
        }
    }
}

fn is_listed(list: &str, name: &str) -> bool {
    list.lines()
        .map(|line| line.trim().to_lowercase())
        .any(|entry| match entry.strip_prefix('*') {
            Some(domain) => {
                domain.is_empty() || (domain.starts_with('.') && name.ends_with(domain))
            }
            None => entry == name && !entry.starts_with('#'),
        })
}
