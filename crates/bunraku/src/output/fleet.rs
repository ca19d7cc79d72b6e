//! What `status`, `changes` and `node` have in common: tables, times, nodes and failures.

use bunraku_base::Result;
use bunraku_base::text::counted;
use bunraku_store::fleet::{Cause, NodeSummary};
use bunraku_store::timestamp_text;
use bunraku_value::{Hash, Value, hash, json};
use jiff::Timestamp;

/// Nodes wrote most of what is shown, so it must not steer the terminal.
pub fn plain(text: &str) -> String {
    let shown = |letter: char| match letter {
        '\n' | '\t' => " ".into(),
        _ if letter.is_control() => letter.escape_debug().to_string(),
        _ => letter.to_string(),
    };
    text.chars().map(shown).collect()
}

/// Lines with their cells in columns, each after `indent`.
pub fn table<const WIDTH: usize>(indent: &str, rows: &[[String; WIDTH]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..WIDTH).filter_map(width).collect();
    let mut text = String::new();
    for row in rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}"));
        text += &format!("{indent}{}\n", Vec::from_iter(cells).join("  ").trim_end());
    }
    text
}

/// `1 node`, `2 nodes`.
pub fn count_of_nodes(count: usize) -> String {
    counted(count, "node")
}

/// `a, b and 3 more`.
pub fn some_names(names: &[impl AsRef<str>], count: usize) -> String {
    let names: Vec<_> = names.iter().map(|name| plain(name.as_ref())).collect();
    match count.saturating_sub(names.len()) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

/// To the second, or `never`.
pub fn time(moment: Option<Timestamp>) -> String {
    moment.map_or("never".into(), |moment| {
        moment.strftime("%F %T UTC").to_string()
    })
}

/// `file:line`, or nothing.
pub fn place(file: Option<&str>, line: Option<i64>) -> Option<String> {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    Some(format!("{}{line}", plain(file?)))
}

/// What failed and why, and below it where that is declared.
pub fn cause(cause: &Cause, indent: &str) -> String {
    let resource = cause
        .resource
        .as_ref()
        .map(|name| format!("{}: ", plain(name)));
    let mut text = format!(
        "{}{}\n",
        resource.unwrap_or_default(),
        plain(&cause.message)
    );
    if let Some(place) = place(cause.file.as_deref(), cause.line) {
        text += &format!("{indent}at {place}\n");
    }
    text
}

/// Its health, and what else a list must say of it.
pub fn condition(node: &NodeSummary) -> String {
    let mut text = node.health.name().to_owned();
    if let Some(message) = &node.disabled_message {
        text += &format!(" ({})", plain(message));
    }
    for (applies, note) in [
        (node.is_noop, ", noop"),
        (node.deactivated.is_some(), ", deactivated"),
        (node.expired.is_some(), ", expired"),
    ] {
        if applies {
            text += note;
        }
    }
    text
}

/// With a line of headings.
pub fn nodes(indent: &str, nodes: &[NodeSummary]) -> String {
    let mut rows = vec![["NODE", "LAST RUN", "STATUS", "ENVIRONMENT"].map(String::from)];
    for node in nodes {
        let environment = plain(node.environment.as_deref().unwrap_or_default());
        rows.push([
            plain(&node.name),
            time(node.last_run),
            condition(node),
            environment,
        ]);
    }
    table(indent, &rows)
}

/// For `--format json`.
pub fn node_value(node: &NodeSummary) -> Hash {
    hash! {
        "certname" => &node.name,
        "health" => node.health.name(),
        "environment" => node.environment.as_ref(),
        "last_run" => node.last_run.map(timestamp_text),
        "report" => node.report.as_ref(),
        "noop" => node.is_noop,
        "disabled_message" => node.disabled_message.as_ref(),
        "deactivated" => node.deactivated.map(timestamp_text),
        "expired" => node.expired.map(timestamp_text),
    }
}

/// As indented JSON.
pub fn print_json(value: impl Into<Value>) -> Result<()> {
    super::print_line(&json::to_pretty(&value.into())?)
}
