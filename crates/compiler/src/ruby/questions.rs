//! Answers what Ruby asks about scopes, functions and types.

use std::rc::Rc;

use bunraku_base::{Result, Str, bail, error, names};
use bunraku_ruby::Refusal;
use bunraku_syntax::ast::DefinitionKind;
use bunraku_value::{Hash, TypeKind, Value};

use crate::function::Block;
use crate::scope::ScopeId;
use crate::{Compiler, Jump};

impl Compiler {
    /// Serves a question of the Ruby host.
    pub fn answer_ruby(&mut self, question: &str, arguments: &[Value]) -> Result<Value, Refusal> {
        self.jump = None;
        let answer = match (question.split_once('.'), arguments) {
            (Some(("scope", question)), [Value::Int(id), rest @ ..]) => match ScopeId(*id as u32) {
                scope if self.scopes.contains(scope) => {
                    self.in_scope(scope, |this| this.answer_of_scope(question, rest))
                }
                _ => Err(error!("this scope belongs to an earlier compile")),
            },
            (Some(("resource", question)), [Value::Int(id), rest @ ..]) => {
                self.answer_of_resource(*id, question, rest)
            }
            (Some(("catalog", question)), _) => self.answer_of_catalog(question, arguments),
            _ => self.answer_in_general(question, arguments),
        };
        let is_lookup = arguments
            .get(1)
            .and_then(Value::as_str)
            .is_some_and(|name| name == "lookup" || name.starts_with("hiera"));
        answer.map_err(|diagnostic| match &self.jump {
            Some(Jump::Break) => Refusal {
                class: "StopIteration",
                diagnostic,
            },
            Some(Jump::NotFound) => Refusal {
                class: "Puppet::LookupContext::NotFound",
                diagnostic,
            },
            _ if is_lookup && question == "scope.call" => Refusal {
                class: "Puppet::DataBinding::LookupError",
                diagnostic,
            },
            _ => diagnostic.into(),
        })
    }

    fn answer_in_general(&mut self, question: &str, arguments: &[Value]) -> Result<Value> {
        Ok(match (question, arguments) {
            ("lambda.call", [Value::Int(id), arguments]) => {
                let lambda = self
                    .ruby
                    .lambdas
                    .get(*id as usize)
                    .cloned()
                    .ok_or_else(|| error!("this lambda's call has ended"))?;
                self.call_block(&lambda, arguments.as_slice())?
            }
            ("lookup.interpolate", [value]) => self.hiera().interpolate(self, value)?,
            ("lookup.explain", [text]) => {
                self.hiera.explain(|| text.to_string());
                Value::Undef
            }
            ("mutated", [Value::Hash(changed)]) => changed
                .iter()
                .map(|(number, new)| self.follow_mutation(number, new))
                .collect(),
            ("function.choose", [Value::Str(name), Value::Array(arguments), offer]) => self
                .choose_dispatch(name, arguments, ruby_block(name, offer).as_ref())?
                .into(),
            ("fact", [Value::Str(name)]) => {
                let path = bunraku_hiera::split_key(name)?;
                let facts = Value::from(self.node.facts.clone());
                let inner = |value: Value, key: &Value| value.as_hash()?.get(key).cloned();
                self.node
                    .facts
                    .get_str(name)
                    .cloned()
                    .or_else(|| path.iter().try_fold(facts, inner))
                    .into()
            }
            ("function.exists", [Value::Str(name)]) => self.has_function(name)?.into(),
            ("type.parse", [Value::Str(text)]) => self.parse_type(text)?.into(),
            ("type.attributes", [Value::Type(object)]) => match object.resolved().kind() {
                TypeKind::Object {
                    definition: Some(definition),
                    ..
                } => definition
                    .settable_attributes()
                    .iter()
                    .map(|each| &each.name)
                    .collect(),
                _ => bail!("{object} is not an object type"),
            },
            ("call.place", []) => self
                .call_location()
                .iter()
                .flat_map(|place| {
                    [
                        place.file().map_or("unknown".into(), Value::from),
                        place.line().into(),
                    ]
                })
                .collect(),
            _ => return Err(unknown(question)),
        })
    }

    fn answer_of_scope(&mut self, question: &str, arguments: &[Value]) -> Result<Value> {
        let scope = &self.scopes[self.scope];
        Ok(match (question, arguments) {
            ("variable", [Value::Str(name)]) => {
                let value = match name.parse() {
                    Ok(group) => self.match_variable(group),
                    Err(_) => self
                        .variable(name)
                        .map_or_else(|| self.unset_variable(name, None), Ok)?,
                };
                self.lend(value)
            }
            ("assign", [Value::Str(name), value]) => self
                .assign_to_scope(name, value.clone())
                .map(|()| value.clone())?,
            ("exists", [Value::Str(name)]) => self.is_set(name).into(),
            ("variables", [Value::Bool(true)]) => self.visible_variables().into(),
            ("variables", [_]) => {
                let locals = scope
                    .passing
                    .locals
                    .iter()
                    .map(|(name, value)| (name, value));
                scope
                    .variables
                    .iter()
                    .chain(locals)
                    .map(|(name, value)| (name, value.clone()))
                    .collect::<Hash>()
                    .into()
            }
            ("source", []) => self.describe_code(),
            ("resource", []) => self.describe_resource(scope.resource),
            ("parent", []) => scope.caller.map(|id| id.0).into(),
            ("global", []) => scope.global.0.into(),
            ("class", [Value::Str(name)]) => self
                .class_scopes
                .get(&names::canonical(name))
                .map(|id| id.0)
                .into(),
            ("defaults", [Value::Str(name)]) => {
                let defaults = self.with_defaults(
                    Default::default(),
                    &names::capitalize_segments(name),
                    self.scope,
                );
                defaults
                    .into_iter()
                    .map(|default| (default.name, default.value))
                    .collect::<Hash>()
                    .into()
            }
            ("call", [Value::Str(name), ..]) if let Some(result) = self.made_call(name) => result,
            ("call", [Value::Str(name), Value::Array(arguments), offer]) => self.call(
                name.trim_start_matches("::"),
                arguments,
                ruby_block(name, offer).as_ref(),
            )?,
            _ => return Err(unknown(question)),
        })
    }

    /// The name, kind, module, file, line and parameters of the current scope's code.
    fn describe_code(&self) -> Value {
        let Some(code) = self.loaded.code(self.scopes[self.scope].code) else {
            return ["", "hostclass", ""].into_iter().collect();
        };
        let definition = &code.definition;
        let place = code.definition.location();
        let (name, kind) = match definition.kind {
            DefinitionKind::Class { .. } => (&definition.name, "hostclass"),
            DefinitionKind::DefinedType => (&definition.name, "definition"),
            _ => (
                &self.resources[self.scopes[self.scope].resource]
                    .reference
                    .title,
                "node",
            ),
        };
        let parameters: Hash = definition
            .parameters
            .iter()
            .map(|parameter| (&parameter.name, Value::Undef))
            .collect();
        vec![
            name.into(),
            kind.into(),
            (&code.module).into(),
            place.file().into(),
            place.line().into(),
            parameters.into(),
        ]
        .into()
    }
}

/// From the number and the count of parameters of a block that Ruby offers.
fn ruby_block(function: &Str, offer: &Value) -> Option<Block> {
    let [id, Value::Int(count)] = offer.as_slice() else {
        return None;
    };
    let id = id.clone();
    let function = function.clone();
    let run = move |compiler: &mut Compiler, arguments: &[Value]| {
        compiler.ask_ruby(
            format_args!("the block of {function}()"),
            None,
            "functions.call_block",
            &[id.clone(), arguments.to_vec().into()],
        )
    };
    Some(Block::foreign(*count as usize, Rc::new(run)))
}

pub(super) fn unknown(question: &str) -> bunraku_base::Diagnostic {
    error!("a plugin used '{question}' with arguments that it does not take")
}
