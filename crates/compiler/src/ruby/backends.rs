//! Hiera backends that modules write in Ruby.
//!
//! The way to Ruby and back costs more than most backends do. So a backend runs in this process
//! until its first doubt in a compile. From then on Ruby has its caches, and one request covers all
//! the locations of a level.

use std::sync::Arc;

use bunraku_base::{Map, Result, Set, Str, error};
use bunraku_hiera::{Batch, Context, Query};
use bunraku_ruby::Request;
use bunraku_ruby::protocol::{BackendAnswers, BackendPlace, BackendReply, FromRuby, LookupContext};
use bunraku_value::{Hash, Value};

use super::in_process::Reason;
use super::misses::Miss;
use super::{BackendVisit, RubyFunction};
use crate::function::Signature;
use crate::reuse::Trace;
use crate::{Compiler, Flow};

/// What one compile knows of the state of its backends.
#[derive(Default)]
pub(super) struct Backends {
    /// What calls in this process have put in each context's cache, and Ruby has not been given.
    pub caches: Map<u64, Hash>,
    /// What each function has made of each file, for calls in this process.
    pub files: Map<(Str, Str), Value>,
    /// For a context, its backend's last miss that holds for other keys too.
    pub misses: Map<u64, Arc<Miss>>,
    /// The functions that have gone over to Ruby.
    in_ruby: Map<Str, Reason>,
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
            let cached = self.caches.remove(&context.id()).unwrap_or_default();
            places.push(place_of(context, dispatch, cached, is_new));
        }
        places
    }
}

pub(super) fn place_of(
    context: &Arc<Context>,
    dispatch: usize,
    cached: Hash,
    is_new: bool,
) -> BackendPlace {
    BackendPlace {
        context_id: context.id(),
        dispatch,
        cached,
        context: is_new.then(|| LookupContext {
            value: Value::Opaque(context.clone()),
            options: context.options().clone(),
            module_name: context.module_name().cloned(),
        }),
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

pub(super) fn key_of(query: &Query) -> Option<Value> {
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
        let mut answers = self.answers_in_process(&call)?;
        let done = answers.len();
        if done < call.chosen.len() && !(batch.stop_at_first && answers.iter().any(Option::is_some))
        {
            let rest = Batch {
                contexts: &batch.contexts[done..],
                ..*batch
            };
            answers.extend(self.answers_of_ruby(&BackendCall {
                batch: &rest,
                chosen: call.chosen.split_off(done),
                ..call
            })?);
        }
        Ok(answers)
    }

    /// Those for the locations before the first doubt.
    fn answers_in_process(&mut self, call: &BackendCall<'_>) -> Flow<Vec<Option<Value>>> {
        let BackendCall {
            function, batch, ..
        } = call;
        let mut answers = Vec::new();
        for (context, &dispatch) in batch.contexts.iter().zip(&call.chosen) {
            let backends = &self.ruby.backends;
            if backends.in_ruby.contains_key(&function.name) {
                break;
            }
            let visit = BackendVisit {
                function,
                dispatch,
                query: batch.query,
                context,
                cache: backends
                    .caches
                    .get(&context.id())
                    .cloned()
                    .unwrap_or_default(),
            };
            let outcome = self.ask_in_process(&visit);
            let backends = &mut self.ruby.backends;
            let (answer, cache) = match outcome {
                Ok(outcome) => outcome,
                Err(reason) => {
                    backends.in_ruby.insert(function.name.clone(), reason);
                    break;
                }
            };
            backends.caches.insert(context.id(), cache);
            let answer = self.finish_answer(answer, context)?;
            let is_last = batch.stop_at_first && answer.is_some();
            answers.push(answer);
            if is_last {
                break;
            }
        }
        Ok(answers)
    }

    fn answers_of_ruby(&mut self, call: &BackendCall<'_>) -> Flow<Vec<Option<Value>>> {
        let function = call.function;
        let run = |this: &mut Self| this.run_ruby_backend(call);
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
        if let Some(reason) = self.ruby.backends.in_ruby.get(name) {
            self.profiler
                .note_ruby(format_args!("Hiera backend {name}"), reason);
        }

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
