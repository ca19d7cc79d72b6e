//! For a terminal or a log.

use super::{counted, heading, message_lines};
use crate::lines::{Mark, visible};
use crate::{ChangeKind, Report, Status};

/// The page and the JSON name them all.
const NAMES_SHOWN: usize = 20;
/// Of a resource that is added, which may bring a whole tree of files.
const NEW_LINES_SHOWN: usize = 200;

pub fn text(report: &Report, has_color: bool) -> String {
    let mut out = String::new();
    let mut line = |style: &str, text: &str| match has_color && !style.is_empty() {
        true => out.extend(["\x1b[", style, "m", text, "\x1b[0m\n"]),
        false => out.extend([text, "\n"]),
    };
    for group in &report.groups {
        let names: Vec<_> = group
            .nodes
            .iter()
            .take(NAMES_SHOWN)
            .map(|name| visible(name))
            .collect();
        let more = Some(group.nodes.len() - names.len())
            .filter(|&more| more > 0)
            .map(|more| format!(" and {more} more"));
        let style = if group.error.is_some() { "1;31" } else { "1" };
        line(
            style,
            &format!(
                "{}: {}{}",
                heading(group),
                names.join(", "),
                more.unwrap_or_default()
            ),
        );
        message_lines(group).for_each(|text| line("", &format!("  {text}")));
        for (change, lines) in group.changes.iter().zip(&group.lines) {
            let style = match change.kind {
                ChangeKind::Added => "1;32",
                ChangeKind::Removed => "1;31",
                ChangeKind::Changed => "1;33",
            };
            let parameter = change
                .parameter
                .as_ref()
                .map(|name| format!(" {name}"))
                .unwrap_or_default();
            line(
                style,
                &visible(&format!(
                    "  {} {}{parameter}",
                    change.kind.sign(),
                    change.resource
                )),
            );
            let limit = if change.kind == ChangeKind::Added {
                NEW_LINES_SHOWN
            } else {
                usize::MAX
            };
            for (mark, text) in lines.iter().take(limit) {
                let style = match mark {
                    Mark::Added => "32",
                    Mark::Removed => "31",
                    Mark::Same => "",
                    Mark::Gap | Mark::Remark => "36",
                };
                line(style, &format!("      {} {text}", mark.sign()));
            }
            if lines.len() > limit {
                line(
                    "36",
                    &format!(
                        "        ({} more, which --html and --format json have)",
                        counted(lines.len() - limit, "line")
                    ),
                );
            }
        }
        line("", "");
    }
    let counts = Status::ALL
        .map(|status| format!("{} {}", report.count(status), status.name()))
        .join(", ");
    let [from, to] = &report.labels;
    line(
        "1",
        &visible(&format!(
            "From {from} to {to}, of {}: {counts}",
            counted(report.nodes.len(), "node")
        )),
    );
    out
}
