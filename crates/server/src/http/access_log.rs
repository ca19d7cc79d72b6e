//! A line of JSON for each request.

use std::fs::File;
use std::io::Write;

use bunraku_base::Result;
use bunraku_settings::{Settings, keys};
use bunraku_system::open_log;
use bunraku_value::{Hash, json};

pub(crate) struct AccessLog(Option<File>);

impl AccessLog {
    pub fn open(settings: &Settings) -> Result<Self> {
        let Some(path) = settings.get(keys::ACCESS_LOG) else {
            return Ok(Self(None));
        };
        Ok(Self(Some(open_log(&path)?)))
    }

    /// A full disk must not fail a request.
    pub fn write(&self, entry: impl FnOnce() -> Hash) {
        if let Some(mut file) = self.0.as_ref() {
            let _ = file.write_all(
                (json::to_string(&entry().into()).unwrap_or_default() + "\n").as_bytes(),
            );
        }
    }
}
