//! Facts on their way to the server.

use bunraku_base::{Result, bail, error, with_stack};
use bunraku_value::{Hash, Value, hash, json};

use super::Run;
use crate::Service;

/// The sizes that the soft limits are about.
#[derive(Default)]
struct Tally {
    count: usize,
    longest_name: (usize, String),
    longest_value: (usize, String),
}

impl Tally {
    fn add(&mut self, name: &str, value: &Value) {
        with_stack(|| match value {
            Value::Hash(hash) => hash
                .iter()
                .for_each(|(key, value)| self.add(&format!("{name}.{key}"), value)),
            Value::Array(array) => array
                .iter()
                .enumerate()
                .for_each(|(index, value)| self.add(&format!("{name}.{index}"), value)),
            _ => {
                self.count += 1;
                let sizes = [name.len(), value.as_bytes().map_or(0, <[u8]>::len)];
                for (longest, size) in [&mut self.longest_name, &mut self.longest_value]
                    .into_iter()
                    .zip(sizes)
                {
                    if size > longest.0 {
                        *longest = (size, name.into());
                    }
                }
            }
        });
    }
}

impl Run<'_, '_> {
    pub(super) fn gather_facts(&mut self) -> Result<Hash> {
        let facts = self.timed("fact_generation", |run| (run.facts)())?;
        if let Some(fact) = self.settings.optional("node_name_fact") {
            self.report.host = facts.get_str(&fact).map_or_else(
                || self.settings.text("certname"),
                |name| name.to_string().into(),
            );
        }
        let name = &self.report.host;
        if name.is_empty()
            || name.starts_with('.')
            || name.contains(|letter: char| letter == '/' || letter.is_control())
        {
            let name = std::mem::replace(&mut self.report.host, self.settings.text("certname"));
            bail!("{name:?} cannot be the name of a node");
        }
        Ok(facts)
    }

    pub(super) fn facts_as_json(&self, facts: &Hash) -> Result<String> {
        let mut tally = Tally::default();
        facts
            .iter()
            .for_each(|(name, value)| tally.add(&name.to_string(), value));
        self.warn_above("top_level_facts_soft_limit", facts.len(), "top-level facts");
        self.warn_above("number_of_facts_soft_limit", tally.count, "facts");
        for (setting, (size, name), part) in [
            ("fact_name_length_soft_limit", tally.longest_name, "name"),
            ("fact_value_length_soft_limit", tally.longest_value, "value"),
        ] {
            self.warn_above(
                setting,
                size,
                &format!("bytes in the {part} of the fact {name}"),
            );
        }
        let now = format!("{:.9}", jiff::Timestamp::now());
        let message =
            hash! { "name" => &self.report.host, "values" => facts.clone(), "timestamp" => now };
        json::to_string(&message.into()).map_err(|error| error.context("cannot send the facts"))
    }

    pub(super) fn warn_of_size(&self, bytes: usize) {
        self.warn_above("payload_soft_limit", bytes, "bytes of facts");
    }

    fn warn_above(&self, setting: &str, size: usize, unit: &str) {
        if self
            .settings
            .text(setting)
            .parse()
            .is_ok_and(|limit: usize| limit != 0 && size > limit)
        {
            self.log.warn(error!(
                "there are {size} {unit}, more than {setting} allows ({})",
                self.settings.text(setting)
            ));
        }
    }

    pub fn resubmit_facts(&mut self) -> Result<()> {
        let facts = (self.facts)()?;
        self.put(Service::Main, "facts", &self.facts_as_json(&facts)?)
    }
}
