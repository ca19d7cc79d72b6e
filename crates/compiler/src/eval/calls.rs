//! Call expressions, and functions that are written in the language.

use std::sync::Arc;

use bunraku_syntax::ast::Call;
use bunraku_value::Value;

use super::check_result;
use crate::function::Block;
use crate::load::Code;
use crate::scope::ScopeId;
use crate::unwind::catch_return;
use crate::{Compiler, Flow, phrases};

impl Compiler {
    pub(super) fn call_expression(&mut self, call: &Call) -> Flow<Value> {
        let arguments = self.unfold(&call.arguments)?;
        let block = call.lambda.as_ref().map(|lambda| self.close_over(lambda));
        let outer = std::mem::replace(&mut self.cursor.call_span, call.focus);
        let result = self.call_member_or_function(call, &arguments, block.as_ref());
        self.cursor.call_span = outer;
        if result.is_ok() && !self.ruby.changes.strings.is_empty() {
            self.follow_changed_strings(call, &arguments)?;
        }
        result
    }

    fn call_member_or_function(
        &mut self,
        call: &Call,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Flow<Value> {
        if call.has_receiver
            && let Some(value) = self.call_member(&call.name, arguments, block)?
        {
            return Ok(value);
        }
        if call.is_value_unused && call.name == "generate" && block.is_none() {
            return self.generate_for_its_status(arguments);
        }
        self.call_function(&call.name, arguments, block)
    }

    /// `$receiver.name(…)`, if the receiver has such a member. That hides a function of the name.
    fn call_member(
        &mut self,
        name: &str,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Flow<Option<Value>> {
        if let Some((receiver, rest)) = arguments.split_first()
            && let Some(context) = receiver.as_opaque()
        {
            return self
                .call_lookup_context(context, name, rest, block)
                .map(Some);
        }
        Ok(match arguments {
            [Value::Object(object)] if let Some(attribute) = object.get(name) => {
                Some(attribute.clone())
            }
            [error @ Value::Object(object)]
                if name == "message" && error.type_name() == "Error" =>
            {
                object.get("msg").cloned()
            }
            [Value::Object(object), rest @ ..] => self.call_ruby_method(object, name, rest)?,
            [Value::Opaque(opaque), rest @ ..] if block.is_none() => {
                opaque.member(name, rest).transpose()?
            }
            [Value::Uri(uri)] => uri.part(name),
            _ => None,
        })
    }

    /// It runs in the top scope, and sees none of its caller's variables.
    pub(crate) fn call_language_function(
        &mut self,
        code: &Arc<Code>,
        arguments: &[Value],
    ) -> Flow<Value> {
        let definition = &code.definition;
        let subject = format_args!("{}()", definition.name);
        self.apart_within(ScopeId::TOP, &definition.source, |this| {
            let types = this.declared_types(code)?;
            let parameters = &definition.parameters;
            this.bind_by_position(subject, parameters, &types, arguments)
                .map_err(|unwind| {
                    let label = format!("'{}'", definition.name);
                    unwind.annotate(|error| {
                        phrases::wrong_arguments(error, &label, parameters, &types, arguments)
                    })
                })?;
            let value = catch_return(this.block(&definition.body))?;
            let returns = types.last().and_then(Option::as_ref);
            Ok(check_result(subject, returns, value)?)
        })
    }
}
