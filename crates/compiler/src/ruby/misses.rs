//! Spares the calls of a Hiera backend that are known to find nothing, which most do.
//!
//! A call in this process depends only on its arguments, its context's cache and the files that it
//! asks about. So a miss is kept with those questions, and stands while they get the same answers.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::Str;
use bunraku_erb::Grounds;
use bunraku_value::Value;

use super::BackendVisit;
use super::backends::key_of;
use crate::Compiler;
use crate::environment::Memo;

/// Facts may go into keys and options.
const COUNT_LIMIT: usize = 50_000;
const LENGTH_LIMIT: usize = 300;

/// What the compiles of an environment know of one function's misses, by options and key.
pub(super) type SharedMisses = Memo<(Value, Value), Arc<Miss>>;

pub(super) struct Miss {
    dispatch: usize,
    grounds: Grounds,
    questions: Vec<FileQuestion>,
}

/// With the answer that it got.
pub(crate) enum FileQuestion {
    Test {
        method: Str,
        path: Str,
        answer: bool,
    },
    Data {
        path: Str,
        answer: Value,
    },
}

fn is_small(value: &Value) -> bool {
    match value {
        Value::Str(text) => text.len() <= LENGTH_LIMIT,
        other => matches!(other, Value::Undef | Value::Bool(_) | Value::Int(_)),
    }
}

impl Compiler {
    pub(super) fn is_known_miss(&mut self, visit: &BackendVisit<'_>) -> bool {
        let Some(key) = key_of(visit.query).filter(|key| !visit.cache.contains_key(key)) else {
            return false;
        };
        let of_any_key = self.ruby.backends.misses.get(&visit.context.id());
        let of_any_key = of_any_key.filter(|miss| {
            let mut hashes = miss.grounds.lacking_key.iter().flatten();
            !hashes.any(|hash| hash.contains_key(&key))
        });
        let known = of_any_key.cloned().or_else(|| {
            let options = visit.context.options().clone().into();
            visit.function.in_process.misses.get(&(options, key))
        });
        known.is_some_and(|miss| self.still_stands(&miss, visit))
    }

    fn still_stands(&mut self, miss: &Miss, visit: &BackendVisit<'_>) -> bool {
        let is_cached = |key| visit.cache.contains_key(key);
        if miss.dispatch != visit.dispatch || miss.grounds.uncached.iter().any(is_cached) {
            return false;
        }
        miss.questions.iter().all(|question| match question {
            FileQuestion::Test {
                method,
                path,
                answer,
            } => self.test_file(Some(visit), method, Path::new(path.as_str())) == Some(*answer),
            FileQuestion::Data { path, answer } => {
                self.file_data(visit, path).is_some_and(|data| {
                    data.identity().is_some() && data.identity() == answer.identity()
                })
            }
        })
    }

    /// A miss that holds for other keys too is kept for this compile, and any other for all.
    pub(super) fn keep_miss(
        &mut self,
        visit: &BackendVisit<'_>,
        grounds: Grounds,
        questions: Vec<FileQuestion>,
    ) {
        let is_of_any_key = grounds.lacking_key.is_some();
        let miss = Arc::new(Miss {
            dispatch: visit.dispatch,
            grounds,
            questions,
        });
        if is_of_any_key {
            self.ruby.backends.misses.insert(visit.context.id(), miss);
            return;
        }
        let options = visit.context.options();
        if let Some(key) = key_of(visit.query).filter(is_small)
            && options.values().all(is_small)
        {
            let shared = &visit.function.in_process.misses;
            if shared.len() >= COUNT_LIMIT {
                shared.clear();
            }
            shared.replace((options.clone().into(), key), miss);
        }
    }
}
