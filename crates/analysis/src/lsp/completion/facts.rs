//! The names of facts, in `$facts['os']['…']`, `fact('os.…')` and `%{facts.os.…}`.
//!
//! It goes by the text of the line, since these stand inside strings too.

use std::collections::BTreeSet;

use bunraku_base::{Span, legacy_facts};
use gen_lsp_types::{CompletionItem, CompletionItemKind as ItemKind};

use super::{Cursor, items, protocol};

/// The parts of structured facts that no legacy fact is a copy of, each list under its path.
const PARTS: [(&str, &str); 14] = [
    ("facts", "clientcert clientnoop clientversion puppetversion"),
    ("facts.cloud", "provider"),
    ("facts.identity", "gid uid privileged"),
    ("facts.load_averages", "1m 5m 15m"),
    ("facts.memory.swap", SIZES),
    ("facts.memory.system", SIZES),
    (
        "facts.networking",
        "dhcp interfaces ip ip6 mac mtu netmask netmask6 network network6 primary scope6",
    ),
    ("facts.os.distro.release", "full major minor"),
    ("facts.os.release", "full major minor"),
    ("facts.processors", "cores models speed threads"),
    ("facts.ssh", "dsa ecdsa ed25519 rsa"),
    ("facts.dmi.product", "version"),
    (
        "server_facts",
        "environment serverip serverip6 servername serverversion",
    ),
    (
        "trusted",
        "authenticated certname domain extensions external hostname",
    ),
];
const SIZES: &str = "available available_bytes capacity total total_bytes used used_bytes";
const QUOTES: [char; 2] = ['\'', '"'];

fn is_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The text before its last name, and that name.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(is_name).len())
}

/// `None` unless the cursor is at a key of `$facts`, `$trusted` or `$server_facts`.
pub(super) fn at(cursor: &Cursor<'_>) -> Option<Vec<CompletionItem>> {
    let source = &cursor.file.source;
    let line = source.text().get(..cursor.offset)?.rsplit('\n').next()?;
    let (before, typed) = split_name(line);
    let parent = path_in_brackets(before).or_else(|| path_with_dots(before))?;
    if !matches!(
        parent.split('.').next()?,
        "facts" | "trusted" | "server_facts"
    ) {
        return None;
    }
    let quote = if before.ends_with('[') { "'" } else { "" };
    let keys = keys_of(cursor, &parent)
        .into_iter()
        .map(|key| format!("{quote}{key}{quote}"));
    let range = protocol::range(
        source,
        Span::new(cursor.offset - typed.len(), cursor.offset),
    );
    Some(items(keys, ItemKind::Field, range))
}

/// `facts.os` of a text that ends in `$facts['os']['`.
fn path_in_brackets(text: &str) -> Option<String> {
    let mut rest = text
        .strip_suffix(QUOTES)
        .unwrap_or(text)
        .strip_suffix('[')?;
    let mut path = Vec::new();
    while let Some(closed) = rest.strip_suffix(']') {
        let (before, key) = closed.rsplit_once('[')?;
        path.push(key.trim_matches(QUOTES));
        rest = before;
    }
    path.push(variable_at_end(rest)?);
    path.reverse();
    Some(path.join("."))
}

/// The name in `$name`, `${name` or `%{name`, each also with `::`.
fn variable_at_end(text: &str) -> Option<&str> {
    let (before, name) = split_name(text);
    before
        .trim_end_matches(':')
        .ends_with(['$', '{'])
        .then_some(name)
}

/// `facts.os` of a text that ends in `fact('os.`, `$facts.get('os.`, `$facts.dig('os', '`,
/// `getvar('facts.os.` or `%{facts.os.`.
fn path_with_dots(text: &str) -> Option<String> {
    let before = text.trim_end_matches(|letter| is_name(letter) || letter == '.');
    let written = text[before.len()..].trim_end_matches('.');
    if before.trim_end_matches(':').ends_with("%{") {
        return Some(written.into());
    }
    let (callee, arguments) = before.strip_suffix(QUOTES)?.rsplit_once('(')?;
    let (receiver, function) = split_name(callee);
    let mut keys = arguments
        .split(',')
        .map(|key| key.trim().trim_matches(QUOTES));
    let root = match (function, receiver.strip_suffix('.')) {
        ("fact", _) => "facts",
        ("getvar", _) => "",
        ("get" | "dig", Some(receiver)) => variable_at_end(receiver)?,
        ("get" | "dig", None) => variable_at_end(keys.next()?)?,
        _ => return None,
    };
    let parts = [root].into_iter().chain(keys).chain([written]);
    Some(
        parts
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("."),
    )
}

/// The known keys of the hash at this path.
fn keys_of(cursor: &Cursor<'_>, parent: &str) -> BTreeSet<String> {
    let project = cursor.project;
    let copied = legacy_facts::SOURCES.iter().map(|(_, path)| *path);
    let of_modules = project.plugins.facts.iter().map(|name| name.as_str());
    let facts = copied
        .chain(project.setup.core_facts.iter().copied())
        .chain(of_modules);
    let mut paths: Vec<_> = facts.map(|path| format!("facts.{path}")).collect();
    for (path, parts) in PARTS {
        paths.extend(parts.split(' ').map(|part| format!("{path}.{part}")));
    }
    let key = |path: &String| {
        let key = path
            .strip_prefix(parent)?
            .strip_prefix('.')?
            .split('.')
            .next()?;
        (!key.is_empty()).then(|| key.to_owned())
    };
    paths.iter().filter_map(key).collect()
}
