//! An error as a spec sees it: in Puppet's words to match on, and in ours to read.

use bunraku_base::{Diagnostic, DiagnosticKind, Level, Location};
use bunraku_ruby::{ExceptionClass, Refusal};
use bunraku_value::{Value, hash};

/// Starts the text of an error that is Bunraku's own lack, which no spec may take for the one that
/// it expects.
const LACKING: &str = "Bunraku lacks what this needs: ";

/// Such as ` (file: /a.pp, line: 1, column: 2)`.
fn place(location: Option<&Location>) -> String {
    let Some(location) = location else {
        return String::new();
    };
    let file = location.file().map(|file| format!("file: {file}"));
    let line = format!("line: {}", location.line());
    let column = location.column().map(|column| format!("column: {column}"));
    let parts: Vec<_> = [file, Some(line), column].into_iter().flatten().collect();
    format!(" ({})", parts.join(", "))
}

fn text_of(error: &Diagnostic) -> String {
    match error.kind() {
        DiagnosticKind::Unsupported => format!("{LACKING}{error}"),
        _ => format!("{}{}", error.in_puppets_words(), place(error.location())),
    }
}

fn described(error: &Diagnostic, class: &str, text: String) -> Value {
    let fields = hash! {
        "class" => class,
        "text" => text,
        "explanation" => error.render(Level::Error, false),
    };
    fields.into()
}

pub(crate) fn of_compile(error: &Diagnostic, node: &str) -> Value {
    let class = ExceptionClass::PreformattedError.name();
    described(error, class, format!("{} on node {node}", text_of(error)))
}

/// For a resource that an agent would refuse.
pub(crate) fn of_resource(refusal: &bunraku_diff::refusals::Refusal) -> Value {
    let mut error = refusal.error.clone();
    if !error.is_framed() {
        error = error.framed(format_args!("Validation of {} failed: ", refusal.resource));
    }
    described(&error, "Puppet::ResourceError", text_of(&error))
}

/// For a question that Ruby has put by itself, as when a spec calls a function.
pub(crate) fn of_call(refusal: Refusal) -> Refusal {
    let error = &refusal.diagnostic;
    let class = match error.kind() {
        _ if error.is_framed() => ExceptionClass::PreformattedError,
        DiagnosticKind::WrongArguments => ExceptionClass::ArgumentError,
        DiagnosticKind::DuplicateResource => ExceptionClass::DuplicateResource,
        _ => refusal.class,
    };
    let diagnostic = Diagnostic::new(text_of(error));
    Refusal { class, diagnostic }
}
