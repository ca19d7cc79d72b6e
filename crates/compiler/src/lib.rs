//! Code, data and facts in; a catalog out. Knows nothing of the machine, the network or the terminal.

mod compiler;
mod environment;
mod erb;
mod eval;
pub mod function;
mod load;
mod lookup;
mod node;
mod plans;
mod profile;
mod resources;
mod reuse;
mod ruby;
mod scope;
mod template;

pub use bunraku_syntax::Strictness;
pub use compiler::{Compiled, Compiler};
pub use environment::{
    Environment, EnvironmentOptions, Manifest, Modules, PluginKind, Settings, manifests_under,
};
pub use eval::Jump;
pub use node::{Classification, Node, plain_facts};
pub use plans::Portable;
pub use profile::Profile;
pub use resources::{Form, StoreReader, reference_in};
pub use reuse::{CallResults, Purity};
