//! What a running call asks of the compile.

use bunraku_ruby::Question;
use bunraku_ruby::protocol::{CompileQuestion, Loan, ScopeQuestion, Topic};
use bunraku_value::Value;

use super::fingerprint::{Fingerprint, fingerprint, joined};
use crate::scope::ScopeId;

/// A question whose answer changes nothing, in a form that can be put to another compile.
#[derive(Clone, PartialEq)]
pub(super) struct Reading {
    /// One about a scope names the top scope here, whichever it was about.
    question: Question,
    /// It was about the scope that called the plugin.
    is_of_caller: bool,
    /// The values in the question.
    pub contents: Vec<Value>,
}

impl Reading {
    /// Nothing if the answer may change something, or is about a scope that another compile has no
    /// counterpart of.
    fn of(question: &Question, caller: ScopeId) -> Option<Self> {
        let contents = match &question.topic {
            Topic::Fact(name)
            | Topic::Scope(_, ScopeQuestion::Variable(name) | ScopeQuestion::Exists(name))
            | Topic::Compile(CompileQuestion::FunctionExists(name)) => vec![name.into()],
            Topic::Scope(_, ScopeQuestion::Source) => Vec::new(),
            Topic::Compile(CompileQuestion::Interpolate(value)) => vec![value.clone()],
            Topic::Compile(CompileQuestion::ChooseDispatch {
                function,
                arguments,
                ..
            }) => {
                vec![function.into(), arguments.clone().into()]
            }
            _ => return None,
        };
        let mut question = question.clone();
        let mut is_of_caller = false;
        if let Topic::Scope(id, _) = &mut question.topic {
            is_of_caller = *id == caller.0;
            if !is_of_caller && *id != ScopeId::TOP.0 {
                return None;
            }
            *id = ScopeId::TOP.0;
        }
        Some(Self {
            question,
            is_of_caller,
            contents,
        })
    }

    /// The question as a call from `caller` would put it.
    pub fn into_question(mut self, caller: ScopeId) -> Question {
        if let Topic::Scope(id, _) = &mut self.question.topic
            && self.is_of_caller
        {
            *id = caller.0;
        }
        self.question
    }
}

pub(crate) struct Trace {
    caller: ScopeId,
    /// The digest of the call and its input.
    key: Fingerprint,
    /// Each question with the digest of its answer. Nothing once the call has done what can't be
    /// repeated.
    pub(super) steps: Option<Vec<(Reading, Fingerprint)>>,
}

impl Trace {
    pub(super) fn new(caller: ScopeId, key: Fingerprint) -> Self {
        Self {
            caller,
            key,
            steps: Some(Vec::new()),
        }
    }

    /// A digest of all that the call has depended on. Nothing if that is not known.
    pub fn digest(self) -> Option<Value> {
        let answers = self.steps?.into_iter().map(|(_, answer)| answer);
        let key = answers.fold(self.key, |key, answer| joined(&key, &answer));
        Some(Value::Binary(key.into()))
    }

    /// There is no `answer` if the question was refused.
    pub fn note(&mut self, question: &Question, answer: Option<&Value>) {
        // A type's name means the same throughout an environment.
        if matches!(question.topic, Topic::ParseType(_)) {
            return;
        }
        let Some(steps) = &mut self.steps else { return };
        let step = || Some((Reading::of(question, self.caller)?, answer_print(answer?)?));
        match step() {
            Some(step) => steps.push(step),
            None => self.steps = None,
        }
    }
}

pub(super) fn answer_print(answer: &Value) -> Option<Fingerprint> {
    let answer = answer.as_opaque().map_or(answer, |Loan(value)| value);
    Some(fingerprint(std::slice::from_ref(answer))?.0)
}
