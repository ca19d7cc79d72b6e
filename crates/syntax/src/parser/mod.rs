//! A recursive-descent parser over the lexer's tokens.
//!
//! This file has statements, blocks and the cursor on the tokens. From there, `expressions` works
//! down through the operators to `operands`. `resources` and `definitions` read the larger forms.

mod definitions;
mod expressions;
mod operands;
mod resources;

use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Source, Span, Str, with_stack};

use crate::NESTING_LIMIT;
use crate::ast::{Call, Definition, Expr, ExprKind, Parameter, Program, Template};
use crate::lexer::Lexed;
use crate::token::{Kind, Token};

/// The functions that a statement may call without parentheses.
const STATEMENT_CALLS: [&str; 14] = [
    "include", "require", "contain", "realize", "tag", "debug", "info", "notice", "warning", "err",
    "fail", "break", "next", "return",
];

pub struct Parser<'s> {
    source: &'s Arc<Source>,
    tokens: Vec<Token>,
    /// The index of the next token.
    at: usize,
    /// How deep the tree is at this point, counted against [`NESTING_LIMIT`].
    depth: usize,
    comments: Vec<Span>,
    definitions: Vec<Arc<Definition>>,
    /// The class whose body is being read.
    namespace: Str,
}

impl<'s> Parser<'s> {
    pub fn new(source: &'s Arc<Source>, lexed: Lexed) -> Self {
        Self {
            source,
            tokens: lexed.tokens,
            at: 0,
            depth: 0,
            comments: lexed.comments,
            definitions: Vec::new(),
            namespace: Str::new(),
        }
    }

    pub fn program(mut self) -> Result<Program> {
        let body = self.statements()?;
        self.expect(Kind::End, "a statement")?;
        self.definitions
            .sort_by_key(|definition| definition.span.start);
        Ok(Program {
            source: self.source.clone(),
            body,
            definitions: self.definitions,
            comments: self.comments,
        })
    }

    pub fn template(mut self) -> Result<Template> {
        let parameters = if self.eat(Kind::Pipe) {
            Some(self.parameters(Kind::Pipe, "'|'")?)
        } else {
            None
        };
        let body = self.statements()?;
        self.expect(Kind::End, "a statement")?;
        Ok(Template {
            source: self.source.clone(),
            parameters,
            body,
        })
    }

    /// A parameter list in parentheses, with nothing after it.
    pub fn lone_parameters(mut self) -> Result<Vec<Parameter>> {
        let parameters = self.optional_parameters()?;
        self.expect(Kind::End, "nothing more")?;
        Ok(parameters)
    }

    fn statements(&mut self) -> Result<Vec<Expr>> {
        let mut statements = Vec::new();
        while !self.at_end_of_block() {
            mark_last_value_unused(&mut statements);
            statements.push(self.statement()?);
            if self.eat(Kind::Semicolon) && self.at_end_of_block() {
                return Err(self.unexpected("a statement after ';'"));
            }
        }
        Ok(statements)
    }

    fn at_end_of_block(&self) -> bool {
        matches!(self.peek(), Kind::End | Kind::RightBrace)
    }

    fn statement(&mut self) -> Result<Expr> {
        let first = self.assignment()?;
        let ExprKind::Word(name) = &first.kind else {
            return Ok(first);
        };
        if self.at_end_of_block() || self.peek() == Kind::Semicolon {
            return Ok(first);
        }
        if name == "import" {
            let error = self.error(first.span, "'import' is no longer part of the language");
            return Err(
                error.hint("put the files in the folder of the main manifest, or in a module")
            );
        }
        if !STATEMENT_CALLS.contains(&name.as_str()) {
            return Ok(first);
        }
        let mut arguments = vec![self.assignment()?];
        while self.eat(Kind::Comma) {
            arguments.push(self.assignment()?);
        }
        Ok(self.bare_call(name.clone(), first.span, arguments))
    }

    /// A call without parentheses, such as `include a, b`.
    fn bare_call(&self, name: Str, focus: Span, arguments: Vec<Expr>) -> Expr {
        let call = Call {
            name,
            arguments,
            has_receiver: false,
            lambda: None,
            is_value_unused: false,
            focus,
        };
        self.node(focus, ExprKind::Call(Box::new(call)))
    }

    fn block(&mut self) -> Result<Vec<Expr>> {
        let opening = self.expect(Kind::LeftBrace, "'{'")?;
        let body = self.statements()?;
        self.expect(Kind::RightBrace, "'}'")
            .map_err(|error| error.related(self.source.at(opening), "this block is still open"))?;
        Ok(body)
    }

    /// Reads items with commas between, and perhaps one after, and then the token `closing`, which
    /// errors call `name`.
    fn list<T>(
        &mut self,
        closing: Kind,
        name: &str,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            items.push(item(self)?);
            if !self.eat(Kind::Comma) && self.peek() != closing {
                return Err(self.unexpected(&format!("',' or {name}")));
            }
        }
        Ok(items)
    }

    /// Runs one level of recursion, and counts it.
    fn nested<T>(&mut self, level: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.depth;
        self.deepen()?;
        let result = with_stack(|| level(self));
        self.depth = outer;
        result
    }

    /// Counts one more level of the tree. A chain of operators is read in a loop, but each one
    /// deepens the tree, over which later passes recurse.
    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > NESTING_LIMIT {
            return Err(self.error(
                self.span(),
                format!("this code nests deeper than the limit of {NESTING_LIMIT}"),
            ));
        }
        Ok(())
    }

    fn peek(&self) -> Kind {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> Kind {
        self.tokens
            .get(self.at + ahead)
            .map_or(Kind::End, |token| token.kind)
    }

    fn span(&self) -> Span {
        self.tokens
            .get(self.at)
            .or(self.tokens.last())
            .map_or_else(Span::default, |token| token.span)
    }

    fn advance(&mut self) -> Span {
        let span = self.span();
        self.at += 1;
        span
    }

    /// Steps over a token, and gives it as written.
    fn take_word(&mut self) -> &'s str {
        let span = self.advance();
        &self.source.text()[span.range()]
    }

    /// Steps over a string or regular expression, and gives its meaning.
    fn take_text(&mut self) -> Str {
        self.at += 1;
        self.tokens
            .get_mut(self.at - 1)
            .map(|token| std::mem::take(&mut token.text))
            .unwrap_or_default()
    }

    /// Steps over the next token if it is of this kind.
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.peek() == kind;
        if found {
            self.at += 1;
        }
        found
    }

    fn expect(&mut self, kind: Kind, wanted: &str) -> Result<Span> {
        if self.peek() == kind {
            Ok(self.advance())
        } else {
            Err(self.unexpected(wanted))
        }
    }

    /// From `start` to the last token that was read.
    fn since(&self, start: Span) -> Span {
        self.tokens
            .get(self.at.saturating_sub(1))
            .map_or(start, |last| start.to(last.span))
    }

    /// An expression that reaches from `start` to the last token that was read.
    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr {
            kind,
            span: self.since(start),
        }
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.source.at(span))
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let found = match self.peek() {
            Kind::End => "the end of the input".into(),
            Kind::String | Kind::StringStart => "a string".into(),
            Kind::TemplateText => "template text".into(),
            _ => {
                let written = &self.source.text()[self.span().range()];
                format!("'{written:.40}'")
            }
        };
        let error = self.error(
            self.span(),
            format!("syntax error: expected {wanted}, found {found}"),
        );
        match self.peek() {
            Kind::ListStart => error.hint("an index must follow its value without a space"),
            Kind::Pipe if self.peek_at(1) == Kind::Pipe => {
                error.hint("the logical operators are 'and' and 'or'")
            }
            Kind::Comma if wanted == "a value" => {
                error.hint("a call needs parentheses, and a list brackets")
            }
            _ => error,
        }
    }
}

/// Marks the calls that would give the value of these statements.
fn mark_last_value_unused(statements: &mut [Expr]) {
    with_stack(|| match statements.last_mut().map(|last| &mut last.kind) {
        Some(ExprKind::Call(call)) => {
            call.is_value_unused = true;
            if call.name == "each"
                && let Some(lambda) = call.lambda.as_mut().and_then(Arc::get_mut)
                && lambda.returns.is_none()
            {
                mark_last_value_unused(&mut lambda.body);
            }
        }
        Some(ExprKind::If(branch)) => {
            mark_last_value_unused(&mut branch.then);
            mark_last_value_unused(&mut branch.otherwise);
        }
        Some(ExprKind::Case(case)) => {
            for option in &mut case.options {
                mark_last_value_unused(&mut option.body);
            }
        }
        _ => {}
    });
}
