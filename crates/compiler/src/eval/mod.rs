//! Evaluates expressions.

mod access;
mod calls;
mod conditionals;
mod declarations;
mod operators;
mod parameters;

use std::io::Write;

use bunraku_base::{Diagnostic, OrderedMap, Result, Str, error, with_stack};
use bunraku_syntax::ast::{Expr, ExprKind};
use bunraku_value::{Hash, Value, size};

pub(crate) use parameters::{
    accepts_by_name, arity, check_names, check_result, count_of, describe_mismatch,
};

use crate::Compiler;

/// How deep calls, classes, templates and aliases may nest.
const DEPTH_LIMIT: usize = 2_000;

/// An early exit, on its way out to the code that takes it.
#[derive(Debug)]
pub enum Jump {
    Next(Value),
    Break,
    Return(Value),
    /// A Hiera backend has no value.
    NotFound,
    /// An error that a plan can catch.
    Raise(Value),
}

impl Jump {
    /// Whether it ends a function, class or defined type.
    pub(crate) fn ends_body(&self) -> bool {
        matches!(self, Self::Next(_) | Self::Return(_))
    }
}

impl Compiler {
    pub(crate) fn block(&mut self, statements: &[Expr]) -> Result<Value> {
        statements
            .iter()
            .try_fold(Value::Undef, |_, statement| self.evaluate(statement))
    }

    pub(crate) fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        let result = match &expr.kind {
            ExprKind::Str(text) | ExprKind::Word(text) => return Ok(Value::Str(text.clone())),
            ExprKind::Variable(name) => match self.variable(name) {
                Some(value) => return Ok(value),
                None => return self.unset_variable(name, Some(self.at(expr.span))),
            },
            ExprKind::Undef => return Ok(Value::Undef),
            ExprKind::Bool(flag) => return Ok(Value::Bool(*flag)),
            _ => with_stack(|| self.evaluate_compound(expr)),
        };
        result.map_err(|error| error.at(self.at(expr.focus())))
    }

    fn evaluate_compound(&mut self, expr: &Expr) -> Result<Value> {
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
            ExprKind::MatchVariable(group) => self.match_variable(*group),
            ExprKind::Interpolated(parts) => self.interpolate(parts)?,
            ExprKind::Tagged(syntax, text) => {
                let value = self.evaluate(text)?;
                if let (ExprKind::Interpolated(_), Some(made)) = (&text.kind, value.as_str()) {
                    bunraku_syntax::check_embedded_text(syntax, made)
                        .map_err(|error| error.at(self.at(text.span)))?;
                }
                value
            }
            ExprKind::Array(elements) => self.unfold(elements)?.into(),
            ExprKind::Hash(entries) => {
                let mut hash =
                    OrderedMap::with_capacity_and_hasher(entries.len(), Default::default());
                for (key, value) in entries {
                    hash.insert(self.evaluate(key)?, self.evaluate(value)?);
                }
                Hash::from(hash).into()
            }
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

    /// Evaluates elements or arguments, and spreads those with a `*`.
    pub(crate) fn unfold(&mut self, elements: &[Expr]) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(elements.len());
        for element in elements {
            match self.evaluate(element)? {
                Value::Array(spread) if is_splat(element) => values.extend(spread.iter().cloned()),
                value => values.push(value),
            }
        }
        Ok(values)
    }

    fn splat(&mut self, inner: &Expr) -> Result<Value> {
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

    fn interpolate(&mut self, parts: &[Expr]) -> Result<Value> {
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
    pub(crate) fn deeper<T>(&mut self, level: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= DEPTH_LIMIT {
            return Err(error!("calls nest deeper than the limit of {DEPTH_LIMIT}")
                .hint("does something call itself without end?"));
        }
        self.check_interruption()?;
        self.depth += 1;
        let result = with_stack(|| level(self));
        self.depth -= 1;
        result
    }

    /// Starts an early exit. Return the error: it is shown only if nothing takes the exit.
    pub fn jump(&mut self, jump: Jump) -> Diagnostic {
        let error = Diagnostic::new(match jump {
            Jump::Next(_) => "next() is not inside a lambda, function, class or defined type",
            Jump::Break => "break() is not inside the lambda of a function that iterates",
            Jump::Return(_) => "return() is not inside a function, class or defined type",
            Jump::Raise(_) => "nothing caught this error",
            Jump::NotFound => "not_found() is not inside a Hiera backend",
        });
        self.jump = Some(jump);
        error
    }

    /// Turns an early exit that `takes` accepts into its value.
    pub(crate) fn catch(
        &mut self,
        result: Result<Value>,
        takes: fn(&Jump) -> bool,
    ) -> Result<Value> {
        result.or_else(|error| match self.jump.take_if(|jump| takes(jump)) {
            Some(Jump::Next(value) | Jump::Return(value)) => Ok(value),
            _ => Err(error),
        })
    }

    pub(crate) fn text_of(&mut self, expr: &Expr) -> Result<Str> {
        Ok(match self.evaluate(expr)? {
            Value::Str(text) => text,
            other => other.to_string().into(),
        })
    }
}

fn is_splat(expr: &Expr) -> bool {
    std::iter::successors(Some(expr), |expr| {
        if let ExprKind::Parenthesized(inner) = &expr.kind {
            Some(inner)
        } else {
            None
        }
    })
    .any(|expr| matches!(expr.kind, ExprKind::Splat(_)))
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
