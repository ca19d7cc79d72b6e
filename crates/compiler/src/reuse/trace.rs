//! What a running call asks of the compile.

use bunraku_base::Str;
use bunraku_value::Value;

use super::fingerprint::{Fingerprint, fingerprint};
use crate::scope::ScopeId;

/// The questions whose answers change nothing.
const READING_QUESTIONS: [&str; 7] = [
    "scope.variable",
    "scope.exists",
    "scope.source",
    "fact",
    "function.exists",
    "function.choose",
    "lookup.interpolate",
];

#[derive(Clone, PartialEq)]
pub(super) struct Question {
    pub name: Str,
    /// For a question about a scope: whether that is the caller's, and not the top scope.
    pub is_of_caller: Option<bool>,
    pub arguments: Vec<Value>,
}

pub(crate) struct Trace {
    caller: ScopeId,
    /// Each question with the digest of its answer. Nothing once the call has done what can't be repeated.
    pub(super) steps: Option<Vec<(Question, Fingerprint)>>,
}

impl Trace {
    pub(super) fn new(caller: ScopeId) -> Self {
        Self {
            caller,
            steps: Some(Vec::new()),
        }
    }

    pub fn note(&mut self, name: &str, arguments: &[Value], answer: Option<&Value>) {
        // A type's name means the same throughout an environment.
        if name != "type.parse" {
            self.steps = self.steps.take().and_then(|mut steps| {
                steps.push((
                    self.question(name, arguments)?,
                    answer_print(name, answer?)?,
                ));
                Some(steps)
            });
        }
    }

    fn question(&self, name: &str, arguments: &[Value]) -> Option<Question> {
        let (is_of_caller, arguments) = match arguments {
            _ if !READING_QUESTIONS.contains(&name) => return None,
            _ if !name.starts_with("scope.") => (None, arguments),
            [Value::Int(id), rest @ ..] if *id == i64::from(self.caller.0) => (Some(true), rest),
            [Value::Int(id), rest @ ..] if *id == i64::from(ScopeId::TOP.0) => (Some(false), rest),
            _ => return None,
        };
        Some(Question {
            name: name.into(),
            is_of_caller,
            arguments: arguments.to_vec(),
        })
    }
}

pub(super) fn answer_print(question: &str, answer: &Value) -> Option<Fingerprint> {
    // A variable comes after the number under which it is lent.
    let answer = if question == "scope.variable" {
        answer.as_slice().get(1..)?
    } else {
        std::slice::from_ref(answer)
    };
    Some(fingerprint(answer, None)?.0)
}
