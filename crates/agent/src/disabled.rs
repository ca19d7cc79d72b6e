//! The file that `agent --disable` writes. Puppet's agent honours the same one.

use std::path::PathBuf;

use bunraku_base::Result;
use bunraku_settings::{Settings, keys};
use bunraku_system::{remove_if_present, write_private};
use bunraku_value::{Value, hash, json};

const MESSAGE: &str = "disabled_message";

pub struct Disabled(PathBuf);

impl Disabled {
    pub fn of(settings: &Settings) -> Self {
        Self(settings.get(keys::AGENT_DISABLED_LOCKFILE))
    }

    /// `None` if the agent is enabled. A file that can't be read still disables it.
    pub fn reason(&self) -> Option<String> {
        if !self.0.exists() {
            return None;
        }
        let text = std::fs::read_to_string(&self.0).unwrap_or_default();
        let content = json::parse(&text, "").unwrap_or_default();
        Some(
            content
                .get(MESSAGE)
                .map(Value::to_string)
                .unwrap_or_default(),
        )
    }

    /// If it is disabled already, the first reason stays.
    pub fn disable(&self, reason: &str) -> Result<()> {
        if self.0.exists() {
            return Ok(());
        }
        let content = json::to_string(&hash! { MESSAGE => reason }.into())?;
        write_private(&self.0, content.as_bytes(), 0o644)
    }

    pub fn enable(&self) -> Result<()> {
        remove_if_present(&self.0)?;
        Ok(())
    }
}
