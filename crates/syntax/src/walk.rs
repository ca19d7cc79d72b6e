//! Walks over the tree, for code that treats most kinds of expression alike.

use crate::ast::{Attribute, DefinitionKind, Expr, ExprKind, Parameter};

impl Expr {
    /// Calls `visit` for each expression directly inside this one, in source order.
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        use ExprKind::*;
        match &self.kind {
            Undef | Default | Bool(_) | Int(_) | Float(_) | Str(_) | Word(_) | Regex(_)
            | TypeName(_) | Variable(_) | MatchVariable(_) => {}
            Interpolated(parts) | Array(parts) => visit_all(parts, visit),
            Tagged(_, inner)
            | Parenthesized(inner)
            | Not(inner)
            | Negate(inner)
            | Splat(inner)
            | Render(inner) => visit(inner),
            Hash(entries) => visit_all(in_pairs(entries), visit),
            Binary(_, pair) | Assign(pair) | Relationship(_, pair) => {
                visit(&pair.left);
                visit(&pair.right);
            }
            Access(access) => {
                visit(&access.target);
                visit_all(&access.keys, visit);
            }
            Call(call) => {
                visit_all(&call.arguments, visit);
                if let Some(lambda) = &call.lambda {
                    visit_all(in_parameters(&lambda.parameters), visit);
                    visit_all(&lambda.returns, visit);
                    visit_all(&lambda.body, visit);
                }
            }
            If(branch) => {
                visit(&branch.test);
                visit_all(&branch.then, visit);
                visit_all(&branch.otherwise, visit);
            }
            Case(case) => {
                visit(&case.test);
                for option in &case.options {
                    visit_all(&option.values, visit);
                    visit_all(&option.body, visit);
                }
            }
            Selector(selector) => {
                visit(&selector.test);
                visit_all(in_pairs(&selector.options), visit);
            }
            Resource(declaration) => {
                visit(&declaration.resource_type);
                for body in &declaration.bodies {
                    visit(&body.title);
                    visit_all(in_attributes(&body.attributes), visit);
                }
            }
            Defaults(amendment) | Override(amendment) => {
                visit(&amendment.target);
                visit_all(in_attributes(&amendment.attributes), visit);
            }
            Collect(collect) => {
                visit_all(&collect.query, visit);
                visit_all(in_attributes(&collect.attributes), visit);
            }
            Apply(apply) => {
                visit_all(&apply.arguments, visit);
                visit_all(&apply.body, visit);
            }
            Definition(definition) => {
                visit_all(in_parameters(&definition.parameters), visit);
                match &definition.kind {
                    DefinitionKind::Function { returns } => visit_all(returns, visit),
                    DefinitionKind::TypeAlias { value } => visit(value),
                    _ => {}
                }
                visit_all(&definition.body, visit);
            }
        }
    }

    /// Whether this expression, or one inside it, passes `test`.
    pub fn contains(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        let mut found = test(self);
        self.for_each_child(&mut |child| {
            found = found || bunraku_base::with_stack(|| child.contains(test))
        });
        found
    }
}

fn visit_all<'a>(children: impl IntoIterator<Item = &'a Expr>, visit: &mut dyn FnMut(&'a Expr)) {
    for child in children {
        visit(child);
    }
}

/// The type and the default of each parameter.
pub(crate) fn in_parameters(parameters: &[Parameter]) -> impl Iterator<Item = &Expr> {
    parameters
        .iter()
        .flat_map(|parameter| parameter.data_type.iter().chain(&parameter.default))
}

fn in_attributes(attributes: &[Attribute]) -> impl Iterator<Item = &Expr> {
    attributes.iter().map(|attribute| &attribute.value)
}

fn in_pairs(pairs: &[(Expr, Expr)]) -> impl Iterator<Item = &Expr> {
    pairs.iter().flat_map(|(key, value)| [key, value])
}
