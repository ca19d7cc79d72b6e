//! Resource declarations, defaults, overrides and collectors.

use bunraku_base::{Result, Span, Str};

use super::{Parser, STATEMENT_CALLS};
use crate::ast::{
    Amendment, Attribute, Collect, Expr, ExprKind, Form, ResourceBody, ResourceDeclaration,
};
use crate::token::Kind;

impl Parser<'_> {
    /// A value, and the braces after it that make it a declaration, a default or an override.
    pub(super) fn resource(&mut self) -> Result<Expr> {
        let start = self.span();
        let form = if self.eat(Kind::At) {
            Form::Virtual
        } else if self.eat(Kind::AtAt) {
            Form::Exported
        } else {
            Form::Regular
        };
        let head = if self.peek() == Kind::Class && self.peek_at(1) == Kind::LeftBrace {
            if form != Form::Regular {
                return Err(self.error(
                    start.to(self.span()),
                    "a class cannot be virtual or exported",
                ));
            }
            Expr {
                span: self.span(),
                kind: ExprKind::Word(self.take_word().into()),
            }
        } else {
            self.expression()?
        };
        if form == Form::Regular && self.peek() != Kind::LeftBrace {
            return Ok(head);
        }
        self.expect(Kind::LeftBrace, "'{'")?;
        self.nested(|parser| {
            if parser.peek() != Kind::RightBrace && !parser.at_attribute() {
                parser.declaration(start, form, head)
            } else if form == Form::Regular {
                parser.amendment(head)
            } else {
                Err(parser.error(
                    start,
                    "only a resource with a title can be virtual or exported",
                ))
            }
        })
    }

    fn at_attribute(&self) -> bool {
        (self.peek().is_name_like() || self.peek() == Kind::Star)
            && matches!(self.peek_at(1), Kind::FatArrow | Kind::PlusArrow)
    }

    fn declaration(&mut self, start: Span, form: Form, resource_type: Expr) -> Result<Expr> {
        let mut bodies = Vec::new();
        loop {
            let title = self.expression()?;
            self.expect(Kind::Colon, "':' after the title")?;
            bodies.push(ResourceBody {
                title,
                attributes: self.attributes()?,
            });
            if !self.eat(Kind::Semicolon) || self.peek() == Kind::RightBrace {
                break;
            }
        }
        self.expect(Kind::RightBrace, "',', ';' or '}'")?;
        let declaration = ResourceDeclaration {
            form,
            resource_type,
            bodies,
        };
        Ok(self.node(start, ExprKind::Resource(Box::new(declaration))))
    }

    /// Attributes without a title: defaults for a type, or an override for a reference.
    fn amendment(&mut self, target: Expr) -> Result<Expr> {
        let start = target.span;
        let attributes = self.attributes()?;
        self.expect(Kind::RightBrace, "',' or '}'")?;
        let wrap = match &target.kind {
            ExprKind::TypeName(_) => ExprKind::Defaults,
            ExprKind::Access(_) => ExprKind::Override,
            // `notice { a => 1 }` is a call with a hash.
            ExprKind::Word(name) if STATEMENT_CALLS.contains(&name.as_str()) => {
                let key = |name: Option<Str>, span| Expr {
                    kind: ExprKind::Str(name.unwrap_or_default()),
                    span,
                };
                let entries = attributes
                    .into_iter()
                    .map(|entry| (key(entry.name, entry.span), entry.value))
                    .collect();
                let hash = self.node(start, ExprKind::Hash(entries));
                return Ok(self.bare_call(name.clone(), start, vec![hash]));
            }
            ExprKind::Word(name) => {
                let error = self.error(start, format!("this '{name}' resource has no title"));
                return Err(error.hint(
                    "put a title and ':' after '{', or capitalize the type to set defaults",
                ));
            }
            _ => {
                return Err(self.error(
                    start,
                    "only a resource type or a reference can be followed by attributes",
                ));
            }
        };
        Ok(self.node(start, wrap(Box::new(Amendment { target, attributes }))))
    }

    fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        // Puppet's grammar lets a comma stand before the first attribute.
        self.eat(Kind::Comma);
        while !matches!(self.peek(), Kind::RightBrace | Kind::Semicolon) {
            if !self.peek().is_name_like() && self.peek() != Kind::Star {
                return Err(self.unexpected("the name of an attribute"));
            }
            let span = self.span();
            let name = match self.take_word() {
                "*" => None,
                name => Some(Str::from(name)),
            };
            let appends = name.is_some() && self.eat(Kind::PlusArrow);
            if !appends {
                self.expect(Kind::FatArrow, "'=>'")?;
            }
            attributes.push(Attribute {
                name,
                appends,
                value: self.expression()?,
                span,
            });
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        Ok(attributes)
    }

    pub(super) fn collector(&mut self, head: Expr) -> Result<Expr> {
        let ExprKind::TypeName(type_name) = head.kind else {
            return Err(self.error(
                head.span,
                "a collector starts with the capitalized name of a resource type",
            ));
        };
        let exported = self.peek() == Kind::ExportedStart;
        let (closing, name) = if exported {
            (Kind::ExportedEnd, "'|>>'")
        } else {
            (Kind::CollectEnd, "'|>'")
        };
        self.advance();
        let query = if self.peek() == closing {
            None
        } else {
            Some(self.expression()?)
        };
        self.expect(closing, name)?;
        let mut attributes = Vec::new();
        if self.eat(Kind::LeftBrace) {
            attributes = self.attributes()?;
            self.expect(Kind::RightBrace, "',' or '}'")?;
        }
        let collect = Collect {
            type_name,
            exported,
            query,
            attributes,
        };
        Ok(self.node(head.span, ExprKind::Collect(Box::new(collect))))
    }
}
