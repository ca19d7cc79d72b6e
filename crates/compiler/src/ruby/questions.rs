//! Answers what Ruby asks about scopes, functions and types.

use std::rc::Rc;

use bunraku_base::{Diagnostic, Result, Str, bail, error, names};
use bunraku_catalog::Reference;
use bunraku_ruby::protocol::{
    BlockOffer, CallPlace, CompileQuestion, Loan, ScopeQuestion, ScopeSource, SourceKind, Topic,
};
use bunraku_ruby::{ExceptionClass, Question, Refusal, Request};
use bunraku_syntax::ast::DefinitionKind;
use bunraku_value::{Type, TypeKind, Value};

use crate::function::Block;
use crate::resources::Parameters;
use crate::scope::ScopeId;
use crate::unwind::Carrier;
use crate::{Compiler, Flow, Jump};

impl Compiler {
    /// An early exit becomes an exception in Ruby, and waits in `carrier` for that to come back.
    pub(super) fn answer_ruby(
        &mut self,
        question: &Question,
        carrier: &mut Carrier,
    ) -> Result<Value, Refusal> {
        let answer = carrier.hold(self.answer(question));
        answer.map_err(|diagnostic| Refusal {
            class: exception_class(question, carrier.held()),
            diagnostic,
        })
    }

    /// For a Ruby that asks by itself, as a spec does when it calls a function.
    pub fn answer_spec(&mut self, question: &Question) -> Result<Value, Refusal> {
        self.answer_ruby(question, &mut Carrier::default())
    }

    /// The answer that Ruby would get. Nothing if it would get an error.
    pub(crate) fn answer_without_ruby(&mut self, question: &Question) -> Option<Value> {
        self.answer(question).ok()
    }

    /// Answering may run Puppet code, and that may make further requests.
    fn answer(&mut self, question: &Question) -> Flow<Value> {
        Ok(match &question.topic {
            Topic::Fact(name) => self.node.fact(name)?.into(),
            Topic::FactNames => self.node.facts.keys().cloned().collect(),
            Topic::ParseType(text) => self.parse_type(text)?.into(),
            Topic::FindResource { type_name, title } => {
                let found = self.resources.find(&Reference::new(type_name, title))?;
                found.map(|id| self.resources.name_for_ruby(id)).into()
            }
            Topic::Compile(question) => self.answer_of_compile(question)?,
            Topic::Scope(id, question) if self.scopes.contains(ScopeId(*id)) => {
                self.in_scope(ScopeId(*id), |this| this.answer_of_scope(question))?
            }
            Topic::Scope(..) => bail!("this scope belongs to an earlier compile"),
            Topic::Resource(id, question) => self.answer_of_resource(*id, question)?,
            Topic::Run(_) | Topic::Suite(_) => return Err(out_of_place(question).into()),
        })
    }

    /// From here on, Ruby runs every template and every module's function. Built-in functions have
    /// no Ruby to fall back on.
    fn note_patch(&mut self, owner: &str, method: &str, file: &str) {
        let patch = format!("{file} redefines the method '{method}' of {owner}");
        let mut builtins = (self.environment.options.library.builtins)();
        if builtins.any(|builtin| builtin.name == method) {
            let warning =
                error!("{patch}, which has no effect on the built-in function {method}()");
            self.messages.log.warn(warning);
        }
        self.environment.hosts.patch.get_or_init(|| patch);
    }

    fn answer_of_compile(&mut self, question: &CompileQuestion) -> Flow<Value> {
        Ok(match question {
            CompileQuestion::CallLambda { id, arguments } => {
                let Some(lambda) = self.ruby.lambdas.get(*id).cloned() else {
                    bail!("this lambda's call has ended");
                };
                Loan(self.call_block(&lambda, arguments)?).into()
            }
            CompileQuestion::Interpolate(value) => {
                self.with_hiera(|hiera, host| hiera.interpolate(host, value))?
            }
            CompileQuestion::Patched {
                owner,
                method,
                file,
            } => {
                self.note_patch(owner, method, file);
                Value::Undef
            }
            CompileQuestion::Explain(text) => {
                self.hiera.explain(|| text.to_string());
                Value::Undef
            }
            CompileQuestion::Mutated(changes) => {
                self.replace_everywhere(changes);
                Loan(changes.iter().map(|(_, new)| new.clone()).collect()).into()
            }
            CompileQuestion::MutatedStrings(changes) => {
                self.ruby.changes.strings.extend_from_slice(changes);
                Value::Undef
            }
            CompileQuestion::ChooseDispatch {
                function,
                arguments,
                block,
            } => {
                let block = block.map(|offer| ruby_block(function, offer));
                self.choose_dispatch(function, arguments, block.as_ref())?
                    .into()
            }
            CompileQuestion::FunctionExists(name) => self.find_function(name)?.is_some().into(),
            CompileQuestion::TypeAttributes(object) => settable_attributes(object)?,
            CompileQuestion::CallPlace => CallPlace(self.cursor.call_location()).into(),
            CompileQuestion::Resources => {
                let ids = self.resources.ids();
                ids.map(|id| self.resources.name_for_ruby(id)).collect()
            }
            CompileQuestion::Classes => self.resources.classes.iter().collect(),
            CompileQuestion::Tags => self.resources.tags.iter().collect(),
            CompileQuestion::Node => self.node.for_ruby().into(),
        })
    }

    /// The scope that is asked about is the current one.
    fn answer_of_scope(&mut self, question: &ScopeQuestion) -> Flow<Value> {
        let scope = &self.scopes.current();
        Ok(match question {
            ScopeQuestion::Variable(name) => Loan(self.lookupvar(name)?).into(),
            ScopeQuestion::Assign { name, value } => {
                self.scopes.assign_to_scope(name, value.clone())?;
                Value::Undef
            }
            ScopeQuestion::Exists(name) => self.scopes.is_set(name).into(),
            ScopeQuestion::Variables { recursive: true } => {
                Loan(self.scopes.visible_variables().into()).into()
            }
            ScopeQuestion::Variables { recursive: false } => {
                Loan(self.scopes.own_variables().into()).into()
            }
            ScopeQuestion::Source => self.scope_source().into(),
            ScopeQuestion::Resource => self.resources.name_for_ruby(scope.resource).into(),
            ScopeQuestion::Parent => scope.caller.map(|id| id.0).into(),
            ScopeQuestion::Global => scope.global.0.into(),
            ScopeQuestion::Class(name) => {
                let found = self.scopes.of_classes.get(&names::canonical(name));
                found.map(|id| id.0).into()
            }
            ScopeQuestion::Defaults(type_name) => {
                let type_name = names::capitalize_segments(type_name);
                let defaults = self.scopes.with_defaults(
                    Parameters::default(),
                    &type_name,
                    self.scopes.current_id(),
                );
                let entries = defaults
                    .into_iter()
                    .map(|default| (default.name, default.value));
                Value::Hash(entries.collect())
            }
            ScopeQuestion::SetDefaults(attributes) => {
                let place = self.cursor.call_location();
                let parameters = self.scopes.parameters_from(attributes, &place)?;
                self.scopes.set_defaults_of_every_type(parameters);
                Value::Undef
            }
            ScopeQuestion::Call {
                function,
                arguments,
                block,
            } => {
                if let Some(result) = self.ruby.made_calls.take(function) {
                    return Ok(Loan(result).into());
                }
                let block = block.map(|offer| ruby_block(function, offer));
                let name = function.trim_start_matches("::");
                Loan(self.call_function(name, arguments, block.as_ref())?).into()
            }
        })
    }

    fn scope_source(&self) -> ScopeSource<'_> {
        let scope = &self.scopes.current();
        let Some(code) = self.loaded.code(scope.code) else {
            return ScopeSource::Main;
        };
        let definition = &code.definition;
        let (name, kind) = match definition.kind {
            DefinitionKind::Class { .. } => (&definition.name, SourceKind::Class),
            DefinitionKind::DefinedType => (&definition.name, SourceKind::DefinedType),
            _ => (
                &self.resources[scope.resource].reference.title,
                SourceKind::Node,
            ),
        };
        ScopeSource::Definition {
            name,
            kind,
            module: &code.module,
            location: definition.location(),
            parameters: definition
                .parameters
                .iter()
                .map(|each| &each.name)
                .collect(),
        }
    }
}

/// The exception that Puppet would raise, so that a plugin's `rescue` takes the same ones.
fn exception_class(question: &Question, jump: Option<&Jump>) -> ExceptionClass {
    match (jump, &question.topic) {
        (Some(Jump::Break), _) => ExceptionClass::StopIteration,
        (Some(Jump::NotFound), _) => ExceptionClass::NotFound,
        (_, Topic::Scope(_, ScopeQuestion::Call { function, .. }))
            if function == "lookup" || function.starts_with("hiera") =>
        {
            ExceptionClass::LookupError
        }
        _ => ExceptionClass::ParseError,
    }
}

fn settable_attributes(object: &Type) -> Result<Value> {
    let TypeKind::Object {
        definition: Some(definition),
        ..
    } = object.resolved().kind()
    else {
        bail!("{object} is not an object type");
    };
    Ok(definition
        .settable_attributes()
        .iter()
        .map(|each| &each.name)
        .collect())
}

/// The lambda that stands for a block which Ruby passes to `function`.
fn ruby_block(function: &Str, offer: BlockOffer) -> Block {
    let function = function.clone();
    let run = move |compiler: &mut Compiler, arguments: &[Value]| {
        let request = Request::CallBlock {
            id: offer.id,
            arguments,
        };
        compiler.ask_ruby(format_args!("the block of {function}()"), None, request)
    };
    Block::foreign(offer.parameter_count, Rc::new(run))
}

/// For a question that only a run can answer.
pub(super) fn out_of_place(question: &Question) -> Diagnostic {
    error!(
        "a plugin used '{}' with arguments that it does not take",
        question.name
    )
}
