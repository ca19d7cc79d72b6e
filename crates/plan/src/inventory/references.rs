//! `_plugin` references: values that come from the environment or from a prompt.

use std::sync::Arc;

use bunraku_base::{Map, Result, bail, error, with_stack};
use bunraku_value::{Hash, Value, json};

use crate::Operator;

pub(crate) struct References {
    operator: Arc<dyn Operator>,
    /// So that a prompt is asked once.
    known: Map<Value, Value>,
}

impl References {
    pub fn new(operator: Arc<dyn Operator>) -> Self {
        Self {
            operator,
            known: Map::default(),
        }
    }

    /// The value with every reference in it replaced.
    pub fn resolve(&mut self, value: &Value) -> Result<Value> {
        let resolved = with_stack(|| match value {
            Value::Array(array) => array.iter().map(|element| self.resolve(element)).collect(),
            Value::Hash(hash) => Ok(hash
                .iter()
                .map(|(key, value)| Ok((key.clone(), self.resolve(value)?)))
                .collect::<Result<Hash>>()?
                .into()),
            other => Ok::<_, bunraku_base::Diagnostic>(other.clone()),
        })?;
        let Some(plugin) = resolved.get("_plugin") else {
            return Ok(resolved);
        };
        if let Some(known) = self.known.get(&resolved) {
            return Ok(known.clone());
        }
        let answer = self.ask(&plugin.to_string(), &resolved)?;
        self.known.insert(resolved, answer.clone());
        Ok(answer)
    }

    /// The elements of a list that may be, or hold, references. What is inside each waits until it
    /// is needed.
    pub fn resolve_top(&mut self, list: &Value) -> Result<Vec<Value>> {
        let elements = list.flattened().into_iter().map(|element| {
            if element.get("_plugin").is_some() {
                self.resolve(&element)
            } else {
                Ok(element)
            }
        });
        Ok(elements
            .collect::<Result<Value>>()?
            .flattened()
            .into_iter()
            .filter(|element| !element.is_undef())
            .collect())
    }

    fn ask(&self, plugin: &str, reference: &Value) -> Result<Value> {
        let needed = |key| {
            reference
                .get(key)
                .map(Value::to_string)
                .ok_or_else(|| error!("a reference to '{plugin}' needs the key '{key}'"))
        };
        let is_set = |key| reference.get(key).is_some_and(Value::is_truthy);
        match plugin {
            "env_var" => match (std::env::var(needed("var")?), reference.get("default")) {
                (Ok(text), _) if is_set("json") => json::parse(&text, &needed("var")?),
                (Ok(text), _) => Ok(text.into()),
                (Err(_), Some(default)) => Ok(default.clone()),
                (Err(_), None) if is_set("optional") => Ok(Value::Undef),
                (Err(_), None) => bail!("the environment variable {} is not set", needed("var")?),
            },
            "prompt" => {
                let message = needed("message")?;
                self.operator
                    .ask(&message, true)?
                    .map(Value::from)
                    .ok_or_else(|| error!("cannot ask '{message}': there is no terminal"))
            }
            _ => bail!("the plugin '{plugin}' is not supported: only env_var and prompt are"),
        }
    }
}
