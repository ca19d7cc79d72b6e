//! The facts to which `facter.conf` gives a time to live. They are kept as Facter keeps them, in a
//! JSON file for each group, since sites delete those files to have a fact gathered anew.

use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::{Diagnostic, Log, OrderedMap, Result, Str};
use bunraku_value::{Hash, Value, json};

use crate::tree;

const VERSION_KEY: &str = "cache_format_version";

/// One entry of `ttls`.
#[derive(Clone, Debug)]
pub struct Ttl {
    /// A group, a fact, or the name of an external file.
    pub group: String,
    /// The facts of that group, or else its own name.
    pub members: Vec<String>,
    pub duration: Duration,
}

pub(crate) struct Cache<'a> {
    folder: PathBuf,
    ttls: &'a [Ttl],
    /// By group. One whose file has expired is empty.
    groups: OrderedMap<&'a str, Group>,
}

#[derive(Default)]
struct Group {
    facts: Hash,
    has_changed: bool,
}

impl<'a> Cache<'a> {
    pub fn open(folder: PathBuf, ttls: &'a [Ttl]) -> Self {
        let read = |ttl: &'a Ttl| {
            let facts = read_fresh(&folder.join(&ttl.group), ttl.duration).unwrap_or_default();
            (
                ttl.group.as_str(),
                Group {
                    facts,
                    has_changed: false,
                },
            )
        };
        let groups = ttls.iter().map(read).collect();
        Self {
            folder,
            ttls,
            groups,
        }
    }

    /// Every fact, part of a fact or external file that has a time to live.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.ttls
            .iter()
            .flat_map(|ttl| &ttl.members)
            .map(String::as_str)
    }

    /// Of several groups, the one that lives longest.
    fn group_of(&self, name: &str) -> Option<&'a str> {
        let holding = self
            .ttls
            .iter()
            .filter(|ttl| ttl.members.iter().any(|one| one == name));
        holding
            .max_by_key(|ttl| ttl.duration)
            .map(|ttl| ttl.group.as_str())
    }

    pub fn recall(&self, name: &str) -> Option<Value> {
        let facts = &self.groups.get(self.group_of(name)?)?.facts;
        facts.get_str(name).cloned()
    }

    /// Does nothing for a fact that has no time to live, no value, or a kept one.
    pub fn keep(&mut self, name: &str, value: &Value) {
        let group = self
            .group_of(name)
            .and_then(|group| self.groups.get_mut(group));
        if let Some(group) = group
            && !value.is_undef()
            && group.facts.get_str(name).is_none()
        {
            group.facts.insert(name, value.clone());
            group.has_changed = true;
        }
    }

    /// The facts of an external file: the kept ones, or else those that `read` gives.
    pub fn of_file(&mut self, name: &str, read: impl FnOnce() -> Result<Hash>) -> Result<Hash> {
        let Some(group) = self.groups.get_mut(name) else {
            return read();
        };
        if group.facts.is_empty() {
            group.facts = read()?;
            group.has_changed = true;
        }
        Ok(group.facts.clone())
    }

    /// Puts the kept values of names such as `networking.ip` into their facts, and keeps the others.
    pub fn exchange(&mut self, facts: &mut Hash) {
        for name in self.names() {
            match self.recall(name) {
                Some(kept) if name.contains('.') => tree::set(facts, name, kept),
                Some(_) => {}
                None => self.keep(name, &tree::query(facts, name).cloned().into()),
            }
        }
    }

    pub fn save(self, log: &dyn Log) {
        for (name, mut group) in self.groups {
            if !group.has_changed {
                continue;
            }
            group.facts.insert(VERSION_KEY, 1);
            let write = || {
                std::fs::create_dir_all(&self.folder)
                    .map_err(|cause| Diagnostic::io("create", &self.folder, &cause))?;
                let text = json::to_pretty(&group.facts.into())?;
                // A fact such as `ec2_userdata` may hold secrets.
                bunraku_system::write_private(&self.folder.join(name), text.as_bytes(), 0o600)
            };
            if let Err(problem) = write() {
                log.warn(problem.context("the facts could not be cached"));
            }
        }
    }
}

/// `None` if the file is missing, too old or damaged. Facter writes a core fact in parts, such as
/// `os.name`, and those are joined.
fn read_fresh(path: &std::path::Path, duration: Duration) -> Option<Hash> {
    let age = path.metadata().ok()?.modified().ok()?.elapsed().ok()?;
    if age >= duration {
        return None;
    }
    let saved = json::parse(&std::fs::read_to_string(path).ok()?, "").ok()?;
    if saved.get(VERSION_KEY)?.as_int() != Some(1) {
        return None;
    }
    let core = crate::core_names();
    let mut facts = Hash::default();
    for (name, value) in saved.as_hash()?.iter() {
        let name = Str::from(name.as_str()?);
        if name == VERSION_KEY || value.is_undef() {
            continue;
        }
        if name
            .split_once('.')
            .is_some_and(|(root, _)| core.contains(&root))
        {
            tree::set(&mut facts, &name, value.clone());
        }
        facts.insert(name, value.clone());
    }
    Some(facts)
}

/// Reads such as `30 days` or `1 hour`. A bare number is milliseconds.
pub(crate) fn duration(text: &str) -> Option<Duration> {
    let (count, unit) = text.split_once(' ').unwrap_or((text, "ms"));
    let one = match unit.trim() {
        "ns" | "nano" | "nanos" | "nanosecond" | "nanoseconds" => Duration::from_nanos(1),
        "us" | "micro" | "micros" | "microsecond" | "microseconds" => Duration::from_micros(1),
        "ms" | "mili" | "milis" | "millisecond" | "milliseconds" => Duration::from_millis(1),
        "s" | "second" | "seconds" => Duration::from_secs(1),
        "m" | "minute" | "minutes" => Duration::from_secs(60),
        "h" | "hour" | "hours" => Duration::from_secs(3600),
        "d" | "day" | "days" => Duration::from_secs(86_400),
        _ => return None,
    };
    one.checked_mul(count.split('.').next()?.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use bunraku_base::CollectedLog;
    use bunraku_value::hash;

    use super::*;

    fn ttl(group: &str, member: &str, time: &str) -> Ttl {
        Ttl {
            group: group.into(),
            members: vec![member.into()],
            duration: duration(time).unwrap(),
        }
    }

    #[test]
    fn a_fact_is_kept_until_its_time_is_up() {
        let folder = tempfile::tempdir().unwrap();
        let ttls = [ttl("slow", "role", "1 day"), ttl("a.sh", "a.sh", "2 hours")];
        let mut cache = Cache::open(folder.path().into(), &ttls);
        cache.exchange(&mut hash! { "role" => "web", "other" => 1 });
        cache.of_file("a.sh", || Ok(hash! { "a" => 1 })).unwrap();
        cache.save(&CollectedLog::default());

        let mut cache = Cache::open(folder.path().into(), &ttls);
        assert_eq!(cache.recall("role"), Some("web".into()));
        assert_eq!(cache.recall("other"), None);
        let again = cache.of_file("a.sh", || Ok(hash! { "a" => 2 }));
        assert_eq!(again.unwrap(), hash! { "a" => 1 });

        let expired = [ttl("slow", "role", "0 seconds")];
        assert_eq!(
            Cache::open(folder.path().into(), &expired).recall("role"),
            None
        );
    }

    #[test]
    fn the_parts_that_facter_wrote_are_joined() {
        let folder = tempfile::tempdir().unwrap();
        let saved = r#"{"os.name": "A", "os.release": {"full": "1"}, "cache_format_version": 1}"#;
        std::fs::write(folder.path().join("operating system"), saved).unwrap();
        let ttls = [ttl("operating system", "os", "1 h")];
        let os = hash! { "name" => "A", "release" => hash! { "full" => "1" } };
        assert_eq!(
            Cache::open(folder.path().into(), &ttls).recall("os"),
            Some(os.into())
        );
    }
}
