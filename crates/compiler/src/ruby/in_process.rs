//! Functions and Hiera backends whose Ruby runs in this process, as that of most templates does.
//!
//! A call has no effect until it has ended, so after a doubt Ruby simply makes it. Ruby still reads
//! the signatures, and runs the block of a backend's `cached_file_data` once for each file.

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bunraku_base::{Level, Str};
use bunraku_erb::{Answer, Doubt, Function, LegacyFunction};
use bunraku_hiera::{Context, Query};
use bunraku_ruby::Request;
use bunraku_ruby::protocol::FileData;
use bunraku_system::{Presence, Stamp};
use bunraku_value::{Hash, Value};

use super::RubyFunction;
use super::backends::{key_of, place_of};
use super::misses::SharedMisses;
use crate::environment::Memo;
use crate::erb::ErbHost;
use crate::reuse::{fresh_copy, fresh_copy_but};
use crate::{Compiler, Flow};

/// Why Ruby must make a call.
pub(super) type Reason = Cow<'static, str>;

/// What the compiles of an environment share of one function.
#[derive(Default)]
pub(super) struct InProcess {
    parsed: OnceLock<Result<Function, String>>,
    parsed_as_legacy: OnceLock<Result<LegacyFunction, String>>,
    /// What it has made of each file. Nothing where only Ruby can hold that.
    files: Memo<Str, (Stamp, Option<Value>)>,
    pub misses: SharedMisses,
}

/// One call of a backend, at one location.
pub(crate) struct BackendVisit<'a> {
    pub(super) function: &'a RubyFunction,
    pub(super) dispatch: usize,
    pub(super) query: &'a Query,
    pub(super) context: &'a Arc<Context>,
    /// The context's cache before the call.
    pub(super) cache: Hash,
}

impl Compiler {
    /// The function's code, if it may run in this process now.
    fn parsed<'f, T>(
        &self,
        function: &RubyFunction,
        kept: &'f OnceLock<Result<T, String>>,
        compile: impl FnOnce(&str) -> Result<T, Doubt>,
    ) -> Result<&'f T, Reason> {
        let environment = &self.environment;
        if let Some(patch) = environment.hosts.patch.get() {
            return Err(patch.clone().into());
        }
        if !environment.options.native {
            return Err("native twins are off".into());
        }
        if environment.options.runs_specs {
            return Err("a spec may have stubbed what it calls".into());
        }
        if self.messages.log.enabled(Level::Debug) {
            return Err("its debug messages are wanted".into());
        }
        let parse = || {
            let source = environment.files.source(function.file());
            let source = source.map_err(|error| error.message().to_owned())?;
            compile(source.text()).map_err(|doubt| doubt.to_string())
        };
        Ok(kept.get_or_init(parse).as_ref().map_err(String::clone)?)
    }

    /// The function's code, and the method of the signature `dispatch`.
    fn method_in_process<'f>(
        &mut self,
        function: &'f RubyFunction,
        dispatch: usize,
    ) -> Result<(&'f Function, &'f Str), Reason> {
        let parsed = self.parsed(function, &function.in_process.parsed, Function::compile)?;
        let declared = self.declaration_of(function).ok();
        let method = declared.and_then(|declared| declared.methods.get(dispatch)?.as_ref());
        Ok((parsed, method.ok_or("it takes a scope or a cache")?))
    }

    /// `dispatch` is the signature that fits, if the function leaves that choice to us.
    pub(super) fn call_in_process(
        &mut self,
        function: &RubyFunction,
        dispatch: Option<usize>,
        arguments: &[Value],
    ) -> Result<Value, Reason> {
        let result = if function.is_legacy() {
            let compile = |text: &str| LegacyFunction::compile(text, &function.name);
            let parsed = self.parsed(function, &function.in_process.parsed_as_legacy, compile)?;
            parsed.call(arguments, &mut ErbHost::new(self, None))
        } else {
            let dispatch = dispatch.ok_or("it has its own 'call'")?;
            let (parsed, method) = self.method_in_process(function, dispatch)?;
            parsed.call(method, arguments, &mut ErbHost::new(self, None))
        };
        let result = result.map_err(|doubt| doubt.to_string())?;
        Ok(fresh_copy_but(&result, arguments))
    }

    /// The backend's answer, and the context's new cache.
    pub(super) fn ask_in_process(
        &mut self,
        visit: &BackendVisit<'_>,
    ) -> Result<(Answer, Hash), Reason> {
        let (parsed, method) = self.method_in_process(visit.function, visit.dispatch)?;
        if self.hiera.is_explaining() {
            return Err("the lookup is explained".into());
        }
        if self.environment.results_of(&visit.function.name).is_some() {
            return Err("pure_functions names it".into());
        }
        let cache = visit.cache.clone();
        if self.is_known_miss(visit) {
            return Ok((Answer::NotFound(None), cache));
        }
        let options = visit.context.options().clone();
        let mut host = ErbHost::new(self, Some(visit));
        let result = parsed.ask(method, key_of(visit.query), options, cache, &mut host);
        let questions = host.file_questions;
        let (mut answer, cache) = result.map_err(|doubt| doubt.to_string())?;
        if let Answer::NotFound(grounds) = &mut answer
            && let Some(grounds) = grounds.take()
        {
            self.keep_miss(visit, grounds, questions);
        }
        Ok((answer, cache))
    }

    /// Does what the call has left to do. Gives `None` for `not_found`.
    pub(super) fn finish_answer(
        &mut self,
        answer: Answer,
        context: &Context,
    ) -> Flow<Option<Value>> {
        let value = match answer {
            Answer::NotFound(_) => return Ok(None),
            Answer::Found(value) => value,
            Answer::ToInterpolate { value, cache_keys } => {
                let value = self.with_hiera(|hiera, host| hiera.interpolate(host, &value))?;
                let cache = self.ruby.backends.caches.entry(context.id()).or_default();
                for key in cache_keys {
                    cache.insert(key, value.clone());
                }
                value
            }
        };
        Ok(Some(fresh_copy(&value)))
    }

    /// `File.exist?` or its like. Nothing if Ruby must say.
    pub(crate) fn test_file(
        &mut self,
        visit: Option<&BackendVisit<'_>>,
        method: &str,
        path: &Path,
    ) -> Option<bool> {
        if method == "exists?" && !self.ruby.has_file_exists {
            let answer = self.ask_ruby(format_args!("File"), None, Request::HasFileExists);
            self.ruby.has_file_exists = answer.ok()?;
        }
        // A plugin may have changed Ruby's working directory.
        if !path.is_absolute() {
            return None;
        }
        let presence = match visit {
            Some(_) => self.environment.presence_of_data(path),
            // It may be a file that changes all the time, and would keep every watch busy.
            None => Presence::of(path),
        };
        self.note_outside_work();
        match method {
            "exist?" => Some(presence.exists()),
            "exists?" if self.ruby.has_file_exists => Some(presence.exists()),
            "file?" => Some(presence == Presence::File),
            "directory?" => Some(presence == Presence::Folder),
            _ => None,
        }
    }

    /// What the backend's `cached_file_data` gives. Nothing if only Ruby can hold that.
    pub(crate) fn file_data(&mut self, visit: &BackendVisit<'_>, path: &Str) -> Option<Value> {
        let function = visit.function;
        let key = (function.name.clone(), path.clone());
        if let Some(known) = self.ruby.backends.files.get(&key) {
            return Some(known.clone());
        }
        if !path.starts_with('/') {
            return None;
        }
        let stamp = Stamp::of(Path::new(path.as_str())).ok()?;
        self.note_outside_work();
        let data = match function.in_process.files.get(path) {
            Some((known, data)) if known == stamp => data,
            _ => self.read_in_ruby(visit, path, stamp),
        }?;
        self.ruby.backends.files.insert(key, data.clone());
        Some(data)
    }

    fn read_in_ruby(
        &mut self,
        visit: &BackendVisit<'_>,
        path: &Str,
        stamp: Stamp,
    ) -> Option<Value> {
        let function = visit.function;
        let is_settled = stamp.is_settled();
        let request = Request::BackendFileData {
            function: function.plugin_file(),
            key: key_of(visit.query),
            place: place_of(visit.context, visit.dispatch, visit.cache.clone(), true),
            path,
        };
        let FileData(data) = self.ask_function(function, request).ok()?;
        if is_settled {
            let files = &function.in_process.files;
            files.replace(path.clone(), (stamp, data.clone()));
        }
        data
    }
}
