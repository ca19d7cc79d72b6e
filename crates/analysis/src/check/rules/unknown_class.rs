//! Finds names of classes that do not exist.

use bunraku_base::{Span, names};
use bunraku_syntax::ast::{Definition, DefinitionKind, Expr, ExprKind};

use super::{Context, ERROR, Rule};
use crate::check::declarations::{declared_type, includes_classes};
use crate::expressions::{flattened, outcomes, written};
use crate::project::Space;

pub(super) const RULE: Rule = Rule {
    code: "unknown-class",
    explanation: "A class that is included, declared, inherited from or referred to does not exist.

```puppet
include queue::servce
```

A name that the same file passes to `defined` is let pass.",
    definition,
    expression,
    ..ERROR
};

fn definition<'a>(context: &mut Context<'a>, definition: &'a Definition) {
    if let DefinitionKind::Class {
        parent: Some(parent),
    } = &definition.kind
    {
        // The tree has no span for the parent, so it is sought in the text.
        let text = written(&definition.source, definition.span);
        let rest = text
            .match_indices("inherits")
            .map(|(at, word)| text[at + word.len()..].trim_start())
            .find(|rest| rest.starts_with(parent.as_str()))
            .unwrap_or(text);
        let start = definition.span.end as usize - rest.len();
        class(context, parent, Span::new(start, start + parent.len()));
    }
}

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let names: Vec<&Expr> = match &expr.kind {
        ExprKind::Call(call) if includes_classes(call) => call.arguments.iter().collect(),
        ExprKind::Resource(resource)
            if declared_type(resource).is_some_and(|name| name == "class") =>
        {
            resource.bodies.iter().map(|body| &body.title).collect()
        }
        ExprKind::Access(access) if is_class_type(&access.target) => access.keys.iter().collect(),
        _ => return,
    };
    for name in names.into_iter().flat_map(outcomes).flat_map(flattened) {
        if let Some(text) = context.text(name) {
            class(context, &text, name.span);
        }
    }
}

fn is_class_type(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::TypeName(name) if name == "Class")
}

fn class(context: &mut Context<'_>, name: &str, span: Span) {
    let project = context.project;
    if project.class(name).is_some()
        || ["", "main", "settings"].contains(&name.to_lowercase().as_str())
    {
        return;
    }
    if project
        .definition(Space::Resource, &names::canonical(name))
        .is_some()
    {
        context
            .report(span, format!("'{name}' is a defined type, not a class"))
            .hint(format!("declare it as {name} {{ 'title': }}"));
        return;
    }
    let known = project.classes().map(|each| &each.name);
    context.unknown(span, "class", name, known);
}
