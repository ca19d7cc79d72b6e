//! What a compile says while it goes on.

use std::sync::Arc;

use bunraku_base::{Diagnostic, Log, Result, Set};

use crate::Strictness;

pub(crate) struct Messages {
    pub log: Arc<dyn Log>,
    strict: Strictness,
    /// The keys of the warnings so far.
    warned: Set<String>,
}

impl Messages {
    pub fn new(log: Arc<dyn Log>, strict: Strictness) -> Self {
        Self {
            log,
            strict,
            warned: Set::default(),
        }
    }

    /// Warns, unless this compile has already warned under `key`.
    pub fn warn_once(&mut self, key: &str, warning: Diagnostic) {
        if self.warned.insert(key.to_owned()) {
            self.log.warn(warning);
        }
    }

    /// Refuses doubtful code, warns of it or lets it pass, as the `strict` setting says. A warning
    /// without a place of its own gets `place`.
    pub fn doubt(
        &mut self,
        doubt: Diagnostic,
        place: Option<bunraku_base::Location>,
    ) -> Result<()> {
        match self.strict {
            Strictness::Error => {
                return Err(doubt.hint("with the setting strict=warning, this is only a warning"));
            }
            Strictness::Warning => self.warn_once(&doubt.to_string(), doubt.at(place)),
            Strictness::Off => {}
        }
        Ok(())
    }
}
