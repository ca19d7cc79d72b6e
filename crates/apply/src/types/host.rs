//! The `host` type: a line of `/etc/hosts`.

use std::net::IpAddr;

use bunraku_base::{Result, Str, bail};
use bunraku_value::Value;

use super::provided;
use super::table::{Entry, Format, Record};
use crate::{Context, Declaration, Instance};

const DEFAULT_TARGET: &str = "/etc/hosts";
pub(super) const FORMAT: Format = Format {
    parse,
    render,
    mode: 0o644,
};

fn parse(line: &str) -> Option<Record> {
    let (line, comment) = line.split_once('#').unwrap_or((line, ""));
    let mut words = line.split_whitespace();
    let ip = words.next()?;
    let name = words.next()?;
    Some(Record::new(
        name,
        [
            ("ip", ip.into()),
            ("host_aliases", words.collect()),
            ("comment", comment.trim().into()),
        ],
    ))
}

fn render(record: &Record) -> Result<String> {
    let comment = record
        .text("comment", "")
        .filter(|text| !text.is_empty())
        .map(|text| format!("# {text}"));
    let columns = [
        Some(record.required("ip")?),
        Some(record.name.to_string()),
        record.text("host_aliases", " "),
        comment,
    ];
    Ok(columns.into_iter().flatten().collect::<Vec<_>>().join("\t"))
}

/// Whether it is an IP address, with or without a zone such as `%eth0`.
fn is_address(text: &str) -> bool {
    let address = text.split('%').next().unwrap_or_default();
    address.parse::<IpAddr>().is_ok()
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let name = declared.name("name")?;
    let ip = declared.text("ip")?;
    let aliases = declared.texts("host_aliases")?;
    let is_word = |word: &Str| {
        !word.is_empty() && !word.contains(|letter: char| letter.is_whitespace() || letter == '#')
    };
    if !is_word(&name) {
        bail!("'{name}' is not a host's name");
    } else if !aliases.iter().all(is_word) {
        return Err(declared.invalid("host_aliases", "an array of names"));
    } else if ip.as_ref().is_some_and(|ip| !is_address(ip)) {
        return Err(declared.invalid("ip", "an IPv4 or IPv6 address"));
    }
    let is_managed = declared.has("host_aliases");
    let aliases = is_managed.then(|| aliases.into_iter().collect());
    let fields = vec![
        ("ip", ip.map(Value::from)),
        ("host_aliases", aliases),
        ("comment", declared.text("comment")?.map(Value::from)),
    ];
    let target = declared
        .text("target")?
        .unwrap_or_else(|| DEFAULT_TARGET.into());
    let entry = Entry::new(&FORMAT, target, name, fields)?.ensured(declared)?;
    provided::either(entry, declared, cx)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(FORMAT
        .records(&DEFAULT_TARGET.into(), cx)?
        .iter()
        .map(|record| Declaration::new("host", &record.name))
        .collect())
}
