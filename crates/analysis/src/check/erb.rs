//! The syntax of ERB templates. Ruby is asked only about those that Bunraku cannot read by itself, and runs none.

use std::io::Write;
use std::process::{Command, Stdio};

use bunraku_base::Span;
use rayon::prelude::*;

use super::finding::span_in_line;
use super::rules::syntax_error::{RULE, is_used_as};
use super::{Config, Finding, Report};
use crate::project::{File, Project, Role};
use crate::ruby::Outline;

pub(super) fn check(project: &Project, files: &[&File], config: &Config) -> Report {
    let is_doubtful = |file: &&File| {
        let is_erb = file.place.role == Role::Erb && !is_used_as(project, file, true);
        is_erb
            && !config.disabled.contains(RULE.code)
            && bunraku_erb::Template::compile(file.source.text()).is_err()
    };
    let doubtful: Vec<_> = files.par_iter().copied().filter(is_doubtful).collect();
    let mut report = Report::default();
    if doubtful.is_empty() {
        return report;
    }
    let faults = ask_ruby(project, &doubtful).unwrap_or_else(|| {
        let count = doubtful.len();
        report
            .notes
            .push(format!("Ruby is not at hand, so in {count} ERB template(s) only blocks and brackets were checked"));
        doubtful.iter().map(|file| unbalanced(file.source.text())).collect()
    });
    let findings = doubtful.iter().zip(faults).filter_map(|(file, fault)| {
        let (span, message) = fault?;
        Some(Finding::new(&RULE, &file.source, span, message))
    });
    report
        .findings
        .extend(findings.filter(|finding| !finding.is_ignored()));
    report
}

type Fault = Option<(Span, String)>;

fn ask_ruby(project: &Project, files: &[&File]) -> Option<Vec<Fault>> {
    let ruby = bunraku_ruby::find_ruby(project.environment.options.ruby.as_deref())?;
    let mut command = Command::new(ruby);
    command.args([
        "--disable=gems,rubyopt",
        "-W0",
        "-e",
        include_str!("erb_syntax.rb"),
    ]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let texts: Vec<_> = files
        .iter()
        .map(|file| file.source.text().replace('\0', " "))
        .collect();
    // Ruby reads all before it writes, so neither side waits for the other.
    let written = child
        .stdin
        .take()
        .map(|mut input| input.write_all(texts.join("\0").as_bytes()));
    let output = child
        .wait_with_output()
        .ok()
        .filter(|output| output.status.success() && matches!(written, Some(Ok(()))))?;
    let answers = String::from_utf8_lossy(&output.stdout);
    let faults = answers.lines().zip(files).map(|(answer, file)| {
        let (line, message) = answer.split_once(' ')?;
        let last = file.source.text().lines().count() as u32;
        let guess = unbalanced(file.source.text()).filter(|_| message.contains("end-of-input"));
        let span = span_in_line(&file.source, line.parse().unwrap_or(1).min(last), "");
        Some(guess.unwrap_or((
            span,
            format!("the Ruby of this template is not valid: {message}"),
        )))
    });
    Some(faults.collect())
}

/// Blanks out all but the code, so that places stay the same.
fn unbalanced(template: &str) -> Fault {
    let mut code = String::new();
    let mut rest = template;
    while let Some((before, tag)) = rest.split_once("<%") {
        code += &" ".repeat(before.len() + 2);
        rest = tag;
        if let Some((inside, after)) = tag.split_once("%>").filter(|_| !tag.starts_with('%')) {
            let opened = inside
                .strip_prefix(['=', '-'])
                .map_or(inside.to_owned(), |inside| format!(" {inside}"));
            let closed = opened
                .strip_suffix('-')
                .map_or(opened.clone(), |inside| format!("{inside} "));
            code += &if inside.starts_with('#') {
                " ".repeat(inside.len())
            } else {
                closed
            };
            code += "\n;";
            rest = after;
        }
    }
    let place = Outline::read(&code).unbalanced?;
    let message = match template.get(place.clone())? {
        word @ ("end" | ")" | "]" | "}") => format!("this '{word}' closes nothing"),
        word => format!("this '{word}' is never closed"),
    };
    Some((Span::new(place.start, place.end), message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_counted_without_ruby() {
        for (template, expected) in [
            (
                "<% if @a -%>\nend (\n<%- end # if -%><%# if %><%% if %>",
                None,
            ),
            ("<% @a.each do |b| %><%= b if b %><% end if @a %>", None),
            ("é <% @a.each do |b| %>", Some("this 'do' is never closed")),
            ("<%= @a.join(',' %>", Some("this '(' is never closed")),
            ("<% end %>", Some("this 'end' closes nothing")),
        ] {
            assert_eq!(
                unbalanced(template).map(|(_, message)| message).as_deref(),
                expected,
                "{template}"
            );
        }
    }
}
