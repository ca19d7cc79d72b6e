//! Finds resources that every agent would refuse, with the agent's own validation.

use bunraku_base::{Diagnostic, Result, Span, Str};
use bunraku_compiler::Manifest;
use bunraku_syntax::ast::{Expr, ExprKind};
use bunraku_types::{Accepts, Description, Role as AttributeRole, providers_in_puppet};
use bunraku_value::Value;

use super::{Context, Declaration, ERROR, Rule};
use crate::check::declarations::Argument;
use crate::expressions::{constant, flattened, outcomes, text};
use crate::project::Role;

pub(super) const RULE: Rule = Rule {
    code: "invalid-value",
    explanation: "A resource has a value, or attributes together, that make an agent refuse the catalog.

```puppet
service { 'queue': ensure => runing }
file { '/etc/queue.conf': mode => 644 }
exec { 'restart-queue': }
```

This is the agent's validation of the built-in types, `concat`'s, `file_line` and `ini_setting`, as \
far as the values are
literals. A missing attribute, such as an `exec`'s `path`, is reported only in an environment or a \
single manifest, and
only if no default, override or collector anywhere may supply it. Paths of Windows are let pass.",
    declaration,
    ..ERROR
};

/// A resource as the agent's validation takes it.
type Resource = bunraku_types::Declaration;

fn declaration<'a>(context: &mut Context<'a>, declaration: &Declaration<'a>) {
    let Some(description) = context.project.description(&declaration.target) else {
        return;
    };
    let mut are_values_valid = true;
    for argument in &declaration.arguments.given {
        for outcome in outcomes(argument.value) {
            if let Some(error) = refusal_of_value(description, declaration, argument, outcome) {
                are_values_valid = false;
                report(context, description, outcome.span, &error);
            }
        }
    }
    if !are_values_valid {
        return;
    }
    for title in declaration.title.into_iter().flat_map(flattened) {
        if let Some(resource) = known_part(context, description, declaration, title)
            && let Err(error) = validate_together(description, &resource)
        {
            report(context, description, title.span, &error);
        }
    }
}

fn validate_together(description: &Description, resource: &Resource) -> Result<()> {
    (description.rules)(resource)?;
    match resource.text("provider")? {
        Some(provider) => bunraku_types::validate_for_provider(resource, &provider),
        None => Ok(()),
    }
}

fn report(context: &mut Context<'_>, description: &Description, span: Span, error: &Diagnostic) {
    let message = format!(
        "for the resource type '{}', {}",
        description.name,
        error.message()
    );
    context.report(span, message).hints_of(error);
}

/// The value, if it is a literal that an agent would judge as we do.
fn literal(expr: &Expr) -> Option<Value> {
    let is_foreign = |part: &Value| match part {
        Value::Str(text) => {
            text.starts_with("\\\\")
                || matches!(
                    text.trim_start_matches(['"', '\'']).as_bytes(),
                    [_, b':', b'/' | b'\\', ..]
                )
        }
        other => matches!(other, Value::Default),
    };
    constant(expr, &mut |_| None).filter(|value| !value.any_part(&is_foreign))
}

fn refusal_of_value(
    description: &Description,
    declaration: &Declaration<'_>,
    argument: &Argument<'_>,
    value: &Expr,
) -> Option<Diagnostic> {
    let name = argument.name;
    let value = literal(value)?;
    let resource = Resource::new(description.name, "").with(name, value.clone());
    let Some(attribute) = description.attribute(name) else {
        return bunraku_types::validate_metaparameters(&resource).err();
    };
    let error = description.validate_attribute(&resource, name).err()?;
    let Accepts::Words(words) = attribute.accepts else {
        return Some(error);
    };
    // A module's provider may add words to the type.
    let is_of_puppet = |provider: &Expr| {
        text(provider)
            .is_some_and(|name| providers_in_puppet(description.name).any(|known| known == name))
    };
    if !declaration
        .arguments
        .get("provider")
        .is_none_or(is_of_puppet)
    {
        return None;
    }
    Some(error.suggest(&value.to_string(), words))
}

/// Whether all the code that could give the resource a default is here.
fn sees_all_defaults(context: &Context<'_>) -> bool {
    let environment = &context.project.environment;
    let is_loose = context.file.place.role == Role::Script && context.file.place.module.is_none();
    let is_environment = match &environment.manifest {
        // The modules of a code folder serve environments with main manifests of their own.
        Manifest::Path(main) => {
            main.exists() || !environment.options.folder.join("environments").exists()
        }
        _ => false,
    };
    (is_loose || is_environment) && context.project.unreadable.is_empty()
}

/// A command with its program spelt out, though its arguments may be computed.
fn command(expr: &Expr) -> Option<Value> {
    let ExprKind::Interpolated(parts) = &expr.kind else {
        return literal(expr);
    };
    let start = parts.first()?;
    let program = literal(start)?.as_str()?.split_once(' ')?.0.to_owned();
    let is_plain = !program.is_empty() && !program.starts_with(['"', '\'']);
    is_plain.then(|| format!("{program} …").into())
}

/// The resource with its literal attributes. Each that is computed, or may come from elsewhere, is
/// deferred, which the type's rules allow for. `None` if they can't be applied at all.
fn known_part(
    context: &Context<'_>,
    description: &'static Description,
    declaration: &Declaration<'_>,
    title: &Expr,
) -> Option<Resource> {
    let is_exec = description.name == "exec";
    let value_of = |name: &str, expr: &Expr| match name {
        "command" | "onlyif" | "unless" | "refresh" if is_exec => command(expr),
        _ => literal(expr),
    };
    let title = match value_of("command", title) {
        Some(Value::Str(title)) => title,
        Some(_) => return None,
        // Any title that the type takes will do.
        None if matches!(description.name, "exec" | "file" | "concat_file" | "tidy") => {
            "/title".into()
        }
        None => "title".into(),
    };
    let mut resource = Resource::new(description.name, &title);
    resource.description = Some(description);
    let arguments = &declaration.arguments;
    let sees_all = sees_all_defaults(context) && !arguments.is_open;
    let attributes = description
        .attributes
        .iter()
        .map(|attribute| (attribute.name, attribute.role));
    for (name, role) in attributes.chain([("name", AttributeRole::Namevar)]) {
        let is_namevar = role == AttributeRole::Namevar;
        let given: Vec<_> = arguments
            .given
            .iter()
            .filter(|argument| argument.name == name)
            .collect();
        let may_be_amended = || {
            context
                .project
                .mentions
                .may_amend(&description.name.into(), &Str::from(name))
        };
        let value = match given[..] {
            [] if is_namevar && !arguments.is_open => Some(Value::Undef),
            [] if sees_all && !may_be_amended() => Some(Value::Undef),
            [only] => value_of(name, only.value),
            _ => None,
        };
        match value {
            Some(value) => resource.set(name, value),
            None if is_namevar => return None,
            // An `exec` that lacks a path lacks it whatever its other attributes are.
            None if is_exec && !matches!(name, "path" | "provider") => {}
            None => resource.deferred.push((name.into(), Value::Undef)),
        }
    }
    Some(resource)
}
