//! JSON as Ruby reads and writes it, straight to and from values.

mod read;
mod write;

pub use read::{parse, parse_document};
pub use write::{to_pretty, to_string, write_str, write_value};

#[cfg(test)]
mod tests;
