//! The `host` type: a line of `/etc/hosts`.

use bunraku_base::Result;
use bunraku_types::builtin::host::DEFAULT_TARGET;
use bunraku_value::Value;

use super::provided;
use super::table::{self, Entry, Format, Record, is_blank, split_word};
use crate::{Context, Declaration, Instance};

pub(super) static FORMAT: Format = Format {
    parse,
    render,
    mode: 0o600,
};

/// As in Puppet, an indented line is no entry.
fn parse(line: &str) -> Option<Record> {
    let (ip, rest) = split_word(line);
    let (name, rest) = split_word(rest);
    let is_address = ip.starts_with(|first: char| first.is_ascii_hexdigit() || first == ':');
    if !is_address || name.is_empty() || name.starts_with(['#', '+']) {
        return None;
    }
    let (listed, comment) = match rest.split_once('#') {
        Some((listed, comment)) => (listed.trim_ascii_end(), comment.trim_ascii_start()),
        None => (rest, ""),
    };
    let mut aliases: Vec<_> = listed.split_ascii_whitespace().map(Value::from).collect();
    if listed.ends_with(is_blank) {
        aliases.push("".into());
    }
    let aliases = if aliases.is_empty() {
        Value::Undef
    } else {
        aliases.into()
    };
    let fields = [
        ("ip", ip.into()),
        ("host_aliases", aliases),
        ("comment", comment.into()),
    ];
    Some(Record {
        keeps_line: ip.starts_with(char::is_uppercase) || ip.len() == 1 || name.len() == 1,
        ..Record::new(name, fields)
    })
}

fn render(record: &Record) -> Result<String> {
    let mut columns = vec![
        record.required("ip")?.trim().into(),
        record.name.to_string(),
    ];
    columns.extend(record.text("host_aliases", " "));
    let comment = record.text("comment", "").filter(|text| !text.is_empty());
    columns.extend(comment.map(|text| format!("# {text}")));
    Ok(columns.join("\t"))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let identity = Record::new(&declared.name("name")?, []);
    provided::either(Entry::new(&FORMAT, identity, declared, cx)?, declared, cx)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    table::existing("host", &FORMAT, DEFAULT_TARGET, cx)
}
