//! Ruby's `sprintf`, and the formats of `String.new`.

mod numbers;
mod scalars;
mod spec;
mod sprintf;
mod string_new;

pub use sprintf::sprintf;
pub use string_new::string_of;
