//! The language's operators on values that are already evaluated: indexing, arithmetic, comparison
//! and matching.

mod access;
mod arithmetic;
mod compare;

pub use access::access;
pub use arithmetic::{Arithmetic, OnCoercion, calculate, hash_from_array, negate};
pub use compare::{
    Comparison, compare, equals, holds, is_in, match_operator, matches, ruby_compare, ruby_equals,
};
