//! A line of JSON for each request.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use bunraku_agent::Settings;
use bunraku_base::{Diagnostic, Result};
use bunraku_value::{Hash, json};

pub(crate) struct AccessLog(Option<File>);

impl AccessLog {
    pub fn open(settings: &dyn Settings) -> Result<Self> {
        let path = settings.path("access_log");
        let opened = settings.optional("access_log").map(|_| {
            OpenOptions::new()
                .append(true)
                .create(true)
                .mode(0o640)
                .open(&path)
        });
        opened
            .transpose()
            .map(Self)
            .map_err(|cause| Diagnostic::io("open the log", &path, &cause))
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
