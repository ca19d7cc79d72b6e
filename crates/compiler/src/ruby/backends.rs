//! Hiera backends that modules write in Ruby.

use std::sync::Arc;

use bunraku_base::{Result, Str, bail, str_format};
use bunraku_hiera::{Batch, Context, Query};
use bunraku_value::Value;

use super::RubyFunction;
use crate::Compiler;
use crate::function::Signature;
use crate::reuse::Plugin;

/// One key at all the locations of a level, with the signature that fits at each.
struct Request<'a> {
    function: &'a RubyFunction,
    signatures: &'a [Signature],
    batch: &'a Batch<'a>,
    chosen: Vec<usize>,
}

fn choose(
    function: &str,
    signatures: &[Signature],
    query: &Query,
    contexts: &[Arc<Context>],
) -> Result<Vec<usize>> {
    let choose = |context: &Arc<Context>| {
        Signature::choose(
            function,
            signatures,
            &query.arguments(context, Value::Opaque(context.clone())),
            None,
        )
    };
    contexts.iter().map(choose).collect()
}

/// The arguments that stand before the options.
fn leading(query: &Query) -> Value {
    if let Query::Key(key) = query {
        vec![key.clone()]
    } else {
        Vec::new()
    }
    .into()
}

impl Request<'_> {
    /// All that the answers may depend on, were `query` asked in place of the batch's own.
    fn input(&self, query: &Query) -> Value {
        let places = self.batch.contexts.iter().zip(&self.chosen);
        let places = places.flat_map(|(each, &chosen)| {
            [
                each.options().clone().into(),
                each.module_name().into(),
                chosen.into(),
            ]
        });
        [leading(query), self.batch.stop_at_first.into()]
            .into_iter()
            .chain(places)
            .collect()
    }

    fn fits(&self, query: &Query) -> bool {
        choose(
            &self.function.name,
            self.signatures,
            query,
            self.batch.contexts,
        )
        .is_ok_and(|its| its == self.chosen)
    }
}

impl Compiler {
    /// One request for all the locations of a level.
    pub(crate) fn call_ruby_backend(
        &mut self,
        function: &RubyFunction,
        batch: &Batch<'_>,
    ) -> Result<Vec<Option<Value>>> {
        let signatures = &self.declaration_of(function)?.signatures;
        let chosen = choose(&function.name, signatures, batch.query, batch.contexts)?;
        let request = Request {
            function,
            signatures,
            batch,
            chosen,
        };
        let plugin = Plugin {
            name: &function.name,
            may_have_state: &|| function.may_have_state(),
        };
        let run = |this: &mut Self| this.run_ruby_backend(&request, &plugin);
        let answers = match self.hiera.is_explaining() {
            true => run(self),
            false => self.reusing_ruby(&plugin, || request.input(batch.query), run),
        }?;
        Ok(answers
            .as_slice()
            .iter()
            .map(|answer| answer.as_array()?.first().cloned())
            .collect())
    }

    /// If the batch is for a parameter of the current class, the queries for its later ones that have no value so far.
    fn likely_after(&self, batch: &Batch<'_>) -> impl Iterator<Item = Query> {
        let scope = &self.scopes[self.scope];
        let resource = &self.resources[scope.resource];
        let class = self.loaded.code(scope.code).filter(|_| resource.is_class());
        let place = class.and_then(|class| {
            let Query::Key(Value::Str(key)) = batch.query else {
                return None;
            };
            class.place_of(
                &key.strip_prefix(class.definition.name.as_str())?
                    .strip_prefix("::")?
                    .into(),
            )
        });
        class
            .zip(place)
            .into_iter()
            .flat_map(move |(class, place)| {
                let later = class.definition.parameters.iter().skip(place + 1);
                let open = later.filter(|parameter| resource.value(&parameter.name).is_none());
                let keys = open
                    .map(|parameter| str_format!("{}::{}", class.definition.name, parameter.name));
                let comes_here = |key: &Str| {
                    batch
                        .contexts
                        .iter()
                        .all(|context| !self.hiera.has_data_above(context, key))
                };
                keys.filter(comes_here).map(|key| Query::Key(key.into()))
            })
    }

    fn run_ruby_backend(&mut self, request: &Request<'_>, plugin: &Plugin<'_>) -> Result<Value> {
        let Request {
            function, batch, ..
        } = request;
        self.note_ruby(
            format_args!("Hiera backend {}", function.name),
            "it is written in Ruby",
        );
        let mut locations = Vec::with_capacity(batch.contexts.len());
        for (context, &chosen) in batch.contexts.iter().zip(&request.chosen) {
            let mut location = vec![Value::Int(context.id() as i64), chosen.into()];
            if self.ruby.contexts.insert(context.id()) {
                location.extend([
                    Value::Opaque(context.clone()),
                    context.options().clone().into(),
                    context.module_name().into(),
                ]);
            }
            locations.push(Value::from(location));
        }
        // The way to Ruby and back costs more than most backends do, so further keys ride along.
        let likely = self.likely_after(batch).filter(|query| request.fits(query));
        let ahead = self.calls_to_make_ahead(
            plugin,
            likely.map(|query| (leading(&query), request.input(&query))),
        );
        let keys = [leading(batch.query)]
            .into_iter()
            .chain(ahead.iter().map(|(key, _)| key.clone()))
            .collect();
        let flags = vec![
            batch.stop_at_first.into(),
            self.hiera.is_explaining().into(),
        ];
        let arguments = [
            function.identity().to_vec().into(),
            keys,
            locations.into(),
            self.scope.0.into(),
            flags.into(),
        ];
        let questions = self.ruby.questions;
        let reply = self.ask_function(function, "hiera.ask", &arguments)?;
        let [answers, used_cache, further @ ..] = reply.as_slice() else {
            bail!("Ruby gave no answers for {}", function.name)
        };
        if used_cache.is_truthy() && self.ruby.curious_backends.contains(&function.name) {
            self.ruby.trace = None;
        }
        if self.ruby.questions != questions {
            self.ruby.curious_backends.insert(function.name.clone());
        }
        let made = ahead.into_iter().map(|(_, keys)| keys).zip(further);
        self.keep_for_later(plugin, made.filter(|(_, answers)| !answers.is_undef()));
        Ok(answers.clone())
    }
}
