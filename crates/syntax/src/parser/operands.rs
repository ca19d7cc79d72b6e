//! Literals, collections and conditionals.

use std::sync::Arc;

use bunraku_base::{Regex, Result, names};

use super::Parser;
use crate::ast::{Apply, Case, CaseOption, Expr, ExprKind, If};
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Result<Expr> {
        let start = self.span();
        let kind = match self.peek() {
            Kind::Variable => self.variable()?,
            Kind::String => ExprKind::Str(self.take_text()),
            Kind::Name | Kind::Word => ExprKind::Word(self.take_word().into()),
            Kind::Type if self.peek_at(1) == Kind::LeftParen => {
                ExprKind::Word(self.take_word().into())
            }
            Kind::TypeName => ExprKind::TypeName(self.take_word().into()),
            Kind::Number => self.number()?,
            Kind::Regex => ExprKind::Regex(self.regex()?),
            Kind::StringStart => self.interpolated()?,
            Kind::Heredoc => return self.heredoc(),
            Kind::True | Kind::False => ExprKind::Bool(self.take_word() == "true"),
            Kind::Undef => self.keyword(ExprKind::Undef),
            Kind::Default => self.keyword(ExprKind::Default),
            Kind::ListStart | Kind::LeftBracket => {
                self.advance();
                ExprKind::Array(self.elements(Kind::RightBracket, "']'")?)
            }
            Kind::LeftBrace => ExprKind::Hash(self.hash_entries()?),
            Kind::LeftParen | Kind::LineParen => {
                self.advance();
                let inner = self.assignment()?;
                self.expect(Kind::RightParen, "')'")?;
                ExprKind::Parenthesized(Box::new(inner))
            }
            Kind::If | Kind::Unless => return self.conditional(),
            Kind::Case => self.case()?,
            Kind::Apply => self.apply()?,
            Kind::Class | Kind::Define | Kind::Node | Kind::Function | Kind::Plan | Kind::Type => {
                self.definition()?
            }
            Kind::TemplateText => ExprKind::Render(Box::new(Expr {
                kind: ExprKind::Str(self.take_text()),
                span: start,
            })),
            Kind::RenderStart => {
                self.advance();
                let value = self.expression()?;
                self.expect(Kind::RenderEnd, "'%>'")?;
                ExprKind::Render(Box::new(value))
            }
            Kind::Attr | Kind::Private => {
                let message = format!("'{}' is a reserved word", self.take_word());
                return Err(self.error(start, message).hint("put it in quotes"));
            }
            _ => return Err(self.unexpected("a value")),
        };
        Ok(self.node(start, kind))
    }

    fn keyword(&mut self, meaning: ExprKind) -> ExprKind {
        self.advance();
        meaning
    }

    pub(super) fn regex(&mut self) -> Result<Regex> {
        let span = self.span();
        Regex::new(&self.take_text()).map_err(|error| error.at(self.source.at(span)))
    }

    fn variable(&mut self) -> Result<ExprKind> {
        let span = self.span();
        let written = self.take_word();
        let name = written.strip_prefix('$').unwrap_or(written);
        let has_leading_zero = name != "0" && name.starts_with('0');
        if !has_leading_zero && let Ok(group) = name.parse() {
            return Ok(ExprKind::MatchVariable(group));
        }
        let relative = name.strip_prefix("::").unwrap_or(name);
        let (namespace, last) = names::split_last(relative).unwrap_or(("", relative));
        let starts_low =
            |segment: &str| segment.starts_with(|letter: char| letter.is_ascii_lowercase());
        if (starts_low(last) || last.starts_with('_'))
            && name.bytes().all(|byte| byte != b'-')
            && (namespace.is_empty() || names::segments(namespace).all(starts_low))
        {
            return Ok(ExprKind::Variable(name.into()));
        }
        let error = self.error(
            span,
            format!("'${name}' is not a valid name for a variable"),
        );
        Err(error.hint(
            "start it with a lower-case letter or '_'; in a string, write '\\$' for a dollar sign",
        ))
    }

    fn number(&mut self) -> Result<ExprKind> {
        let span = self.span();
        let text = self.take_word();
        let (digits, radix, noun) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&text[2..], 16, "a hexadecimal number of 64 bits"),
            [b'0', b'0'..=b'9' | b'e' | b'E', ..] => (
                text,
                8,
                "an octal number of 64 bits, though it starts with 0",
            ),
            _ if text.contains(['.', 'e', 'E']) => {
                let number = text.parse().ok().filter(|number: &f64| number.is_finite());
                return number
                    .map(ExprKind::Float)
                    .ok_or_else(|| self.error(span, format!("{text} is too large")));
            }
            _ => (text, 10, "within the limit of 64 bits for an Integer"),
        };
        i64::from_str_radix(digits, radix)
            .map(ExprKind::Int)
            .map_err(|_| {
                self.error(span, format!("{text} is not {noun}"))
                    .hint("put it in quotes if it is text")
            })
    }

    fn interpolated(&mut self) -> Result<ExprKind> {
        self.advance();
        let mut parts = Vec::new();
        while !self.eat(Kind::StringEnd) {
            if self.eat(Kind::InterpolationStart) {
                parts.push(self.assignment()?);
                self.expect(Kind::InterpolationEnd, "'}'")?;
            } else {
                parts.push(self.operand()?);
            }
        }
        Ok(ExprKind::Interpolated(parts))
    }

    fn heredoc(&mut self) -> Result<Expr> {
        let span = self.span();
        let syntax = self.take_text();
        let text = self.operand()?;
        // An expression ends where its last token does. Move that token back to the `@(…)`, or the
        // expressions around the heredoc would reach into its body on the lines below.
        if let Some(last) = self.tokens.get_mut(self.at - 1) {
            last.span = span;
        }
        let kind = if syntax.is_empty() {
            text.kind
        } else {
            ExprKind::Tagged(syntax, Box::new(text))
        };
        Ok(Expr { kind, span })
    }

    /// An element, key or value. Here `type`, `function`, `plan` and `apply` may be plain words.
    fn entry(&mut self) -> Result<Expr> {
        let is_alone = matches!(
            self.peek_at(1),
            Kind::FatArrow | Kind::Comma | Kind::RightBrace | Kind::RightBracket | Kind::RightParen
        );
        if is_alone
            && matches!(
                self.peek(),
                Kind::Type | Kind::Function | Kind::Plan | Kind::Apply
            )
        {
            return Ok(Expr {
                span: self.span(),
                kind: ExprKind::Word(self.take_word().into()),
            });
        }
        self.assignment()
    }

    pub(super) fn hash_entries(&mut self) -> Result<Vec<(Expr, Expr)>> {
        self.advance();
        self.list(Kind::RightBrace, "'}'", |parser| {
            let key = parser.entry()?;
            parser.expect(Kind::FatArrow, "'=>'")?;
            Ok((key, parser.entry()?))
        })
    }

    /// Elements or arguments. A run of `key => value` among them is one hash.
    pub(super) fn elements(&mut self, closing: Kind, name: &str) -> Result<Vec<Expr>> {
        let items = self.list(closing, name, |parser| {
            let first = parser.entry()?;
            let value = if parser.eat(Kind::FatArrow) {
                Some(parser.entry()?)
            } else {
                None
            };
            Ok((first, value))
        })?;
        let mut elements: Vec<Expr> = Vec::with_capacity(items.len());
        let mut in_run = false;
        for (first, value) in items {
            let was_in_run = std::mem::replace(&mut in_run, value.is_some());
            let Some(value) = value else {
                elements.push(first);
                continue;
            };
            if was_in_run
                && let Some(hash) = elements.last_mut()
                && let ExprKind::Hash(entries) = &mut hash.kind
            {
                hash.span = hash.span.to(value.span);
                entries.push((first, value));
            } else {
                elements.push(Expr {
                    span: first.span.to(value.span),
                    kind: ExprKind::Hash(vec![(first, value)]),
                });
            }
        }
        Ok(elements)
    }

    fn conditional(&mut self) -> Result<Expr> {
        let is_unless = self.peek() == Kind::Unless;
        let start = self.advance();
        let test = self.expression()?;
        let then = self.block()?;
        let otherwise = if self.peek() == Kind::Elsif && !is_unless {
            vec![self.nested(Self::conditional)?]
        } else if !self.eat(Kind::Else) {
            Vec::new()
        } else if self.peek() == Kind::If {
            return Err(self.unexpected("'{'").hint("write 'elsif'"));
        } else {
            self.block()?
        };
        let branch = If {
            test,
            is_unless,
            then,
            otherwise,
        };
        Ok(self.node(start, ExprKind::If(Box::new(branch))))
    }

    fn case(&mut self) -> Result<ExprKind> {
        self.advance();
        let test = self.expression()?;
        self.expect(Kind::LeftBrace, "'{'")?;
        let mut options = Vec::new();
        while options.is_empty() || !self.eat(Kind::RightBrace) {
            let mut values = vec![self.expression()?];
            while self.eat(Kind::Comma) {
                values.push(self.expression()?);
            }
            self.expect(Kind::Colon, "':'")?;
            options.push(CaseOption {
                values,
                body: self.block()?,
            });
        }
        Ok(ExprKind::Case(Box::new(Case { test, options })))
    }

    fn apply(&mut self) -> Result<ExprKind> {
        self.advance();
        self.expect(Kind::LeftParen, "'('")?;
        let arguments = self.elements(Kind::RightParen, "')'")?;
        // The block is compiled on its own, so what it defines is not part of the plan's file.
        let outer_namespace = std::mem::take(&mut self.namespace);
        let outer_definitions = std::mem::take(&mut self.definitions);
        let body = self.block()?;
        self.namespace = outer_namespace;
        let definitions = std::mem::replace(&mut self.definitions, outer_definitions);
        Ok(ExprKind::Apply(Arc::new(Apply {
            arguments,
            body,
            definitions,
        })))
    }
}
