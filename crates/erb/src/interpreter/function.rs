//! A call of a function, and the lookup context of a Hiera backend.
//!
//! A call changes nothing while it runs, so that Ruby can start it again at any point. What it puts
//! in the context's cache goes into a copy. An interpolation may start other lookups, so that is
//! left to the caller, and must be the last thing that the backend does.

use bunraku_base::Str;
use bunraku_value::{Hash, Value};

use super::scope::is_passable;
use super::{Flow, Grounds, Interpreter, Stop, unsure};
use crate::ast::{Block, Node, Program, Variable};
use crate::methods::Message;
use crate::objects::is_ordinary;
use crate::{Answer, Doubt, Host};

pub(crate) struct FunctionState {
    /// That of the lookup context.
    cache: Hash,
    /// It is of the legacy interface, which makes it a method of the calling scope.
    is_legacy: bool,
    /// How many callers have more to do with the value, or would rescue an error.
    awaiting: usize,
    /// The backend's answer, once it has asked for an interpolation.
    pending: Option<Answer>,
    /// Nothing once the call has read or written anything in the cache.
    pub grounds: Option<Grounds>,
}

impl FunctionState {
    /// Whether `cache_has_key` would say no.
    pub fn lacks(&self, key: &Value) -> bool {
        self.pending.is_none() && !self.cache.contains_key(key)
    }
}

/// Where a function's code starts.
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    Method(&'a str),
    /// That of a backend, whose first argument is a key.
    MethodForKey(&'a str),
    /// The block of `newfunction`, which the parser makes a method without a name.
    LegacyBlock,
}

/// Gives the answer, and the cache as the call has left it.
pub(crate) fn run_function(
    program: &Program,
    entry: Entry<'_>,
    arguments: Vec<Value>,
    cache: Hash,
    host: &mut dyn Host,
) -> Result<(Answer, Hash), Doubt> {
    let (method, is_legacy) = match entry {
        Entry::Method(name) | Entry::MethodForKey(name) => (name, false),
        Entry::LegacyBlock => ("", true),
    };
    let key_place = matches!(entry, Entry::MethodForKey(_)).then_some(0);
    let mut interpreter = Interpreter::new(program, None, host);
    interpreter.defined.extend(&program.methods);
    interpreter.function = Some(FunctionState {
        cache,
        is_legacy,
        awaiting: 0,
        pending: None,
        grounds: key_place.map(|_| Grounds {
            uncached: Vec::new(),
            lacking_key: Some(Vec::new()),
        }),
    });
    let result = match program.methods.iter().rfind(|own| own.name == method) {
        Some(method) => interpreter.call_own(method, arguments, key_place),
        None => unsure(format!("it has no method '{method}'")),
    };
    let reason = match (result, interpreter.function) {
        (
            Ok(_),
            Some(FunctionState {
                cache,
                pending: Some(answer),
                ..
            }),
        ) => return Ok((answer, cache)),
        (Ok(value), Some(state)) if is_passable(&value) => {
            return Ok((Answer::Found(value), state.cache));
        }
        (Err(Stop::NotFound), Some(state)) => {
            return Ok((Answer::NotFound(state.grounds), state.cache));
        }
        (Err(Stop::Unsure(reason)), _) => reason,
        (Err(Stop::Failed(_)), _) => "it raises an error".into(),
        _ => "it gives a Ruby object".into(),
    };
    let line = interpreter.line;
    Err(Doubt { line, reason })
}

fn interpolates(value: &Value) -> bool {
    value.any_part(&|part| part.as_str().is_some_and(|text| text.contains("%{")))
}

impl Interpreter<'_> {
    pub fn is_in_scope(&self) -> bool {
        self.function.as_ref().is_some_and(|state| state.is_legacy)
    }

    /// Runs code after which there is more to do.
    pub(super) fn awaiting(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if let Some(state) = &mut self.function {
            state.awaiting += 1;
        }
        let result = run(self);
        if let Some(state) = &mut self.function {
            state.awaiting -= 1;
        }
        result
    }

    /// Nobody reads the message, so only an error in making it would count.
    pub(super) fn debug(&mut self, arguments: &[Node]) -> Flow {
        let cannot_fail = |part: &Node| match part {
            Node::Literal(_) => true,
            Node::Variable(Variable::Local(slot)) => is_ordinary(&self.locals[*slot].value),
            _ => false,
        };
        let is_plain =
            matches!(arguments, [Node::Interpolated(parts)] if parts.iter().all(cannot_fail));
        if !is_plain && !matches!(self.evaluate_all(arguments)?[..], [Value::Str(_)]) {
            return unsure("it calls 'debug' in an unusual way");
        }
        Ok(Value::Undef)
    }

    pub(super) fn context_method(&mut self, message: Message<'_>, is_last: bool) -> Flow {
        let Some(state) = &mut self.function else {
            return unsure("it has a lookup context");
        };
        let is_data = |value: &Value| is_ordinary(value) && is_passable(value);
        match (message.name, message.arguments, &mut state.grounds) {
            ("cache_has_key", [key], Some(grounds)) if !state.cache.contains_key(key) => {
                grounds.uncached.push(key.clone());
            }
            ("cache_has_key" | "cached_value" | "cache", ..) => state.grounds = None,
            _ => {}
        }
        Ok(match (message.name, message.arguments, message.block) {
            ("cache", [key, _], None)
                if let Some(Answer::ToInterpolate { cache_keys, .. }) = &mut state.pending
                    && is_data(key) =>
            {
                cache_keys.push(key.clone());
                Value::Undef
            }
            _ if state.pending.is_some() => return unsure("it goes on after 'interpolate'"),
            ("not_found", [], None) => return Err(Stop::NotFound),
            ("explain", [], Some(_)) => Value::Undef,
            ("cache_has_key", [key], None) if is_data(key) => state.cache.contains_key(key).into(),
            ("cached_value", [key], None) if is_data(key) => state.cache.get(key).cloned().into(),
            ("cache", [key, value], None) if is_data(key) && is_data(value) => {
                state.cache.insert(key.clone(), value.clone());
                value.clone()
            }
            ("interpolate", [value], None) if is_data(value) && !interpolates(value) => {
                value.rebuilt(&Value::clone)
            }
            ("interpolate", [value], None) if is_data(value) && is_last && state.awaiting == 0 => {
                state.pending = Some(Answer::ToInterpolate {
                    value: value.clone(),
                    cache_keys: Vec::new(),
                });
                Value::Undef
            }
            ("cached_file_data", [Value::Str(path)], block) => self.file_data(path, block)?,
            (name, ..) => return unsure(format!("it calls '{name}' in an unusual way")),
        })
    }

    /// The block's value is kept for other compiles, so it may depend on the file alone.
    fn file_data(&mut self, path: &Str, block: Option<&Block>) -> Flow {
        let mut captures = block.iter().flat_map(|block| &block.captures);
        if captures.any(|&slot| self.slot(Variable::Local(slot)).value.as_str() != Some(path)) {
            return unsure("what it makes of a file depends on more than the file");
        }
        match self.host.file_data(path) {
            Some(data) => Ok(data),
            None => unsure(format!("what it makes of {path} is no plain data")),
        }
    }
}
