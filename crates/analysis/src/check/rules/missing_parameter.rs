//! Finds parameters that have no default and get no value.

use bunraku_base::{Str, names, str_format};
use bunraku_syntax::ast::{Definition, Expr, ExprKind, Parameter};

use super::{Context, Declaration, ERROR, Rule};
use crate::check::declarations::Manner;
use crate::expressions::module_of;
use crate::project::Target;

pub(super) const RULE: Rule = Rule {
    code: "missing-parameter",
    explanation: "A parameter that has no default gets no value.

```puppet
define queue::vhost (Integer $quota) { }
queue::vhost { 'a': }
```

This covers defined types, classes, EPP templates and functions in the language. A resource \
default, override or
collector anywhere in the code counts as a value, and so does a Hiera key at any level. Classes \
are not checked if some
of the data is out of sight. `include` is checked only in an environment with a `hiera.yaml`, and \
there only in the main
manifest and in modules without a `metadata.json`.",
    declaration,
    expression,
    ..ERROR
};

fn declaration<'a>(context: &mut Context<'a>, declaration: &Declaration<'a>) {
    let Declaration {
        target,
        manner,
        arguments,
        span,
        ..
    } = declaration;
    if arguments.is_open
        || *manner == Manner::Amended
        || target
            .class()
            .is_some_and(|class| !sees_all_data(context, class, *manner))
    {
        return;
    }
    // A misspelt name is one mistake, not two.
    let known = target.names();
    let unknown = arguments
        .given
        .iter()
        .filter(|argument| !known.contains(&argument.name.as_str()));
    let misspelt: Vec<_> = unknown
        .filter_map(|argument| names::nearest(argument.name, &known).copied())
        .collect();
    let mentions = &context.project.mentions;
    let is_given_elsewhere = |name: &Str| match target {
        Target::Code(class) if target.class().is_some() => mentions
            .data_keys
            .contains(&str_format!("{}::{name}", class.name)),
        Target::Code(defined) => mentions.may_amend(&defined.name, name),
        _ => false,
    };
    let is_missing = |parameter: &&Parameter| {
        let name = &parameter.name;
        parameter.default.is_none()
            && arguments.get(name).is_none()
            && !misspelt.contains(&name.as_str())
            && !is_given_elsewhere(name)
    };
    let missing: Vec<_> = target.parameters().iter().filter(is_missing).collect();
    if let Some(first) = missing.first() {
        let message = format!(
            "{} needs a value for {}",
            target.described(),
            listed(&missing)
        );
        let finding = context.report(*span, message);
        if let Some(class) = target.class() {
            finding.hint(format!(
                "pass it, or set '{}::{}' in Hiera",
                class.name, first.name
            ));
        }
    }
}

/// Whether every value that Hiera could give the class's parameters is in sight.
fn sees_all_data(context: &Context<'_>, class: &Definition, manner: Manner) -> bool {
    let project = context.project;
    let survey = &context.project.survey;
    let root = |module: &Str| project.environment.modules().root(module);
    let is_published = || {
        context
            .file
            .place
            .module
            .as_ref()
            .and_then(root)
            .is_some_and(|root| root.join("metadata.json").exists())
    };
    let has_hidden_data = survey.lacks_data
        || project.has_unreadable_data
        || survey
            .modules_with_hidden_data
            .contains(module_of(&class.name));
    if has_hidden_data {
        return false;
    }
    if manner == Manner::Declared {
        return true;
    }
    // An `include` needs no values if the class is declared elsewhere, or if its module is for
    // other sites, which have data of their own.
    survey.has_hierarchy
        && !project.mentions.declared_classes.contains(&class.name)
        && !is_published()
}

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let ExprKind::Call(call) = &expr.kind else {
        return;
    };
    let Some(function) = context.project.language_function(call) else {
        return;
    };
    let left = function.parameters.iter().skip(call.arguments.len());
    let missing: Vec<_> = left
        .filter(|parameter| parameter.default.is_none() && !parameter.captures_rest)
        .collect();
    if !missing.is_empty() {
        let message = format!(
            "the function '{}' needs a value for {}",
            call.name,
            listed(&missing)
        );
        context.report(call.focus, message);
    }
}

fn listed(parameters: &[&Parameter]) -> String {
    parameters
        .iter()
        .map(|parameter| format!("'${}'", parameter.name))
        .collect::<Vec<_>>()
        .join(", ")
}
