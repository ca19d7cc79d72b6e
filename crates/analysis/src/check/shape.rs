//! What is known of a string, array or hash that has variables in it.

use bunraku_syntax::ast::{Expr, ExprKind};
use bunraku_value::{Type, TypeKind};

use crate::project::alternatives;

/// The type that an expression has, whatever its parts are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    String,
    Array,
    Hash,
}

impl Shape {
    pub fn of(expr: &Expr) -> Option<Self> {
        match expr.kind {
            ExprKind::Interpolated(_) => Some(Self::String),
            ExprKind::Array(_) => Some(Self::Array),
            ExprKind::Hash(_) => Some(Self::Hash),
            _ => None,
        }
    }

    /// Whether some value of this shape could be an instance.
    pub fn may_fit(self, wanted: &Type) -> bool {
        alternatives(wanted).into_iter().any(|kind| match kind {
            TypeKind::Boolean(_)
            | TypeKind::Integer(_)
            | TypeKind::Float(_)
            | TypeKind::Numeric(_)
            | TypeKind::Sensitive(_) => false,
            TypeKind::String(_) | TypeKind::Enum { .. } | TypeKind::Pattern(_) => {
                self == Self::String
            }
            TypeKind::Array { .. } | TypeKind::Tuple(_) => self == Self::Array,
            TypeKind::Hash { .. } | TypeKind::Struct(_) => self == Self::Hash,
            _ => true,
        })
    }

    pub fn described(self) -> &'static str {
        match self {
            Self::String => "a String",
            Self::Array => "an Array",
            Self::Hash => "a Hash",
        }
    }
}
