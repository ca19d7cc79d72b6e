//! Code, data and facts in; a catalog out. Knows nothing of the network or the terminal.
//!
//! An [`Environment`] is the code, which any number of compiles share. A [`Compiler`] is one
//! compile, for one [`Node`].
//!
//! - `eval` walks the parser's tree, and `unwind` says how that may stop early.
//! - `scope` has the variables, `resources` what is declared, and `load` finds what a name stands
//!   for.
//! - [`function`] is all that a native function sees of a compile.
//! - `lookup`, `template`, `erb` and `ruby` lead to Hiera, EPP, ERB and Ruby plugins.
//! - `reuse` shares the results of calls between compiles, and `plans` serves Bolt's plans.
//! - `specs` serves `bunraku test`, and `phrases` gives errors the words that specs match on.

mod compiler;
mod costs;
mod environment;
mod erb;
mod eval;
pub mod function;
mod interruption;
mod load;
mod lookup;
mod messages;
mod node;
mod phrases;
mod plans;
mod profile;
mod resources;
mod reuse;
mod ruby;
mod scope;
mod specs;
mod template;
mod unwind;

pub use bunraku_syntax::Strictness;
pub use compiler::{Compiled, Compiler};
pub use costs::{Cost, Costs, Outside};
pub use environment::{
    Environment, EnvironmentOptions, Manifest, Modules, PluginKind, manifests_under,
};
pub use interruption::Interruption;
pub use node::{Classification, Node, plain_facts};
pub use plans::Portable;
pub use profile::Profile;
pub use resources::{Form, StoreReader, WHOLE_PARAMETERS, reference_in};
pub use reuse::CallResults;
pub use specs::{Directory, FunctionOrigin};
pub use unwind::{Exit, Flow, Jump, Unwind};
