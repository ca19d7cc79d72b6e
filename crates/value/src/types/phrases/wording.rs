//! A finding as a sentence.

use std::fmt::{self, Display, Formatter};

use super::findings::{Fault, Finding, Step};
use crate::types::{Size, Type, TypeKind as Kind};

/// It starts with a space, since a subject stands before it.
impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for step in &self.path {
            match step {
                Step::Part(name) => write!(f, " {name}")?,
                Step::Alternative(index) => write!(f, " variant {index}")?,
            }
        }
        match &self.fault {
            Fault::Type {
                wanted,
                actual,
                is_match: true,
            } => write!(f, " expects {}", no_match(wanted, actual)),
            Fault::Type { wanted, actual, .. } => write!(f, " expects {}", no_fit(wanted, actual)),
            Fault::Size {
                wanted,
                actual,
                of_arguments: false,
            } => write!(
                f,
                " expects size to be {}, got {actual}",
                range(*wanted, "0")
            ),
            Fault::Size { wanted, actual, .. } => {
                let is_one = matches!((wanted.min, wanted.max), (1, None) | (0 | 1, Some(1)));
                let noun = if is_one { "argument" } else { "arguments" };
                let given = range(Size::exactly(*actual), "none");
                write!(f, " expects {} {noun}, got {given}", range(*wanted, "no"))
            }
            Fault::MissingKey(key) => write!(f, " expects a value for key '{key}'"),
            Fault::UnknownKey(key) => write!(f, " unrecognized key '{key}'"),
            Fault::UnknownType(name) => write!(f, " references an unresolved type '{name}'"),
            Fault::MissingBlock => f.write_str(" expects a block"),
            Fault::UnwantedBlock => f.write_str(" does not expect a block"),
        }
    }
}

fn range(size: Size, zero: &str) -> String {
    match (size.min, size.max) {
        (_, Some(0)) => zero.into(),
        (0, None) => "unlimited".into(),
        (0, Some(max)) => format!("at most {max}"),
        (min, None) => format!("at least {min}"),
        (min, Some(max)) if min == max => min.to_string(),
        (min, Some(max)) => format!("between {min} and {max}"),
    }
}

/// The type inside an `Optional`, and whether there was one.
fn without_optional(whole: &Type) -> (&Type, bool) {
    match whole.kind() {
        Kind::Optional(Some(inner)) => (inner, true),
        _ => (whole, false),
    }
}

fn short_name(whole: &Type) -> String {
    match whole.kind() {
        Kind::Optional(Some(inner))
        | Kind::NotUndef(Some(inner))
        | Kind::Type(Some(inner))
        | Kind::Sensitive(Some(inner))
        | Kind::Iterable(Some(inner))
            if *inner.kind() != Kind::Any =>
        {
            format!("{}[{}]", whole.name(), inner.name())
        }
        _ => whole.name().into(),
    }
}

fn no_match(wanted: &Type, actual: &Type) -> String {
    let (wanted, is_optional) = without_optional(wanted);
    let or_undef = if is_optional {
        "an undef value or "
    } else {
        ""
    };
    let given = match actual.kind() {
        Kind::Literal(text) => format!("'{text}'"),
        _ => short_name(actual),
    };
    format!("{or_undef}a match for {}, got {given}", wanted.expanded())
}

/// Whether the names of the two alone would not show how they differ.
fn is_same_sort(wanted: &Type, actual: &Type) -> bool {
    wanted.name() == actual.name()
        || matches!(
            (wanted.kind(), actual.kind()),
            (Kind::Alias(_), _)
                | (Kind::Struct(_), Kind::Hash { .. })
                | (Kind::Tuple(_), Kind::Array { .. })
        )
}

fn needs_parameters(wanted: &Type, actual: &Type) -> bool {
    let bare = Type::builtin(wanted.name());
    is_same_sort(wanted, actual) || bare.is_some_and(|bare| bare.is_assignable(actual))
}

fn no_fit(wanted: &Type, actual: &Type) -> String {
    let (wanted, is_optional) = without_optional(wanted);
    let members = match wanted.kind() {
        Kind::Variant(members) if !members.is_empty() => members,
        _ => std::slice::from_ref(wanted),
    };
    let is_detailed = members.iter().any(|one| needs_parameters(one, actual));
    let is_near = |one: &Type| {
        is_same_sort(one.resolved(), actual) || one.is_assignable(&actual.generalized())
    };
    let given = match is_detailed {
        true if members.iter().any(is_near) => actual.expanded(),
        true => actual.name().into(),
        false => short_name(actual),
    };
    let spell = if is_detailed {
        Type::expanded
    } else {
        short_name
    };
    let mut names = Vec::from_iter(is_optional.then(|| String::from("Undef")));
    for name in members.iter().map(spell) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let wanted = match &names[..] {
        [only] if only.starts_with(['A', 'E', 'I', 'O', 'U', 'Y']) => format!("an {only} value"),
        [first, second] => format!("a value of type {first} or {second}"),
        [most @ .., last] if !most.is_empty() => {
            format!("a value of type {}, or {last}", most.join(", "))
        }
        only => format!("a {} value", only.concat()),
    };
    format!("{wanted}, got {given}")
}
