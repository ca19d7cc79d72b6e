//! Hiera backends that modules write in Ruby.
//!
//! The way to Ruby and back costs more than most backends do. So one request covers all the
//! locations of a level.

use bunraku_base::{Map, Result, Set, error};
use bunraku_hiera::{Batch, Query};
use bunraku_ruby::Request;
use bunraku_ruby::protocol::{BackendAnswers, BackendPlace, BackendReply, FromRuby, LookupContext};
use bunraku_value::Value;

use super::RubyFunction;
use crate::function::Signature;
use crate::reuse::Trace;
use crate::{Compiler, Flow};

/// What one compile knows of the state of its backends in Ruby.
#[derive(Default)]
pub(super) struct Backends {
    /// The lookup contexts that Ruby has been told of.
    known_contexts: Set<u64>,
    /// For each context whose cache has been written to, a value that is the same in two compiles
    /// only if the same calls did that.
    cache_histories: Map<u64, Value>,
}

impl Backends {
    fn places(&mut self, call: &BackendCall<'_>) -> Vec<BackendPlace> {
        let mut places = Vec::with_capacity(call.chosen.len());
        for (context, &dispatch) in call.batch.contexts.iter().zip(&call.chosen) {
            let is_new = self.known_contexts.insert(context.id());
            places.push(BackendPlace {
                context_id: context.id(),
                dispatch,
                context: is_new.then(|| LookupContext {
                    value: Value::Opaque(context.clone()),
                    options: context.options().clone(),
                    module_name: context.module_name().cloned(),
                }),
            });
        }
        places
    }
}

/// One key at all the locations of a level.
struct BackendCall<'a> {
    function: &'a RubyFunction,
    signatures: &'a [Signature],
    batch: &'a Batch<'a>,
    /// The signature that fits at each location.
    chosen: Vec<usize>,
}

fn key_of(query: &Query) -> Option<Value> {
    match query {
        Query::Key(key) => Some(key.clone()),
        Query::DataHash | Query::Plain => None,
    }
}

impl BackendCall<'_> {
    fn choose_signatures(&self) -> Result<Vec<usize>> {
        let query = self.batch.query;
        let contexts = self.batch.contexts.iter();
        contexts
            .map(|context| query.arguments(context, Value::Opaque(context.clone())))
            .map(|arguments| {
                Signature::choose(&self.function.name, self.signatures, &arguments, None)
            })
            .collect()
    }

    /// All that the answers may depend on.
    fn input(&self, backends: &Backends) -> Value {
        let mut input = vec![
            Value::from_iter(key_of(self.batch.query)),
            self.batch.stop_at_first.into(),
        ];
        for (context, &chosen) in self.batch.contexts.iter().zip(&self.chosen) {
            input.push(context.options().clone().into());
            input.push(context.module_name().into());
            input.push(chosen.into());
            input.push(backends.cache_histories.get(&context.id()).cloned().into());
        }
        input.into()
    }
}

impl Compiler {
    /// The backend's answer for each location of a level, with `None` where it lacks the key.
    pub(crate) fn call_ruby_backend(
        &mut self,
        function: &RubyFunction,
        batch: &Batch<'_>,
    ) -> Flow<Vec<Option<Value>>> {
        let mut call = BackendCall {
            function,
            signatures: &self.declaration_of(function)?.signatures,
            batch,
            chosen: Vec::new(),
        };
        call.chosen = call.choose_signatures()?;
        let run = |this: &mut Self| this.run_ruby_backend(&call);
        let answers = if self.hiera.is_explaining() {
            run(self)?
        } else {
            self.reusing_ruby(&function.name, |this| call.input(&this.ruby.backends), run)?
        };
        let answers = BackendAnswers::from_ruby(&answers)
            .ok_or_else(|| error!("Ruby gave no answers for {}", function.name))?;
        Ok(answers.found())
    }

    fn run_ruby_backend(&mut self, call: &BackendCall<'_>) -> Flow<Value> {
        let BackendCall {
            function, batch, ..
        } = call;
        let name = &function.name;
        self.profiler.note_ruby(
            format_args!("Hiera backend {name}"),
            "it is written in Ruby",
        );

        let request = Request::AskBackend {
            function: function.plugin_file(),
            key: key_of(batch.query),
            places: self.ruby.backends.places(call),
            scope: self.scopes.current_id().0,
            stop_at_first: batch.stop_at_first,
            is_explaining: self.hiera.is_explaining(),
        };

        let reply: BackendReply = self.ask_function(function, request)?;
        if reply.wrote_cache {
            // Such a call runs in every compile, since later calls may read what it leaves.
            let digest = self.ruby.trace.take().and_then(Trace::digest);
            for id in batch.contexts.iter().map(|context| context.id()) {
                // No other compile has a context with this id.
                let history = digest.clone().unwrap_or(Value::Int(id.cast_signed()));
                self.ruby.backends.cache_histories.insert(id, history);
            }
        }
        Ok(reply.answers.into_value())
    }
}
