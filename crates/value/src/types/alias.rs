//! Named types. An alias is made first and resolved later, so that it can refer to itself.

use std::sync::{Arc, OnceLock};

use bunraku_base::{Result, Str, bail, with_stack};

use super::{Type, TypeKind};

pub struct Alias {
    name: Str,
    target: OnceLock<Type>,
}

impl Alias {
    pub fn name(&self) -> &Str {
        &self.name
    }

    /// `None` until it is resolved.
    pub fn target(&self) -> Option<&Type> {
        self.target.get()
    }

    /// `candidate` without the branches that lead back to this alias outside any collection, or
    /// `None` if it has no such branch.
    ///
    /// In `type A = Variant[A, Integer]`, the inner `A` adds no instances, and a check would follow
    /// it for ever.
    fn without_loops(&self, candidate: &Type) -> Option<Type> {
        with_stack(|| match candidate.kind() {
            TypeKind::Alias(alias) if std::ptr::eq(&**alias, self) => Some(Type::variant([])),
            TypeKind::Alias(alias) => self.without_loops(alias.target()?),
            TypeKind::Optional(Some(inner)) => self.without_loops(inner).map(Type::optional),
            TypeKind::NotUndef(Some(inner)) => {
                Some(TypeKind::NotUndef(Some(self.without_loops(inner)?)).into())
            }
            TypeKind::Init {
                target: Some(inner),
                ..
            } => self.without_loops(inner),
            TypeKind::Variant(members) => {
                let changed: Vec<_> = members
                    .iter()
                    .map(|member| self.without_loops(member))
                    .collect();
                if changed.iter().all(Option::is_none) {
                    return None;
                }
                let all = changed
                    .iter()
                    .zip(members)
                    .map(|(new, old)| new.as_ref().unwrap_or(old).clone());
                Some(Type::variant(all))
            }
            _ => None,
        })
    }
}

impl PartialEq for Alias {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Alias {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl Type {
    /// An alias that has no instances until [`Type::resolve`] is called.
    pub fn alias(name: &str) -> Self {
        TypeKind::Alias(Arc::new(Alias {
            name: name.into(),
            target: OnceLock::new(),
        }))
        .into()
    }

    /// Says what this alias stands for. A nameless object type takes the alias's name.
    pub fn resolve(&self, target: Type) -> Result<()> {
        let TypeKind::Alias(alias) = self.kind() else {
            bail!("{self} is not an alias")
        };
        let target = match alias.without_loops(&target) {
            Some(rest) if rest == Type::variant([]) => {
                bail!("the type alias {} refers only to itself", alias.name)
            }
            rest => rest.unwrap_or(target),
        };
        if let TypeKind::Object {
            definition: Some(definition),
            ..
        } = target.kind()
        {
            definition.name_if_nameless(&alias.name);
        }
        alias.target.get_or_init(|| target);
        Ok(())
    }

    /// The type behind any aliases.
    pub fn resolved(&self) -> &Type {
        let mut current = self;
        while let TypeKind::Alias(alias) = current.kind()
            && let Some(target) = alias.target()
        {
            current = target;
        }
        current
    }
}
