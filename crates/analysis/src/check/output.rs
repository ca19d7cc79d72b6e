//! A report as text for people, as JSON for programs, and as annotations for GitHub.
//!
//! In each, a path below the folder `base` is shown relative to it.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::text::counted;
use bunraku_base::{Diagnostic, Level, Location, Map, Source, str_format};
use serde::Serialize;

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

/// One element of the JSON output.
#[derive(Serialize)]
struct JsonFinding<'f> {
    file: &'f str,
    line: u32,
    column: u32,
    code: &'static str,
    severity: &'static str,
    /// With the hints after it.
    message: String,
    suggestion: Option<&'f str>,
}

impl<'f> JsonFinding<'f> {
    fn new(finding: &'f Finding, base: &Path) -> Self {
        let mut message = finding.message.clone();
        for hint in &finding.hints {
            message.extend(["; ", hint]);
        }
        Self {
            file: shown(finding, base),
            line: finding.line(),
            column: finding.column(),
            code: finding.rule.code,
            severity: finding.rule.severity.name(),
            message,
            suggestion: finding.suggestion.as_deref(),
        }
    }
}

impl Report {
    pub fn to_text(&self, base: &Path, color: bool) -> String {
        // Each file's text under the name that is shown.
        let mut sources: Map<&str, Arc<Source>> = Map::default();
        let mut text = String::new();
        for finding in &self.findings {
            let file = shown(finding, base);
            let location = if finding.is_in_data {
                // This prints as `file:line:column`, and shows no text of the file.
                Location::Line {
                    file: str_format!("{file}:{}", finding.line()),
                    line: finding.column(),
                }
            } else {
                let renamed = || Source::file(file, finding.source.text());
                sources.entry(file).or_insert_with(renamed).at(finding.span)
            };
            let title = format!("{} [{}]", finding.message, finding.rule.code);
            let mut diagnostic = Diagnostic::new(title).at(location);
            for advice in finding.advice() {
                diagnostic = diagnostic.hint(advice);
            }
            let level = match finding.rule.severity {
                Severity::Error => Level::Error,
                Severity::Warning => Level::Warning,
            };
            text += &diagnostic.render(level, color);
            text += "\n\n";
        }
        text
    }

    pub fn to_json(&self, base: &Path) -> String {
        let findings: Vec<_> = self
            .findings
            .iter()
            .map(|finding| JsonFinding::new(finding, base))
            .collect();
        format!("{:#}\n", serde_json::json!(findings))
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
            if self.unchecked_names.len() > NAME_LIMIT {
                names.push(format!(
                    "and {} more",
                    self.unchecked_names.len() - NAME_LIMIT
                ));
            }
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
