//! A report for people, for programs and for GitHub. Paths below `base` are shown relative to it.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::text::counted;
use bunraku_base::{Diagnostic, Level, Location, Map, Source, str_format};
use serde_json::json;

use super::{Finding, Report, Severity};

/// How many unchecked names are listed.
const NAME_LIMIT: usize = 12;

fn shown<'f>(finding: &'f Finding, base: &Path) -> &'f str {
    let name = finding.source.name();
    Path::new(name.as_str())
        .strip_prefix(base)
        .ok()
        .and_then(Path::to_str)
        .unwrap_or(name)
}

impl Report {
    pub fn to_text(&self, base: &Path, color: bool) -> String {
        let mut sources: Map<&str, Arc<Source>> = Map::default();
        let each = self.findings.iter().map(|finding| {
            let file = shown(finding, base);
            let location = match finding.is_in_data {
                true => Location::Line {
                    file: str_format!("{file}:{}", finding.line()),
                    line: finding.column(),
                },
                false => sources
                    .entry(file)
                    .or_insert_with(|| Source::file(file, finding.source.text()))
                    .at(finding.span),
            };
            let plain = Diagnostic::new(format!("{} [{}]", finding.message, finding.rule.code))
                .at(location);
            let level = if finding.rule.severity == Severity::Error {
                Level::Error
            } else {
                Level::Warning
            };
            finding
                .advice()
                .fold(plain, Diagnostic::hint)
                .render(level, color)
                + "\n\n"
        });
        each.collect()
    }

    pub fn to_json(&self, base: &Path) -> String {
        let each = self.findings.iter().map(|finding| {
            let message = std::iter::once(&finding.message)
                .chain(&finding.hints)
                .map(String::as_str)
                .collect::<Vec<_>>();
            json!({
                "file": shown(finding, base),
                "line": finding.line(),
                "column": finding.column(),
                "code": finding.rule.code,
                "severity": finding.rule.severity.name(),
                "message": message.join("; "),
                "suggestion": finding.suggestion,
            })
        });
        format!("{:#}\n", each.collect::<serde_json::Value>())
    }

    /// Workflow commands, which GitHub shows beside the lines of a pull request.
    pub fn to_annotations(&self, base: &Path) -> String {
        let data = |text: &str| {
            text.replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
        };
        let each = self.findings.iter().map(|finding| {
            let file = data(shown(finding, base))
                .replace(':', "%3A")
                .replace(',', "%2C");
            let message = finding.with_advice();
            let severity = finding.rule.severity.name();
            let code = finding.rule.code;
            format!(
                "::{severity} file={file},line={},col={},title={code}::{}\n",
                finding.line(),
                finding.column(),
                data(&message)
            )
        });
        each.collect()
    }

    /// What was not checked, and then the counts.
    pub fn summary(&self) -> String {
        let mut lines = self.notes.clone();
        if !self.unchecked_names.is_empty() {
            let mut names: Vec<_> = self
                .unchecked_names
                .iter()
                .take(NAME_LIMIT)
                .map(ToString::to_string)
                .collect();
            names.extend(
                self.unchecked_names
                    .len()
                    .checked_sub(NAME_LIMIT)
                    .filter(|more| *more > 0)
                    .map(|more| format!("and {more} more")),
            );
            lines.push(format!(
                "Not checked, since they may come from modules that are not here: {}",
                names.join(", ")
            ));
        }
        let errors = self.count(Severity::Error);
        let warnings = self.count(Severity::Warning);
        lines.push(format!(
            "{} and {} in {}",
            counted(errors, "error"),
            counted(warnings, "warning"),
            counted(self.file_count, "file")
        ));
        lines.join("\n") + "\n"
    }
}
