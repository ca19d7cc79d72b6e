//! The form in which Puppet's messages show a type.

use bunraku_base::with_stack;

use crate::Value;
use crate::types::{Type, TypeKind as Kind};

/// `Undef` among alternatives becomes `Optional`, and enumerations and patterns are each joined.
pub(super) fn normal(whole: &Type) -> Type {
    with_stack(|| match whole.kind() {
        Kind::Optional(Some(inner)) => match normal(inner) {
            inner if inner.is_instance(&Value::Undef) => inner,
            inner => Type::optional(inner),
        },
        Kind::Variant(members) if !members.is_empty() => {
            normal_variant(members.iter().map(normal).collect())
        }
        _ => whole.clone(),
    })
}

fn normal_variant(members: Vec<Type>) -> Type {
    let is_optional = |one: &Type| matches!(one.kind(), Kind::Undef | Kind::Optional(Some(_)));
    if members.len() > 1 && members.iter().any(is_optional) {
        let defined = members.iter().filter_map(|one| match one.kind() {
            Kind::Undef => None,
            Kind::Optional(Some(inner)) => Some(inner.clone()),
            _ => Some(one.clone()),
        });
        return normal(&Type::optional(Type::variant(defined)));
    }
    let flat = Type::variant(members);
    let Kind::Variant(members) = flat.kind() else {
        return flat;
    };
    let words = |one: &Type| match one.kind() {
        Kind::Enum {
            values,
            ignore_case: false,
        } if !values.is_empty() => Some(values.clone()),
        _ => None,
    };
    let patterns = |one: &Type| match one.kind() {
        Kind::Pattern(patterns) => Some(patterns.clone()),
        _ => None,
    };
    let members = joined(members.clone(), words, |all| Type::enumeration(all, false));
    Type::variant(joined(members, patterns, |all| Kind::Pattern(all).into()))
}

/// If several members have `parts`, one that is made of them all takes their place, at the end.
fn joined<T>(
    mut members: Vec<Type>,
    parts: impl Fn(&Type) -> Option<Vec<T>>,
    make: impl FnOnce(Vec<T>) -> Type,
) -> Vec<Type> {
    let found: Vec<_> = members.iter().filter_map(&parts).collect();
    if found.len() > 1 {
        members.retain(|one| parts(one).is_none());
        members.push(make(found.into_iter().flatten().collect()));
    }
    members
}
