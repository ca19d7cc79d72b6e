//! Reads code without running it. It knows nothing of nodes, facts or the terminal, and runs no
//! plugin.
//!
//! A `project` is all the code that one environment or module can see, parsed and indexed.
//! [`check`] runs its rules over a project, and [`lsp`] serves the same findings to an editor, with
//! hovers and completion. [`mod@reference`] writes a module's manual from its comments. What a
//! plugin declares is read from its text by `ruby`.

pub mod check;
mod docstring;
mod expressions;
pub mod lsp;
mod project;
pub mod reference;
mod ruby;
#[cfg(test)]
mod tests;
mod tokens;

pub use project::Setup;
