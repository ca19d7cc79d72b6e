//! The refreshes that became due or were done since `state.yaml` was last written.
//!
//! That file is written when a run ends. A run that is killed leaves this one behind: a line for
//! each entry, `+` or `-` and then the resource's name as JSON.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Str};
use bunraku_value::json;

#[derive(Default)]
pub(super) struct Journal {
    /// `None` in a run that keeps no state.
    path: Option<PathBuf>,
    file: Option<File>,
}

impl Journal {
    pub fn beside(state_file: Option<&Path>) -> Self {
        // /dev/null is how people turn the state off.
        let kept = state_file.filter(|path| path.is_file() || !path.exists());
        let path = kept.map(|path| path.with_added_extension("pending"));
        Self { path, file: None }
    }

    /// What earlier runs left, in order: each resource, and whether its refresh is due. A line that
    /// was cut short is left out, since its change had not begun.
    pub fn entries(&self) -> Vec<(Str, bool)> {
        let bytes = self.path.as_ref().and_then(|path| std::fs::read(path).ok());
        let entry = |line: &str| {
            let (sign, name) = line.split_at_checked(1)?;
            Some((json::parse(name, "").ok()?.as_str()?.into(), sign == "+"))
        };
        String::from_utf8_lossy(&bytes.unwrap_or_default())
            .lines()
            .filter_map(entry)
            .collect()
    }

    /// Refreshes that are due are on the disk when this returns. One that is done need not be: at
    /// worst it is done again.
    pub fn add(&mut self, keys: &[Str], is_due: bool) -> Result<()> {
        let Some(path) = self.path.clone().filter(|_| !keys.is_empty()) else {
            return Ok(());
        };
        let sign = if is_due { '+' } else { '-' };
        // Each entry begins its line, so that it never joins one that was cut short.
        let mut text = String::new();
        for key in keys {
            text += &format!("\n{sign}{}", json::to_string(&key.into())?);
        }
        self.append(&path, &text, is_due)
            .map_err(|cause| Diagnostic::io("write", &path, &cause))
    }

    fn append(&mut self, path: &Path, text: &str, must_last: bool) -> std::io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(open(path)?),
        };
        file.write_all(text.as_bytes())?;
        if must_last {
            file.sync_data()?;
        }
        Ok(())
    }

    /// For when `state.yaml` holds all of it. That file is then made to last in its place.
    pub fn clear(&mut self) -> std::io::Result<()> {
        self.file = None;
        let Some(path) = self.path.as_ref().filter(|path| path.exists()) else {
            return Ok(());
        };
        File::open(path.with_extension(""))?.sync_all()?;
        std::fs::remove_file(path)
    }
}

fn open(path: &Path) -> std::io::Result<File> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let file = OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o640)
        .open(path)?;
    File::open(folder)?.sync_all()?;
    Ok(file)
}
