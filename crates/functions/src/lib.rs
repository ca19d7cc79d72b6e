//! Puppet's functions, each declared once. Knows the compiler only through its public interface.

mod catalog;
mod legacy;
mod random;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod tests;
mod twins;
mod values;

pub use catalog::control::resolve_deferred;

use bunraku_compiler::function::{Builtin, Library};

const BUILTINS: &[&[Builtin]] = &[
    catalog::backends::FUNCTIONS,
    catalog::classes::FUNCTIONS,
    catalog::control::FUNCTIONS,
    catalog::data::FUNCTIONS,
    catalog::files::FUNCTIONS,
    catalog::messages::FUNCTIONS,
    catalog::resources::FUNCTIONS,
    catalog::store::FUNCTIONS,
    catalog::templates::FUNCTIONS,
];

pub const LIBRARY: Library = Library {
    builtins: || Box::new(BUILTINS.iter().chain(values::FAMILIES).copied().flatten()),
    data_types: &[],
    twin: twins::find,
};
