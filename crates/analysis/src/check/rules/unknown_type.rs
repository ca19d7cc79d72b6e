//! Finds names of data types and resource types that do not exist.

use bunraku_base::{Span, Str, names};
use bunraku_compiler::PluginKind;
use bunraku_syntax::ast::{Attribute, DefinitionKind, Expr, ExprKind};
use bunraku_value::Type;
use bunraku_value::types::BUILTIN_NAMES;

use super::{Context, ERROR, Rule};
use crate::check::declarations::type_argument;
use crate::expressions::{defines_objects, text};
use crate::project::{Project, Space, is_class};

pub(super) const RULE: Rule = Rule {
    code: "unknown-type",
    explanation: "A data type or resource type does not exist.

```puppet
class queue (Optinal[String] $user = undef) { }
```

Types are looked for among the built-in ones, the aliases, the defined types and the Ruby types \
of all modules.",
    expression,
    ..ERROR
};

/// Names that Puppet has, and that are no core types.
const OTHER_TYPES: [&str; 6] = [
    "node",
    "task",
    "typealias",
    "puppet::lookupcontext",
    "puppet::lookupkey",
    "puppet::lookupvalue",
];

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    match &expr.kind {
        ExprKind::TypeName(name) if !is_data_type(context.project, name) => {
            resource_type(context, name, expr.span, true)
        }
        ExprKind::Collect(collect) => {
            let start = expr.span.start as usize;
            resource_type(
                context,
                &collect.type_name,
                Span::new(start, start + collect.type_name.len()),
                true,
            );
        }
        ExprKind::Resource(resource) => {
            literal(context, Some(&resource.resource_type));
            // The title of a `resources` is a type too, unless it has a `name`.
            if text(&resource.resource_type).is_some_and(|name| name == "resources") {
                let may_be_name = |attribute: &Attribute| {
                    attribute.name.as_ref().is_none_or(|name| name == "name")
                };
                for body in resource
                    .bodies
                    .iter()
                    .filter(|body| !body.attributes.iter().any(may_be_name))
                {
                    literal(context, Some(&body.title));
                }
            }
        }
        ExprKind::Call(call) => literal(context, type_argument(call)),
        _ => {}
    }
}

fn literal(context: &mut Context<'_>, expr: Option<&Expr>) {
    if let Some(expr) = expr
        && let Some(name) = text(expr)
    {
        resource_type(context, name.trim_start_matches('@'), expr.span, false);
    }
}

fn is_data_type(project: &Project, written: &str) -> bool {
    let name = names::canonical(written);
    let is_type_set = |outer: &str| match project
        .definition(Space::Alias, outer)
        .map(|alias| &alias.kind)
    {
        Some(DefinitionKind::TypeAlias { value }) => defines_objects(value),
        _ => outer == "pcore",
    };
    Type::builtin(&name).is_some()
        || project.definition(Space::Alias, &name).is_some()
        || OTHER_TYPES.contains(&name.as_str())
        || project
            .setup
            .plan_library
            .data_types
            .iter()
            .any(|(known, _)| known.eq_ignore_ascii_case(&name))
        || name
            .match_indices("::")
            .any(|(at, _)| is_type_set(&name[..at]))
}

/// `is_capitalized` says that the name is written as a type, so that a data type may be meant.
fn resource_type(context: &mut Context<'_>, name: &str, span: Span, is_capitalized: bool) {
    let project = context.project;
    let modules = project.environment.modules();
    if name.eq_ignore_ascii_case("class")
        || project.resource_type(name).is_some()
        || modules
            .plugin(&[PluginKind::DataType], &names::canonical(name))
            .is_some()
    {
        return;
    }
    if let Some(class) = project.class(name) {
        let cure = if is_capitalized {
            format!("write Class['{}']", class.name)
        } else {
            format!("write class {{ '{}': }}, or include it", class.name)
        };
        context
            .report(span, format!("'{name}' is a class, not a type"))
            .hint(cure);
        return;
    }
    let defined = project
        .definitions(Space::Resource)
        .filter(|each| !is_class(each))
        .map(|each| each.name.as_str());
    let builtin = bunraku_types::builtin_names().map(|name| -> &str { name });
    let resource_types = builtin
        .chain(modules.plugin_names(PluginKind::ResourceType))
        .chain(defined);
    if is_capitalized {
        let aliases = project
            .definitions(Space::Alias)
            .map(|alias| alias.name.clone());
        let data_types = BUILTIN_NAMES.iter().copied().map(Str::from).chain(aliases);
        let known = data_types.chain(resource_types.map(names::capitalize_segments));
        context.unknown(span, "type", name, known);
    } else {
        context.unknown(span, "resource type", name, resource_types);
    }
}
