//! Finds calls of functions that do not exist.

use bunraku_syntax::ast::{Call, DefinitionKind, Expr, ExprKind};

use super::{Context, ERROR, Rule};
use crate::expressions::{defines_objects, written};
use crate::project::{Role, Space};

pub(super) const RULE: Rule = Rule {
    code: "unknown-function",
    explanation: "A function does not exist.

```puppet
notice(upcsae($user))
```

Functions are looked for among the built-in ones and those of all modules, in Ruby or in the \
language. In plans, a
name after a dot may be a member of an object, and is let pass.",
    expression,
    ..ERROR
};

/// The members of errors, deferred calls and URIs, which are called like functions.
const MEMBERS: &str = "msg message kind issue_code details name arguments scheme userinfo host \
                       port path query fragment opaque";

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let ExprKind::Call(call) = &expr.kind else {
        return;
    };
    let project = context.project;
    let name = call.name.as_str();
    let of_plans = || (project.setup.plan_library.builtins)().map(|builtin| builtin.name);
    // PuppetDB's package gives `puppetdb_query` to the server.
    let exists = project.builtins.contains_key(name)
        || project.plugins.functions.contains(name)
        || project.definition(Space::Function, name).is_some()
        || name == "puppetdb_query"
        || (may_be_for_plans(context) && of_plans().any(|known| known == name));
    if exists || may_be_member(context, call) {
        return;
    }
    let mut known: Vec<&str> = project.builtins.keys().copied().collect();
    if context.file.is_plan() {
        known.extend(of_plans().map(|name| -> &str { name }));
    }
    known.extend(
        project
            .definitions(Space::Function)
            .map(|function| function.name.as_str()),
    );
    known.extend(project.plugins.functions.iter().map(|name| name.as_str()));
    context.unknown(call.focus, "function", name, known);
}

/// Whether this code may run in a plan, and so call the functions of plans.
fn may_be_for_plans(context: &Context<'_>) -> bool {
    let in_function = context
        .scope
        .definition
        .is_some_and(|definition| matches!(definition.kind, DefinitionKind::Function { .. }));
    context.file.is_plan() || in_function || context.file.place.role == Role::Epp
}

/// Whether `$value.name` may be a member of an object, and no function.
pub(super) fn may_be_member(context: &Context<'_>, call: &Call) -> bool {
    let project = context.project;
    let name = call.name.as_str();
    let holds = |text: &str| {
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .any(|word| word == name)
    };
    let mut objects = project
        .definitions(Space::Alias)
        .filter(|alias| match &alias.kind {
            DefinitionKind::TypeAlias { value } => defines_objects(value),
            _ => false,
        });
    let takes_targets = || {
        let signature = context.scope.definition.map_or("", |definition| {
            written(&definition.source, definition.span)
        });
        ["Target", "Result"]
            .iter()
            .any(|type_name| signature.contains(type_name))
    };
    call.has_receiver
        && (context.file.is_plan()
            || holds(MEMBERS)
            || holds(&project.plugins.data_types)
            || objects.any(|alias| holds(written(&alias.source, alias.span)))
            || (may_be_for_plans(context) && takes_targets()))
}
