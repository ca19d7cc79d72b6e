//! Ruby's `sprintf`, and the formats of `String.new`.
//!
//! Each has its own syntax, read in `sprintf` and `string_new`. Both end in a `Spec` (flags, width
//! and precision) and a letter, by which `numbers` and `scalars` write one value.

mod numbers;
mod scalars;
mod spec;
mod sprintf;
mod string_new;

pub use sprintf::sprintf;
pub use string_new::string_of;
