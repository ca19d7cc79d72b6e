//! Operators, by precedence.

use std::sync::Arc;

use bunraku_base::{Result, Span, Str};

use super::Parser;
use crate::NESTING_LIMIT;
use crate::ast::{Access, Arrow, Call, Expr, ExprKind, Lambda, Operands, Operator, Selector};
use crate::token::Kind;

/// How tightly `?` binds, on the scale of [`binary_operator`].
const SELECTOR_POWER: u8 = 3;

/// A binary operator, and how tightly it binds. All associate to the left.
fn binary_operator(kind: Kind) -> Option<(Operator, u8)> {
    Some(match kind {
        Kind::Or => (Operator::Or, 1),
        Kind::And => (Operator::And, 2),
        Kind::Less => (Operator::Less, 4),
        Kind::LessEqual => (Operator::LessEqual, 4),
        Kind::Greater => (Operator::Greater, 4),
        Kind::GreaterEqual => (Operator::GreaterEqual, 4),
        Kind::Equal => (Operator::Equal, 5),
        Kind::NotEqual => (Operator::NotEqual, 5),
        Kind::ShiftLeft => (Operator::ShiftLeft, 6),
        Kind::ShiftRight => (Operator::ShiftRight, 6),
        Kind::Plus => (Operator::Add, 7),
        Kind::Minus => (Operator::Subtract, 7),
        Kind::Star => (Operator::Multiply, 8),
        Kind::Slash => (Operator::Divide, 8),
        Kind::Percent => (Operator::Modulo, 8),
        Kind::Match => (Operator::Match, 9),
        Kind::NotMatch => (Operator::NotMatch, 9),
        Kind::In => (Operator::In, 10),
        _ => return None,
    })
}

fn operands(left: Expr, operator: Span, right: Expr) -> Box<Operands> {
    Box::new(Operands {
        left,
        right,
        operator,
    })
}

impl Parser<'_> {
    /// The loosest level: assignments, arrows and resources are allowed.
    pub(super) fn assignment(&mut self) -> Result<Expr> {
        let left = self.relationship()?;
        match self.peek() {
            Kind::Assign => {
                let operator = self.advance();
                let right = self.nested(Self::assignment)?;
                Ok(self.node(left.span, ExprKind::Assign(operands(left, operator, right))))
            }
            Kind::PlusAssign | Kind::MinusAssign => {
                let message = format!(
                    "'{}' is no longer part of the language",
                    &self.source.text()[self.span().range()]
                );
                Err(self
                    .error(self.span(), message)
                    .hint("assign the result to a new variable"))
            }
            _ => Ok(left),
        }
    }

    fn relationship(&mut self) -> Result<Expr> {
        let outer = self.depth;
        let mut left = self.resource()?;
        while let kind @ (Kind::Before | Kind::Notifies | Kind::Requires | Kind::Subscribes) =
            self.peek()
        {
            let arrow = Arrow {
                points_left: matches!(kind, Kind::Requires | Kind::Subscribes),
                refreshes: matches!(kind, Kind::Notifies | Kind::Subscribes),
            };
            self.deepen()?;
            let operator = self.advance();
            let right = self.resource()?;
            let pair = operands(left, operator, right);
            left = self.node(pair.left.span, ExprKind::Relationship(arrow, pair));
        }
        self.depth = outer;
        Ok(left)
    }

    /// A value. A `{` after it is left for the caller.
    pub(super) fn expression(&mut self) -> Result<Expr> {
        // Most values are one token, and need not pass through every level of precedence.
        let is_single = matches!(
            self.peek(),
            Kind::Variable | Kind::String | Kind::Name | Kind::Undef | Kind::True | Kind::False
        ) && matches!(
            self.peek_at(1),
            Kind::Comma | Kind::FatArrow | Kind::RightBrace | Kind::RightBracket | Kind::RightParen
        );
        if is_single && self.depth < NESTING_LIMIT {
            self.operand()
        } else {
            self.nested(|parser| parser.binary(0))
        }
    }

    /// Reads operators for as long as they bind at least as tightly as `weakest`.
    fn binary(&mut self, weakest: u8) -> Result<Expr> {
        let mut left = self.unary()?;
        loop {
            if self.peek() == Kind::Question && SELECTOR_POWER >= weakest {
                self.deepen()?;
                let selector = self.selector(left)?;
                left = self.postfix(selector)?;
                continue;
            }
            let Some((kind, power)) =
                binary_operator(self.peek()).filter(|&(_, power)| power >= weakest)
            else {
                return Ok(left);
            };
            self.deepen()?;
            let operator = self.advance();
            let right = self.nested(|parser| parser.binary(power + 1))?;
            let pair = operands(left, operator, right);
            left = self.node(pair.left.span, ExprKind::Binary(kind, pair));
        }
    }

    fn selector(&mut self, test: Expr) -> Result<Expr> {
        self.advance();
        let option = |parser: &mut Self| {
            let value = parser.expression()?;
            parser.expect(Kind::FatArrow, "'=>'")?;
            Ok((value, parser.expression()?))
        };
        let options = if !self.eat(Kind::LeftBrace) {
            vec![option(self)?]
        } else if self.peek() == Kind::RightBrace {
            return Err(self.unexpected("at least one option"));
        } else {
            self.list(Kind::RightBrace, "'}'", option)?
        };
        Ok(self.node(
            test.span,
            ExprKind::Selector(Box::new(Selector { test, options })),
        ))
    }

    fn unary(&mut self) -> Result<Expr> {
        let wrap = match self.peek() {
            Kind::Not => ExprKind::Not,
            Kind::Minus => ExprKind::Negate,
            Kind::Star => ExprKind::Splat,
            _ => {
                let operand = self.operand()?;
                return self.postfix(operand);
            }
        };
        let start = self.advance();
        let operand = self.nested(Self::unary)?;
        Ok(self.node(start, wrap(Box::new(operand))))
    }

    fn postfix(&mut self, mut left: Expr) -> Result<Expr> {
        loop {
            left = match self.peek() {
                Kind::LeftBracket => self.access(left)?,
                Kind::Dot => self.method_call(left)?,
                Kind::LeftParen => self.call(left)?,
                Kind::CollectStart | Kind::ExportedStart => self.collector(left)?,
                _ => return Ok(left),
            };
            self.deepen()?;
        }
    }

    pub(super) fn access(&mut self, target: Expr) -> Result<Expr> {
        self.advance();
        if self.peek() == Kind::RightBracket {
            return Err(self.unexpected("an index or key"));
        }
        let keys = self.elements(Kind::RightBracket, "']'")?;
        Ok(self.node(
            target.span,
            ExprKind::Access(Box::new(Access { target, keys })),
        ))
    }

    fn method_call(&mut self, receiver: Expr) -> Result<Expr> {
        self.advance();
        if !matches!(self.peek(), Kind::Name | Kind::Type) {
            return Err(self.unexpected("the name of a function"));
        }
        let focus = self.span();
        let name = self.take_word();
        self.finish_call(receiver.span, name, focus, Some(receiver))
    }

    fn call(&mut self, callee: Expr) -> Result<Expr> {
        let is_type = |expr: &Expr| matches!(expr.kind, ExprKind::TypeName(_));
        match &callee.kind {
            ExprKind::Word(name) => self.finish_call(callee.span, name, callee.span, None),
            ExprKind::Access(access) if is_type(&access.target) => {
                self.finish_call(callee.span, "new", callee.span, Some(callee))
            }
            _ if is_type(&callee) => {
                self.finish_call(callee.span, "new", callee.span, Some(callee))
            }
            _ => Err(self.error(
                callee.span,
                "only a function's name or a data type can be called",
            )),
        }
    }

    /// Reads the arguments and the lambda that follow a function's name.
    fn finish_call(
        &mut self,
        start: Span,
        name: &str,
        focus: Span,
        receiver: Option<Expr>,
    ) -> Result<Expr> {
        let mut arguments = if self.eat(Kind::LeftParen) {
            self.elements(Kind::RightParen, "')'")?
        } else {
            vec![]
        };
        let has_receiver = receiver.is_some();
        if let Some(receiver) = receiver {
            arguments.insert(0, receiver);
        }
        let lambda = if self.peek() == Kind::Pipe {
            Some(Arc::new(self.lambda()?))
        } else {
            None
        };
        let name = Str::from(name.strip_prefix("::").unwrap_or(name));
        let call = Call {
            name,
            arguments,
            has_receiver,
            lambda,
            is_value_unused: false,
            focus,
        };
        Ok(self.node(start, ExprKind::Call(Box::new(call))))
    }

    fn lambda(&mut self) -> Result<Lambda> {
        let start = self.advance();
        let parameters = self.parameters(Kind::Pipe, "'|'")?;
        let returns = self.return_type()?;
        let body = self.block()?;
        Ok(Lambda {
            parameters,
            returns,
            body,
            span: self.since(start),
        })
    }
}
