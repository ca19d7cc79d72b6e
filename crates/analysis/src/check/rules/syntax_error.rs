use std::path::Path;

use bunraku_base::{Diagnostic, Location};

use super::{Context, ERROR, Rule};
use crate::project::{File, Project, Role};

pub(in crate::check) const RULE: Rule = Rule {
    code: "syntax-error",
    explanation: "A manifest, template or data file cannot be read.

This covers manifests, plans, EPP and ERB templates, YAML and JSON data, `hiera.yaml` and the metadata of modules and
tasks. A definition in a file that would not be loaded for its name counts too. Only the first fault of a file is
shown, and names that the file may define are let pass elsewhere.",
    file,
    ..ERROR
};

/// Whether some call renders this file as EPP, or as ERB, whatever its extension says.
pub(in crate::check) fn is_used_as(project: &Project, file: &File, is_epp: bool) -> bool {
    let named = || {
        let module = file.place.module.as_ref()?;
        let inside = file
            .place
            .path
            .strip_prefix(project.module_file("templates", &format!("{module}/"))?)
            .ok()?;
        Some((
            Path::new(module.as_str()).join(inside).to_str()?.into(),
            is_epp,
        ))
    };
    named().is_some_and(|named| project.mentions.templates.contains(&named))
}

fn file(context: &mut Context<'_>) {
    let file = context.file;
    let place = &context.file.place;
    match &file.fault {
        Some(_) if place.role == Role::Epp && is_used_as(context.project, file, false) => {}
        Some(fault) => report(context, fault),
        None if place.role == Role::Hierarchy
            && place
                .path
                .parent()
                .is_some_and(|folder| is_layer(context, folder)) =>
        {
            if let Err(fault) = bunraku_hiera::data_folders(&place.path, place.module.as_deref()) {
                report(context, &fault);
            }
        }
        None => {}
    }
}

fn is_layer(context: &Context<'_>, folder: &Path) -> bool {
    context.file.place.module.is_some() || context.project.environment.options.folder == folder
}

fn report(context: &mut Context<'_>, fault: &Diagnostic) {
    let message = fault.message().to_owned();
    let finding = match fault.location() {
        Some(Location::Span { span, .. }) => context.report(*span, message),
        place => context.report_in_line(place.map_or(1, Location::line), "", message),
    };
    finding.hints.extend(
        fault
            .labels()
            .iter()
            .map(|label| format!("{}: line {}", label.text, label.location.line())),
    );
    finding.hints_of(fault);
}
