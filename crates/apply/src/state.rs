//! What one run remembers for the next, in Puppet's own files, so that either program can follow the other.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use bunraku_base::{Diagnostic, Log, OrderedMap, Result, Str, error};
use bunraku_value::yaml::{self, Writer};
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

use crate::system::write_private;
use crate::values::plain;

const TIME_FORMAT: &str = "%F %T%.f %:z";

/// `state.yaml`: when each resource was last checked and changed, what was audited, and which refresh is due.
pub(crate) struct State {
    path: Option<PathBuf>,
    /// Most runs need the former state only at their end, so it is read on the side.
    loading: Option<JoinHandle<Result<Hash>>>,
    former: Hash,
    news: OrderedMap<Str, News>,
}

#[derive(Default)]
struct News {
    is_checked: bool,
    is_synced: bool,
    /// `undef` forgets one.
    values: Vec<(Str, Value)>,
}

/// Empty if there is no such file.
fn read(path: &Path) -> Result<Hash> {
    let text = match std::fs::read_to_string(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Hash::default()),
        text => text.map_err(|cause| Diagnostic::io("read", path, &cause))?,
    };
    match yaml::parse_saved(&text, &path.to_string_lossy())? {
        Value::Hash(entries) => Ok(entries),
        Value::Undef | Value::Bool(false) => Ok(Hash::default()),
        _ => Err(error!("{} does not hold a hash", path.display())),
    }
}

fn set_aside(path: &Path, problem: Diagnostic, log: &dyn Log) -> Hash {
    let aside = path.with_added_extension("bad");
    let is_moved = path.is_file() && std::fs::rename(path, &aside).is_ok();
    let problem = problem.context("the run goes on without the state of the last one");
    log.warn(if is_moved { problem.hint(format!("the file is now {}", aside.display())) } else { problem });
    Hash::default()
}

impl State {
    pub fn open(path: Option<PathBuf>) -> Self {
        let loading = path.clone().map(|path| std::thread::spawn(move || read(&path)));
        Self { path, loading, former: Hash::default(), news: OrderedMap::default() }
    }

    fn wait(&mut self, log: &dyn Log) {
        if let (Some(loading), Some(path)) = (self.loading.take(), &self.path) {
            let loaded = loading.join().unwrap_or_else(|_| Err(error!("cannot read {}", path.display())));
            self.former = loaded.unwrap_or_else(|problem| set_aside(path, problem, log));
        }
    }

    /// What an earlier run recorded.
    pub fn recall(&mut self, key: &str, name: &str, log: &dyn Log) -> Option<Value> {
        self.wait(log);
        self.former.get_str(key)?.as_hash()?.get(&Value::Symbol(name.into())).map(plain)
    }

    pub fn checked(&mut self, key: &str, log: &dyn Log) -> Option<Timestamp> {
        time(&self.recall(key, "checked", log)?)
    }

    pub fn mark_checked(&mut self, key: &Str) {
        self.news.entry(key.clone()).or_default().is_checked = true;
    }

    pub fn mark_synced(&mut self, key: &Str) {
        self.news.entry(key.clone()).or_default().is_synced = true;
    }

    pub fn record(&mut self, key: &Str, name: Str, value: Value) {
        self.news.entry(key.clone()).or_default().values.push((name, value));
    }

    pub fn save(&mut self, ttl: Duration, log: &dyn Log) -> Result<()> {
        self.wait(log);
        let Some(path) = &self.path else { return Ok(()) };
        let now = Timestamp::now();
        let now_text = now.strftime(TIME_FORMAT).to_string();
        let mut writer = Writer::new(yaml::Options::default());
        writer.begin_map();
        for (key, former) in self.former.iter() {
            let Some(key) = key.as_str().filter(|key| !self.news.contains_key(*key)) else { continue };
            let checked = former.as_hash().and_then(|former| time(former.get(&Value::Symbol("checked".into()))?));
            if ttl.is_zero() || checked.is_none_or(|checked| checked.duration_until(now).unsigned_abs() < ttl) {
                write_entry(&mut writer, key, former.as_hash(), &News::default(), &now_text)?;
            }
        }
        for (key, news) in &self.news {
            write_entry(&mut writer, key, self.former.get_str(key).and_then(Value::as_hash), news, &now_text)?;
        }
        writer.end();
        write_private(path, writer.finish().as_bytes(), 0o640)
    }
}

fn time(value: &Value) -> Option<Timestamp> {
    Timestamp::strptime(TIME_FORMAT, value.as_str()?.replace('Z', "+00:00")).ok()
}

fn write_entry(writer: &mut Writer, key: &str, former: Option<&Hash>, news: &News, now: &str) -> Result<()> {
    let kept = former.into_iter().flat_map(|former| former.iter()).filter_map(|(name, value)| match name {
        Value::Symbol(name) if !news.values.iter().any(|(renewed, _)| renewed == name) => Some((name, value)),
        _ => None,
    });
    let (mut times, mut others) = ([news.is_checked.then_some(now), news.is_synced.then_some(now)], Vec::new());
    for (name, value) in kept.chain(news.values.iter().map(|(name, value)| (name, value))) {
        match name.as_str() {
            "checked" => times[0] = times[0].or(value.as_str()),
            "synced" => times[1] = times[1].or(value.as_str()),
            _ => others.extend((!value.is_undef()).then_some((name, value))),
        }
    }
    if times == [None, None] && others.is_empty() {
        return Ok(());
    }
    writer.str(key);
    writer.begin_map();
    for (name, time) in [":checked", ":synced"].into_iter().zip(times) {
        if let Some(time) = time {
            writer.field(name).plain(time);
        }
    }
    for (name, value) in others {
        writer.value(&Value::Symbol(name.clone()))?;
        writer.value(value)?;
    }
    writer.end();
    Ok(())
}

/// `transactionstore.yaml`: each property as the last run left it.
pub(crate) struct SystemValues {
    path: PathBuf,
    former: Hash,
    resources: OrderedMap<Str, Hash>,
}

impl SystemValues {
    pub fn load(path: PathBuf, log: &dyn Log) -> Self {
        let all = read(&path).unwrap_or_else(|problem| set_aside(&path, problem, log));
        let former = all.get_str("resources").and_then(Value::as_hash).cloned().unwrap_or_default();
        Self { path, former, resources: OrderedMap::default() }
    }

    fn former(&self, key: &str) -> Option<&Hash> {
        self.former.get_str(key)?.get("parameters")?.as_hash()
    }

    pub fn recall(&self, key: &str, property: &str) -> Option<Value> {
        self.former(key)?.get_str(property)?.get("system_value").filter(|value| !value.is_undef()).map(plain)
    }

    pub fn record(&mut self, key: &Str, property: &Str, value: Value) {
        self.resources.entry(key.clone()).or_default().insert(property, hash! { "system_value" => value });
    }

    /// For a resource that was skipped.
    pub fn keep(&mut self, key: &Str) {
        self.resources.extend(self.former(key).cloned().map(|former| (key.clone(), former)));
    }

    pub fn save(self) -> Result<()> {
        let resources: Hash =
            self.resources.into_iter().map(|(key, values)| (key, hash! { "parameters" => values })).collect();
        let mut writer = Writer::new(yaml::Options::default());
        writer.value(&hash! { "resources" => resources }.into())?;
        write_private(&self.path, writer.finish().as_bytes(), 0o640)
    }
}
