//! Call expressions, and functions that are written in the language.

use std::sync::Arc;

use bunraku_base::Result;
use bunraku_syntax::ast::Call;
use bunraku_value::Value;

use super::{Jump, check_result};
use crate::Compiler;
use crate::function::Block;
use crate::load::Code;
use crate::scope::ScopeId;

impl Compiler {
    pub(super) fn call_expression(&mut self, call: &Call) -> Result<Value> {
        let arguments = self.unfold(&call.arguments)?;
        let block = call.lambda.as_ref().map(|lambda| self.close_over(lambda));
        let outer = std::mem::replace(&mut self.call_span, call.focus);
        let member = if call.has_receiver {
            self.call_member(&call.name, &arguments, block.as_ref())
                .transpose()
        } else {
            None
        };
        let result = member.unwrap_or_else(|| self.call(&call.name, &arguments, block.as_ref()));
        self.call_span = outer;
        result
    }

    /// An object's own attribute hides a function of that name.
    fn call_member(
        &mut self,
        name: &str,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Result<Option<Value>> {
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

    pub(crate) fn call_language_function(
        &mut self,
        code: &Arc<Code>,
        arguments: &[Value],
    ) -> Result<Value> {
        let definition = &code.definition;
        let subject = format_args!("{}()", definition.name);
        self.within(ScopeId::TOP, &definition.source, |this| {
            this.with_only_new_locals(|this| {
                let types = this.declared_types(code)?;
                this.bind_by_position(subject, &definition.parameters, &types, arguments)?;
                let result = this.block(&definition.body);
                let value = this.catch(result, Jump::ends_body)?;
                check_result(subject, types.last().and_then(Option::as_ref), value)
            })
        })
    }
}
