//! Finds variables that are read where no branch has set them.

use bunraku_base::{Span, Str, legacy_facts, names};
use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_syntax::ast::{DefinitionKind, Expr, ExprKind};

use super::{Context, ERROR, Rule};
use crate::check::context::is_slip;
use crate::expressions::assignments;
use crate::project::{Role, is_class, variables_of};

pub(super) const RULE: Rule = Rule {
    code: "unknown-variable",
    explanation: "A variable is read that no branch has set.

```puppet
class queue (String $user) { notice($usr) }
```

A plain name must be a parameter, be assigned earlier, be inherited, belong to the main manifest \
or a node, or be a
known fact. `$a::b::c` must be a variable of the class `a::b`. `$::name` may come from a \
classifier or an external
fact, so it is let pass unless it is one slip away from a known name. List such names under \
`variables` in
`.bunraku-check.yaml`, or write them as `$::name` or `$facts['name']`.",
    expression,
    ..ERROR
};

/// The variables that the language, the agent or the server sets.
const ALWAYS_SET: &str = "facts trusted server_facts title name module_name caller_module_name \
                          environment servername serverip serverip6 serverversion clientcert \
                          clientversion clientnoop agent_specified_environment pe_serverversion \
                          puppetversion";
/// Core facts of systems other than Linux.
const FOREIGN_FACTS: [&str; 3] = ["ldom", "solaris_zones", "system_profiler"];

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let ExprKind::Variable(written) = &expr.kind else {
        return;
    };
    let name = written.trim_start_matches("::");
    let is_set = context.scope.origins(name).next().is_some();
    if is_set || context.file.mentions.guarded.contains(name) {
        return;
    }
    match name.rsplit_once("::") {
        Some((class, leaf)) => qualified(context, class, leaf, expr.span),
        None if is_global(context, name) => {}
        None if written.starts_with("::") => {
            if let Some(near) = misspelt_global(context, name) {
                let message = format!("unknown variable '${written}'");
                let suggestion = format!("::{near}");
                context.report(expr.span, message).suggest(Some(suggestion));
            }
        }
        None => plain(context, name, expr.span),
    }
}

/// The known name that `$::name` is surely a typing mistake for. Any other name may come from a
/// classifier or an external fact.
fn misspelt_global<'c>(context: &'c Context<'_>, name: &str) -> Option<&'c str> {
    // `role` and `roles` are often both in use, so an `s` at the end is no slip.
    if let Some(near) = names::nearest(name, globals(context))
        && name.len() > 5
        && is_slip(name, near)
        && name.trim_end_matches('s') != near.trim_end_matches('s')
    {
        return Some(near);
    }
    names::nearest(name, legacy_facts::names()).filter(|near| is_slip(name, near))
}

fn globals<'c>(context: &'c Context<'_>) -> impl Iterator<Item = &'c str> {
    let project = context.project;
    let of_code = project
        .top_variables
        .keys()
        .chain(&project.plugins.facts)
        .chain(&context.config.variables);
    ALWAYS_SET
        .split(' ')
        .chain(project.setup.core_facts.iter().copied())
        .chain(FOREIGN_FACTS)
        .map(|name| -> &str { name })
        .chain(of_code.map(Str::as_str))
}

fn is_global(context: &Context<'_>, name: &str) -> bool {
    globals(context).any(|known| known == name) || legacy_facts::is_legacy(name)
}

/// Checks a name without `::`, which no scope in sight has set.
fn plain(context: &mut Context<'_>, name: &str, span: Span) {
    let project = context.project;
    let definition = context.scope.definition;
    let body = definition.map_or(context.file.body(), |definition| &definition.body);
    let calls_setter = |expr: &Expr| match &expr.kind {
        ExprKind::Call(call) => project.plugins.setters.contains(&call.name),
        _ => false,
    };
    let has_metaparameters = definition.is_some_and(|definition| {
        is_class(definition) || matches!(definition.kind, DefinitionKind::DefinedType)
    });
    let is_own_top = context.file.place.role == Role::Script
        && definition.is_some()
        && assignments(context.file.body())
            .iter()
            .any(|(own, _)| *own == name);
    if context.scope.is_open
        || is_own_top
        || (has_metaparameters && METAPARAMETERS.contains(&name))
        || project.mentions.top_names.contains(name)
        || project.unreadable.contains("")
        || body.iter().any(|expr| expr.contains(&calls_setter))
    {
        return;
    }
    let locals = context
        .scope
        .variables
        .iter()
        .map(|(name, _)| name.as_str());
    let near = names::nearest(name, locals)
        .or_else(|| names::nearest(name, globals(context)))
        .map(str::to_owned);
    let later = assignments(body)
        .into_iter()
        .find(|(other, _)| *other == name)
        .map(|(_, at)| context.file.source.line(at.start));
    let finding = context.report(span, format!("unknown variable '${name}'"));
    match later {
        Some(line) => finding.hint(format!("it is set only later, on line {line}")),
        None => finding.suggest(near),
    };
}

/// Checks `$class_name::leaf`.
fn qualified(context: &mut Context<'_>, class_name: &str, leaf: &str, span: Span) {
    let project = context.project;
    let message = format!("unknown variable '${class_name}::{leaf}'");
    let Some(class) = project.class(class_name) else {
        let classes = project.classes().map(|each| each.name.as_str());
        let near = names::nearest(class_name, classes);
        if class_name != "settings" && !context.excuses(class_name, true, near) {
            let finding = context
                .report(span, message)
                .suggest(near.map(|class| format!("{class}::{leaf}")));
            finding.hint(format!("there is no class '{class_name}'"));
        }
        return;
    };
    let lineage = project.lineage(class);
    let variables = || lineage.classes.iter().copied().flat_map(variables_of);
    let known = || variables().map(|(name, _)| name);
    let is_parameter = || class.parameters.iter().any(|each| each.name == leaf);
    let is_implicit = ["name", "title", "module_name", "caller_module_name"].contains(&leaf)
        || METAPARAMETERS.contains(&leaf);
    if lineage.is_whole && !is_implicit && !is_parameter() && !known().any(|name| name == leaf) {
        context
            .report(span, message)
            .suggest(names::nearest(leaf, known()).map(|near| format!("{class_name}::{near}")));
    }
}
