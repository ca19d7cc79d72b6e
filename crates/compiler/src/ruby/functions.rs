//! Functions that modules write in Ruby. Ruby describes their signatures once, and from then on
//! the choice among them and the checks of types are made here.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bunraku_base::{DiagnosticKind, Result, Source, Str, bail, error};
use bunraku_ruby::Request;
use bunraku_ruby::protocol::{Dispatch, FromRuby, FunctionDescription, Lambda, Loan, PluginFile};
use bunraku_syntax::ast::DefinitionKind;
use bunraku_value::{Type, Value};

use super::in_process::InProcess;
use crate::eval::check_result;
use crate::function::{Arity, Block, Function, Signature};

use crate::scope::ScopeId;
use crate::{Compiler, Flow, PluginKind, Unwind};

pub(crate) struct RubyFunction {
    pub(super) name: Str,
    file: PathBuf,
    /// Of the interface `Puppet::Parser::Functions`, which has no signatures.
    is_legacy: bool,
    /// Asked of Ruby at the first call.
    declared: OnceLock<Declared>,
    pub(super) in_process: InProcess,
}

#[derive(Default)]
pub(super) struct Declared {
    pub signatures: Vec<Signature>,
    /// One for each signature.
    outcomes: Vec<Outcome>,
    /// One for each signature, unless it takes more than the call's arguments.
    pub methods: Vec<Option<Str>>,
    has_own_call: bool,
}

/// What the method of one signature gives.
enum Outcome {
    /// The function's value, perhaps of a declared type.
    Value(Option<Type>),
    /// A text that says what is wrong with the arguments.
    Mismatch,
}

impl Declared {
    fn outcome(&self, name: &str, chosen: usize, result: Value) -> Result<Value> {
        match self.outcomes.get(chosen) {
            Some(Outcome::Value(returns)) => {
                check_result(format_args!("{name}()"), returns.as_ref(), result)
            }
            Some(Outcome::Mismatch) => Err(error!("{name}() {result}")
                .of_kind(DiagnosticKind::WrongArguments)
                .phrased(format_args!("'{name}' {result}"))),
            None => bail!("{name}() has no signature {chosen}"),
        }
    }
}

impl RubyFunction {
    pub fn new(name: &str, kind: PluginKind, file: PathBuf) -> Self {
        Self {
            name: name.into(),
            file,
            is_legacy: kind == PluginKind::LegacyFunction,
            declared: OnceLock::new(),
            in_process: InProcess::default(),
        }
    }

    /// A legacy function that Ruby has already, from no file.
    pub fn stub(name: &str) -> Self {
        Self {
            declared: Declared::default().into(),
            ..Self::new(name, PluginKind::LegacyFunction, PathBuf::new())
        }
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn is_legacy(&self) -> bool {
        self.is_legacy
    }

    pub(super) fn plugin_file(&self) -> PluginFile<'_> {
        PluginFile {
            name: &self.name,
            file: &self.file,
        }
    }
}

impl Compiler {
    pub(super) fn ask_function<R: FromRuby>(
        &mut self,
        function: &RubyFunction,
        request: Request<'_>,
    ) -> Flow<R> {
        self.ask_ruby(
            format_args!("{}()", function.name),
            Some(&function.file),
            request,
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
        if function.is_legacy {
            return Ok(function.declared.get_or_init(Declared::default));
        }
        let request = Request::DescribeFunction(function.plugin_file());
        let description = self
            .ask_function(function, request)
            .map_err(Unwind::into_diagnostic)?;
        let declared = self
            .allowing_unknown_types(true, |this| this.read_declaration(&description))
            .map_err(|error| {
                let file = function.file.display();
                error!(
                    "the signature of {}() in {file}: {}",
                    function.name,
                    error.message()
                )
            })?;
        Ok(function.declared.get_or_init(|| declared))
    }

    /// Parses the signatures while the function's local types hold.
    fn read_declaration(&mut self, description: &FunctionDescription) -> Result<Declared> {
        let statements: String = description
            .aliases
            .iter()
            .map(|alias| format!("{alias}\n"))
            .collect();
        let source = Source::inline("local types", statements);
        let program = bunraku_syntax::parse_manifest(&source, self.environment.syntax())?.tree;
        let aliases: Vec<_> = program
            .definitions
            .iter()
            .filter_map(|alias| match &alias.kind {
                DefinitionKind::TypeAlias { value } => Some((&alias.name, value)),
                _ => None,
            })
            .collect();
        let read = |this: &mut Self, _| {
            let mut declared = Declared {
                has_own_call: description.has_own_call,
                ..Declared::default()
            };
            for Dispatch {
                signature,
                returns,
                is_mismatch,
                method,
            } in &description.dispatches
            {
                let returns = returns
                    .as_ref()
                    .map(|text| this.parse_type(text))
                    .transpose()?;
                declared.signatures.push(this.parse_signature(signature)?);
                declared.methods.push(method.clone());
                declared.outcomes.push(if *is_mismatch {
                    Outcome::Mismatch
                } else {
                    Outcome::Value(returns)
                });
            }
            Ok(declared)
        };
        self.within(ScopeId::TOP, &source, |this| {
            this.with_aliases("", &aliases, read)
        })
    }

    /// `why` says why the function's native twin does not run, for the profile.
    pub(crate) fn call_ruby_function(
        &mut self,
        function: &RubyFunction,
        arguments: &[Value],
        block: Option<&Block>,
        why: Option<&str>,
    ) -> Flow<Value> {
        let name = &function.name;
        let declared = self.declaration_of(function)?;
        if function.is_legacy && block.is_some() {
            bail!("{name}() takes no lambda");
        }
        let chosen = if function.is_legacy || declared.has_own_call {
            None
        } else {
            Some(Signature::choose(
                name,
                &declared.signatures,
                arguments,
                block,
            )?)
        };
        let outcome = |result| match chosen {
            Some(chosen) => Ok(declared.outcome(name, chosen, result)?),
            None => Ok(result),
        };
        let doubt = match block {
            Some(_) => "it is given a lambda".into(),
            None => match self.call_in_process(function, chosen, arguments) {
                Ok(result) => return outcome(result),
                Err(doubt) => doubt,
            },
        };
        let run = |this: &mut Self| {
            this.profiler
                .note_ruby(format_args!("function {name}"), why.unwrap_or(&doubt));
            this.run_ruby_function(function, chosen, arguments, block)
        };
        let result = if block.is_some() {
            run(self)?
        } else {
            let input = |_: &Self| vec![chosen.into(), arguments.to_vec().into()].into();
            self.reusing_ruby(name, input, run)?
        };
        outcome(result)
    }

    /// The value or the error that `result` stands for, when a spec has run the method of the
    /// signature `chosen` by itself.
    pub fn ruby_outcome(&mut self, name: &str, chosen: usize, result: Value) -> Result<Value> {
        let (Function::Ruby(function) | Function::Twin(_, function)) = self.function(name)? else {
            bail!("{name}() is not written in Ruby");
        };
        self.declaration_of(&function)?
            .outcome(name, chosen, result)
    }

    fn run_ruby_function(
        &mut self,
        function: &RubyFunction,
        dispatch: Option<usize>,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Flow<Value> {
        let scope = self.scopes.current_id().0;
        if function.is_legacy {
            let request = Request::CallLegacyFunction {
                function: function.plugin_file(),
                arguments,
                scope,
            };
            return self.ask_function(function, request);
        }
        let lambda_id = self.ruby.lambdas.len();
        let request = Request::CallFunction {
            function: function.plugin_file(),
            dispatch,
            arguments: arguments.iter().cloned().map(Loan).collect(),
            scope,
            lambda: block.map(|block| lambda_for_ruby(lambda_id, block)),
        };
        self.ruby.lambdas.extend(block.cloned());
        let result = self.ask_function(function, request);
        self.ruby.lambdas.truncate(lambda_id);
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
        let signatures = &self.declaration_of(&function)?.signatures;
        Signature::choose(name, signatures, arguments, block)
    }

    /// The type of what a Ruby function gives, if it has one signature, and that declares it.
    pub(crate) fn ruby_result_type(&mut self, function: &RubyFunction) -> Result<Option<Type>> {
        let outcomes = self.declaration_of(function)?.outcomes.iter();
        let mut results = outcomes.filter(|outcome| matches!(outcome, Outcome::Value(_)));
        Ok(match (results.next(), results.next()) {
            (Some(Outcome::Value(Some(only))), None) => Some(Type::variant(vec![only.clone()])),
            _ => None,
        })
    }
}

fn lambda_for_ruby(id: usize, block: &Block) -> Lambda {
    let Arity { fewest, most } = block.arity();
    Lambda {
        id,
        parameter_names: block.parameter_names(),
        required_count: fewest,
        takes_more: most != fewest,
    }
}
