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

Functions are looked for among the built-in ones and those of all modules, in Ruby or in the language. In plans, a
name after a dot may be a member of an object, and is let pass.",
    expression,
    ..ERROR
};

/// Of errors, deferred calls and URIs.
const MEMBERS: &str = "msg message kind issue_code details name arguments scheme userinfo host port path query fragment opaque";

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let ExprKind::Call(call) = &expr.kind else {
        return;
    };
    let project = context.project;
    let name = call.name.as_str();
    if project.builtins.contains_key(name)
        || project.plugins.functions.contains(name)
        || project.definition(Space::Function, name).is_some()
        // PuppetDB's package gives it to the server.
        || name == "puppetdb_query"
        || (may_be_for_plans(context) && (project.setup.plan_library.builtins)().any(|builtin| builtin.name == name))
        || may_be_member(context, call)
    {
        return;
    }
    let of_plans = context
        .file
        .is_plan()
        .then(project.setup.plan_library.builtins)
        .into_iter()
        .flatten()
        .map(|builtin| builtin.name);
    let builtins = project
        .builtins
        .keys()
        .copied()
        .chain(of_plans)
        .map(|name| -> &str { name });
    let of_modules = project
        .definitions(Space::Function)
        .map(|function| &function.name)
        .chain(&project.plugins.functions);
    context.unknown(
        call.focus,
        "function",
        name,
        builtins.chain(of_modules.map(|name| name.as_str())),
    );
}

fn may_be_for_plans(context: &Context<'_>) -> bool {
    let in_function = context
        .scope
        .definition
        .is_some_and(|definition| matches!(definition.kind, DefinitionKind::Function { .. }));
    context.file.is_plan() || in_function || context.file.place.role == Role::Epp
}

fn may_be_member(context: &Context<'_>, call: &Call) -> bool {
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
