//! What can be said of an expression without evaluating it.

use bunraku_base::{Source, Span, Str, with_stack};
use bunraku_syntax::ast::{Call, Expr, ExprKind};
use bunraku_value::Value;

/// Visits the expression and all inside it. The parser limits the depth.
pub(crate) fn walk<'e>(expr: &'e Expr, visit: &mut dyn FnMut(&'e Expr)) {
    visit(expr);
    with_stack(|| expr.for_each_child(&mut |child| walk(child, visit)));
}

pub(crate) fn written(source: &Source, span: Span) -> &str {
    source.text().get(span.range()).unwrap_or_default()
}

/// The first segment of a name, which is that of its module.
pub(crate) fn module_of(name: &str) -> &str {
    name.split("::").next().unwrap_or_default()
}

/// Whether a `*` hides how many arguments the call gets.
pub(crate) fn has_splat(call: &Call) -> bool {
    call.arguments
        .iter()
        .any(|argument| matches!(argument.kind, ExprKind::Splat(_)))
}

/// The text of a string or a bare word.
pub(crate) fn text(expr: &Expr) -> Option<&Str> {
    match &expr.kind {
        ExprKind::Str(text) | ExprKind::Word(text) => Some(text),
        _ => None,
    }
}

/// The elements of nested arrays; any other expression alone.
pub(crate) fn flattened(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Array(elements) => with_stack(|| elements.iter().flat_map(flattened).collect()),
        _ => vec![expr],
    }
}

/// The expressions of which one gives the value: the branches of selectors; any other expression
/// alone.
pub(crate) fn outcomes(expr: &Expr) -> Vec<&Expr> {
    with_stack(|| match &expr.kind {
        ExprKind::Selector(selector) => selector
            .options
            .iter()
            .flat_map(|(_, value)| outcomes(value))
            .collect(),
        ExprKind::Parenthesized(inner) => outcomes(inner),
        _ => vec![expr],
    })
}

/// The value of a literal. `other` is asked for the value of each part that is no literal.
pub(crate) fn constant(
    expr: &Expr,
    other: &mut dyn FnMut(&Expr) -> Option<Value>,
) -> Option<Value> {
    with_stack(|| {
        Some(match &expr.kind {
            ExprKind::Undef => Value::Undef,
            ExprKind::Default => Value::Default,
            ExprKind::Bool(flag) => Value::Bool(*flag),
            ExprKind::Int(number) => Value::Int(*number),
            ExprKind::Float(number) => Value::Float(*number),
            ExprKind::Str(text) | ExprKind::Word(text) => Value::Str(text.clone()),
            ExprKind::Regex(regex) => Value::Regexp(regex.clone()),
            ExprKind::Parenthesized(inner) | ExprKind::Tagged(_, inner) => constant(inner, other)?,
            ExprKind::Negate(inner) => match constant(inner, other)? {
                Value::Int(number) => Value::Int(number.checked_neg()?),
                Value::Float(number) => Value::Float(-number),
                _ => return None,
            },
            ExprKind::Array(elements) => elements
                .iter()
                .map(|element| constant(element, other))
                .collect::<Option<_>>()?,
            ExprKind::Hash(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| Some((constant(key, other)?, constant(value, other)?)));
                Value::Hash(entries.collect::<Option<_>>()?)
            }
            _ => other(expr)?,
        })
    })
}

/// The variables that an assignment to `target` sets, each with its place.
pub(crate) fn assigned_by(target: &Expr) -> impl Iterator<Item = (&Str, Span)> {
    flattened(target)
        .into_iter()
        .filter_map(|part| match &part.kind {
            ExprKind::Variable(name) => Some((name, part.span)),
            _ => None,
        })
}

/// The variables that a body sets in its own scope, in any branch.
pub(crate) fn assignments(body: &[Expr]) -> Vec<(&Str, Span)> {
    fn gather<'e>(expr: &'e Expr, found: &mut Vec<(&'e Str, Span)>) {
        with_stack(|| match &expr.kind {
            ExprKind::Definition(_) => {}
            // A lambda has a scope of its own.
            ExprKind::Call(call) => {
                for argument in &call.arguments {
                    gather(argument, found);
                }
            }
            kind => {
                if let ExprKind::Assign(pair) = kind {
                    found.extend(assigned_by(&pair.left));
                }
                expr.for_each_child(&mut |child| gather(child, found));
            }
        });
    }
    let mut found = Vec::new();
    for expr in body {
        gather(expr, &mut found);
    }
    found
}

/// The `File` of `File` and `File['/x']`, or the `x` of `Resource['x']`.
pub(crate) fn type_named(expr: &Expr) -> Option<&Str> {
    match &expr.kind {
        ExprKind::TypeName(name) => Some(name),
        ExprKind::Access(access) => match with_stack(|| type_named(&access.target))? {
            name if name == "Resource" => access
                .keys
                .first()
                .and_then(|key| text(key).or(with_stack(|| type_named(key)))),
            name => Some(name),
        },
        _ => None,
    }
}

/// Whether this is `Object[…]` or `TypeSet[…]`, inside which names have meanings of their own.
pub(crate) fn defines_objects(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Access(_))
        && type_named(expr).is_some_and(|name| name == "Object" || name == "TypeSet")
}

/// The fact that `$facts['name']`, `$facts.get('name.x')` or `fact('name.x')` reads.
pub(crate) fn fact_read(expr: &Expr) -> Option<&str> {
    let is_facts = |expr: &Expr| match &expr.kind {
        ExprKind::Variable(name) => name.trim_start_matches(':') == "facts",
        _ => false,
    };
    let (key, is_path) = match &expr.kind {
        ExprKind::Access(access) if is_facts(&access.target) => (access.keys.first()?, false),
        ExprKind::Call(call) => match (call.name.as_str(), call.arguments.as_slice()) {
            ("fact", [key]) => (key, true),
            ("get" | "dig", [facts, key, ..]) if is_facts(facts) => (key, call.name == "get"),
            _ => return None,
        },
        _ => return None,
    };
    let key = text(key)?;
    if is_path {
        key.split('.').next()
    } else {
        Some(key)
    }
}
