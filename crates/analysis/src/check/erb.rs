//! The syntax of ERB templates.
//!
//! Ruby is asked only about the templates that Bunraku cannot read by itself, and it runs none of
//! them. Without Ruby, only their blocks and brackets are checked.

use bunraku_base::Span;
use bunraku_system::{Command, Environment, Isolation, Streams};
use rayon::prelude::*;

use super::finding::span_in_line;
use super::rules::syntax_error::{RULE, is_used_as};
use super::{Config, Finding, Report};
use crate::project::{File, Project, Role, Syntax};
use crate::ruby::Outline;

pub(super) fn check(project: &Project, files: &[&File], config: &Config) -> Report {
    let is_doubtful = |file: &&File| {
        let is_erb = file.place.role == Role::Erb && !is_used_as(project, file, Syntax::Epp);
        is_erb
            && !config.disabled.contains(RULE.code)
            && bunraku_erb::Template::compile(file.source.text()).is_err()
    };
    let doubtful: Vec<_> = files.par_iter().copied().filter(is_doubtful).collect();
    let mut report = Report::default();
    if doubtful.is_empty() {
        return report;
    }
    let faults = match ask_ruby(project, &doubtful) {
        Some(faults) => faults,
        None => {
            let count = doubtful.len();
            report.notes.push(format!(
                "Ruby is not at hand, so in {count} ERB template(s) only blocks and brackets were \
                 checked"
            ));
            doubtful
                .iter()
                .map(|file| unbalanced(file.source.text()))
                .collect()
        }
    };
    for (file, fault) in doubtful.iter().zip(faults) {
        let Some(Fault { span, message }) = fault else {
            continue;
        };
        let finding = Finding::new(&RULE, &file.source, span, message);
        if !finding.is_ignored() {
            report.findings.push(finding);
        }
    }
    report
}

/// What is wrong in a template.
struct Fault {
    span: Span,
    message: String,
}

/// Gives all the templates to one Ruby, which answers with a line for each. `None` if that fails.
fn ask_ruby(project: &Project, files: &[&File]) -> Option<Vec<Option<Fault>>> {
    let ruby = bunraku_ruby::find_ruby(project.environment.options.ruby.as_deref())?;
    let texts: Vec<_> = files
        .iter()
        .map(|file| file.source.text().replace('\0', " "))
        .collect();
    let output = Command::new(ruby)
        .args([
            "--disable=gems,rubyopt",
            "-W0",
            "-e",
            include_str!("erb_syntax.rb"),
        ])
        .environment(Environment::Inherited)
        .isolation(Isolation::None)
        .streams(Streams::Separate)
        .input(texts.join("\0"))
        .execute()
        .ok()?;
    if !output.is_success() {
        return None;
    }
    let answers = output.text();
    let faults = answers.lines().zip(files).map(|(answer, file)| {
        let (line, message) = answer.split_once(' ')?;
        let template = file.source.text();
        // Ruby notices an open block only at the end, so the block's start is the better place.
        if message.contains("end-of-input")
            && let Some(fault) = unbalanced(template)
        {
            return Some(fault);
        }
        let last = template.lines().count() as u32;
        let span = span_in_line(&file.source, line.parse().unwrap_or(1).min(last), "");
        let message = format!("the Ruby of this template is not valid: {message}");
        Some(Fault { span, message })
    });
    Some(faults.collect())
}

/// The template's code, with all else blanked out so that offsets stay the same.
fn code_of(template: &str) -> String {
    let mut code = String::new();
    let mut rest = template;
    while let Some((before, tag)) = rest.split_once("<%") {
        code += &" ".repeat(before.len() + "<%".len());
        rest = tag;
        if !tag.starts_with('%')
            && let Some((inside, after)) = tag.split_once("%>")
        {
            let opened = inside.strip_prefix(['=', '-']).unwrap_or(inside);
            let ruby = if inside.starts_with('#') {
                ""
            } else {
                opened.strip_suffix('-').unwrap_or(opened)
            };
            code += &" ".repeat(inside.len() - opened.len());
            code += ruby;
            code += &" ".repeat(opened.len() - ruby.len());
            // In the place of `%>`: this ends a comment and the statement.
            code += "\n;";
            rest = after;
        }
    }
    code
}

/// The first block or bracket that is not closed, or closer that closes nothing.
fn unbalanced(template: &str) -> Option<Fault> {
    let code = code_of(template);
    let place = Outline::read(&code).unbalanced?;
    let message = match template.get(place.clone())? {
        word @ ("end" | ")" | "]" | "}") => format!("this '{word}' closes nothing"),
        word => format!("this '{word}' is never closed"),
    };
    let span = Span::new(place.start, place.end);
    Some(Fault { span, message })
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
                unbalanced(template).map(|fault| fault.message).as_deref(),
                expected,
                "{template}"
            );
        }
    }
}
