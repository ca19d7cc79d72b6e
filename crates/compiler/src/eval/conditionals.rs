//! `if`, `unless`, `case` and selectors.

use bunraku_base::{Result, error};
use bunraku_syntax::ast::{Case, Expr, ExprKind, If, Selector};
use bunraku_value::{Value, ops};

use super::is_splat;
use crate::Compiler;

impl Compiler {
    pub(super) fn branch(&mut self, branch: &If) -> Result<Value> {
        let holds = self.evaluate(&branch.test)?.is_truthy() != branch.is_unless;
        self.block(if holds {
            &branch.then
        } else {
            &branch.otherwise
        })
    }

    pub(super) fn case(&mut self, case: &Case) -> Result<Value> {
        let value = self.evaluate(&case.test)?;
        let options = case
            .options
            .iter()
            .flat_map(|option| option.values.iter().map(|pattern| (pattern, &option.body)));
        self.choose(&value, options)?
            .map_or(Ok(Value::Undef), |body| self.block(body))
    }

    pub(super) fn selector(&mut self, selector: &Selector) -> Result<Value> {
        let value = self.evaluate(&selector.test)?;
        match self.choose(
            &value,
            selector
                .options
                .iter()
                .map(|(pattern, result)| (pattern, result)),
        )? {
            Some(result) => self.evaluate(result),
            None => Err(
                error!("no option of this selector matches {}", value.code())
                    .hint("add a 'default' option"),
            ),
        }
    }

    /// The first option that matches. `default` is the last resort wherever it stands.
    fn choose<'e, T>(
        &mut self,
        value: &Value,
        options: impl Iterator<Item = (&'e Expr, T)>,
    ) -> Result<Option<T>> {
        let mut fallback = None;
        for (pattern, outcome) in options {
            if is_default(pattern) {
                fallback = Some(outcome);
                continue;
            }
            let evaluated = self.evaluate(pattern)?;
            for candidate in if is_splat(pattern) {
                evaluated.as_slice()
            } else {
                std::slice::from_ref(&evaluated)
            } {
                if self.capturing(ops::matches, value, candidate)? {
                    return Ok(Some(outcome));
                }
            }
        }
        Ok(fallback)
    }
}

fn is_default(pattern: &Expr) -> bool {
    match &pattern.kind {
        ExprKind::Parenthesized(inner) => matches!(inner.kind, ExprKind::Default),
        other => matches!(other, ExprKind::Default),
    }
}
