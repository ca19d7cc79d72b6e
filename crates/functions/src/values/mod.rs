//! The built-in functions that compute values, and leave the catalog alone.

mod collections;
mod dig;
pub(crate) mod digests;
mod formats;

mod iteration;
mod lambdas;
mod numbers;
mod order;
mod patterns;
mod scanf;
mod text;
mod tree_each;
mod types;
pub(crate) mod versioncmp;

use bunraku_compiler::Flow;
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::Value;

pub const FAMILIES: &[&[Builtin]] = &[
    collections::FUNCTIONS,
    dig::FUNCTIONS,
    digests::FUNCTIONS,
    formats::FUNCTIONS,
    iteration::FUNCTIONS,
    lambdas::FUNCTIONS,
    numbers::FUNCTIONS,
    order::FUNCTIONS,
    patterns::FUNCTIONS,
    scanf::FUNCTIONS,
    text::FUNCTIONS,
    tree_each::FUNCTIONS,
    types::FUNCTIONS,
    versioncmp::FUNCTIONS,
];

/// What the lambda makes of the value, or the value itself if there is no lambda.
fn through_block(call: &mut Call<'_>, value: Value) -> Flow<Value> {
    if call.block.is_some() {
        call.run_block(&[value])
    } else {
        Ok(value)
    }
}
