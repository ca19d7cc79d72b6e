//! Generic traversal of the tree.

use crate::ast::{Attribute, DefinitionKind, Expr, ExprKind, Parameter};

impl Expr {
    /// Calls `visit` for each expression directly inside this one, in source order.
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        use ExprKind::*;
        let mut all = |children: &mut dyn Iterator<Item = &'a Expr>| children.for_each(&mut *visit);
        match &self.kind {
            Undef | Default | Bool(_) | Int(_) | Float(_) | Str(_) | Word(_) | Regex(_)
            | TypeName(_) | Variable(_) | MatchVariable(_) => {}
            Interpolated(parts) | Array(parts) => all(&mut parts.iter()),
            Tagged(_, inner)
            | Parenthesized(inner)
            | Not(inner)
            | Negate(inner)
            | Splat(inner)
            | Render(inner) => visit(inner),
            Hash(entries) => all(&mut in_pairs(entries)),
            Binary(_, pair) | Assign(pair) | Relationship(_, pair) => {
                all(&mut [&pair.left, &pair.right].into_iter())
            }
            Access(access) => all(&mut [&access.target].into_iter().chain(&access.keys)),
            Call(call) => {
                all(&mut call.arguments.iter());
                if let Some(lambda) = &call.lambda {
                    all(&mut in_parameters(&lambda.parameters)
                        .chain(&lambda.returns)
                        .chain(&lambda.body));
                }
            }
            If(branch) => all(&mut [&branch.test]
                .into_iter()
                .chain(&branch.then)
                .chain(&branch.otherwise)),
            Case(case) => {
                let options = case
                    .options
                    .iter()
                    .flat_map(|option| option.values.iter().chain(&option.body));
                all(&mut [&case.test].into_iter().chain(options));
            }
            Selector(selector) => all(&mut [&selector.test]
                .into_iter()
                .chain(in_pairs(&selector.options))),
            Resource(declaration) => {
                all(&mut [&declaration.resource_type].into_iter());
                for body in &declaration.bodies {
                    all(&mut [&body.title]
                        .into_iter()
                        .chain(in_attributes(&body.attributes)));
                }
            }
            Defaults(amendment) | Override(amendment) => {
                all(&mut [&amendment.target]
                    .into_iter()
                    .chain(in_attributes(&amendment.attributes)));
            }
            Collect(collect) => all(&mut collect
                .query
                .iter()
                .chain(in_attributes(&collect.attributes))),
            Apply(apply) => all(&mut apply.arguments.iter().chain(&apply.body)),
            Definition(definition) => {
                let extra = match &definition.kind {
                    DefinitionKind::Function { returns } => returns.as_ref(),
                    DefinitionKind::TypeAlias { value } => Some(value),
                    _ => None,
                };
                all(&mut in_parameters(&definition.parameters)
                    .chain(extra)
                    .chain(&definition.body));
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
