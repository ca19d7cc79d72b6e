//! A note in the `confdir` for as long as a restore is under way. It tells what a killed restore
//! has left from what was there before, and keeps a server from starting on half of its files.

use std::path::PathBuf;

use bunraku_base::{Result, error};
use bunraku_settings::Settings;
use bunraku_system::{Access, edit_file, read_file, remove_if_present, sync_folder};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    Settings,
    /// There was no CA, so any is the backup's.
    Files,
    /// There was no store either.
    Store,
}

const STAGES: [(Stage, &str); 3] = [
    (Stage::Settings, "settings"),
    (Stage::Files, "files"),
    (Stage::Store, "store"),
];

pub(crate) struct Journal {
    path: PathBuf,
    /// Of the backup.
    digest: String,
    pub stage: Option<Stage>,
}

fn path(settings: &Settings) -> PathBuf {
    settings.config_path().with_file_name("unfinished-restore")
}

/// Fails while a restore runs, and after one that was killed.
pub fn check_no_restore_is_unfinished(settings: &Settings) -> Result<()> {
    let path = path(settings);
    if path.exists() {
        let error = error!("a restore has not finished, as {} says", path.display());
        return Err(error.hint("run the same 'bunraku restore' again"));
    }
    Ok(())
}

impl Journal {
    pub fn open(settings: &Settings, digest: &str) -> Result<Self> {
        let path = path(settings);
        let mut stage = None;
        if let Some(note) = read_file(&path)? {
            let is_noted =
                |(_, name): &&(Stage, &str)| note == format!("{digest} {name}\n").as_bytes();
            let Some((noted, _)) = STAGES.iter().find(is_noted) else {
                let error = error!("the restore of another backup has not finished");
                return Err(error.hint(format!(
                    "run that again, or remove what it has written and {}",
                    path.display()
                )));
            };
            stage = Some(*noted);
        }
        Ok(Self {
            path,
            digest: digest.into(),
            stage,
        })
    }

    pub fn has_reached(&self, stage: Stage) -> bool {
        self.stage >= Some(stage)
    }

    pub fn reach(&mut self, stage: Stage) -> Result<()> {
        if self.has_reached(stage) {
            return Ok(());
        }
        self.set(Some(stage))
    }

    /// `None` removes the note.
    pub fn set(&mut self, stage: Option<Stage>) -> Result<()> {
        if let Some((_, name)) = STAGES.iter().find(|(each, _)| Some(*each) == stage) {
            let note = format!("{} {name}\n", self.digest);
            edit_file(&self.path, note.as_bytes(), Access::mode(0o644))?;
        } else {
            remove_if_present(&self.path)?;
        }
        self.stage = stage;
        sync_folder(self.path.parent().unwrap_or(&self.path))
    }
}
