//! The facts that our own store leaves out.

use std::borrow::Cow;

use bunraku_base::{Regex, Result, Str, bail};
use bunraku_settings::{Settings, keys};
use bunraku_value::Hash;

use crate::Command;
use crate::command::Action;

/// Java, in which PuppetDB's patterns are written, gives these another meaning than Ruby does.
const FOREIGN_ESCAPES: [&str; 3] = [r"\Q", r"\h", r"\H"];

/// It is about top-level facts only.
#[derive(Default)]
pub(crate) struct Blocklist {
    names: Vec<Str>,
    patterns: Vec<Regex>,
}

fn whole_name(pattern: &Str) -> Result<Regex> {
    if let Some(escape) = FOREIGN_ESCAPES.iter().find(|one| pattern.contains(**one)) {
        bail!("{escape} is not supported: write '{pattern}' without it");
    }
    Regex::new(&format!(r"\A(?:{pattern})\z"))
}

impl Blocklist {
    pub fn new(settings: &Settings) -> Result<Self> {
        let mut list = Self::default();
        let entries = settings.blocked_facts();
        if settings.get(keys::FACTS_BLOCKLIST_TYPE) == "regex" {
            let patterns: Result<_> = entries.iter().map(whole_name).collect();
            let subject = "facts_blocklist, or PuppetDB's facts-blocklist";
            list.patterns = patterns.map_err(|error| error.context(subject))?;
        } else {
            list.names = entries;
        }
        Ok(list)
    }

    fn blocks(&self, name: &str) -> Result<bool> {
        for pattern in &self.patterns {
            if pattern.is_match(name)? {
                return Ok(true);
            }
        }
        Ok(self.names.iter().any(|blocked| blocked == name))
    }

    /// The command without the blocked facts.
    pub fn applied_to<'c>(&self, command: &'c Command) -> Result<Cow<'c, Command>> {
        let is_empty = self.names.is_empty() && self.patterns.is_empty();
        if is_empty || command.action != Action::ReplaceFacts {
            return Ok(Cow::Borrowed(command));
        }
        let sent = command.get("values").as_hash().cloned().unwrap_or_default();
        let mut kept = Hash::default();
        for (name, value) in sent.iter() {
            if !self.blocks(&name.to_string())? {
                kept.insert(name.clone(), value.clone());
            }
        }
        let mut payload = command.payload.as_hash().cloned().unwrap_or_default();
        payload.insert("values", kept);
        Ok(Cow::Owned(Command {
            payload: payload.into(),
            ..command.clone()
        }))
    }
}
