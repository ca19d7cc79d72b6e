//! `plan run --noop`: what can't run without changing anything is left out, and listed.

use std::sync::Arc;

use bunraku_value::hash;

use super::Action;
use crate::{Event, ResultSet, Session, Target};

impl Action {
    /// Whether it changes nothing, or can be told to.
    pub(super) fn supports_noop(&self) -> bool {
        match self {
            Self::Task { task, .. } => task.is_set("supports_noop"),
            Self::Wait { .. } | Self::Prepare | Self::Apply(_) | Self::Resources(_) => true,
            Self::Command(_)
            | Self::Script { .. }
            | Self::Upload { .. }
            | Self::Write { .. }
            | Self::Download { .. } => false,
        }
    }
}

impl Session {
    /// Each result is a success without output, and has the key `_noop`.
    pub(super) fn leave_out(
        &self,
        action: &Action,
        targets: &[Arc<Target>],
        description: &str,
    ) -> ResultSet {
        let mut value = match action {
            Action::Command(_) | Action::Script { .. } => {
                hash! { "stdout" => "", "stderr" => "", "merged_output" => "", "exit_code" => 0 }
            }
            _ => hash! { "_output" => "" },
        };
        value.insert("_noop", true);
        let outcome = |target| Arc::new(action.outcome(target, value.clone()));
        let results = ResultSet(targets.iter().map(outcome).collect());
        if !targets.is_empty() {
            self.note_left_out(format!("{description} on {}", results.names().join(", ")));
        }
        results
    }

    pub(crate) fn note_left_out(&self, step: String) {
        self.operator.tell(Event::LeftOut(&step));
        self.left_out.lock().push(step);
    }

    /// The steps that did not run because of `noop`.
    pub fn left_out_steps(&self) -> Vec<String> {
        self.left_out.lock().clone()
    }
}
