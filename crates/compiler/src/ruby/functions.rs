//! Functions that modules write in Ruby.

use std::path::PathBuf;
use std::sync::OnceLock;

use bunraku_base::{Diagnostic, Result, Source, Str, bail};
use bunraku_syntax::ast::DefinitionKind;
use bunraku_value::{Type, Value};

use super::path_value;
use crate::eval::check_result;
use crate::function::{Block, Function, Signature};
use crate::reuse::{self, Plugin};
use crate::scope::ScopeId;
use crate::{Compiler, PluginKind};

pub(crate) struct RubyFunction {
    pub(super) name: Str,
    file: PathBuf,
    is_legacy: bool,
    /// Asked of Ruby at the first call.
    declared: OnceLock<Declared>,
    may_have_state: OnceLock<bool>,
}

pub(super) struct Declared {
    pub signatures: Vec<Signature>,
    /// For each signature, the type of its result, and whether it only explains a mismatch.
    outcomes: Vec<(Option<Type>, bool)>,
    has_own_call: bool,
}

impl RubyFunction {
    pub fn new(name: &str, kind: PluginKind, file: PathBuf) -> Self {
        Self {
            name: name.into(),
            file,
            is_legacy: kind == PluginKind::LegacyFunction,
            declared: OnceLock::new(),
            may_have_state: OnceLock::new(),
        }
    }

    pub fn is_legacy(&self) -> bool {
        self.is_legacy
    }

    pub(super) fn may_have_state(&self) -> bool {
        let read =
            || Source::read(&self.file).map_or(true, |source| reuse::may_have_state(source.text()));
        *self.may_have_state.get_or_init(read)
    }

    pub(super) fn identity(&self) -> [Value; 2] {
        [(&self.name).into(), path_value(&self.file)]
    }
}

impl Compiler {
    pub(super) fn ask_function(
        &mut self,
        function: &RubyFunction,
        request: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        self.ask_ruby(
            format_args!("{}()", function.name),
            Some(&function.file),
            request,
            arguments,
        )
    }

    pub(super) fn declaration_of<'f>(
        &mut self,
        function: &'f RubyFunction,
    ) -> Result<&'f Declared> {
        if let Some(known) = function.declared.get() {
            return Ok(known);
        }
        bunraku_ruby::check_not_world_writable(&function.file)?;
        let description = match function.is_legacy {
            true => Value::Undef,
            false => self.ask_function(function, "functions.describe", &function.identity())?,
        };
        let declared = self
            .allowing_unknown_types(true, |this| this.read_declaration(&description))
            .map_err(|error| {
                Diagnostic::new(format!(
                    "the signature of {}() in {}: {}",
                    function.name,
                    function.file.display(),
                    error.message()
                ))
            })?;
        Ok(function.declared.get_or_init(|| declared))
    }

    fn read_declaration(&mut self, description: &Value) -> Result<Declared> {
        let list = |name| description.get(name).map_or(&[][..], Value::as_slice);
        let source = Source::inline(
            "local types",
            list("aliases")
                .iter()
                .map(|alias| format!("{alias}\n"))
                .collect::<String>(),
        );
        let program = bunraku_syntax::parse_manifest(&source, self.environment.syntax())?.tree;
        let aliases = program
            .definitions
            .iter()
            .filter_map(|alias| match &alias.kind {
                DefinitionKind::TypeAlias { value } => Some((&alias.name, value)),
                _ => None,
            });
        let read = |this: &mut Self, dispatch: &Value| {
            let text = |name| dispatch.get(name).and_then(Value::as_str);
            let returns = text("returns")
                .map(|returns| this.parse_type(returns))
                .transpose()?;
            let is_mismatch = dispatch.get("mismatch").is_some_and(Value::is_truthy);
            Ok((
                this.parse_signature(text("signature").unwrap_or_default())?,
                (returns, is_mismatch),
            ))
        };
        self.within(ScopeId::TOP, &source, |this| {
            this.with_aliases("", &aliases.collect::<Vec<_>>(), |this, _| {
                let (signatures, outcomes) = list("dispatches")
                    .iter()
                    .map(|dispatch| read(this, dispatch))
                    .collect::<Result<_>>()?;
                Ok(Declared {
                    signatures,
                    outcomes,
                    has_own_call: description.get("own_call").is_some_and(Value::is_truthy),
                })
            })
        })
    }

    /// `why` says why no native twin runs, for the profile.
    pub(crate) fn call_ruby_function(
        &mut self,
        function: &RubyFunction,
        arguments: &[Value],
        block: Option<&Block>,
        why: &str,
    ) -> Result<Value> {
        let name = &function.name;
        let declared = self.declaration_of(function)?;
        if function.is_legacy && block.is_some() {
            bail!("{name}() takes no lambda");
        }
        let chosen = (!function.is_legacy && !declared.has_own_call)
            .then(|| Signature::choose(name, &declared.signatures, arguments, block))
            .transpose()?;
        let run = |this: &mut Self| {
            this.note_ruby(format_args!("function {name}"), why);
            this.run_ruby_function(function, chosen, arguments, block)
        };
        let plugin = Plugin {
            name,
            may_have_state: &|| function.may_have_state(),
        };
        let input = || vec![chosen.into(), arguments.to_vec().into()].into();
        let result = if block.is_some() {
            run(self)
        } else {
            self.reusing_ruby(&plugin, input, run)
        };
        match chosen.map(|chosen| &declared.outcomes[chosen]) {
            None => result,
            Some((_, true)) => bail!("{name}() {}", result?),
            Some((returns, _)) => check_result(format_args!("{name}()"), returns.as_ref(), result?),
        }
    }

    fn run_ruby_function(
        &mut self,
        function: &RubyFunction,
        chosen: Option<usize>,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Result<Value> {
        let identity = function.identity();
        let scope = Value::from(self.scope.0);
        if function.is_legacy {
            return self.ask_function(
                function,
                "functions.call_legacy",
                &[&identity[..], &[arguments.to_vec().into(), scope]].concat(),
            );
        }
        let lambda = block.map(|block| {
            let (fewest, most) = block.arity();
            let arity = if fewest == most {
                fewest as i64
            } else {
                -(fewest as i64) - 1
            };
            vec![
                self.ruby.lambdas.len().into(),
                block.parameter_names().into_iter().collect(),
                arity.into(),
            ]
        });
        let loans = arguments
            .iter()
            .map(|argument| self.lend(argument.clone()))
            .collect();
        let outer_lambdas = self.ruby.lambdas.len();
        self.ruby.lambdas.extend(block.cloned());
        let result = self.ask_function(
            function,
            "functions.call",
            &[
                identity.to_vec().into(),
                chosen.into(),
                loans,
                scope,
                lambda.into(),
            ],
        );
        self.ruby.lambdas.truncate(outer_lambdas);
        result
    }

    /// The signature that fits, for a function that dispatches from its own `call` method.
    pub(super) fn choose_dispatch(
        &mut self,
        name: &str,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Result<usize> {
        let (Function::Ruby(function) | Function::Twin(_, function)) = self.function(name)? else {
            bail!("{name}() is not written in Ruby");
        };
        Signature::choose(
            name,
            &self.declaration_of(&function)?.signatures,
            arguments,
            block,
        )
    }

    /// The type of what a Ruby function gives, if it declares one.
    pub(crate) fn ruby_result_type(&mut self, function: &RubyFunction) -> Result<Option<Type>> {
        let outcomes = self
            .declaration_of(function)?
            .outcomes
            .iter()
            .filter(|(_, is_mismatch)| !is_mismatch);
        Ok(outcomes
            .map(|(returns, _)| returns.clone())
            .collect::<Option<Vec<_>>>()
            .filter(|all| all.len() == 1)
            .map(Type::variant))
    }
}
