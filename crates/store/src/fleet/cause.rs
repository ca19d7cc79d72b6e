//! Why a run has failed, in words that are the same on every node which failed alike.

use bunraku_base::{Str, str_format};
use bunraku_value::{Value, hash};

use super::{Health, text};

const CAUSES_KEPT: usize = 20;
/// In characters. The report has the rest.
const MESSAGE_LIMIT: usize = 500;
const NO_CATALOG: &str = "Could not retrieve catalog from remote server: ";
/// Puppet's agent and ours end with these what they put before the server's own words.
const WRAPPINGS: [&str; 4] = [
    NO_CATALOG,
    "Error 500 on SERVER: ",
    ": 500 Internal Server Error ",
    "Server Error: ",
];
const ANY_NODE: &str = "<node>";

/// One reason for a failure.
#[derive(Clone, PartialEq, Debug)]
pub struct Cause {
    /// `None` if the failure is of the whole run, as that of a compile is.
    pub resource: Option<Str>,
    pub message: Str,
    pub file: Option<Str>,
    pub line: Option<i64>,
}

impl Cause {
    /// From the events and the log of a report of `node`.
    pub(crate) fn all_in(
        node: &str,
        outcome: Health,
        events: &[Value],
        logs: &[Value],
    ) -> Vec<Self> {
        if !matches!(outcome, Health::Failed | Health::Cached) {
            return Vec::new();
        }
        let mut errors = logs
            .iter()
            .filter(|entry| text(entry, "level").is_some_and(|l| l == "err"));
        let is_of_compile =
            |entry: &&Value| text(entry, "message").is_some_and(|m| m.starts_with(NO_CATALOG));
        let of_compile = errors.clone().find(is_of_compile);
        let mut causes = Vec::from_iter(of_compile.map(|entry| Self::of_log(node, entry)));
        for event in events {
            if text(event, "status").is_some_and(|status| status == "failure") {
                let cause = Self::of_event(node, event);
                // A resource's later failures mostly follow from its first.
                let is_new = causes.iter().all(|known| known.resource != cause.resource);
                if is_new && causes.len() < CAUSES_KEPT {
                    causes.push(cause);
                }
            }
        }
        if causes.is_empty() {
            causes.extend(errors.next().map(|entry| Self::of_log(node, entry)));
        }
        causes
    }

    fn of_event(node: &str, event: &Value) -> Self {
        let part = |key| text(event, key).unwrap_or_default();
        let resource = str_format!("{}[{}]", part("resource_type"), part("resource_title"));
        Self {
            resource: Some(generalized(node, &resource)),
            message: generalized(node, &part("message")),
            file: text(event, "file"),
            line: event.get("line").and_then(Value::as_int),
        }
    }

    fn of_log(node: &str, entry: &Value) -> Self {
        let whole = text(entry, "message").unwrap_or_default();
        let mut message = whole.as_str();
        if whole.starts_with(NO_CATALOG) {
            for wrapping in WRAPPINGS {
                if let Some((_, rest)) = message.split_once(wrapping) {
                    message = rest;
                }
            }
        }
        let message = message.replace(&format!(" on node {node}"), "");
        let (message, file, line) = match split_place(&message) {
            Some((words, file, line)) => (words, Some(file.into()), Some(line)),
            None => (
                message,
                text(entry, "file"),
                entry.get("line").and_then(Value::as_int),
            ),
        };
        let source = text(entry, "source").filter(|source| source.ends_with(']'));
        Self {
            resource: source.map(|source| generalized(node, &source)),
            message: generalized(node, &message),
            file,
            line,
        }
    }

    /// As the store and `--format json` have it.
    pub fn to_value(&self) -> Value {
        Value::from(hash! {
            "resource" => self.resource.as_ref(),
            "message" => &self.message,
            "file" => self.file.as_ref(),
            "line" => self.line,
        })
    }

    pub(crate) fn from_value(value: &Value) -> Self {
        Self {
            resource: text(value, "resource"),
            message: text(value, "message").unwrap_or_default(),
            file: text(value, "file"),
            line: value.get("line").and_then(Value::as_int),
        }
    }
}

/// The words around the first place that they name, and its file and line. Puppet writes that as
/// `(file: F, line: N, column: C)`, and we as `(F:N:C)`.
fn split_place(message: &str) -> Option<(String, &str, i64)> {
    message.match_indices(" (").find_map(|(start, opening)| {
        let (place, after) = message[start + opening.len()..].split_once(')')?;
        let (file, numbers) = match place.strip_prefix("file: ") {
            Some(place) => place.split_once(", line: ")?,
            None => place
                .split_once(':')
                .filter(|(file, _)| file.starts_with('/'))?,
        };
        let line = numbers.split([',', ':']).next()?.parse().ok()?;
        Some((format!("{}{after}", &message[..start]), file, line))
    })
}

/// Without the node's own name, where that stands as a word, and cut to a length.
fn generalized(node: &str, words: &str) -> Str {
    let mut text = String::new();
    let mut taken = 0;
    for (start, _) in words.match_indices(node) {
        let end = start + node.len();
        // A short name, such as `db`, may well be an ordinary word.
        let is_name = node.contains('.')
            && !words[..start].ends_with(char::is_alphanumeric)
            && !words[end..].starts_with(char::is_alphanumeric);
        if is_name {
            text.extend([&words[taken..start], ANY_NODE]);
            taken = end;
        }
    }
    text += &words[taken..];
    text.trim().chars().take(MESSAGE_LIMIT).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_agent_gives_one_cause_for_a_failed_compile() {
        for words in [
            "Error 500 on SERVER: Server Error: no class (x) (file: /a.pp, line: 2, column: 1) on node a.b",
            "Error 500 on SERVER: no class (x) (/a.pp:2:1)",
            "POST https://puppet:8140/a.b: 500 Internal Server Error no class (x) (/a.pp:2:1)",
        ] {
            let entry = hash! { "message" => format!("{NO_CATALOG}{words}") };
            let cause = Cause::of_log("a.b", &entry.into());
            let found = (cause.message.as_str(), cause.file.as_deref(), cause.line);
            assert_eq!(found, ("no class (x)", Some("/a.pp"), Some(2)));
        }
    }
}
