//! The `sshkey` type: a line of `ssh_known_hosts`.
//!
//! A record is named by its host and its algorithm: `host@ssh-rsa`.

use bunraku_base::{Result, Str, bail, str_format};
use bunraku_value::Value;

use super::provided;
use super::ssh_authorized_key::algorithm;
use super::table::{Entry, Format, Record};
use crate::{Context, Declaration, Instance};

const DEFAULT_TARGET: &str = "/etc/ssh/ssh_known_hosts";
pub(super) const FORMAT: Format = Format {
    parse,
    render,
    mode: 0o644,
};

fn parse(line: &str) -> Option<Record> {
    // A line with a marker, such as @revoked, is not a host's key.
    if line.starts_with('@') {
        return None;
    }
    let (hosts, rest) = line.split_once(char::is_whitespace)?;
    let (algorithm, key) = rest.trim_start().split_once(char::is_whitespace)?;
    let mut hosts = hosts.split(',');
    Some(Record::new(
        &format!("{}@{algorithm}", hosts.next()?),
        [
            ("key", key.trim().into()),
            ("host_aliases", hosts.collect()),
        ],
    ))
}

fn render(record: &Record) -> Result<String> {
    let Some((host, algorithm)) = record.name.split_once('@') else {
        bail!("a key can't be written without its type")
    };
    let aliases = record
        .text("host_aliases", ",")
        .filter(|aliases| !aliases.is_empty());
    let hosts = match aliases {
        Some(aliases) => format!("{host},{aliases}"),
        None => host.to_owned(),
    };
    Ok(format!("{hosts} {algorithm} {}", record.required("key")?))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let (titled_host, titled_type) = match declared.title().split_once('@') {
        Some((host, kind)) => (host, Some(kind)),
        None => (declared.title().as_str(), None),
    };
    let host = declared.text("name")?.unwrap_or_else(|| titled_host.into());
    let aliases = declared.texts("host_aliases")?;
    let has_separator =
        |name: &Str| name.contains(|letter: char| letter.is_whitespace() || letter == ',');
    if has_separator(&host) || aliases.iter().any(has_separator) {
        bail!("a host's name can't hold a space or a comma; put each other name in host_aliases");
    }
    let target: Str = declared
        .text("target")?
        .unwrap_or_else(|| DEFAULT_TARGET.into());
    let kind = declared
        .text("type")?
        .as_deref()
        .or(titled_type)
        .map(algorithm)
        .transpose()?;
    let name = match kind {
        Some(kind) => str_format!("{host}@{kind}"),
        // Without a type, the resource stands for the host's last key in the file.
        None => {
            let records = FORMAT.records(&target, cx).unwrap_or_default();
            let known = records
                .iter()
                .rfind(|record| record.name.split('@').next() == Some(&host));
            known.map_or(host, |record| record.name.clone())
        }
    };
    let is_managed = declared.has("host_aliases");
    let aliases = is_managed.then(|| aliases.into_iter().collect());
    let fields = vec![
        ("key", declared.text("key")?.map(Value::from)),
        ("host_aliases", aliases),
    ];
    let entry = Entry::new(&FORMAT, target, name.clone(), fields)?.ensured(declared)?;
    let entry = Entry {
        title: kind.map(|_| name),
        ..entry
    };
    provided::either(entry, declared, cx)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    let records = FORMAT.records(&DEFAULT_TARGET.into(), cx)?;
    let known = records.iter().filter(|record| {
        record
            .name
            .split_once('@')
            .is_some_and(|(_, kind)| algorithm(kind).is_ok())
    });
    Ok(known
        .map(|record| Declaration::new("sshkey", &record.name))
        .collect())
}
