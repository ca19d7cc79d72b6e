//! `if`, `unless`, `case` and selectors.

use bunraku_base::error;
use bunraku_syntax::ast::{Case, Expr, ExprKind, If, Selector};
use bunraku_value::{Value, ops};

use super::is_splat;
use crate::{Compiler, Flow};

impl Compiler {
    /// `if` and `unless`. An `elsif` is another of these in the `else`.
    pub(super) fn branch(&mut self, branch: &If) -> Flow<Value> {
        let holds = self.evaluate(&branch.test)?.is_truthy() != branch.is_unless;
        self.block(if holds {
            &branch.then
        } else {
            &branch.otherwise
        })
    }

    pub(super) fn case(&mut self, case: &Case) -> Flow<Value> {
        let value = self.evaluate(&case.test)?;
        let options = case
            .options
            .iter()
            .flat_map(|option| option.values.iter().map(|pattern| (pattern, &option.body)));
        match self.choose(&value, options)? {
            Some(body) => self.block(body),
            None => Ok(Value::Undef),
        }
    }

    pub(super) fn selector(&mut self, selector: &Selector) -> Flow<Value> {
        let value = self.evaluate(&selector.test)?;
        let options = selector
            .options
            .iter()
            .map(|(pattern, result)| (pattern, result));
        let Some(result) = self.choose(&value, options)? else {
            let error = error!("no option of this selector matches {}", value.code()).phrased(
                format_args!("No matching entry for selector parameter with value '{value}'"),
            );
            return Err(error.hint("add a 'default' option").into());
        };
        self.evaluate(result)
    }

    /// The first option that matches. `default` is the last resort wherever it stands.
    fn choose<'e, T>(
        &mut self,
        value: &Value,
        options: impl Iterator<Item = (&'e Expr, T)>,
    ) -> Flow<Option<T>> {
        let mut fallback = None;
        for (pattern, outcome) in options {
            if is_default(pattern) {
                fallback = Some(outcome);
                continue;
            }
            let evaluated = self.evaluate(pattern)?;
            let candidates = if is_splat(pattern) {
                evaluated.as_slice()
            } else {
                std::slice::from_ref(&evaluated)
            };
            for candidate in candidates {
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
