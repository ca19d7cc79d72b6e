//! Reads code without running it. Knows nothing of nodes, facts or the terminal, and runs no plugin.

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
