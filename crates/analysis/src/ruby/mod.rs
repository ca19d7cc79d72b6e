//! Reads what a plugin declares from its Ruby text, without running it.
//!
//! This is no full parser. The `lexer` makes tokens, an [`Outline`] says what nests in what, and
//! `calls` reads the statements that are calls with literal arguments.

mod calls;
mod lexer;
mod outline;
mod resource_type;

pub(crate) use calls::Call;
pub(crate) use lexer::{Kind, is_keyword, tokens};
pub(crate) use outline::{Group, Node, Outline};
pub(crate) use resource_type::PluginType;
