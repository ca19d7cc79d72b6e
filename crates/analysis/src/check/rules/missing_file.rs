//! Finds templates and module files that are named and do not exist.

use std::path::Path;

use bunraku_base::{Span, names};
use bunraku_syntax::ast::{Expr, ExprKind, Parameter};

use super::{Context, Declaration, ERROR, Rule};
use crate::expressions::{flattened, outcomes, text};
use crate::project::layout::{files_under, is_hollow};

pub(super) const RULE: Rule = Rule {
    code: "missing-file",
    explanation: "A template, or the file behind a `puppet:///modules/` address, does not exist.

```puppet
file { '/etc/motd': content => template('queue/missing.erb') }
```

This covers `template`, `epp`, `file` and `binary_file`, and addresses in attributes and \
defaults. Where several
sources are tried in turn, one is enough. Absolute paths, other mount points, names with \
variables other than
`$module_name`, and resources with `ensure => absent` are let pass.",
    parameter,
    declaration,
    expression,
    ..ERROR
};

/// `module/path` under a module's `files` or `templates`.
struct Wanted {
    folder: &'static str,
    name: String,
    /// What stands before the name in the code.
    prefix: &'static str,
    span: Span,
}

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let ExprKind::Call(call) = &expr.kind else {
        return;
    };
    let (folder, names) = match call.name.as_str() {
        "template" => ("templates", &call.arguments[..]),
        "epp" => ("templates", call.arguments.get(..1).unwrap_or_default()),
        "file" | "binary_file" => ("files", &call.arguments[..]),
        _ => return,
    };
    let wanted = |name: &Expr| {
        let text = context.text(name).filter(|text| !text.starts_with('/'))?;
        let with_extension = format!("{text}.epp");
        let is_short = call.name == "epp" && exists(context, folder, &with_extension);
        Some(Wanted {
            folder,
            name: if is_short {
                with_extension
            } else {
                text.into()
            },
            prefix: "",
            span: name.span,
        })
    };
    let choices: Vec<Vec<_>> = match names {
        [_, _, ..] if folder == "files" => vec![names.iter().map(wanted).collect()],
        _ => names
            .iter()
            .flat_map(outcomes)
            .map(|name| vec![wanted(name)])
            .collect(),
    };
    for choice in &choices {
        one_of(context, choice);
    }
}

fn parameter<'a>(context: &mut Context<'a>, parameter: &'a Parameter) {
    if let Some(default) = &parameter.default {
        addresses(context, default);
    }
}

fn declaration<'a>(context: &mut Context<'a>, declaration: &Declaration<'a>) {
    let ensure = declaration.arguments.get("ensure").and_then(text);
    if ensure.is_some_and(|ensure| ensure == "absent") {
        return;
    }
    for argument in &declaration.arguments.given {
        if argument.name != "content" && argument.name != "message" {
            addresses(context, argument.value);
        }
    }
}

/// Checks the `puppet:///modules/` addresses in a value.
fn addresses(context: &mut Context<'_>, value: &Expr) {
    for outcome in outcomes(value) {
        let wanted = |address: &Expr| {
            let text = context.text(address)?;
            let path = percent_encoding::percent_decode_str(text.strip_prefix("puppet:///")?)
                .decode_utf8_lossy();
            let name = path
                .trim_start_matches('/')
                .strip_prefix("modules/")?
                .trim_start_matches('/');
            let name = if name.contains('/') {
                name.to_owned()
            } else {
                format!("{name}/")
            };
            Some(Wanted {
                folder: "files",
                name,
                prefix: "puppet:///modules/",
                span: address.span,
            })
        };
        let choice: Vec<_> = flattened(outcome).into_iter().map(wanted).collect();
        one_of(context, &choice);
    }
}

fn exists(context: &Context<'_>, folder: &str, name: &str) -> bool {
    context
        .project
        .module_file(folder, name)
        .is_some_and(|path| path.exists())
}

/// Whether the file exists, or may exist in code that is not here.
fn may_exist(context: &mut Context<'_>, Wanted { folder, name, .. }: &Wanted) -> bool {
    let project = context.project;
    let path = project.module_file(folder, name).unwrap_or_default();
    let inner_depth = name.matches('/').count().saturating_sub(1);
    let mut inner_folders = path.ancestors().skip(1).take(inner_depth);
    if path.exists() || inner_folders.any(is_hollow) {
        return true;
    }
    match name.split_once('/') {
        Some((module, _)) if !project.has_module(module) => {
            let known = project
                .environment
                .modules()
                .iter()
                .map(|(name, _)| name.as_str());
            context.excuses(module, true, names::nearest(module, known))
        }
        _ => false,
    }
}

/// Reports the last of `choices`, unless one of them may exist. `None` is a choice that only a
/// compile would know.
fn one_of(context: &mut Context<'_>, choices: &[Option<Wanted>]) {
    for choice in choices {
        if choice
            .as_ref()
            .is_none_or(|wanted| may_exist(context, wanted))
        {
            return;
        }
    }
    let Some(Some(last)) = choices.last() else {
        return;
    };
    let Wanted {
        folder,
        name,
        prefix,
        span,
    } = last;
    let modules = context.project.environment.modules();
    let (module, inner) = name.split_once('/').unwrap_or(("", name));
    let noun = if *folder == "files" {
        "file"
    } else {
        "template"
    };
    let message = match choices.len() {
        1 => format!("there is no {noun} '{prefix}{name}'"),
        count => format!("none of these {count} files exists"),
    };
    let Some(root) = modules.root(module).map(|root| root.join(folder)) else {
        let near = names::nearest(module, modules.iter().map(|(name, _)| name))
            .map(|near| format!("{prefix}{near}/{inner}"));
        let cure = if module.is_empty() {
            "start with the name of a module".into()
        } else {
            format!("there is no module '{module}'")
        };
        context.report(*span, message).suggest(near).hint(cure);
        return;
    };
    let known: Vec<_> = files_under(&root)
        .filter_map(|path| Some(path.strip_prefix(&root).ok()?.to_str()?.to_owned()))
        .collect();
    let same_name = || {
        known
            .iter()
            .find(|known| Path::new(known).file_name() == Path::new(inner).file_name())
    };
    let near = names::nearest(inner, &known)
        .or_else(same_name)
        .map(|near| format!("{prefix}{module}/{near}"));
    context
        .report(*span, message)
        .suggest(near)
        .hint(format!("it would be {module}/{folder}/{inner}"));
}
