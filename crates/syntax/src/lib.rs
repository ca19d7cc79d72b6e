//! Turns the text of a manifest or an EPP template into a tree. It knows nothing of values,
//! modules or evaluation.
//!
//! There are three steps, and each stops at its first error. The `lexer` makes tokens, the `parser`
//! builds the [`ast`] from them, and `validate` checks the rules that the grammar cannot state.

pub mod ast;
mod embedded;
mod lexer;
mod parser;
mod token;
mod validate;
mod walk;

use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Source};

pub use embedded::check_embedded_text;
pub use validate::check_module_file;

use crate::ast::{Program, Template};

/// How deep expressions may nest, and how long a chain of operators may be.
pub const NESTING_LIMIT: usize = 2_000;

/// What the `strict` setting makes of doubtful code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strictness {
    Off,
    Warning,
    #[default]
    Error,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub strict: Strictness,
    /// Makes `plan` and `apply` keywords.
    pub tasks: bool,
}

/// A tree that passed validation.
#[derive(Debug)]
pub struct Parsed<T> {
    pub tree: T,
    pub warnings: Vec<Diagnostic>,
}

/// Parses and validates a `.pp` file.
pub fn parse_manifest(source: &Arc<Source>, options: Options) -> Result<Parsed<Program>> {
    let mut lexed = lexer::lex(source, lexer::Start::Code, options)?;
    let mut warnings = std::mem::take(&mut lexed.warnings);
    if let Err(warning) = source.check_line_ends() {
        warnings.push(warning);
    }
    let tree = parser::Parser::new(source, lexed).program()?;
    warnings.extend(validate::program(&tree, options)?);
    Ok(Parsed { tree, warnings })
}

/// Parses and validates an EPP template.
pub fn parse_template(source: &Arc<Source>, options: Options) -> Result<Parsed<Template>> {
    let mut lexed = lexer::lex(source, lexer::Start::Text, options)?;
    let mut warnings = std::mem::take(&mut lexed.warnings);
    let tree = parser::Parser::new(source, lexed).template()?;
    warnings.extend(validate::template(&tree, options)?);
    Ok(Parsed { tree, warnings })
}

/// Parses a parameter list in parentheses, such as `(String $text, Integer *$rest)`.
pub fn parse_parameters(source: &Arc<Source>) -> Result<Vec<ast::Parameter>> {
    let lexed = lexer::lex(source, lexer::Start::Code, Options::default())?;
    parser::Parser::new(source, lexed).lone_parameters()
}
