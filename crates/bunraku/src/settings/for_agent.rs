//! The settings as the agent's library reads them.

use std::time::Duration;

use bunraku_base::Str;

use super::Settings;

impl bunraku_agent::Settings for Settings {
    fn text(&self, name: &str) -> Str {
        Settings::text(self, name)
    }

    fn flag(&self, name: &str) -> bool {
        Settings::flag(self, name)
    }

    fn list(&self, name: &str) -> Vec<Str> {
        Settings::list(self, name)
    }

    fn duration(&self, name: &str) -> Duration {
        Settings::duration(self, name)
    }

    fn is_set(&self, name: &str) -> bool {
        Settings::is_set(self, name)
    }

    fn is_flag(&self, name: &str) -> bool {
        Settings::is_flag(self, name)
    }
}
