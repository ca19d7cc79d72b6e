//! Finds the flat facts of Facter 2, in code and in Hiera's interpolations.

use bunraku_base::{Span, legacy_facts};
use bunraku_syntax::ast::{Expr, ExprKind};

use super::{Context, Rule, WARNING};
use crate::expressions::fact_read;
use crate::project::Role;

pub(super) const RULE: Rule = Rule {
    code: "legacy-fact",
    explanation: "A flat fact is read that agents of Puppet 8 no longer send.

```puppet
if $::osfamily == 'Debian' { }
```

Write `$facts['os']['family']`, and in Hiera `%{facts.os.family}`. The old names work only where \
the agent has the
setting `include_legacy_facts` on.",
    expression,
    file,
    ..WARNING
};

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let name = match &expr.kind {
        ExprKind::Variable(written) => {
            let name = written.trim_start_matches("::");
            let is_local = name == written
                && (context.scope.is_open || context.scope.origins(name).next().is_some());
            Some(name)
                .filter(|name| !is_local && !context.project.top_variables.contains_key(*name))
        }
        _ => fact_read(expr),
    };
    if let Some(name) = name {
        report(context, name, expr.span, |replacement| replacement);
    }
}

fn file(context: &mut Context<'_>) {
    if !matches!(context.file.place.role, Role::Data | Role::Hierarchy) {
        return;
    }
    let text = context.file.source.text();
    for (at, _) in text.match_indices("%{") {
        let is_comment = text[..at]
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.trim_start().starts_with('#'));
        if is_comment {
            continue;
        }
        let Some((inside, _)) = text[at + 2..].split_once('}') else {
            continue;
        };
        let variable = inside.trim_start_matches("::");
        if !context.project.top_variables.contains_key(variable) {
            let span = Span::new(at, at + inside.len() + "%{}".len());
            report(
                context,
                variable.trim_start_matches("facts."),
                span,
                as_interpolation,
            );
        }
    }
}

/// `$facts['os']['family']` becomes `%{facts.os.family}`.
fn as_interpolation(expression: String) -> String {
    let path = expression
        .replace("['", ".")
        .replace("']", "")
        .replace('$', "");
    format!("%{{{path}}}")
}

/// `spelt` turns the replacement from an expression into what the file needs.
fn report(context: &mut Context<'_>, name: &str, span: Span, spelt: fn(String) -> String) {
    let is_own =
        context.project.plugins.facts.contains(name) || context.config.variables.contains(name);
    if !is_own && legacy_facts::is_legacy(name) {
        context
            .report(span, format!("'{name}' is a legacy fact"))
            .suggest(legacy_facts::replacement(name).map(spelt));
    }
}
