//! Hiera backends that modules write in Ruby.
//!
//! The way to Ruby and back costs more than most backends do. So one request covers all the
//! locations of a level, and where results are reused, the keys that are likely to come next too.

use bunraku_base::{Result, Set, Str, error, str_format};
use bunraku_hiera::{Batch, Query};
use bunraku_ruby::Request;
use bunraku_ruby::protocol::{BackendAnswers, BackendPlace, BackendReply, FromRuby, LookupContext};
use bunraku_value::Value;

use super::RubyFunction;
use crate::function::Signature;
use crate::reuse::Plugin;
use crate::{Compiler, Flow};

/// What one compile knows of the state of its backends in Ruby.
#[derive(Default)]
pub(super) struct Backends {
    /// The lookup contexts that Ruby has been told of.
    known_contexts: Set<u64>,
    /// The backends that have asked the compile something. The cache of a context may hold the
    /// answer, so what comes from that cache may be for this node only.
    have_asked: Set<Str>,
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
    fn choose_signatures(&self, query: &Query) -> Result<Vec<usize>> {
        let contexts = self.batch.contexts.iter();
        contexts
            .map(|context| query.arguments(context, Value::Opaque(context.clone())))
            .map(|arguments| {
                Signature::choose(&self.function.name, self.signatures, &arguments, None)
            })
            .collect()
    }

    /// Whether `query` can go in the same request.
    fn fits(&self, query: &Query) -> bool {
        self.choose_signatures(query)
            .is_ok_and(|chosen| chosen == self.chosen)
    }

    /// All that the answers may depend on, were `query` asked in place of the batch's own.
    fn input(&self, query: &Query) -> Value {
        let mut input = vec![
            Value::from_iter(key_of(query)),
            self.batch.stop_at_first.into(),
        ];
        for (context, &chosen) in self.batch.contexts.iter().zip(&self.chosen) {
            input.push(context.options().clone().into());
            input.push(context.module_name().into());
            input.push(chosen.into());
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
        call.chosen = call.choose_signatures(batch.query)?;
        let plugin = Plugin {
            name: &function.name,
            may_have_state: &|| function.may_have_state(),
        };
        let run = |this: &mut Self| this.run_ruby_backend(&call, &plugin);
        let answers = if self.hiera.is_explaining() {
            run(self)?
        } else {
            self.reusing_ruby(&plugin, || call.input(batch.query), run)?
        };
        let answers = BackendAnswers::from_ruby(&answers)
            .ok_or_else(|| error!("Ruby gave no answers for {}", function.name))?;
        Ok(answers.found())
    }

    /// If the batch is for a parameter of the current class, the queries for its later ones that
    /// have no value so far, and would get as far as this level.
    fn likely_after(&self, batch: &Batch<'_>) -> Option<impl Iterator<Item = Query>> {
        let scope = &self.scopes.current();
        let resource = &self.resources[scope.resource];
        let Query::Key(Value::Str(key)) = batch.query else {
            return None;
        };
        if !resource.is_class() {
            return None;
        }
        let class = self.loaded.code(scope.code)?;
        let class_name = &class.definition.name;
        let parameter = key.strip_prefix(class_name.as_str())?.strip_prefix("::")?;
        let place = class.place_of(&parameter.into())?;
        // What lies above the last location includes all that lies above the others.
        let last = batch.contexts.last()?;
        let queries = class.definition.parameters[place + 1..]
            .iter()
            .filter(|parameter| resource.value(&parameter.name).is_none())
            .map(move |parameter| str_format!("{class_name}::{}", parameter.name))
            .filter(|key| !self.hiera.has_data_above(last, key))
            .map(|key| Query::Key(key.into()));
        Some(queries)
    }

    fn run_ruby_backend(&mut self, call: &BackendCall<'_>, plugin: &Plugin<'_>) -> Flow<Value> {
        let BackendCall {
            function, batch, ..
        } = call;
        let name = &function.name;
        self.profiler.note_ruby(
            format_args!("Hiera backend {name}"),
            "it is written in Ruby",
        );
        let ahead = self.reuse.sharing(plugin).map_or_else(Vec::new, |sharing| {
            let likely = self.likely_after(batch).into_iter().flatten();
            let inputs = likely
                .filter(|query| call.fits(query))
                .map(|query| (key_of(&query), call.input(&query)));
            sharing.calls_to_make_ahead(self.scopes.current_id(), inputs)
        });
        let mut keys = vec![key_of(batch.query)];
        keys.extend(ahead.iter().map(|(key, _)| key.clone()));
        let request = Request::AskBackend {
            function: function.plugin_file(),
            keys,
            places: self.ruby.backends.places(call),
            scope: self.scopes.current_id().0,
            stop_at_first: batch.stop_at_first,
            is_explaining: self.hiera.is_explaining(),
        };
        let earlier_questions = self.ruby.question_count;
        let reply: BackendReply = self.ask_function(function, request)?;
        if reply.used_cache && self.ruby.backends.have_asked.contains(name) {
            self.ruby.trace = None;
        }
        if self.ruby.question_count != earlier_questions {
            self.ruby.backends.have_asked.insert(name.clone());
        }
        if let Some(sharing) = self.reuse.sharing(plugin) {
            for ((_, keys), answers) in ahead.into_iter().zip(reply.ahead) {
                if let Some(answers) = answers {
                    sharing.keep_for_later(keys, &answers.into_value());
                }
            }
        }
        Ok(reply.answers.into_value())
    }
}
