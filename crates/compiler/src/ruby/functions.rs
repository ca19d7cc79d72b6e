//! Functions and Hiera backends that modules write in Ruby.

use std::path::PathBuf;
use std::sync::OnceLock;

use bunraku_base::{Diagnostic, Result, Source, Str, bail};
use bunraku_hiera::{Batch, Query};
use bunraku_syntax::ast::DefinitionKind;
use bunraku_value::{Type, Value};

use super::path_value;
use crate::eval::check_result;
use crate::function::{Block, Signature};
use crate::scope::ScopeId;
use crate::{Compiler, PluginKind};

pub(crate) struct RubyFunction {
    name: Str,
    file: PathBuf,
    is_legacy: bool,
    /// Asked of Ruby at the first call.
    declared: OnceLock<Declared>,
}

struct Declared {
    signatures: Vec<Signature>,
    /// For each signature, the type of its result, and whether it only explains a mismatch.
    outcomes: Vec<(Option<Type>, bool)>,
}

impl RubyFunction {
    pub fn new(name: &str, kind: PluginKind, file: PathBuf) -> Self {
        Self { name: name.into(), file, is_legacy: kind == PluginKind::LegacyFunction, declared: OnceLock::new() }
    }

    pub fn is_legacy(&self) -> bool {
        self.is_legacy
    }

    fn identity(&self) -> [Value; 2] {
        [(&self.name).into(), path_value(&self.file)]
    }
}

impl Compiler {
    fn ask_function(&mut self, function: &RubyFunction, request: &str, arguments: &[Value]) -> Result<Value> {
        self.ask_ruby(format_args!("{}()", function.name), Some(&function.file), request, arguments)
    }

    fn declaration_of<'f>(&mut self, function: &'f RubyFunction) -> Result<&'f Declared> {
        if let Some(known) = function.declared.get() {
            return Ok(known);
        }
        bunraku_ruby::check_not_world_writable(&function.file)?;
        let description = match function.is_legacy {
            true => Value::Undef,
            false => self.ask_function(function, "functions.describe", &function.identity())?,
        };
        let declared = self.read_declaration(&description).map_err(|error| {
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
        let source =
            Source::inline("local types", list("aliases").iter().map(|alias| format!("{alias}\n")).collect::<String>());
        let program = bunraku_syntax::parse_manifest(&source, self.environment.syntax())?.tree;
        let aliases = program.definitions.iter().filter_map(|alias| match &alias.kind {
            DefinitionKind::TypeAlias { value } => Some((&alias.name, value)),
            _ => None,
        });
        let read = |this: &mut Self, dispatch: &Value| {
            let text = |name| dispatch.get(name).and_then(Value::as_str);
            let returns = text("returns").map(|returns| this.parse_type(returns)).transpose()?;
            let is_mismatch = dispatch.get("mismatch").is_some_and(Value::is_truthy);
            Ok((this.parse_signature(text("signature").unwrap_or_default())?, (returns, is_mismatch)))
        };
        self.within(ScopeId::TOP, &source, |this| {
            this.with_aliases("", &aliases.collect::<Vec<_>>(), |this, _| {
                let (signatures, outcomes) =
                    list("dispatches").iter().map(|dispatch| read(this, dispatch)).collect::<Result<_>>()?;
                Ok(Declared { signatures, outcomes })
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
        self.note_ruby(format_args!("function {name}"), why);
        let declared = self.declaration_of(function)?;
        let ([ruby_name, file], given, scope) =
            (function.identity(), Value::from(arguments.to_vec()), Value::from(self.scope.0));
        if function.is_legacy {
            if block.is_some() {
                bail!("{name}() takes no lambda");
            }
            let answer = self.ask_function(function, "functions.call_legacy", &[ruby_name, file, given, scope])?;
            return Ok(self.take_result(&answer, arguments));
        }
        let chosen = Signature::choose(name, &declared.signatures, arguments, block)?;
        let lambda = block.map(|block| {
            let (fewest, most) = block.arity();
            let arity = if fewest == most { fewest as i64 } else { -(fewest as i64) - 1 };
            vec![self.ruby.lambdas.len().into(), block.parameter_names().into_iter().collect(), arity.into()]
        });
        let outer_lambdas = self.ruby.lambdas.len();
        self.ruby.lambdas.extend(block.cloned());
        let answer = self.ask_function(
            function,
            "functions.call",
            &[ruby_name, file, chosen.into(), given, scope, lambda.into()],
        );
        self.ruby.lambdas.truncate(outer_lambdas);
        let result = self.take_result(&answer?, arguments);
        match &declared.outcomes[chosen] {
            (_, true) => bail!("{name}() {result}"),
            (returns, _) => check_result(format_args!("{name}()"), returns.as_ref(), result),
        }
    }

    /// An answer is the result, then the arguments as they are now if the function changed them in place.
    fn take_result(&mut self, answer: &Value, arguments: &[Value]) -> Value {
        let (result, changed) = answer.as_slice().split_first().unwrap_or((&Value::Undef, &[]));
        for (old, new) in arguments.iter().zip(changed.iter().flat_map(Value::as_slice)) {
            self.follow_mutation(old, new);
        }
        result.clone()
    }

    /// The type of what a Ruby function gives, if it declares one.
    pub(crate) fn ruby_result_type(&mut self, function: &RubyFunction) -> Result<Option<Type>> {
        let outcomes = self.declaration_of(function)?.outcomes.iter().filter(|(_, is_mismatch)| !is_mismatch);
        Ok(outcomes
            .map(|(returns, _)| returns.clone())
            .collect::<Option<Vec<_>>>()
            .filter(|all| all.len() == 1)
            .map(Type::variant))
    }

    /// One request for all the locations of a level.
    pub(crate) fn call_ruby_backend(
        &mut self,
        function: &RubyFunction,
        batch: &Batch<'_>,
    ) -> Result<Vec<Option<Value>>> {
        self.note_ruby(format_args!("Hiera backend {}", function.name), "it is written in Ruby");
        let declared = self.declaration_of(function)?;
        let mut locations = Vec::with_capacity(batch.contexts.len());
        for context in batch.contexts {
            let handle = Value::Opaque(context.clone());
            let chosen = Signature::choose(
                &function.name,
                &declared.signatures,
                &batch.query.arguments(context, handle.clone()),
                None,
            )?;
            let mut location = vec![Value::Int(context.id() as i64), chosen.into()];
            if self.ruby.contexts.insert(context.id()) {
                location.extend([handle, context.options().clone().into(), context.module_name().into()]);
            }
            locations.push(Value::from(location));
        }
        let key = if let Query::Key(key) = batch.query { vec![key.clone()] } else { Vec::new() };
        let flags = vec![batch.stop_at_first.into(), self.hiera.is_explaining().into()];
        let request = [
            function.identity().to_vec().into(),
            key.into(),
            locations.into(),
            self.scope.0.into(),
            Value::from(flags),
        ];
        let answers = self.ask_function(function, "hiera.ask", &request)?;
        Ok(answers.as_slice().iter().map(|answer| answer.as_array()?.first().cloned()).collect())
    }
}
