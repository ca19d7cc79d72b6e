//! How long a PuppetDB on this machine kept its records, and which facts it left out.
//!
//! That stands in its `conf.d`, beside the database's password, where often only root may read it.
//! A server gives up root, and the folder goes with PuppetDB's package, so a server keeps a copy.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Source, Str, bail, error};
use bunraku_system::{create_folders, write_private};
use bunraku_value::{Hash, Value, hocon, json};

use crate::puppetserver::files_in;
use crate::{Setting, Settings, keys};

const SECTION: &str = "database";
const ENDINGS: [&str; 7] = ["conf", "json", "ini", "edn", "properties", "yaml", "yml"];
/// In `server_datadir`.
const COPY: &str = "puppetdb_settings.json";

/// Each setting of that section with its counterpart. A later name wins over an earlier one.
const COUNTERPARTS: [(&str, &Setting); 7] = [
    ("facts-blacklist", keys::FACTS_BLOCKLIST.setting),
    ("facts-blacklist-type", keys::FACTS_BLOCKLIST_TYPE.setting),
    ("facts-blocklist", keys::FACTS_BLOCKLIST.setting),
    ("facts-blocklist-type", keys::FACTS_BLOCKLIST_TYPE.setting),
    ("node-purge-ttl", keys::NODE_PURGE_TTL.setting),
    ("node-ttl", keys::NODE_TTL.setting),
    ("report-ttl", keys::REPORT_TTL.setting),
];

/// The units of a time, in milliseconds.
const UNITS: [(&str, u64); 5] = [
    ("ms", 1),
    ("s", 1000),
    ("m", 60_000),
    ("h", 3_600_000),
    ("d", 86_400_000),
];

/// What came of reading the folder.
#[derive(Clone, Default)]
pub(crate) enum Found {
    #[default]
    NothingNew,
    /// The text of each of our settings that it gives, by name.
    Values(Hash),
    Fault(Diagnostic),
}

impl Settings {
    /// It is beside the `confdir`, in upstream's layout as in Debian's.
    pub fn puppetdb_folder(&self) -> PathBuf {
        let confdir = self.get(keys::CONFDIR);
        confdir.parent().unwrap_or(&confdir).join("puppetdb/conf.d")
    }

    /// The entries of `facts_blocklist`. Those of a HOCON list may hold commas, so each has a line.
    pub fn blocked_facts(&self) -> Vec<Str> {
        let text = self.get(keys::FACTS_BLOCKLIST).unwrap_or_default();
        let separator = if text.contains('\n') { '\n' } else { ',' };
        let entries = text.split(separator).map(str::trim);
        entries
            .filter(|entry| !entry.is_empty())
            .map(Str::from)
            .collect()
    }

    /// A fault stops no command that only reads. See [`Self::check_puppetdb_was_read`].
    pub(crate) fn follow_puppetdb(&mut self) {
        if let Err(fault) = self.try_to_follow_puppetdb() {
            self.legacy.puppetdb = Found::Fault(fault);
        }
    }

    fn try_to_follow_puppetdb(&mut self) -> Result<()> {
        let folder = self.puppetdb_folder();
        let copy = self.get(keys::SERVER_DATADIR).join(COPY);
        let has_copy = copy.exists();
        let mut section = None;
        if !(has_copy && is_closed(&folder)) {
            section = read_section(&folder)?;
        }
        let values = match section {
            Some(section) => {
                let values =
                    translated(&section).map_err(|error| error.context(folder.display()))?;
                self.legacy.puppetdb = Found::Values(values.clone());
                values.into()
            }
            None if has_copy => {
                let source = Source::read(&copy)?;
                json::parse(source.text(), source.name())?
            }
            None => return Ok(()),
        };
        // PuppetDB's type is not meant for a list in `puppet.conf`.
        let has_own_list = self.is_set(keys::FACTS_BLOCKLIST);
        for (_, setting) in COUNTERPARTS {
            let is_replaced = has_own_list && setting.name == keys::FACTS_BLOCKLIST_TYPE.name();
            if let Some(text) = values.get(setting.name).and_then(Value::as_str)
                && !self.is_given(setting)
                && !is_replaced
            {
                setting
                    .parse(text)
                    .map_err(|error| error.context(folder.display()))?;
                self.inherit(setting, text);
            }
        }
        Ok(())
    }

    /// Fails if PuppetDB's settings are not known, and `puppet.conf` does not replace them all.
    pub fn check_puppetdb_was_read(&self) -> Result<()> {
        let is_replaced = self.is_set(keys::NODE_TTL)
            && self.is_set(keys::NODE_PURGE_TTL)
            && self.is_set(keys::REPORT_TTL)
            && self.is_set(keys::FACTS_BLOCKLIST);
        match &self.legacy.puppetdb {
            Found::Fault(fault) if !is_replaced => {
                let error = fault
                    .clone()
                    .context("what PuppetDB kept, and for how long, is not known");
                Err(error.hint(
                    "mend that, or start once as root if the file is closed; or set all of \
                     node_ttl, node_purge_ttl, report_ttl and facts_blocklist, which may be empty",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Writes the copy, if the folder was read.
    pub fn remember_puppetdb(&self) -> Result<()> {
        let Found::Values(values) = &self.legacy.puppetdb else {
            return Ok(());
        };
        let folder = self.get(keys::SERVER_DATADIR);
        create_folders(&folder, 0o750)?;
        let text = json::to_string(&values.clone().into())?;
        write_private(&folder.join(COPY), text.as_bytes(), 0o640)
    }
}

/// Whether this user may not read all of it.
fn is_closed(folder: &Path) -> bool {
    let is_denied = |path: &Path| {
        std::fs::File::open(path).is_err_and(|cause| cause.kind() == ErrorKind::PermissionDenied)
    };
    let files = files_in(folder, &ENDINGS).unwrap_or_default();
    is_denied(folder) || files.iter().any(|file| is_denied(file))
}

/// `None` if no file has it, so that no PuppetDB is set up here.
fn read_section(folder: &Path) -> Result<Option<Hash>> {
    let is_missing = |cause: std::io::Error| {
        matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
    };
    if folder.read_dir().is_err_and(is_missing) {
        return Ok(None);
    }
    let mut whole: Option<Hash> = None;
    for file in files_in(folder, &ENDINGS)? {
        let part = match file.extension().and_then(|ending| ending.to_str()) {
            Some("ini") => section_of_ini(Source::read_lines(&file)?.text()),
            Some("conf" | "json") => {
                // The parser's error would quote a line, which may hold the password.
                let document = hocon::parse_document(&*Source::read(&file)?)
                    .map_err(|_| error!("{} is not valid HOCON", file.display()))?;
                document
                    .value
                    .get(SECTION)
                    .and_then(Value::as_hash)
                    .cloned()
            }
            _ => bail!("{}: only INI and HOCON are supported", file.display()),
        };
        if let Some(part) = part {
            let whole = whole.get_or_insert_default();
            for (name, value) in part.iter() {
                whole.insert(name.clone(), value.clone());
            }
        }
    }
    Ok(whole)
}

fn section_of_ini(text: &str) -> Option<Hash> {
    let mut section: Option<Hash> = None;
    let mut is_inside = false;
    let mut lines = text.lines().map(str::trim);
    while let Some(line) = lines.next() {
        if line.starts_with(['#', ';']) {
            continue;
        }
        let mut line = line.to_owned();
        // An odd number of backslashes at its end continues a line.
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            line.pop();
            line += lines.next().unwrap_or_default();
        }
        if let Some(heading) = line.strip_prefix('[') {
            is_inside = heading.trim_end_matches(']').trim() == SECTION;
        } else if is_inside && let Some((name, value)) = line.split_once(['=', ':']) {
            let section = section.get_or_insert_default();
            section.insert(name.trim(), unescaped(value.trim()));
        }
    }
    section
}

/// PuppetDB's reader of INI takes a backslash for an escape of the next letter.
fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => plain.extend(letters.next()),
            _ => plain.push(letter),
        }
    }
    plain
}

fn translated(section: &Hash) -> Result<Hash> {
    let mut values = Hash::default();
    for (name, setting) in COUNTERPARTS {
        let text = match section.get_str(name) {
            None | Some(Value::Undef) => continue,
            Some(Value::Array(entries)) => entries.iter().map(|one| format!("{one}\n")).collect(),
            Some(time) if name.ends_with("-ttl") => seconds(&time.to_string())
                .ok_or_else(|| error!("{name} must be a time such as 14d, not '{time}'"))?
                .to_string(),
            Some(other) => other.to_string(),
        };
        values.insert(setting.name, text);
    }
    Ok(values)
}

/// Rounded up, since 0 means for ever.
fn seconds(time: &str) -> Option<u32> {
    let (digits, unit) = UNITS
        .into_iter()
        .find_map(|(suffix, unit)| Some((time.strip_suffix(suffix)?, unit)))?;
    let milliseconds = digits.parse::<u64>().ok()?.saturating_mul(unit);
    Some(milliseconds.div_ceil(1000).try_into().unwrap_or(u32::MAX))
}

#[cfg(test)]
mod tests {
    use bunraku_base::CollectedLog;

    use super::*;
    use crate::testing::server_with;

    fn taken_over(settings: &Settings) -> Settings {
        settings.of_server(&CollectedLog::default()).unwrap()
    }

    #[test]
    fn times_and_blocked_facts_are_taken_over_and_outlast_the_folder() {
        let ini = "[read-database]\nnode-ttl = 1d\n[database]\n# node-ttl = 2d\nnode-ttl = 0s\n\
            report-ttl: 30d\nnode-purge-ttl = 1500ms\nfacts-blacklist = a, \\\n b\\\\d$\n\
            facts-blacklist-type = regex\n";
        let (yard, mut settings) = server_with(&[("puppetdb/conf.d/database.ini", ini)]);
        settings.set(keys::REPORT_TTL, "60");
        taken_over(&settings).remember_puppetdb().unwrap();
        let before = taken_over(&settings);
        std::fs::remove_dir_all(yard.path().join("puppetdb")).unwrap();
        for server in [before, taken_over(&settings)] {
            assert_eq!(server.limit(keys::NODE_TTL), None);
            assert_eq!(server.get(keys::NODE_PURGE_TTL).as_secs(), 2);
            assert_eq!(server.get(keys::REPORT_TTL).as_secs(), 60);
            assert_eq!(server.blocked_facts(), ["a", r"b\d$"]);
            assert_eq!(server.get(keys::FACTS_BLOCKLIST_TYPE), "regex");
        }
    }

    #[test]
    fn an_entry_of_a_list_may_hold_a_comma() {
        let hocon = r#"database { facts-blocklist: ["a{1,2}"], node-ttl: 12h }"#;
        let (_yard, settings) = server_with(&[("puppetdb/conf.d/a.conf", hocon)]);
        assert_eq!(taken_over(&settings).blocked_facts(), ["a{1,2}"]);
        assert_eq!(taken_over(&settings).get(keys::NODE_TTL).as_secs(), 43_200);
    }

    #[test]
    fn what_is_not_understood_is_an_error_unless_it_is_replaced() {
        for (name, text) in [
            ("puppetdb/conf.d/a.ini", "[database]\nnode-ttl = soon"),
            ("puppetdb/conf.d/a.conf", "database { password: hush ]"),
        ] {
            let (_yard, mut settings) = server_with(&[(name, text)]);
            let error = taken_over(&settings).check_puppetdb_was_read().unwrap_err();
            assert!(!format!("{error:?}").contains("hush"));
            for key in [keys::NODE_TTL, keys::NODE_PURGE_TTL, keys::REPORT_TTL] {
                settings.set(key, "0");
            }
            settings.set(keys::FACTS_BLOCKLIST, "");
            taken_over(&settings).check_puppetdb_was_read().unwrap();
        }
    }
}
