//! Finds `Sensitive` values that are put into a string, which loses the secret.

use bunraku_syntax::ast::{Expr, ExprKind, Parameter};
use bunraku_value::TypeKind;

use super::{Context, Rule, WARNING};
use crate::check::scope::Origin;
use crate::expressions::type_named;
use crate::project::alternatives;

pub(super) const RULE: Rule = Rule {
    code: "sensitive-interpolation",
    explanation: "A `Sensitive` value is put into a string.

```puppet
class queue (Sensitive[String] $password) { $line = \"password=${password}\" }
```

The string then holds a placeholder, not the secret. Write \
`Sensitive(\"password=${password.unwrap}\")`, or use an EPP
template, whose result is `Sensitive` by itself.",
    expression,
    ..WARNING
};

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let ExprKind::Interpolated(parts) = &expr.kind else {
        return;
    };
    for part in parts {
        if is_sensitive(context, part) {
            let finding = context.report(
                part.span,
                "this Sensitive value becomes a placeholder in the string".into(),
            );
            finding.hint("unwrap it here, and wrap the whole string in Sensitive()");
        }
    }
}

/// Whether the value is sure to be `Sensitive`.
fn is_sensitive(context: &Context<'_>, expr: &Expr) -> bool {
    let ExprKind::Variable(name) = &expr.kind else {
        return wraps(expr);
    };
    if let Some((class, leaf)) = name.rsplit_once("::") {
        let mut parameters = context
            .project
            .class(class)
            .into_iter()
            .flat_map(|class| &class.parameters);
        return parameters
            .any(|parameter| parameter.name == leaf && takes_only_secrets(context, parameter));
    }
    let mut origins = context.scope.origins(name).peekable();
    origins.peek().is_some()
        && origins.all(|origin| match origin {
            Origin::Parameter(parameter) => takes_only_secrets(context, parameter),
            Origin::Value(value) => value.is_some_and(wraps),
        })
}

/// `Sensitive(…)`, or a lookup that asks for that type.
fn wraps(expr: &Expr) -> bool {
    let ExprKind::Call(call) = &expr.kind else {
        return false;
    };
    let data_type = match call.name.as_str() {
        "new" | "assert_type" => call.arguments.first(),
        "lookup" => call.arguments.get(1),
        _ => None,
    };
    data_type
        .and_then(type_named)
        .is_some_and(|name| name == "Sensitive")
}

fn takes_only_secrets(context: &Context<'_>, parameter: &Parameter) -> bool {
    let wanted = parameter
        .data_type
        .as_ref()
        .and_then(|expr| context.project.data_type(expr));
    let kinds = wanted.as_ref().map(alternatives).unwrap_or_default();
    !kinds.is_empty()
        && kinds
            .iter()
            .all(|kind| matches!(kind, TypeKind::Sensitive(_)))
}
