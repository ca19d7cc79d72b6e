//! What each native resource type accepts. Nothing here looks at a machine, so whatever reads
//! code can refuse what an agent would.
//!
//! - A [`Description`] is all that is known of a type apart from its providers. The compiler,
//!   `check`, `describe`, the transaction and the Ruby host read the same one.
//! - A [`Declaration`] is a resource as the catalog has it, and [`Description::validate`] checks it.

mod accepts;
pub mod builtin;
mod declaration;
mod description;
mod providers;
#[cfg(test)]
mod testing;
pub mod twins;
mod validation;
pub mod values;
pub mod windows;

pub use accepts::Accepts;
pub use builtin::{builtin_names, builtin_schema, describe};
pub use declaration::Declaration;
pub use description::{AttributeDescription, Description, Feature, Matching, Role};
pub use providers::{Platform, Provider, providers_in_puppet, providers_of, validate_for_provider};
pub use twins::{is_replaced, twin};
pub use validation::validate_metaparameters;
