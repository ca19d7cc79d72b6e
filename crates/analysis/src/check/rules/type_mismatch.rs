//! Finds literals and data that do not fit the type of their parameter.

use bunraku_base::{Regex, Str, with_stack};
use bunraku_syntax::ast::{Expr, ExprKind, Parameter};
use bunraku_value::{Type, TypeKind, Value};

use super::{Context, Declaration, ERROR, Entry, Rule};
use crate::check::declarations::Manner;
use crate::check::shape::Shape;
use crate::expressions::{constant, outcomes};

pub(super) const RULE: Rule = Rule {
    code: "type-mismatch",
    explanation: "A literal or a value in Hiera does not fit the type of its parameter.

```puppet
define queue::vhost (Integer $quota) { }
queue::vhost { 'a': quota => 'ten' }
```

This covers arguments of classes, defined types, EPP templates and functions in the language, \
defaults, and the data
of a class's parameters. Of a string with variables in it, only that it is a string is known. A \
default of `undef`, a
key with `lookup_options`, and data that is encrypted or comes from another key are let pass.",
    parameter,
    declaration,
    expression,
    data,
    ..ERROR
};

fn parameter<'a>(context: &mut Context<'a>, parameter: &'a Parameter) {
    if !parameter.captures_rest
        && let Some(default) = &parameter.default
    {
        let subject = || format!("the default of ${}", parameter.name);
        compare(context, parameter, default, Undef::IsAbsent, &subject);
    }
}

fn declaration<'a>(context: &mut Context<'a>, declaration: &Declaration<'a>) {
    let target = &declaration.target;
    for argument in &declaration.arguments.given {
        let Some(parameter) = target.parameter(argument.name) else {
            continue;
        };
        if argument.appends {
            continue;
        }
        let has_fallback = parameter.default.is_some()
            || target.class().is_some()
            || declaration.manner != Manner::Declared;
        let undef = if has_fallback {
            Undef::IsAbsent
        } else {
            Undef::IsValue
        };
        let subject = || format!("for {}, ${}", target.described(), parameter.name);
        compare(context, parameter, argument.value, undef, &subject);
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
    let takes_any_number = function.parameters.iter().any(|each| each.captures_rest);
    if given > most && !takes_any_number {
        let message = format!(
            "the function '{}' is given {given} argument(s), but takes at most {most}",
            call.name
        );
        context.report(call.focus, message);
    }
    for (parameter, argument) in function.parameters.iter().zip(&call.arguments) {
        if !parameter.captures_rest {
            let subject = || format!("for the function '{}', ${}", call.name, parameter.name);
            compare(context, parameter, argument, Undef::IsValue, &subject);
        }
    }
}

/// The parameter's type, if it is known and worth checking against.
fn wanted(context: &Context<'_>, parameter: &Parameter) -> Option<Type> {
    let wanted = context.project.data_type(parameter.data_type.as_ref()?)?;
    Some(wanted).filter(|wanted| !matches!(wanted.resolved().kind(), TypeKind::Optional(None)))
}

/// What an argument of `undef` means.
#[derive(Clone, Copy, PartialEq)]
enum Undef {
    /// No value at all, so that a default or Hiera gives one.
    IsAbsent,
    IsValue,
}

/// Checks each value that `expr` may have, as far as it is a literal or its shape is known.
fn compare(
    context: &mut Context<'_>,
    parameter: &Parameter,
    expr: &Expr,
    undef: Undef,
    subject: &dyn Fn() -> String,
) {
    for outcome in outcomes(expr) {
        if matches!(outcome.kind, ExprKind::Undef) && undef == Undef::IsAbsent {
            continue;
        }
        let literal = constant(outcome, &mut |_| None);
        let shape = Shape::of(outcome);
        if literal.is_none() && shape.is_none() {
            continue;
        }
        let Some(wanted) = wanted(context, parameter) else {
            return;
        };
        if let Some(value) = literal {
            if let Err(error) = wanted.check(&value, subject()) {
                context
                    .report(outcome.span, error.message().to_owned())
                    .hints_of(&error);
            }
        } else if let Some(shape) = shape
            && !shape.may_fit(&wanted)
        {
            let message = format!("{} must be {wanted}, not {}", subject(), shape.described());
            context.report(outcome.span, message);
        }
    }
}

/// "a String", "an Array".
fn with_article(type_name: &str) -> String {
    let article = if type_name.starts_with(['A', 'I']) {
        "an"
    } else {
        "a"
    };
    format!("{article} {type_name}")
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
    if value.is_undef() {
        return;
    }
    let Some(mismatch) = wanted.mismatch(value) else {
        return;
    };
    let is_for_key = |option: &Str| {
        option == key
            || (option.starts_with('^')
                && Regex::new(option)
                    .and_then(|pattern| pattern.is_match(key))
                    .unwrap_or(true))
    };
    let is_computed = match value.as_str() {
        Some(text) if text.contains("%{") && !text.contains("alias(") => {
            Shape::String.may_fit(&wanted)
        }
        _ => has_unknown_part(value),
    };
    if is_computed || project.mentions.keys_with_options.iter().any(is_for_key) {
        return;
    }
    // Follow the mismatch down to the wrong part, and to the line of the innermost key.
    let mut part = value;
    let mut inner_line = None;
    for step in &mismatch.path {
        let inner = match (part, step) {
            (Value::Hash(hash), _) => {
                inner_line = document.line(hash, step).or(inner_line);
                hash.get(step)
            }
            (_, Value::Int(index)) => part.as_slice().get(*index as usize),
            _ => None,
        };
        part = inner.unwrap_or(part);
    }
    let error = mismatch.about(key);
    // The value may be a secret, so "the String 'abc'" becomes "a String".
    let shown = part.described();
    let mut message = error.message().to_owned();
    if shown.starts_with("the ") {
        message = message.replace(&shown, &with_article(part.type_name()));
    }
    let finding = match inner_line {
        Some(inner_line) => context.report_in_line(inner_line, "", message),
        None => context.report_in_line(line, key, message),
    };
    finding.hints_of(&error);
}

/// Whether Hiera would change a part of the value: by interpolating it, by decrypting it, or by
/// turning a symbol key into a string.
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
