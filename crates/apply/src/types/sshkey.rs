//! The `sshkey` type: a line of `ssh_known_hosts`.
//!
//! A record is named by its host and its type of key: `host@ssh-rsa`.

use bunraku_base::{Level, Result, str_format};
use bunraku_types::builtin::ssh_authorized_key::PLAIN_KEY_TYPES;
use bunraku_types::builtin::sshkey::{DEFAULT_TARGET, host_and_type};

use super::provided;
use super::table::{self, Entry, Format, Record, split_word};
use crate::{Context, Declaration, Instance};

pub(super) static FORMAT: Format = Format {
    parse,
    render,
    mode: 0o644,
};

/// A comment counts as a part of the key. A marker such as `@revoked` counts as the host, so no
/// resource takes such a line for a host's key.
fn parse(line: &str) -> Option<Record> {
    let (hosts, rest) = split_word(line.trim_ascii());
    let (key_type, rest) = split_word(rest);
    if rest.is_empty() {
        return None;
    }
    let key = rest.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let mut hosts = hosts.split(',');
    let host = hosts.next()?;
    let fields = [
        ("host", host.into()),
        ("host_aliases", hosts.collect()),
        ("type", key_type.into()),
        ("key", key.into()),
    ];
    Some(Record::new(&format!("{host}@{key_type}"), fields))
}

fn render(record: &Record) -> Result<String> {
    let mut hosts = vec![record.required("host")?];
    let aliases = record.text("host_aliases", ",");
    hosts.extend(aliases.filter(|aliases| !aliases.is_empty()));
    let key_type = record.required("type")?;
    let key = record.required("key")?;
    Ok(format!("{} {key_type} {key}", hosts.join(",")))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let (host, key_type) = host_and_type(declared)?;
    if key_type.is_none() && declared.is_complete() && declared.word("ensure")? == Some("absent") {
        cx.say(
            Level::Warning,
            format_args!("no key is removed without its type"),
        );
    }
    let name = str_format!("{host}@{}", key_type.as_deref().unwrap_or_default());
    let identity = Record::new(&name, [("host", host.into()), ("type", key_type.into())]);
    let mut entry = Entry::new(&FORMAT, identity, declared, cx)?;
    entry.title = Some(name);
    provided::either(entry, declared, cx)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    let mut keys = table::existing("sshkey", &FORMAT, DEFAULT_TARGET, cx)?;
    keys.retain(|key| {
        let parts = key.title().split_once('@');
        parts.is_some_and(|(_, key_type)| PLAIN_KEY_TYPES.contains(&key_type))
    });
    Ok(keys)
}
