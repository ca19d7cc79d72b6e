//! Operators and assignment. What they do to values is the value crate's business.

use bunraku_base::{Result, bail, error, str_format, with_stack};
use bunraku_syntax::ast::{Expr, ExprKind, Operands, Operator};
use bunraku_value::ops::{self, Arithmetic, Comparison};
use bunraku_value::{Array, TypeKind, Value};

use crate::Compiler;

impl Compiler {
    pub(super) fn binary(&mut self, operator: Operator, operands: &Operands) -> Result<Value> {
        let left = self.evaluate(&operands.left)?;
        if matches!(operator, Operator::And | Operator::Or)
            && left.is_truthy() == (operator == Operator::Or)
        {
            return Ok(left.is_truthy().into());
        }
        let right = self.evaluate(&operands.right)?;
        let compare = |comparison| ops::holds(comparison, &left, &right).map(Value::Bool);
        let arithmetic = match operator {
            Operator::And | Operator::Or => return Ok(right.is_truthy().into()),
            Operator::Equal => return compare(Comparison::Equal),
            Operator::NotEqual => return compare(Comparison::NotEqual),
            Operator::Less => return compare(Comparison::Less),
            Operator::LessEqual => return compare(Comparison::LessOrEqual),
            Operator::Greater => return compare(Comparison::Greater),
            Operator::GreaterEqual => return compare(Comparison::GreaterOrEqual),
            Operator::In => return self.capturing(ops::is_in, &left, &right).map(Value::Bool),
            Operator::Match | Operator::NotMatch => {
                let found = self.capturing(ops::match_operator, &left, &right);
                let found = found.map_err(|error| error.at(self.at(operands.left.focus())))?;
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
        ops::calculate(arithmetic, left, &right, &mut |coercion| {
            self.doubt(coercion.at(self.at(operands.operator)))
        })
    }

    pub(super) fn negate(&mut self, operand: &Expr) -> Result<Value> {
        let value = self.evaluate(operand)?;
        ops::negate(&value, &mut |coercion| {
            self.doubt(coercion.at(self.at(operand.span)))
        })
    }

    /// Runs a test, and keeps what its regular expression captured for `$0`, `$1`, …
    pub(super) fn capturing(
        &mut self,
        test: fn(&Value, &Value, &mut Option<Array>) -> Result<bool>,
        left: &Value,
        right: &Value,
    ) -> Result<bool> {
        test(left, right, &mut self.passing().matches)
    }

    pub(super) fn assignment(&mut self, operands: &Operands) -> Result<Value> {
        let value = self.evaluate(&operands.right)?;
        self.destructure(&operands.left, value.clone())?;
        Ok(value)
    }

    fn destructure(&mut self, target: &Expr, value: Value) -> Result<()> {
        let targets = match &target.kind {
            ExprKind::Variable(name) => return self.assign(name, value),
            ExprKind::Array(targets) => targets,
            _ => bail!("only a variable can be assigned to"),
        };
        let class = match value.as_type().map(|data_type| data_type.kind()) {
            Some(TypeKind::Class(Some(class))) => Some(class),
            _ => None,
        };
        if class.is_none() && value.as_hash().is_none() {
            if value.as_slice().len() != targets.len() {
                bail!(
                    "cannot assign {} values to {} variables",
                    value.as_slice().len(),
                    targets.len()
                );
            }
            let mut pairs = targets.iter().zip(value.as_slice());
            return with_stack(|| {
                pairs.try_for_each(|(target, element)| self.destructure(target, element.clone()))
            });
        }
        for target in targets {
            let ExprKind::Variable(name) = &target.kind else {
                bail!("values that are taken by name need plain variables")
            };
            let found = match class {
                Some(class) => self
                    .variable(&str_format!("{class}::{name}"))
                    .ok_or_else(|| error!("the class '{class}' has no variable '${name}'")),
                None => value
                    .get(name)
                    .cloned()
                    .ok_or_else(|| error!("the hash has no key '{name}'")),
            };
            self.assign(name, found?)?;
        }
        Ok(())
    }
}
