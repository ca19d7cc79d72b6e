//! The lock files that Puppet's agent and this one both honour.

use std::path::PathBuf;

use bunraku_base::Result;
use bunraku_system::write_private;
use bunraku_value::{Value, hash, json};

use crate::Settings;

/// The file that `agent --disable` writes.
pub struct Disabled(PathBuf);

impl Disabled {
    pub fn of(settings: &dyn Settings) -> Self {
        Self(settings.path("agent_disabled_lockfile"))
    }

    /// None if the agent is enabled.
    pub fn reason(&self) -> Option<String> {
        let content = self
            .0
            .exists()
            .then(|| json::parse(&std::fs::read_to_string(&self.0).ok()?, "").ok())?;
        Some(
            content
                .as_ref()
                .and_then(|lock| lock.get("disabled_message"))
                .map(Value::to_string)
                .unwrap_or_default(),
        )
    }

    /// The reason of whoever came first stays.
    pub fn disable(&self, reason: &str) -> Result<()> {
        if self.0.exists() {
            return Ok(());
        }
        write_private(
            &self.0,
            json::to_string(&hash! { "disabled_message" => reason }.into())?.as_bytes(),
            0o644,
        )
    }

    pub fn enable(&self) -> Result<()> {
        crate::enrol::remove(&self.0).map(drop)
    }
}
