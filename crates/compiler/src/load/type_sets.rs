//! Groups of aliases that know each other by short names: a `TypeSet`, or a Ruby function's local
//! types.

use std::sync::Arc;

use bunraku_base::{OrderedMap, Result, Str, bail, error, str_format};
use bunraku_syntax::ast::{Expr, ExprKind};
use bunraku_value::types::TypeSet;
use bunraku_value::{Type, TypeKind, Value};

use crate::{Compiler, Unwind};

/// The entries of `TypeSet[{…}]`, if that is what the expression is.
pub(super) fn type_set_entries(expr: &Expr) -> Option<&[(Expr, Expr)]> {
    let ExprKind::Access(access) = &expr.kind else {
        return None;
    };
    match (
        &access.target.kind,
        access.keys.first().map(|key| &key.kind),
    ) {
        (ExprKind::TypeName(name), Some(ExprKind::Hash(entries))) if name == "TypeSet" => {
            Some(entries)
        }
        _ => None,
    }
}

fn name_in(key: &Expr) -> Option<&Str> {
    if let ExprKind::TypeName(name) | ExprKind::Word(name) | ExprKind::Str(name) = &key.kind {
        Some(name)
    } else {
        None
    }
}

impl Compiler {
    pub(super) fn type_set(&mut self, name: &Str, entries: &[(Expr, Expr)]) -> Result<Type> {
        let entry = |wanted: &str| {
            entries
                .iter()
                .find(|(key, _)| name_in(key).is_some_and(|key| key == wanted))
                .map(|(_, value)| value)
        };
        if let Some(references) = entry("references") {
            return Err(error!("'references' in a TypeSet are not supported")
                .of_kind(bunraku_base::DiagnosticKind::Unsupported)
                .at(self.cursor.at(references.span)));
        }
        let members = match entry("types").map(|types| &types.kind) {
            Some(ExprKind::Hash(members)) => members.as_slice(),
            None => &[],
            Some(_) => bail!("the 'types' of the TypeSet {name} must be a hash"),
        };
        let members = members.iter().map(|(key, value)| {
            let key = name_in(key).ok_or_else(|| error!("a member of {name} has no name"))?;
            Ok((key, value))
        });
        let members = members.collect::<Result<Vec<_>>>()?;
        let types = self.with_aliases(&str_format!("{name}::"), &members, |_, types| Ok(types))?;
        Ok(TypeKind::TypeSet(Some(Arc::new(TypeSet {
            name: name.clone(),
            types,
        })))
        .into())
    }

    /// Resolves the aliases, and runs `then` while their short names hold.
    pub(crate) fn with_aliases<T>(
        &mut self,
        prefix: &str,
        members: &[(&Str, &Expr)],
        then: impl FnOnce(&mut Self, OrderedMap<Str, Type>) -> Result<T>,
    ) -> Result<T> {
        let aliases: OrderedMap<_, _> = members
            .iter()
            .map(|&(name, _)| (name.clone(), Type::alias(&format!("{prefix}{name}"))))
            .collect();
        let short_and_full = aliases.iter().flat_map(|(name, alias)| {
            [
                (name.clone(), alias.clone()),
                (str_format!("{prefix}{name}"), alias.clone()),
            ]
        });
        let outer = std::mem::replace(&mut self.loaded.types, short_and_full.collect());
        let resolved = self.resolve_members(members, &aliases);
        let result = resolved.and_then(|()| then(self, aliases));
        self.loaded.types = outer;
        result
    }

    /// A member that is a hash describes an object type.
    fn resolve_members(
        &mut self,
        members: &[(&Str, &Expr)],
        aliases: &OrderedMap<Str, Type>,
    ) -> Result<()> {
        for &(name, value) in members {
            let target = match self.evaluate(value).map_err(Unwind::into_diagnostic)? {
                Value::Type(target) => target,
                description => self
                    .named_type(&"Object".into())?
                    .parameterize(&[description])?,
            };
            aliases[name].resolve(target)?;
        }
        Ok(())
    }

    /// `module::member` of the module's TypeSet.
    pub(super) fn type_set_member(&mut self, name: &str) -> Result<Option<Type>> {
        let Some((set, member)) = bunraku_base::names::split_last(name) else {
            return Ok(None);
        };
        let set = self.find_data_type(&set.into())?;
        let Some(TypeKind::TypeSet(Some(set))) = set.as_ref().map(|set| set.resolved().kind())
        else {
            return Ok(None);
        };
        Ok(set
            .types
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(member))
            .map(|(_, found)| found.clone()))
    }
}
