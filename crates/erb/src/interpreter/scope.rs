//! The methods of `scope`.
//!
//! A variable that the template sets stays here, and is in the scope only during a call and once
//! the template has ended. So a fallback to Ruby finds the scope as it was.

use bunraku_value::Value;

use super::{Flow, Interpreter, Slot, Stop, unsure};
use crate::ast::{Node, Variable};
use crate::methods::{Message, to_array};

impl Interpreter<'_> {
    fn scope_variable(&self, name: &str) -> Option<Variable> {
        self.scope_variables
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, index)| Variable::Instance(*index))
    }

    fn ends_in_scope_variable(&self, name: &str) -> bool {
        let mut own_names = self.scope_variables.iter().map(|(own, _)| own);
        own_names.any(|own| name.ends_with(&format!("::{own}")))
    }

    /// The variable that `scope.lookupvar('name')` reads, if the template has set it.
    pub(super) fn scope_variable_in(&self, node: &Node) -> Option<Variable> {
        let Node::Call(call) = node else { return None };
        let is_scope = match &call.receiver {
            Some(Node::Call(inner)) => inner.receiver.is_none() && inner.name == "scope",
            _ => false,
        };
        match (call.name.as_str(), &call.arguments[..]) {
            ("lookupvar" | "[]", [Node::Literal(Value::Str(name))]) if is_scope => {
                self.scope_variable(name)
            }
            _ => None,
        }
    }

    pub fn has_variable(&mut self, name: &str) -> bool {
        self.scope_variable(name).is_some() || self.host.has_variable(name)
    }

    /// Puts the variables that the template has set into the real scope.
    pub(super) fn publish_variables(&mut self) -> Flow<()> {
        for (name, index) in &self.scope_variables {
            self.host
                .assign(name, self.instance_variables[*index].value.clone())
                .map_err(Stop::Failed)?;
        }
        Ok(())
    }

    pub fn scope_method(&mut self, message: Message<'_>) -> Flow<Option<Value>> {
        self.check_nothing_is_borrowed()?;
        let is_plain = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_lowercase() || first == '_')
                && !name.contains(':')
        };
        Ok(Some(match (message.name, message.arguments) {
            ("[]" | "lookupvar", [Value::Str(name)]) => match self.scope_variable(name) {
                Some(own) => self.slot(own).value.clone(),
                // `class::name` may or may not be a variable that the template has set.
                None if self.ends_in_scope_variable(name) => return Ok(None),
                None => self.host.lookup(name).map_err(Stop::Failed)?,
            },
            ("exist?" | "include?", [Value::Str(name)]) => self.has_variable(name).into(),
            ("to_hash", []) if self.scope_variables.is_empty() => {
                self.host.visible_variables().into()
            }
            ("setvar", [Value::Str(name), value])
                if is_plain(name) && is_passable(value) && !self.has_variable(name) =>
            {
                self.scope_variables
                    .push((name.clone(), self.instance_variables.len()));
                self.instance_variables.push(Slot {
                    value: value.clone(),
                    ..Slot::default()
                });
                value.clone()
            }
            ("call_function", [Value::Str(name) | Value::Symbol(name), arguments]) => {
                self.call_function(name, &to_array(arguments)?)?
            }
            // Called this way, a function gets `nil` as it is, which no manifest can pass.
            (name, [Value::Array(arguments)])
                if !arguments.contains(&Value::Undef)
                    && let Some(name) = name.strip_prefix("function_")
                    && self.host.is_native(name) =>
            {
                self.call_function(name, arguments)?
            }
            _ => return Ok(None),
        }))
    }

    fn call_function(&mut self, function: &str, arguments: &[Value]) -> Flow {
        if !arguments.iter().all(is_passable) {
            return unsure(format!("it passes a Ruby object to {function}()"));
        }
        if self.host.may_patch_ruby(function) {
            return unsure(format!("no template has called {function}() yet"));
        }
        self.publish_variables()?;
        let result = self.host.call(function, arguments);
        let mut are_unchanged = true;
        for (name, index) in &self.scope_variables {
            let own = &self.instance_variables[*index].value;
            let now = self.host.take_back(name).unwrap_or_default();
            are_unchanged &= own.identity() == now.identity() && *own == now;
        }
        let result = result.map_err(Stop::Failed)?;
        self.calls.push((function.into(), result.clone()));
        if are_unchanged {
            Ok(result)
        } else {
            unsure(format!("{function}() changes one of its variables"))
        }
    }
}

/// Whether a manifest could hold this value.
pub(super) fn is_passable(value: &Value) -> bool {
    !value.any_part(&|part| matches!(part, Value::Opaque(_) | Value::Symbol(_)))
}
