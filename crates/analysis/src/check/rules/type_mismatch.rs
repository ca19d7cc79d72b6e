use bunraku_base::{Regex, with_stack};
use bunraku_syntax::ast::{Expr, ExprKind, Parameter};
use bunraku_value::{Type, TypeKind, Value};

use super::{Context, Declaration, ERROR, Entry, Rule};
use crate::check::declarations::Manner;
use crate::expressions::{constant, outcomes};
use crate::project::alternatives;

pub(super) const RULE: Rule = Rule {
    code: "type-mismatch",
    explanation: "A literal or a value in Hiera does not fit the type of its parameter.

```puppet
define queue::vhost (Integer $quota) { }
queue::vhost { 'a': quota => 'ten' }
```

This covers arguments of classes, defined types, EPP templates and functions in the language, defaults, and the data
of a class's parameters. Of a string with variables in it, only that it is a string is known. A default of `undef`, a
key with `lookup_options`, and data that is encrypted or comes from another key are let pass.",
    parameter,
    declaration,
    expression,
    data,
    ..ERROR
};

fn parameter<'a>(context: &mut Context<'a>, parameter: &'a Parameter) {
    if let Some(default) = parameter
        .default
        .as_ref()
        .filter(|_| !parameter.captures_rest)
    {
        compare(context, parameter, default, true, &|| {
            format!("the default of ${}", parameter.name)
        });
    }
}

fn declaration<'a>(context: &mut Context<'a>, declaration: &Declaration<'a>) {
    let target = &declaration.target;
    for argument in declaration
        .arguments
        .given
        .iter()
        .filter(|argument| !argument.appends)
    {
        if let Some(parameter) = target
            .parameters()
            .iter()
            .find(|parameter| parameter.name == *argument.name)
        {
            let is_undef_absent = parameter.default.is_some()
                || target.class().is_some()
                || declaration.manner != Manner::Declared;
            compare(context, parameter, argument.value, is_undef_absent, &|| {
                format!("for {}, ${}", target.described(), parameter.name)
            });
        }
    }
}

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let ExprKind::Call(call) = &expr.kind else {
        return;
    };
    let Some(function) = context.project.language_function(call) else {
        return;
    };
    let most = function.parameters.len();
    let given = call.arguments.len();
    if given > most
        && !function
            .parameters
            .iter()
            .any(|parameter| parameter.captures_rest)
    {
        context.report(
            call.focus,
            format!(
                "the function '{}' is given {given} argument(s), but takes at most {most}",
                call.name
            ),
        );
    }
    for (parameter, argument) in function
        .parameters
        .iter()
        .zip(&call.arguments)
        .filter(|(parameter, _)| !parameter.captures_rest)
    {
        compare(context, parameter, argument, false, &|| {
            format!("for the function '{}', ${}", call.name, parameter.name)
        });
    }
}

fn wanted(context: &Context<'_>, parameter: &Parameter) -> Option<Type> {
    let wanted = context.project.data_type(parameter.data_type.as_ref()?)?;
    Some(wanted).filter(|wanted| !matches!(wanted.resolved().kind(), TypeKind::Optional(None)))
}

/// With `is_undef_absent`, `undef` stands for no value at all.
fn compare(
    context: &mut Context<'_>,
    parameter: &Parameter,
    expr: &Expr,
    is_undef_absent: bool,
    subject: &dyn Fn() -> String,
) {
    for outcome in outcomes(expr) {
        let literal = constant(outcome, &mut |_| None);
        let shape = match outcome.kind {
            ExprKind::Undef if is_undef_absent => continue,
            ExprKind::Interpolated(_) => "String",
            ExprKind::Array(_) => "Array",
            ExprKind::Hash(_) => "Hash",
            _ if literal.is_some() => "",
            _ => continue,
        };
        let Some(wanted) = wanted(context, parameter) else {
            return;
        };
        match literal.map(|value| wanted.check(&value, subject())) {
            Some(Err(error)) => context
                .report(outcome.span, error.message().to_owned())
                .hints_of(&error),
            None if !may_take(&wanted, shape) => {
                context.report(
                    outcome.span,
                    format!("{} must be {wanted}, not {}", subject(), one(shape)),
                );
            }
            _ => {}
        }
    }
}

/// Whether some `String`, `Array` or `Hash` could be an instance.
fn may_take(wanted: &Type, shape: &str) -> bool {
    alternatives(wanted).into_iter().any(|kind| match kind {
        TypeKind::Boolean(_)
        | TypeKind::Integer(_)
        | TypeKind::Float(_)
        | TypeKind::Numeric(_)
        | TypeKind::Sensitive(_) => false,
        TypeKind::String(_) | TypeKind::Enum { .. } | TypeKind::Pattern(_) => shape == "String",
        TypeKind::Array { .. } | TypeKind::Tuple(_) => shape == "Array",
        TypeKind::Hash { .. } | TypeKind::Struct(_) => shape == "Hash",
        _ => true,
    })
}

fn one(type_name: &str) -> String {
    format!(
        "{} {type_name}",
        if type_name.starts_with(['A', 'I']) {
            "an"
        } else {
            "a"
        }
    )
}

fn data(context: &mut Context<'_>, entry: &Entry<'_>) {
    let project = context.project;
    let Entry {
        key,
        value,
        line,
        document,
    } = *entry;
    let Some(wanted) = project
        .parameter_of_key(key)
        .and_then(|parameter| wanted(context, parameter))
    else {
        return;
    };
    let Some(mismatch) = wanted.mismatch(value).filter(|_| !value.is_undef()) else {
        return;
    };
    let is_for_key = |option: &bunraku_base::Str| {
        option == key
            || (option.starts_with('^')
                && Regex::new(option)
                    .and_then(|pattern| pattern.is_match(key))
                    .unwrap_or(true))
    };
    let is_computed = match value.as_str() {
        Some(text) if text.contains("%{") && !text.contains("alias(") => {
            may_take(&wanted, "String")
        }
        _ => has_unknown_part(value),
    };
    if is_computed || project.mentions.keys_with_options.iter().any(is_for_key) {
        return;
    }
    let mut part = value;
    let mut place = (line, key);
    for step in &mismatch.path {
        let inner = match (part, step) {
            (Value::Hash(hash), _) => {
                place = document.line(hash, step).map_or(place, |line| (line, ""));
                hash.get(step)
            }
            (_, Value::Int(index)) => part.as_slice().get(*index as usize),
            _ => None,
        };
        part = inner.unwrap_or(part);
    }
    let error = mismatch.about(key);
    // The value may be a secret.
    let shown = Some(part.described()).filter(|shown| shown.starts_with("the "));
    let message = shown.map_or(error.message().to_owned(), |shown| {
        error.message().replace(&shown, &one(part.type_name()))
    });
    context
        .report_in_line(place.0, place.1, message)
        .hints_of(&error);
}

/// Hiera also turns keys that are symbols into strings. Data nests no deeper than its parser allows.
fn has_unknown_part(value: &Value) -> bool {
    with_stack(|| match value {
        Value::Str(text) => text.contains("%{") || text.contains("ENC["),
        Value::Array(array) => array.iter().any(has_unknown_part),
        Value::Hash(hash) => hash.iter().any(|(key, value)| {
            matches!(key, Value::Symbol(_)) || has_unknown_part(key) || has_unknown_part(value)
        }),
        other => matches!(other, Value::Opaque(_)),
    })
}
