//! `bunraku test`: modules' rspec-puppet suites under the real RSpec, with our compiler behind our
//! own matchers. Knows nothing of the terminal.
//!
//! [`fixtures`] brings the modules that a suite needs, and [`launch`] starts RSpec with the folder
//! `ruby/` loaded. That Ruby starts this program again, and [`serve`] answers its `questions`. It
//! is also the Ruby host of every compile, so that a spec's stubs reach the plugins.
//!
//! A `session` keeps `environments` and `catalogs`, of which Ruby fetches only what a matcher asks
//! for. `relations` says what comes before what, and `failure` words an error as Puppet does.

mod catalogs;
mod environments;
mod failure;
pub mod fixtures;
pub mod launch;
mod questions;
mod relations;
mod session;

pub use session::serve;
