//! The steps of a lookup, for `lookup --explain`.

use std::cell::{Cell, RefCell};
use std::fmt;

use bunraku_value::{Value, hash};

use crate::session::Search;

/// A step and the steps inside it. The root has no text.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    pub text: String,
    pub steps: Vec<Explanation>,
}

impl Explanation {
    pub fn to_value(&self) -> Value {
        let step = |step: &Self| hash! { "text" => step.text.as_str(), "steps" => step.to_value() };
        self.steps.iter().map(step).collect()
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        for step in &self.steps {
            writeln!(f, "{:indent$}{}", "", step.text)?;
            step.write(f, indent + 2)?;
        }
        Ok(())
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

/// Records the steps of lookups while it is on.
#[derive(Default)]
pub(crate) struct Explainer {
    on: Cell<bool>,
    /// Whether the search for `lookup_options` is recorded too.
    with_options: Cell<bool>,
    /// The root, and the steps that have begun and not ended.
    open: RefCell<Vec<Explanation>>,
}

impl Explainer {
    pub fn is_on(&self) -> bool {
        self.on.get()
    }

    pub fn start(&self, with_options: bool) {
        self.on.set(true);
        self.with_options.set(with_options);
        self.open.replace(vec![Explanation::default()]);
    }

    pub fn finish(&self) -> Explanation {
        self.on.set(false);
        self.open.take().pop().unwrap_or_default()
    }

    pub fn note(&self, text: impl FnOnce() -> String) {
        if self.is_on() {
            self.add(Explanation {
                text: text(),
                steps: Vec::new(),
            });
        }
    }

    fn add(&self, step: Explanation) {
        if let Some(parent) = self.open.borrow_mut().last_mut() {
            parent.steps.push(step);
        }
    }
}

impl Search<'_> {
    /// Runs `work` as one step of the explanation. `text` runs only if there is one.
    pub fn step<T>(
        &mut self,
        text: impl FnOnce() -> String,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let explainer = &self.hiera.explainer;
        if !explainer.is_on() {
            return work(self);
        }
        explainer.open.borrow_mut().push(Explanation {
            text: text(),
            steps: Vec::new(),
        });
        let result = work(self);
        let step = explainer.open.borrow_mut().pop();
        explainer.add(step.unwrap_or_default());
        result
    }

    /// Runs `work` so that only `--explain-options` shows its steps.
    pub fn behind_the_scenes<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let explainer = &self.hiera.explainer;
        let was_on = explainer.is_on();
        explainer.on.set(was_on && explainer.with_options.get());
        let result = work(self);
        explainer.on.set(was_on);
        result
    }
}
