//! Reports the files that could not be read or parsed.

use std::path::Path;

use bunraku_base::{Diagnostic, Location};

use super::{Context, ERROR, Rule};
use crate::project::{File, Project, Role, Syntax};

pub(in crate::check) const RULE: Rule = Rule {
    code: "syntax-error",
    explanation: "A manifest, template or data file cannot be read.

This covers manifests, plans, EPP and ERB templates, YAML and JSON data, `hiera.yaml` and the \
metadata of modules and
tasks. A definition in a file that would not be loaded for its name counts too. Only the first \
fault of a file is
shown, and names that the file may define are let pass elsewhere.",
    file,
    ..ERROR
};

/// Whether some call renders this file with that syntax, whatever its extension says.
pub(in crate::check) fn is_used_as(project: &Project, file: &File, syntax: Syntax) -> bool {
    let named = || {
        let module = file.place.module.as_ref()?;
        let templates = project.module_file("templates", &format!("{module}/"))?;
        let inside = file.place.path.strip_prefix(templates).ok()?;
        let name = Path::new(module.as_str()).join(inside).to_str()?.into();
        Some((name, syntax))
    };
    named().is_some_and(|named| project.mentions.templates.contains(&named))
}

fn file(context: &mut Context<'_>) {
    let file = context.file;
    let place = &context.file.place;
    match &file.fault {
        Some(_) if place.role == Role::Epp && is_used_as(context.project, file, Syntax::Erb) => {}
        Some(fault) => report(context, fault),
        None if place.role == Role::Hierarchy && is_layer(context) => {
            if let Err(fault) = bunraku_hiera::data_folders(&place.path, place.module.as_deref()) {
                report(context, &fault);
            }
        }
        None => {}
    }
}

/// Whether this `hiera.yaml` is a module's or the environment's, and not a copy of a global one.
fn is_layer(context: &Context<'_>) -> bool {
    let place = &context.file.place;
    place.module.is_some()
        || place.path.parent() == Some(&context.project.environment.options.folder)
}

fn report(context: &mut Context<'_>, fault: &Diagnostic) {
    let message = fault.message().to_owned();
    let finding = match fault.location() {
        Some(Location::Span { span, .. }) => context.report(*span, message),
        place => context.report_in_line(place.map_or(1, Location::line), "", message),
    };
    for label in fault.labels() {
        finding.hint(format!("{}: line {}", label.text, label.location.line()));
    }
    finding.hints_of(fault);
}
