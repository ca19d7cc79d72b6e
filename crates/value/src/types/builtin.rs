//! The types that need no loading.

use std::sync::{LazyLock, OnceLock};

use super::object::{annotation_type, deferred_type, error_type};
use super::{Bounds, Tuple, Type, TypeKind as Kind};

/// Makes two lists in the same order: the names, and a function that makes each type.
macro_rules! builtins {
    ($($name:literal => $kind:expr,)*) => {
        pub const BUILTIN_NAMES: &[&str] = &[$($name),*];
        const MAKERS: &[fn() -> Kind] = &[$(|| $kind),*];
    };
}

// The most used come first, since the list is searched in order.
builtins! {
    "String" => Kind::String(None),
    "Optional" => Kind::Optional(None),
    "Boolean" => Kind::Boolean(None),
    "Integer" => Kind::Integer(Bounds::ALL),
    "Array" => Kind::Array { element: Type::any().clone(), size: None },
    "Hash" => Kind::Hash { key: Type::any().clone(), value: Type::any().clone(), size: None },
    "Variant" => Kind::Variant(Vec::new()),
    "Enum" => Kind::Enum { values: Vec::new(), ignore_case: false },
    "Any" => Kind::Any,
    "Annotation" => Kind::Object { definition: Some(annotation_type()), arguments: Vec::new() },
    "Binary" => Kind::Binary,
    "Callable" => Kind::Callable { parameters: None, block: None, returns: None },
    "CatalogEntry" => Kind::CatalogEntry,
    "Class" => Kind::Class(None),
    "Collection" => Kind::Collection(None),
    "Data" => Kind::Data,
    "Default" => Kind::Default,
    "Deferred" => Kind::Object { definition: Some(deferred_type().clone()), arguments: Vec::new() },
    "Error" => Kind::Object { definition: Some(error_type().clone()), arguments: Vec::new() },
    "Float" => Kind::Float(Bounds::ALL),
    "Init" => Kind::Init { target: None, arguments: Vec::new() },
    "Iterable" => Kind::Iterable(None),
    "Iterator" => Kind::Iterator(None),
    "NotUndef" => Kind::NotUndef(None),
    "Numeric" => Kind::Numeric(Bounds::ALL),
    "Object" => Kind::Object { definition: None, arguments: Vec::new() },
    "Pattern" => Kind::Pattern(Vec::new()),
    "Regexp" => Kind::Regexp(None),
    "Resource" => Kind::Resource { type_name: None, title: None },
    "RichData" => Kind::RichData,
    "Runtime" => Kind::Runtime(Vec::new()),
    "Scalar" => Kind::Scalar,
    "ScalarData" => Kind::ScalarData,
    "SemVer" => Kind::SemVer(Vec::new()),
    "SemVerRange" => Kind::SemVerRange,
    "Sensitive" => Kind::Sensitive(None),
    "Struct" => Kind::Struct(Vec::new()),
    "Timespan" => Kind::Timespan(Bounds::ALL),
    "Timestamp" => Kind::Timestamp(Bounds::ALL),
    "Tuple" => Kind::Tuple(Tuple::default()),
    "Type" => Kind::Type(None),
    "TypeReference" => Kind::Reference("UnresolvedReference".into()),
    "TypeSet" => Kind::TypeSet(None),
    "Undef" => Kind::Undef,
    "Unit" => Kind::Unit,
    "URI" => Kind::Uri(Vec::new()),
}

impl Type {
    /// The core type of this name, in any case.
    pub fn builtin(name: &str) -> Option<Type> {
        static MADE: [OnceLock<Type>; MAKERS.len()] = [const { OnceLock::new() }; MAKERS.len()];
        let name = name.strip_prefix("::").unwrap_or(name);
        let index = BUILTIN_NAMES
            .iter()
            .position(|known| known.eq_ignore_ascii_case(name))?;
        Some(MADE[index].get_or_init(|| MAKERS[index]().into()).clone())
    }

    pub fn any() -> &'static Type {
        static ANY: LazyLock<Type> = LazyLock::new(|| Kind::Any.into());
        &ANY
    }

    /// What an alias, `Data` or `RichData` stands for.
    pub(super) fn definition(&self) -> Option<&Type> {
        /// A variant of `leaves`, and of the hashes and arrays that hold `itself`.
        fn nested(leaves: &[&str], key: Type, itself: Type) -> Type {
            let leaves = leaves.iter().filter_map(|name| Type::builtin(name));
            let collections = [Type::hash_of(key, itself.clone()), Type::array_of(itself)];
            Type::variant(leaves.chain(collections))
        }
        static DATA: LazyLock<Type> = LazyLock::new(|| {
            nested(
                &["ScalarData", "Undef"],
                Kind::String(None).into(),
                Kind::Data.into(),
            )
        });
        static RICH_DATA: LazyLock<Type> = LazyLock::new(|| {
            let leaves = [
                "Scalar",
                "SemVerRange",
                "Binary",
                "Sensitive",
                "Type",
                "TypeSet",
                "URI",
                "Object",
                "Undef",
                "Default",
            ];
            let key = Type::variant([Kind::String(None).into(), Kind::Numeric(Bounds::ALL).into()]);
            nested(&leaves, key, Kind::RichData.into())
        });
        match self.kind() {
            Kind::Alias(alias) => alias.target(),
            Kind::Data => Some(&DATA),
            Kind::RichData => Some(&RICH_DATA),
            _ => None,
        }
    }
}
