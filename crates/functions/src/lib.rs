//! Puppet's functions, each declared once. They see a compile only as `bunraku_compiler::function`
//! shows it.
//!
//! - `values` has those that compute a value, and `catalog` those that act on the compile.
//! - `twins` has native stand-ins for the Ruby functions of modules.
//! - `legacy` and `random` imitate two habits of Ruby plugins that show in their results.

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
    catalog::generate::FUNCTIONS,
    catalog::messages::FUNCTIONS,
    catalog::resources::FUNCTIONS,
    catalog::store::FUNCTIONS,
    catalog::templates::FUNCTIONS,
];

/// Give this to an environment.
pub const LIBRARY: Library = Library {
    builtins: || Box::new(BUILTINS.iter().chain(values::FAMILIES).copied().flatten()),
    data_types: &[],
    twin: twins::find,
};
