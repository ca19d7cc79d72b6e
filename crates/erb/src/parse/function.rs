//! The file of a function: libraries, and then signatures and methods in `create_function`.
//!
//! Ruby may run the file anew for each compile. In this form that has no effect, and the function
//! has no state of its own, so each call may run here or in Ruby.

use bunraku_value::Value;

use super::{Parsed, Parser};
use crate::ast::{Node, Program};
use crate::methods::LIBRARIES;
use crate::scan::{INSERT_MARK, Script, TEXT_MARK};

const DECLARATIONS: [&str; 4] = ["dispatch", "argument_mismatch", "local_types", "private"];
/// Ruby or Puppet calls these by itself.
const HOOKS: [&str; 4] = ["initialize", "call", "send", "run_dispatch"];

pub(crate) fn function(text: &str) -> Parsed<Program> {
    let (program, ()) = plugin(text, |parser| parser.create_function())?;
    Ok(program)
}

/// `definition` reads what stands after the libraries.
pub(super) fn plugin<T>(
    text: &str,
    definition: impl FnOnce(&mut Parser<'_>) -> Parsed<T>,
) -> Parsed<(Program, T)> {
    let script = Script {
        code: text.into(),
        texts: Vec::new(),
    };
    let mut parser = Parser {
        is_function: true,
        ..Parser::new(&script)
    };
    if text.contains([TEXT_MARK, INSERT_MARK, '\0']) {
        return parser.refuse("control characters");
    }
    let mut first_lines = text.lines().take(2).map(str::to_lowercase);
    if first_lines.any(|line| line.contains("coding") && !line.contains("utf-8")) {
        return parser.refuse("another encoding");
    }
    parser.libraries()?;
    let found = definition(&mut parser)?;
    parser.skip_lines();
    if !parser.rest.is_empty() {
        return parser.unexpected();
    }
    if let Some(name) = parser.instance_variables.first() {
        return parser.refuse(format_args!("@{name}, which keeps state"));
    }
    let program = Program {
        freezes_strings: text.to_lowercase().contains("frozen"),
        ..parser.into_program(Node::NIL)
    };
    Ok((program, found))
}

/// Whether it is a call such as `param 'String', :name`, or a block of those.
fn only_declares(node: &Node) -> bool {
    match node {
        Node::Literal(_) => true,
        Node::Sequence(all) => all.iter().all(only_declares),
        Node::Call(call) => {
            let name = call.name.as_str();
            let is_declaration =
                DECLARATIONS.contains(&name) || name.ends_with("param") || name.ends_with("type");
            is_declaration
                && call.receiver.is_none()
                && call.arguments.iter().all(only_declares)
                && call.block.iter().all(|block| only_declares(&block.body))
        }
        _ => false,
    }
}

impl Parser<'_> {
    fn libraries(&mut self) -> Parsed<()> {
        self.skip_lines();
        while self.eat_word("require") {
            match self.expression()? {
                Node::Literal(Value::Str(name)) if LIBRARIES.contains(&name.as_str()) => {}
                _ => return self.refuse("a library"),
            }
            self.skip_lines();
        }
        Ok(())
    }

    fn create_function(&mut self) -> Parsed<()> {
        self.expect("Puppet::Functions.create_function(")?;
        self.eat(":");
        self.skip_blanks();
        if self.take_word().is_empty() && !matches!(self.literal()?, Node::Literal(_)) {
            return self.unexpected();
        }
        self.expect(")")?;
        self.expect_word("do")?;
        loop {
            while self.eat(";") || self.eat("\n") {}
            if self.eat_word("end") {
                return Ok(());
            }
            self.function_member()?;
        }
    }

    fn function_member(&mut self) -> Parsed<()> {
        let is_plain = if self.eat_word("def") {
            let is_hook = HOOKS.contains(&self.next_word());
            self.definition()?;
            !is_hook
        } else {
            self.allow_command();
            DECLARATIONS.contains(&self.next_word()) && only_declares(&self.expression()?)
        };
        if is_plain && self.sees_end() {
            Ok(())
        } else {
            self.unexpected()
        }
    }

    /// The body of a `def` or a `begin`.
    pub(super) fn statements_with_rescue(&mut self) -> Parsed {
        let body = self.statements()?;
        if !self.is_function || self.next_word() != "rescue" {
            return Ok(body);
        }
        while self.eat_word("rescue") {
            if !self.sees("=>") && !self.sees_end() {
                self.separated(|this| this.nested(|this| this.chain(false)))?;
            }
            if self.eat("=>") {
                self.assigned_variable()?;
            }
            self.branch()?;
        }
        Ok(Node::Rescued(body.into()))
    }
}
