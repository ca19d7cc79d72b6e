//! `state.yaml`: when each resource was last checked and changed, what was audited, and which
//! refresh is due.
//!
//! Nearly every entry is a bare name and two times. Through a YAML library those would cost as much
//! as applying the resources does, so they are read and written as lines. Every other entry goes
//! through the library.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bunraku_base::{Log, OrderedMap, Result, Str, str_format};
use bunraku_system::write_private;
use bunraku_types::values::plain;
use bunraku_value::Value;
use bunraku_value::yaml::{self, Writer};
use jiff::Timestamp;

use super::{PENDING_REFRESH, parse, read, set_aside};

const TIME_FORMAT: &str = "%F %T%.f %:z";
const CHECKED_LINE: &str = "  :checked: ";
const SYNCED_LINE: &str = "  :synced: ";

#[derive(Default)]
pub(crate) struct State {
    path: Option<PathBuf>,
    entries: OrderedMap<Str, Entry>,
    /// One time stands for the whole run.
    now: Str,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Entry {
    checked: Option<Str>,
    /// When it was last changed.
    synced: Option<Str>,
    /// Audited values and pending refreshes.
    values: Vec<(Str, Value)>,
}

/// Whether `key` needs no quotes in YAML.
fn is_bare(key: &str) -> bool {
    let is_plain = |letter: u8| letter.is_ascii_alphanumeric() || b"[]/:._-@ ".contains(&letter);
    key.len() < 120
        && key.starts_with(char::is_uppercase)
        && key.ends_with(']')
        && key.bytes().all(is_plain)
        && !key.contains(": ")
}

/// An entry that is a bare name and times. `None` for any other.
fn ordinary_entry(text: &str) -> Option<(Str, Entry)> {
    let mut lines = text.lines();
    let mut entry = Entry::default();
    let key = lines.next()?.strip_suffix(':').filter(|key| is_bare(key))?;
    for line in lines {
        let (slot, time) = match line.strip_prefix(CHECKED_LINE) {
            Some(time) => (&mut entry.checked, time),
            None => (&mut entry.synced, line.strip_prefix(SYNCED_LINE)?),
        };
        if !time.starts_with(|first: char| first.is_ascii_digit()) {
            return None;
        }
        *slot = Some(time.into());
    }
    Some((key.into(), entry))
}

fn entries(text: &str, path: &Path) -> Result<OrderedMap<Str, Entry>> {
    let mut entries = OrderedMap::default();
    let mut others = String::new();
    let mut start = 0;
    // An entry ends before the next line that is not indented.
    let ends = memchr::memchr_iter(b'\n', text.as_bytes())
        .map(|at| at + 1)
        .filter(|next| !text[*next..].starts_with(' '));
    for end in ends.chain([text.len()]) {
        match ordinary_entry(&text[start..end]) {
            Some((key, entry)) => {
                entries.insert(key, entry);
            }
            None => others.push_str(&text[start..end]),
        }
        start = end;
    }
    for (key, fields) in parse(&others, path)?.iter() {
        let entry: &mut Entry = entries.entry(str_format!("{key}")).or_default();
        let Some(fields) = fields.as_hash() else {
            continue;
        };
        for (name, value) in fields.iter() {
            match plain(name).as_str().unwrap_or_default() {
                "checked" => entry.checked = value.as_str().map(Str::from),
                "synced" => entry.synced = value.as_str().map(Str::from),
                name => entry.values.push((name.into(), value.clone())),
            }
        }
    }
    Ok(entries)
}

fn text<'a>(entries: impl Iterator<Item = (&'a Str, &'a Entry)>) -> Result<String> {
    let mut ordinary = String::new();
    let mut others = Writer::new(yaml::Options::default());
    let mut has_others = false;
    others.begin_map();
    for (key, entry) in entries {
        if entry.values.is_empty() && is_bare(key) {
            ordinary.extend([key, ":\n"]);
            if let Some(time) = &entry.checked {
                ordinary.extend([CHECKED_LINE, time, "\n"]);
            }
            if let Some(time) = &entry.synced {
                ordinary.extend([SYNCED_LINE, time, "\n"]);
            }
            continue;
        }
        has_others = true;
        others.str(key);
        others.begin_map();
        if let Some(time) = &entry.checked {
            others.field(":checked").plain(time);
        }
        if let Some(time) = &entry.synced {
            others.field(":synced").plain(time);
        }
        for (name, value) in &entry.values {
            others.value(&Value::Symbol(name.clone()))?;
            others.value(value)?;
        }
        others.end();
    }
    others.end();
    // An empty map is written `{}`, after which no entry could follow.
    let head = if has_others || ordinary.is_empty() {
        others.finish()
    } else {
        "---\n".into()
    };
    Ok(head + &ordinary)
}

fn time(text: &str) -> Option<Timestamp> {
    Timestamp::strptime(TIME_FORMAT, text.replace('Z', "+00:00")).ok()
}

impl State {
    pub fn load(path: Option<PathBuf>, log: &dyn Log) -> Self {
        let load = |path: &Path| {
            read(path)
                .and_then(|text| entries(&text, path))
                .unwrap_or_else(|problem| set_aside(path, problem, log))
        };
        let now = str_format!("{}", Timestamp::now().strftime(TIME_FORMAT));
        Self {
            entries: path.as_deref().map(load).unwrap_or_default(),
            path,
            now,
        }
    }

    pub fn recall(&self, key: &str, name: &str) -> Option<Value> {
        self.entries
            .get(key)?
            .values
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| plain(value))
    }

    pub fn checked(&self, key: &str) -> Option<Timestamp> {
        time(self.entries.get(key)?.checked.as_ref()?)
    }

    pub fn mark_checked(&mut self, key: &Str) {
        self.entries.entry(key.clone()).or_default().checked = Some(self.now.clone());
    }

    pub fn mark_synced(&mut self, key: &Str) {
        self.entries.entry(key.clone()).or_default().synced = Some(self.now.clone());
    }

    /// `undef` forgets it.
    pub fn record(&mut self, key: &Str, name: Str, value: Value) {
        let values = &mut self.entries.entry(key.clone()).or_default().values;
        values.retain(|(known, _)| *known != name);
        if !value.is_undef() {
            values.push((name, value));
        }
    }

    /// Whether any resource has an audited value or a refresh that is due.
    pub fn has_values(&self) -> bool {
        self.entries.values().any(|entry| !entry.values.is_empty())
    }

    /// Leaves out the resources that were not checked within `ttl`, unless a refresh is due.
    pub fn save(&self, ttl: Duration) -> Result<()> {
        let Some(path) = &self.path else {
            return Ok(());
        };
        let now = Timestamp::now();
        let is_fresh = |checked: &Str| {
            ttl.is_zero()
                || *checked == self.now
                || time(checked).is_some_and(|then| then.duration_until(now).unsigned_abs() < ttl)
        };
        let kept = self
            .entries
            .iter()
            .filter(|(_, entry)| match &entry.checked {
                Some(checked) => {
                    is_fresh(checked)
                        || entry.values.iter().any(|(name, _)| name == PENDING_REFRESH)
                }
                None => !entry.values.is_empty(),
            });
        write_private(path, text(kept)?.as_bytes(), 0o640)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_survives_and_the_whole_is_yaml() {
        let mut state = State::load(None, &bunraku_base::CollectedLog::default());
        let long = format!("Exec[{}]", "a b ".repeat(400));
        let keys = [
            "File[/a b]",
            "A::B[c]",
            "Exec[a: b #c]",
            "Exec[a\nFile[x]:\n]",
            "File[/é]",
            &long,
            "File[/audited]",
        ]
        .map(Str::from);
        for key in &keys {
            state.mark_checked(key);
        }
        state.mark_synced(&keys[0]);
        state.record(&keys[6], "mode".into(), "0644".into());
        let written = text(state.entries.iter()).unwrap();
        assert_eq!(entries(&written, Path::new("")).unwrap(), state.entries);
        assert_eq!(parse(&written, Path::new("")).unwrap().len(), keys.len());
        assert!(state.checked("A::B[c]").is_some());
    }
}
