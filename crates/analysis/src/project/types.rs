//! Data types from their expressions, without a compile.

use bunraku_base::{Source, Str, names, with_stack};
use bunraku_syntax::ast::{DefinitionKind, Expr, ExprKind};
use bunraku_value::{Type, TypeKind, Value};

use super::{Project, Space};
use crate::expressions::{constant, defines_objects};

/// How many aliases may lead to one another.
const ALIAS_LIMIT: usize = 200;

impl Project {
    /// The type that an expression stands for. `None` unless every part of it is known.
    pub fn data_type(&self, expr: &Expr) -> Option<Type> {
        let mut resolver = Resolver {
            project: self,
            open: Vec::new(),
            made: Vec::new(),
        };
        resolver.evaluate(expr)
    }

    /// As `data_type`, for a type that a plugin gives as text.
    pub fn data_type_in(&self, text: &str) -> Option<Type> {
        let source = Source::inline("type", format!("({text} $value)"));
        let parameters = bunraku_syntax::parse_parameters(&source).ok()?;
        self.data_type(parameters.first()?.data_type.as_ref()?)
    }
}

struct Resolver<'p> {
    project: &'p Project,
    /// The aliases whose targets are being evaluated.
    open: Vec<Str>,
    /// The aliases made since the outermost one was begun. They may refer to each other, so other
    /// threads get them only when all are resolved.
    made: Vec<(Str, Type)>,
}

impl Resolver<'_> {
    fn evaluate(&mut self, expr: &Expr) -> Option<Type> {
        with_stack(|| match &expr.kind {
            ExprKind::TypeName(name) => {
                Type::builtin(name).or_else(|| self.alias(&names::canonical(name)))
            }
            ExprKind::Access(access) if !defines_objects(expr) => {
                let target = self.evaluate(&access.target)?;
                let keys = access
                    .keys
                    .iter()
                    .map(|key| constant(key, &mut |part| self.evaluate(part).map(Value::Type)));
                target.parameterize(&keys.collect::<Option<Vec<_>>>()?).ok()
            }
            _ => None,
        })
    }

    fn alias(&mut self, name: &Str) -> Option<Type> {
        let shared = &self.project.aliases;
        if let Some(known) = shared.read().get(name) {
            return known.clone();
        }
        if let Some((_, alias)) = self.made.iter().find(|(other, _)| other == name) {
            return Some(alias.clone());
        }
        if self.open.len() >= ALIAS_LIMIT {
            return None;
        }
        let definition = self.project.definition(Space::Alias, name)?;
        let DefinitionKind::TypeAlias { value } = &definition.kind else {
            return None;
        };
        let alias = Type::alias(&definition.name);
        self.made.push((name.clone(), alias.clone()));
        self.open.push(name.clone());
        let resolved = match self.evaluate(value) {
            Some(target) if alias.resolve(target.clone()).is_ok() => Some(alias),
            _ => None,
        };
        self.open.pop();
        if self.open.is_empty() {
            let mut shared = shared.write();
            let made = std::mem::take(&mut self.made);
            if resolved.is_some() {
                shared.extend(made.into_iter().map(|(name, alias)| (name, Some(alias))));
            }
            shared.insert(name.clone(), resolved.clone());
        }
        resolved
    }
}

/// The types that are left when aliases, variants and optionals are opened.
pub(crate) fn alternatives(data_type: &Type) -> Vec<&TypeKind> {
    with_stack(|| match data_type.resolved().kind() {
        TypeKind::Optional(Some(inner)) | TypeKind::NotUndef(Some(inner)) => alternatives(inner),
        TypeKind::Variant(members) => members.iter().flat_map(alternatives).collect(),
        TypeKind::Undef => Vec::new(),
        kind => vec![kind],
    })
}
