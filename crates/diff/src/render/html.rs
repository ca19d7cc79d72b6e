//! One page that needs nothing else. All of it shows without its script, which only searches.

use std::fmt::{self, Display};

use bunraku_value::Base64;
use sha2::{Digest, Sha256};

use super::{counted, heading, message_lines};
use crate::lines::{Line, Mark, visible};
use crate::{Change, Group, Report, Status};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// A change with more lines, or a list with more nodes, starts folded.
const UNFOLDED_LIMIT: usize = 40;

/// Safe between tags and in a quoted attribute.
fn escaped(text: &str) -> String {
    bunraku_base::text::html_escaped(&visible(text))
}

fn open_if_short(length: usize) -> &'static str {
    if length <= UNFOLDED_LIMIT {
        " open"
    } else {
        ""
    }
}

/// Where one line takes the place of one other, that other.
fn counterpart(lines: &[Line], index: usize) -> Option<&str> {
    let first = if lines[index].0 == Mark::Added {
        index.checked_sub(1)?
    } else {
        index
    };
    let mark = |place: Option<usize>| lines.get(place?).map(|(mark, _)| *mark);
    let is_pair = [mark(Some(first)), mark(Some(first + 1))]
        == [Some(Mark::Removed), Some(Mark::Added)]
        && mark(first.checked_sub(1)) != Some(Mark::Removed)
        && mark(Some(first + 2)) != Some(Mark::Added);
    is_pair.then(|| {
        lines[if index == first { first + 1 } else { first }]
            .1
            .as_str()
    })
}

/// The start that two lines share, what differs, and the end that they share.
fn around_difference<'a>(text: &'a str, other: &str) -> [&'a str; 3] {
    let length = |(letter, same): (char, char)| (letter == same).then(|| letter.len_utf8());
    let (before, rest) = text.split_at(text.chars().zip(other.chars()).map_while(length).sum());
    let shared_end: usize = rest
        .chars()
        .rev()
        .zip(other[before.len()..].chars().rev())
        .map_while(length)
        .sum();
    let (middle, after) = rest.split_at(rest.len() - shared_end);
    [before, middle, after]
}

fn write_change(f: &mut fmt::Formatter<'_>, change: &Change, lines: &[Line]) -> fmt::Result {
    let kind = change.kind.name();
    let parameter = escaped(change.parameter.as_deref().unwrap_or_default());
    write!(
        f,
        "<details class=\"change{}\"{}>",
        if lines.is_empty() { " bare" } else { "" },
        open_if_short(lines.len())
    )?;
    write!(
        f,
        "<summary><span class=\"kind {kind}\">{kind}</span> <code>{}</code>",
        escaped(&change.resource)
    )?;
    write!(
        f,
        " <span class=parameter>{parameter}</span></summary><pre>"
    )?;
    for (index, (mark, text)) in lines.iter().enumerate() {
        let tag = match mark {
            Mark::Added => "ins",
            Mark::Removed => "del",
            Mark::Same => "span",
            Mark::Gap | Mark::Remark => "i",
        };
        match counterpart(lines, index).map(|other| around_difference(text, other).map(escaped)) {
            Some([before, middle, after]) => write!(
                f,
                "<{tag}>{} {before}<mark>{middle}</mark>{after}",
                mark.sign()
            )?,
            None => write!(f, "<{tag}>{} {}", mark.sign(), escaped(text))?,
        }
        writeln!(f, "</{tag}>")?;
    }
    writeln!(f, "</pre></details>")
}

fn write_group(f: &mut fmt::Formatter<'_>, number: usize, group: &Group) -> fmt::Result {
    let class = if group.error.is_some() {
        " failure"
    } else {
        ""
    };
    write!(
        f,
        "<section class=\"group{class}\" id=group-{number}><details class=nodes{}>",
        open_if_short(group.nodes.len())
    )?;
    write!(f, "<summary><h2>{}</h2></summary>", heading(group))?;
    group
        .nodes
        .iter()
        .try_for_each(|name| write!(f, "<button class=node>{}</button> ", escaped(name)))?;
    writeln!(f, "</details>")?;
    let message: Vec<_> = message_lines(group).map(|line| escaped(&line)).collect();
    if !message.is_empty() {
        writeln!(f, "<pre class=message>{}</pre>", message.join("\n"))?;
    }
    group
        .changes
        .iter()
        .zip(&group.lines)
        .try_for_each(|(change, lines)| write_change(f, change, lines))?;
    writeln!(f, "</section>")
}

fn write_navigation(f: &mut fmt::Formatter<'_>, report: &Report) -> fmt::Result {
    writeln!(f, "<nav><h2>Groups</h2>")?;
    for (number, group) in report.groups.iter().enumerate() {
        let class = if group.error.is_some() {
            " class=failed"
        } else {
            ""
        };
        let first = group
            .changes
            .first()
            .map(|change| &change.resource)
            .or(group.nodes.first());
        let first = escaped(first.map_or("", |text| text));
        writeln!(
            f,
            "<a href=#group-{number}{class}>{}<small>{first}</small></a>",
            heading(group)
        )?;
    }
    writeln!(f, "<h2>Nodes</h2>")?;
    for status in Status::ALL
        .into_iter()
        .filter(|&status| report.count(status) > 0)
    {
        let name = status.name();
        let count = report.count(status);
        let open = if status == Status::Unchanged {
            ""
        } else {
            open_if_short(count)
        };
        write!(
            f,
            "<details{open}><summary class={name}>{count} {name}</summary>"
        )?;
        for node in report.nodes.iter().filter(|node| node.status == status) {
            write!(f, "<button class=node>{}</button> ", escaped(&node.name))?;
        }
        writeln!(f, "</details>")?;
    }
    writeln!(f, "</nav>")
}

fn page(report: &Report) -> impl Display {
    let [style, script] = [STYLE, SCRIPT].map(|text| Base64::Strict.encode(&Sha256::digest(text)));
    let title = format!(
        "{} → {}",
        escaped(&report.labels[0]),
        escaped(&report.labels[1])
    );
    fmt::from_fn(move |f| {
        writeln!(f, "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>")?;
        let policy =
            format!("default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'");
        writeln!(
            f,
            "<meta http-equiv=Content-Security-Policy content=\"{policy}\">"
        )?;
        writeln!(
            f,
            "<meta name=viewport content=\"width=device-width, initial-scale=1\">"
        )?;
        writeln!(
            f,
            "<title>Catalog diff: {title}</title><style>{STYLE}</style>"
        )?;
        write!(
            f,
            "<header><div><h1>{title}</h1><p>{}:",
            counted(report.nodes.len(), "node")
        )?;
        for (count, name) in Status::ALL.map(|status| (report.count(status), status.name())) {
            write!(
                f,
                " <span class=\"kind {}\">{count} {name}</span>",
                if count == 0 { "" } else { name }
            )?;
        }
        writeln!(
            f,
            "</p></div><div><input id=search type=search aria-label=Search"
        )?;
        writeln!(
            f,
            " placeholder=\"Search nodes, resources and lines ( / )\"><output id=found></output></div></header>"
        )?;
        write_navigation(f, report)?;
        writeln!(
            f,
            "<main>{}",
            if report.groups.is_empty() {
                "<p>No catalog changes.</p>"
            } else {
                ""
            }
        )?;
        report
            .groups
            .iter()
            .enumerate()
            .try_for_each(|(number, group)| write_group(f, number, group))?;
        writeln!(f, "</main><script>{SCRIPT}</script></html>")
    })
}

pub fn html(report: &Report) -> String {
    page(report).to_string()
}
