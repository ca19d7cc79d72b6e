//! Telling whether a compile may have seen two releases of an environment that is a link.
//!
//! The compiler reads the release that it began with. But paths keep the link's name, so Ruby and
//! programs that open one follow a swap.

use bunraku_base::Result;
use bunraku_value::Value;

use crate::{Compiler, Environment};

impl Environment {
    /// Whether it is a server's, behind a link that has been swapped.
    pub fn has_left_its_release(&self) -> bool {
        self.options.is_served && self.release().is_behind_a_link() && !self.is_at_its_release()
    }
}

impl Compiler {
    /// Whether Ruby or a program has run for this compile since the link was swapped.
    pub fn may_mix_releases(&self) -> bool {
        self.may_mix_releases
    }

    /// To be called after each piece of work that opens files by itself.
    pub(crate) fn note_outside_work(&mut self) {
        self.may_mix_releases |= self.environment.has_left_its_release();
    }

    /// A program that names no file of the release and prints nothing adds nothing to a catalog.
    pub(crate) fn note_program(&mut self, words: &[Value], printed: &Result<Value>) {
        let inside = self.environment.options.folder.join("");
        let inside = inside.to_string_lossy();
        let names_a_file = words.iter().any(|word| word.to_string().contains(&*inside));
        let is_silent = matches!(printed, Ok(Value::Str(text)) if text.is_empty());
        if names_a_file || !is_silent {
            self.note_outside_work();
        }
    }
}
