//! The report as text, for a terminal or a log.

use super::{counted, heading, message_lines};
use crate::lines::{Line, Mark, visible};
use crate::{Change, ChangeKind, Group, Report, Status};

/// How many of a group's nodes are named. The page and the JSON name them all.
const NAMES_SHOWN: usize = 20;
/// How many lines are shown of an added resource, which may bring a whole tree of files.
const NEW_LINES_SHOWN: usize = 200;

// The terminal's codes for styles.
const PLAIN: &str = "";
const BOLD: &str = "1";
const RED: &str = "31";
const GREEN: &str = "32";
const CYAN: &str = "36";
const BOLD_RED: &str = "1;31";
const BOLD_GREEN: &str = "1;32";
const BOLD_YELLOW: &str = "1;33";

pub fn text(report: &Report, has_color: bool) -> String {
    let mut writer = Writer {
        out: String::new(),
        has_color,
    };
    for group in &report.groups {
        writer.group(group);
    }
    let counts = Status::ALL.map(|status| format!("{} {}", report.count(status), status.name()));
    let [from, to] = &report.labels;
    let nodes = counted(report.nodes.len(), "node");
    let summary = format!("From {from} to {to}, of {nodes}: {}", counts.join(", "));
    writer.line(BOLD, &visible(&summary));
    writer.out
}

struct Writer {
    out: String,
    has_color: bool,
}

impl Writer {
    fn line(&mut self, style: &str, text: &str) {
        if self.has_color && style != PLAIN {
            self.out.extend(["\x1b[", style, "m", text, "\x1b[0m\n"]);
        } else {
            self.out.extend([text, "\n"]);
        }
    }

    fn group(&mut self, group: &Group) {
        let shown = group.nodes.iter().take(NAMES_SHOWN);
        let names: Vec<_> = shown.map(|name| visible(name)).collect();
        let mut title = format!("{}: {}", heading(group), names.join(", "));
        if group.nodes.len() > NAMES_SHOWN {
            title += &format!(" and {} more", group.nodes.len() - NAMES_SHOWN);
        }
        let style = if group.error.is_some() {
            BOLD_RED
        } else {
            BOLD
        };
        self.line(style, &title);
        for text in message_lines(group) {
            self.line(PLAIN, &format!("  {text}"));
        }
        for (change, lines) in group.changes.iter().zip(&group.lines) {
            self.change(change, lines);
        }
        self.line(PLAIN, "");
    }

    fn change(&mut self, change: &Change, lines: &[Line]) {
        let (style, limit) = match change.kind {
            ChangeKind::Added => (BOLD_GREEN, NEW_LINES_SHOWN),
            ChangeKind::Removed => (BOLD_RED, usize::MAX),
            ChangeKind::Changed => (BOLD_YELLOW, usize::MAX),
        };
        let mut title = format!("  {} {}", change.kind.sign(), change.resource);
        if let Some(parameter) = &change.parameter {
            title += &format!(" {parameter}");
        }
        self.line(style, &visible(&title));
        for Line { mark, text } in lines.iter().take(limit) {
            let style = match mark {
                Mark::Added => GREEN,
                Mark::Removed => RED,
                Mark::Same => PLAIN,
                Mark::Gap | Mark::Remark => CYAN,
            };
            self.line(style, &format!("      {} {text}", mark.sign()));
        }
        if lines.len() > limit {
            let more = counted(lines.len() - limit, "line");
            self.line(
                CYAN,
                &format!("        ({more} more, which --html and --format json have)"),
            );
        }
    }
}
