//! `environment.conf`.

use std::path::{Component, Path, PathBuf};

use bunraku_base::{Location, Map, Result, error};
use bunraku_settings::Settings;
use bunraku_system::{Release, Watch, normalized};

/// The settings of its `main` section, with other settings filled in.
#[derive(Default)]
pub(super) struct Conf {
    values: Map<String, String>,
    folder: PathBuf,
}

impl Conf {
    pub fn read(folder: &Path, settings: &Settings, files: &Watch) -> Result<Self> {
        let path = folder.join("environment.conf");
        let mut conf = Self {
            values: Map::default(),
            folder: folder.to_owned(),
        };
        if !files.is_file(&path) {
            return Ok(conf);
        }
        let source = files.source(&path)?;
        source.check_line_ends()?;
        let mut in_main = true;
        for (line, number) in source.text().lines().map(str::trim).zip(1..) {
            let place = || Location::Line {
                file: source.name().clone(),
                line: number,
            };
            if line.starts_with('[') {
                in_main = line == "[main]";
            } else if in_main && !line.is_empty() && !line.starts_with('#') {
                let (name, value) = line
                    .split_once('=')
                    .ok_or_else(|| error!("expected 'name = value'").at(place()))?;
                let value = value.trim().trim_matches(['"', '\'']);
                let value = interpolate(value, settings).map_err(|error| error.at(place()))?;
                conf.values.insert(name.trim().to_owned(), value);
            }
        }
        Ok(conf)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.text(name).map(|path| self.absolute(path))
    }

    /// A command line, whose program is relative to the environment.
    pub fn command(&self, line: &str) -> String {
        self.absolute(line).to_string_lossy().into_owned()
    }

    /// A list of folders, each of which may be a glob.
    pub fn paths(&self, name: &str, files: &Watch) -> Option<Vec<PathBuf>> {
        let entries = self
            .text(name)?
            .split(':')
            .filter(|entry| !entry.is_empty());
        Some(
            entries
                .flat_map(|entry| expand(self.absolute(entry), files))
                .collect(),
        )
    }

    /// The environment may be a link, and `..` starts from that.
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        let joined = self.folder.join(path);
        if joined.components().any(|part| part == Component::ParentDir) {
            normalized(&joined)
        } else {
            joined.components().collect()
        }
    }
}

fn expand(pattern: PathBuf, files: &Watch) -> Vec<PathBuf> {
    let text = pattern.to_string_lossy().into_owned();
    if !text.contains(['*', '?', '[', '{']) {
        return vec![pattern];
    }
    let folders = move |release: &Release| {
        let mut matches = release.glob(&text)?;
        matches.retain(|path| release.locate(path).is_dir());
        Ok(matches)
    };
    files.search(folders).unwrap_or_else(|_| vec![pattern])
}

/// Replaces `$name` and `${name}` with the settings of those names.
fn interpolate(text: &str, settings: &Settings) -> Result<String> {
    let mut pieces = text.split('$');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let word_end = piece
            .find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
            .unwrap_or(piece.len());
        let braced = piece
            .strip_prefix('{')
            .and_then(|inner| inner.split_once('}'));
        let (name, rest) = braced.unwrap_or_else(|| piece.split_at(word_end));
        let value = settings
            .value_for_code(name)
            .ok_or_else(|| error!("'${name}' is not a setting"))?;
        result += &format!("{value}{rest}");
    }
    Ok(result)
}
