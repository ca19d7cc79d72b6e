//! Classes, defined types, nodes, functions, plans and type aliases.

use std::sync::Arc;

use bunraku_base::{Result, Span, Str, str_format};

use super::Parser;
use crate::ast::{Access, Definition, DefinitionKind, Expr, ExprKind, NodeName, Parameter};
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn definition(&mut self) -> Result<ExprKind> {
        let keyword = self.peek();
        let start = self.advance();
        let name = match keyword {
            Kind::Node => Str::new(),
            Kind::Type if self.peek() == Kind::TypeName => {
                self.take_word().trim_start_matches("::").into()
            }
            Kind::Type => return Err(self.unexpected("the capitalized name of a type alias")),
            _ => self.definition_name(start)?,
        };
        let parameters = if matches!(keyword, Kind::Node | Kind::Type) {
            vec![]
        } else {
            self.optional_parameters()?
        };
        let kind = match keyword {
            Kind::Class => DefinitionKind::Class {
                parent: self.parent_class()?,
            },
            Kind::Define => DefinitionKind::DefinedType,
            Kind::Node => DefinitionKind::Node {
                names: self.node_names()?,
            },
            Kind::Function => DefinitionKind::Function {
                returns: self.return_type()?,
            },
            Kind::Plan => DefinitionKind::Plan,
            _ => DefinitionKind::TypeAlias {
                value: self.aliased_type()?,
            },
        };
        let outer = std::mem::replace(&mut self.namespace, name.clone());
        let body = if keyword == Kind::Type {
            Vec::new()
        } else {
            self.block()?
        };
        self.namespace = outer;
        let source = self.source.clone();
        let span = self.since(start);
        let definition = Arc::new(Definition {
            kind,
            name,
            parameters,
            body,
            source,
            span,
        });
        self.definitions.push(definition.clone());
        Ok(ExprKind::Definition(definition))
    }

    fn definition_name(&mut self, keyword: Span) -> Result<Str> {
        if !matches!(self.peek(), Kind::Name | Kind::Word | Kind::TypeName) {
            return Err(self.unexpected("a name"));
        }
        let is_name = self.peek() == Kind::Name;
        let name = self.take_word();
        if !is_name || name.starts_with("::") {
            let error = self.error(
                self.since(keyword),
                format!("'{name}' is not a valid name for a definition"),
            );
            return Err(error.hint(
                "each part starts with a lower-case letter, and holds letters, digits and '_'",
            ));
        }
        Ok(if self.namespace.is_empty() {
            name.into()
        } else {
            str_format!("{}::{name}", self.namespace)
        })
    }

    fn parent_class(&mut self) -> Result<Option<Str>> {
        if !self.eat(Kind::Inherits) {
            return Ok(None);
        }
        match self.peek() {
            Kind::Name | Kind::Word | Kind::TypeName | Kind::Default => {
                Ok(Some(self.take_word().into()))
            }
            Kind::String => Ok(Some(self.take_text())),
            _ => Err(self.unexpected("the name of a class")),
        }
    }

    fn node_names(&mut self) -> Result<Vec<NodeName>> {
        let mut names = vec![self.node_name()?];
        while self.eat(Kind::Comma) && !matches!(self.peek(), Kind::LeftBrace | Kind::Inherits) {
            names.push(self.node_name()?);
        }
        if self.peek() == Kind::Inherits {
            let error = self.error(self.span(), "a node can no longer inherit from another");
            return Err(error.hint("move the shared code to a class, and include it"));
        }
        Ok(names)
    }

    fn node_name(&mut self) -> Result<NodeName> {
        let start = self.span();
        let name = match self.peek() {
            Kind::Regex => return Ok(NodeName::Pattern(self.regex()?)),
            Kind::String => self.take_text(),
            Kind::Default | Kind::Word => self.take_word().into(),
            Kind::Name | Kind::Number => {
                let mut name = Str::from(self.take_word());
                while self.eat(Kind::Dot) {
                    if !matches!(self.peek(), Kind::Name | Kind::Number) {
                        return Err(self
                            .unexpected("the rest of the node's name")
                            .hint("put the name in quotes"));
                    }
                    name = str_format!("{name}.{}", self.take_word());
                }
                name
            }
            Kind::StringStart => {
                return Err(self.error(start, "the name of a node cannot be interpolated"));
            }
            _ => return Err(self.unexpected("the name of a node")),
        };
        if !name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter))
        {
            let error = self.error(start, format!("'{name}' is not a valid name for a node"));
            return Err(
                error.hint("use letters, digits, '_', '-' and '.', or a regular expression")
            );
        }
        Ok(NodeName::Exact(name.to_lowercase()))
    }

    /// What follows a type alias's name. A hash is short for an `Object` type.
    fn aliased_type(&mut self) -> Result<Expr> {
        self.expect(Kind::Assign, "'='")?;
        let start = self.span();
        let named = |name: &str| Expr {
            kind: ExprKind::TypeName(name.into()),
            span: start,
        };
        let head = match self.peek() {
            Kind::LeftBrace => "Object",
            Kind::TypeName if self.peek_at(1) == Kind::LeftBrace => self.take_word(),
            _ => return self.data_type(),
        };
        let mut entries = self.hash_entries()?;
        let is_parent = !matches!(head, "Object" | "TypeSet");
        if is_parent {
            let key = Expr {
                kind: ExprKind::Word("parent".into()),
                span: start,
            };
            entries.push((key, named(head)));
        }
        let target = named(if is_parent { "Object" } else { head });
        let keys = vec![self.node(start, ExprKind::Hash(entries))];
        Ok(self.node(start, ExprKind::Access(Box::new(Access { target, keys }))))
    }

    fn data_type(&mut self) -> Result<Expr> {
        if self.peek() != Kind::TypeName {
            return Err(self.unexpected("a data type"));
        }
        let name = self.operand()?;
        if self.peek() == Kind::LeftBracket {
            self.access(name)
        } else {
            Ok(name)
        }
    }

    pub(super) fn return_type(&mut self) -> Result<Option<Expr>> {
        if !self.eat(Kind::ShiftRight) {
            return Ok(None);
        }
        Ok(Some(self.data_type()?))
    }

    pub(super) fn optional_parameters(&mut self) -> Result<Vec<Parameter>> {
        if self.eat(Kind::LeftParen) || self.eat(Kind::LineParen) {
            return self.parameters(Kind::RightParen, "')'");
        }
        Ok(Vec::new())
    }

    pub(super) fn parameters(&mut self, closing: Kind, name: &str) -> Result<Vec<Parameter>> {
        self.list(closing, name, Self::parameter)
    }

    /// `Type *$name = default`, of which only the name is needed.
    fn parameter(&mut self) -> Result<Parameter> {
        let data_type = if self.peek() == Kind::TypeName {
            Some(self.data_type()?)
        } else {
            None
        };
        let captures_rest = self.eat(Kind::Star);
        let span = self.expect(Kind::Variable, "a parameter")?;
        let name = &self.source.text()[span.range()][1..];
        let starts_well =
            name.starts_with(|first: char| first.is_ascii_lowercase() || first == '_');
        if name.contains(':') || !starts_well {
            let message = format!("'${name}' is not a valid name for a parameter");
            let hint = "start it with a lower-case letter or '_', and leave out '::'";
            return Err(self.error(span, message).hint(hint));
        }
        let default = if self.eat(Kind::Assign) {
            Some(self.expression()?)
        } else {
            None
        };
        Ok(Parameter {
            name: name.into(),
            data_type,
            default,
            captures_rest,
            span,
        })
    }
}
