//! Operators and assignment. What they do to values is the value crate's business.

use bunraku_base::{Diagnostic, Result, Span, bail, error, str_format, with_stack};
use bunraku_syntax::ast::{Expr, ExprKind, Operands, Operator};
use bunraku_value::ops::{self, Arithmetic, Comparison};
use bunraku_value::{Array, TypeKind, Value};

use crate::{Compiler, Flow};

impl Compiler {
    pub(super) fn binary(&mut self, operator: Operator, operands: &Operands) -> Flow<Value> {
        let left = self.evaluate(&operands.left)?;
        match operator {
            Operator::And if !left.is_truthy() => return Ok(false.into()),
            Operator::Or if left.is_truthy() => return Ok(true.into()),
            _ => {}
        }
        let right = self.evaluate(&operands.right)?;
        let compare = |comparison| Ok(ops::holds(comparison, &left, &right)?.into());
        let arithmetic = match operator {
            Operator::And | Operator::Or => return Ok(right.is_truthy().into()),
            Operator::Equal => return compare(Comparison::Equal),
            Operator::NotEqual => return compare(Comparison::NotEqual),
            Operator::Less => return compare(Comparison::Less),
            Operator::LessEqual => return compare(Comparison::LessOrEqual),
            Operator::Greater => return compare(Comparison::Greater),
            Operator::GreaterEqual => return compare(Comparison::GreaterOrEqual),
            Operator::In => return Ok(self.capturing(ops::is_in, &left, &right)?.into()),
            Operator::Match | Operator::NotMatch => {
                let found = self.capturing(ops::match_operator, &left, &right);
                let found =
                    found.map_err(|error| error.at(self.cursor.at(operands.left.focus())))?;
                return Ok(Value::Bool(found == (operator == Operator::Match)));
            }
            Operator::Add => Arithmetic::Add,
            Operator::Subtract => Arithmetic::Subtract,
            Operator::Multiply => Arithmetic::Multiply,
            Operator::Divide => Arithmetic::Divide,
            Operator::Modulo => Arithmetic::Modulo,
            Operator::ShiftLeft => Arithmetic::ShiftLeft,
            Operator::ShiftRight => Arithmetic::ShiftRight,
        };
        Ok(self.calculate(arithmetic, left, &right, operands.operator)?)
    }

    /// Text that has to count as a number is doubtful, and `place` is where that is said to be.
    pub(super) fn calculate(
        &mut self,
        arithmetic: Arithmetic,
        left: Value,
        right: &Value,
        place: Span,
    ) -> Result<Value> {
        ops::calculate(arithmetic, left, right, &mut |coercion| {
            self.messages
                .doubt(coercion.at(self.cursor.at(place)), None)
        })
    }

    pub(super) fn negate(&mut self, operand: &Expr) -> Flow<Value> {
        let value = self.evaluate(operand)?;
        let mut doubt = |coercion: Diagnostic| {
            self.messages
                .doubt(coercion.at(self.cursor.at(operand.span)), None)
        };
        Ok(ops::negate(&value, &mut doubt)?)
    }

    /// Runs a test, and keeps what its regular expression captured for `$0`, `$1`, …
    pub(super) fn capturing(
        &mut self,
        test: fn(&Value, &Value, &mut Option<Array>) -> Result<bool>,
        left: &Value,
        right: &Value,
    ) -> Result<bool> {
        test(left, right, &mut self.scopes.ephemeral().matches)
    }

    pub(super) fn assignment(&mut self, operands: &Operands) -> Flow<Value> {
        let value = self.evaluate(&operands.right)?;
        self.destructure(&operands.left, value.clone())?;
        Ok(value)
    }

    /// `[$a, $b] = …` takes from an array by position, and from a hash or a class by name.
    fn destructure(&mut self, target: &Expr, value: Value) -> Result<()> {
        let targets = match &target.kind {
            ExprKind::Variable(name) => return self.scopes.assign(name, value),
            ExprKind::Array(targets) => targets,
            _ => bail!("only a variable can be assigned to"),
        };
        let class = match value.as_type().map(|data_type| data_type.kind()) {
            Some(TypeKind::Class(Some(class))) => Some(class),
            _ if value.as_hash().is_some() => None,
            _ => return with_stack(|| self.destructure_by_position(targets, value.as_slice())),
        };
        for target in targets {
            let ExprKind::Variable(name) = &target.kind else {
                bail!("values that are taken by name need plain variables")
            };
            let found = match class {
                Some(class) => self
                    .scopes
                    .variable(&str_format!("{class}::{name}"))
                    .ok_or_else(|| error!("the class '{class}' has no variable '${name}'"))?,
                None => value
                    .get(name)
                    .cloned()
                    .ok_or_else(|| error!("the hash has no key '{name}'"))?,
            };
            self.scopes.assign(name, found)?;
        }
        Ok(())
    }

    fn destructure_by_position(&mut self, targets: &[Expr], values: &[Value]) -> Result<()> {
        if values.len() != targets.len() {
            bail!(
                "cannot assign {} values to {} variables",
                values.len(),
                targets.len()
            );
        }
        for (target, value) in targets.iter().zip(values) {
            self.destructure(target, value.clone())?;
        }
        Ok(())
    }
}
