//! Makes the calls of `Deferred` values.

use bunraku_base::{Result, with_stack};
use bunraku_types::values::holds_secret;
use bunraku_value::{Hash, Value};

use crate::Functions;

/// `value` with the result of each `Deferred` in its place.
pub(crate) fn resolve(value: &Value, functions: &mut dyn Functions) -> Result<Value> {
    with_stack(|| {
        if let Some((name, arguments)) = value.as_deferred() {
            let arguments = arguments
                .iter()
                .map(|argument| resolve(argument, functions))
                .collect::<Result<Vec<_>>>()?;
            let is_secret = arguments.iter().any(holds_secret);
            let result = functions.call(name, arguments)?;
            // What is made from a secret is a secret too.
            return Ok(if is_secret {
                Value::sensitive(result)
            } else {
                result
            });
        }
        Ok(match value {
            Value::Sensitive(hidden) => Value::sensitive(resolve(hidden, functions)?),
            Value::Array(elements) => elements
                .iter()
                .map(|element| resolve(element, functions))
                .collect::<Result<_>>()?,
            Value::Hash(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| Ok((resolve(key, functions)?, resolve(value, functions)?)));
                entries.collect::<Result<Hash>>()?.into()
            }
            other => other.clone(),
        })
    })
}
