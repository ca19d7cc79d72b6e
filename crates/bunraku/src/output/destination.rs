//! Where `logdest` sends the log, other than the console.

use std::fs::File;
use std::io::Write;

use std::os::unix::net::UnixDatagram;
use std::path::Path;

use bunraku_base::{Level, Record, Result, error};
use bunraku_settings::{Settings, keys};
use bunraku_system::{create_folders, open_log};
use bunraku_value::{Value, hash, json};

const SYSLOG_SOCKET: &str = "/dev/log";
/// Each at the place of its number.
const FACILITIES: [&str; 24] = [
    "kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv",
    "ftp", "ntp", "security", "console", "clock", "local0", "local1", "local2", "local3", "local4",
    "local5", "local6", "local7",
];

pub(super) enum Destination {
    Text(File),
    JsonLines(File),
    /// An array that is never closed, so that later runs can add to it.
    JsonArray(File),
    Syslog {
        socket: UnixDatagram,
        facility: usize,
        program: String,
    },
}

pub(super) fn has_syslog() -> bool {
    Path::new(SYSLOG_SOCKET).exists()
}

impl Destination {
    pub fn open(name: &str, settings: &Settings) -> Result<Self> {
        let path = Path::new(name);
        if name == "syslog" {
            let wanted = settings.get(keys::SYSLOGFACILITY);
            let facility = FACILITIES
                .iter()
                .position(|known| known.eq_ignore_ascii_case(&wanted));
            return Ok(Self::Syslog {
                socket: UnixDatagram::unbound()
                    .map_err(|cause| error!("cannot open a socket for syslog: {cause}"))?,
                facility: facility.ok_or_else(|| error!("syslog has no facility '{wanted}'"))?,
                program: format!("puppet-{}", settings.get(keys::NAME)),
            });
        }
        if name == "json" {
            let stream = std::os::fd::AsFd::as_fd(&std::io::stderr()).try_clone_to_owned();
            return Ok(Self::JsonLines(
                stream
                    .map_err(|cause| error!("cannot log to stderr: {cause}"))?
                    .into(),
            ));
        }
        if !path.is_absolute() {
            return Err(error!("'{name}' is no destination for the log")
                .hint("give console, json, syslog or an absolute path"));
        }
        create_folders(path.parent().unwrap_or(path), 0o777)?;
        let file = open_log(path)?;
        Ok(
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("json") => Self::JsonArray(file),
                Some("jsonl") => Self::JsonLines(file),
                _ => Self::Text(file),
            },
        )
    }

    /// A full disk or an absent syslog must not stop a run.
    pub fn write(&mut self, record: &Record) {
        let source = if record.source.is_empty() {
            "Puppet"
        } else {
            &record.source
        };
        let _ = match self {
            Self::Text(file) => {
                let time = jiff::ZonedDateTime::now().strftime("%F %T %z");
                file.write_all(
                    format!(
                        "{time} {source} ({}): {}\n",
                        record.level.name(),
                        record.diagnostic
                    )
                    .as_bytes(),
                )
            }
            Self::JsonLines(file) => file.write_all(as_json(record, source).as_bytes()),
            Self::JsonArray(file) => {
                let opening = if file.metadata().is_ok_and(|file| file.len() == 0) {
                    '['
                } else {
                    ','
                };
                file.write_all(format!("{opening}\n{}", as_json(record, source)).as_bytes())
            }
            Self::Syslog {
                socket,
                facility,
                program,
            } => {
                let priority = *facility * 8 + severity(record.level);
                let source = if record.source.is_empty() {
                    String::new()
                } else {
                    format!("({source}) ")
                };
                let prefix = format!("<{priority}>{program}[{}]: {source}", std::process::id());
                send_lines(socket, &prefix, &record.diagnostic.to_string())
            }
        };
    }
}

/// Syslog takes one line at a time.
fn send_lines(socket: &UnixDatagram, prefix: &str, text: &str) -> std::io::Result<()> {
    for line in text.lines() {
        socket.send_to(format!("{prefix}{line}").as_bytes(), SYSLOG_SOCKET)?;
    }
    Ok(())
}

fn severity(level: Level) -> usize {
    match level {
        Level::Emergency => 0,
        Level::Alert => 1,
        Level::Critical => 2,
        Level::Error => 3,
        Level::Warning => 4,
        Level::Notice => 5,
        Level::Info => 6,
        Level::Debug => 7,
    }
}

fn as_json(record: &Record, source: &str) -> String {
    let tags =
        std::iter::once(record.level.name()).chain(record.tags.iter().map(|tag| tag.as_str()));
    let mut entry = hash! {
        "level" => record.level.name(),
        "message" => record.diagnostic.message(),
        "source" => source,
        "tags" => tags.collect::<Value>(),
        "time" => jiff::ZonedDateTime::now().strftime("%FT%T%.9f%:z").to_string(),
    };
    if let Some(location) = record.diagnostic.location() {
        entry.insert("file", location.file());
        entry.insert("line", location.line());
    }
    json::to_string(&entry.into()).unwrap_or_default() + "\n"
}
