//! Evaluates the parser's tree as it is.
//!
//! [`Compiler::evaluate`] takes the plain expressions itself, and hands each other kind to the
//! module of its name. `parameters` binds arguments for whatever has parameters, and `cursor` knows
//! which file is running.

mod access;
mod calls;
mod conditionals;
mod cursor;
mod declarations;
mod operators;
mod parameters;

use std::io::Write;

use bunraku_base::{Diagnostic, OrderedMap, Result, Str, error, with_stack};
use bunraku_syntax::ast::{Expr, ExprKind};
use bunraku_value::{Hash, Value, size};

pub(crate) use cursor::{Cursor, Guard};
pub use parameters::Arity;
pub(crate) use parameters::{accepts_by_name, check_names, check_result};

use crate::{Compiler, Flow, Unwind, phrases};

impl Compiler {
    /// The value of the last statement.
    pub(crate) fn block(&mut self, statements: &[Expr]) -> Flow<Value> {
        let mut last = Value::Undef;
        for statement in statements {
            last = self.evaluate(statement)?;
        }
        Ok(last)
    }

    /// The commonest expressions are taken here, since they need no check of the stack.
    pub(crate) fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        let result = match &expr.kind {
            ExprKind::Str(text) | ExprKind::Word(text) => return Ok(Value::Str(text.clone())),
            ExprKind::Variable(name) => match self.scopes.variable(name) {
                Some(value) => return Ok(value),
                None => return Ok(self.unset_variable(name, Some(self.cursor.at(expr.span)))?),
            },
            ExprKind::Undef => return Ok(Value::Undef),
            ExprKind::Bool(flag) => return Ok(Value::Bool(*flag)),
            _ => with_stack(|| self.evaluate_compound(expr)),
        };
        result.map_err(|unwind| match unwind.at(self.cursor.at(expr.focus())) {
            Unwind::Error(error) => phrases::in_expression(error, expr).into(),
            exit => exit,
        })
    }

    fn evaluate_compound(&mut self, expr: &Expr) -> Flow<Value> {
        Ok(match &expr.kind {
            ExprKind::Str(_)
            | ExprKind::Word(_)
            | ExprKind::Variable(_)
            | ExprKind::Undef
            | ExprKind::Bool(_) => self.evaluate(expr)?,
            ExprKind::Definition(_) => Value::Undef,
            ExprKind::Default => Value::Default,
            ExprKind::Int(number) => Value::Int(*number),
            ExprKind::Float(number) => Value::Float(*number),
            ExprKind::Regex(regex) => Value::Regexp(regex.clone()),
            ExprKind::TypeName(name) => Value::Type(self.named_type(name)?),
            ExprKind::MatchVariable(group) => self.scopes.match_variable(*group),
            ExprKind::Interpolated(parts) => self.interpolate(parts)?,
            ExprKind::Tagged(syntax, text) => self.tagged_heredoc(syntax, text)?,
            ExprKind::Array(elements) => size::checked(self.unfold(elements)?.into())?,
            ExprKind::Hash(entries) => size::checked(self.hash(entries)?.into())?,
            ExprKind::Parenthesized(inner) => self.evaluate(inner)?,
            ExprKind::Not(inner) => Value::Bool(!self.evaluate(inner)?.is_truthy()),
            ExprKind::Negate(inner) => self.negate(inner)?,
            ExprKind::Splat(inner) => self.splat(inner)?,
            ExprKind::Binary(operator, operands) => self.binary(*operator, operands)?,
            ExprKind::Assign(operands) => self.assignment(operands)?,
            ExprKind::Relationship(arrow, operands) => self.relationship(*arrow, operands)?,
            ExprKind::Access(access) => self.access(access)?,
            ExprKind::Call(call) => self.call_expression(call)?,
            ExprKind::If(branch) => self.with_own_matches(|this| this.branch(branch))?,
            ExprKind::Case(case) => self.with_own_matches(|this| this.case(case))?,
            ExprKind::Selector(selector) => {
                self.with_own_matches(|this| this.selector(selector))?
            }
            ExprKind::Resource(declaration) => self.declaration(declaration, expr.span)?,
            ExprKind::Defaults(defaults) => self.defaults(defaults)?,
            ExprKind::Override(amendment) => self.amendment(amendment, expr.span)?,
            ExprKind::Collect(collect) => self.collect(collect, expr.span)?,
            ExprKind::Render(inner) => self.render(inner)?,
            ExprKind::Apply(apply) => self.apply_expression(apply)?,
        })
    }

    fn hash(&mut self, entries: &[(Expr, Expr)]) -> Flow<Hash> {
        let mut hash = OrderedMap::with_capacity_and_hasher(entries.len(), Default::default());
        let mark = self.ruby.changes.count();
        for (key, value) in entries {
            hash.insert(self.evaluate(key)?, self.evaluate(value)?);
        }
        self.ruby.changes.catch_up(mark, hash.values_mut());
        Ok(hash.into())
    }

    /// A heredoc that names its syntax. The parser has checked it, unless it interpolates.
    fn tagged_heredoc(&mut self, syntax: &Str, text: &Expr) -> Flow<Value> {
        let value = self.evaluate(text)?;
        if matches!(text.kind, ExprKind::Interpolated(_))
            && let Some(made) = value.as_str()
        {
            bunraku_syntax::check_embedded_text(syntax, made)
                .map_err(|error| error.at(self.cursor.at(text.span)))?;
        }
        Ok(value)
    }

    /// Evaluates elements or arguments, and spreads those with a `*`.
    pub(crate) fn unfold(&mut self, elements: &[Expr]) -> Flow<Vec<Value>> {
        let mut values = Vec::with_capacity(elements.len());
        let mark = self.ruby.changes.count();
        for element in elements {
            match self.evaluate(element)? {
                Value::Array(spread) if is_splat(element) => values.extend(spread.iter().cloned()),
                value => values.push(value),
            }
        }
        self.ruby.changes.catch_up(mark, values.iter_mut());
        Ok(values)
    }

    fn splat(&mut self, inner: &Expr) -> Flow<Value> {
        Ok(match self.evaluate(inner)? {
            Value::Undef => Vec::new().into(),
            array @ Value::Array(_) => array,
            Value::Hash(hash) => hash
                .iter()
                .map(|(key, value)| vec![key.clone(), value.clone()])
                .collect(),
            Value::Iterator(sequence) => sequence.to_array()?.into(),
            other => vec![other].into(),
        })
    }

    fn interpolate(&mut self, parts: &[Expr]) -> Flow<Value> {
        let mut text = Vec::with_capacity(128);
        for part in parts {
            match &part.kind {
                ExprKind::Str(plain) => text.extend_from_slice(plain.as_bytes()),
                _ => append_text(&mut text, &self.evaluate(part)?)?,
            }
        }
        Ok(Value::from_bytes(text))
    }

    /// Runs one level of a recursion that the code controls.
    pub(crate) fn deeper<T, E: From<Diagnostic>>(
        &mut self,
        level: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        self.guard.descend()?;
        let result = with_stack(|| level(self));
        self.guard.ascend();
        result
    }

    pub(crate) fn text_of(&mut self, expr: &Expr) -> Flow<Str> {
        Ok(match self.evaluate(expr)? {
            Value::Str(text) => text,
            other => other.to_string().into(),
        })
    }
}

fn is_splat(mut expr: &Expr) -> bool {
    while let ExprKind::Parenthesized(inner) = &expr.kind {
        expr = inner;
    }
    matches!(expr.kind, ExprKind::Splat(_))
}

/// Appends a value as interpolation writes it.
pub(crate) fn append_text(text: &mut Vec<u8>, value: &Value) -> Result<()> {
    match value {
        Value::Str(_) | Value::RawStr(_) => {
            let more = value.as_bytes().unwrap_or_default();
            size::check_text(text.len() + more.len())?;
            text.extend_from_slice(more);
        }
        other => {
            size::check_as_text(std::slice::from_ref(other), 0)?;
            write!(text, "{other}")
                .map_err(|cause| error!("cannot write this value as text: {cause}"))?;
            size::check_text(text.len())?;
        }
    }
    Ok(())
}
