//! Facts on their way to the server.

use bunraku_base::{Result, bail, error, with_stack};
use bunraku_http::Service;
use bunraku_settings::kind::Count;
use bunraku_settings::{Key, keys};
use bunraku_value::{Hash, Value, hash, json};

use super::Exchange;

/// The sizes that the soft limits are about.
#[derive(Default)]
struct Sizes {
    count: usize,
    longest_name: Longest,
    longest_value: Longest,
}

#[derive(Default)]
struct Longest {
    bytes: usize,
    /// The dotted name of the fact that has that many.
    fact: String,
}

impl Longest {
    fn note(&mut self, bytes: usize, fact: &str) {
        if bytes > self.bytes {
            self.bytes = bytes;
            self.fact = fact.into();
        }
    }
}

impl Sizes {
    fn add(&mut self, name: &str, value: &Value) {
        with_stack(|| match value {
            Value::Hash(hash) => {
                for (key, value) in hash.iter() {
                    self.add(&format!("{name}.{key}"), value);
                }
            }
            Value::Array(array) => {
                for (index, value) in array.iter().enumerate() {
                    self.add(&format!("{name}.{index}"), value);
                }
            }
            _ => {
                self.count += 1;
                self.longest_name.note(name.len(), name);
                self.longest_value
                    .note(value.as_bytes().map_or(0, <[u8]>::len), name);
            }
        });
    }
}

impl Exchange<'_, '_> {
    /// Also settles the node's name, which may be one of the facts.
    pub(super) fn gather_facts(&mut self) -> Result<Hash> {
        let facts = self.timed("fact_generation", |exchange| (exchange.gather)())?;
        let certname = self.settings.get(keys::CERTNAME);
        if let Some(fact) = self.settings.get(keys::NODE_NAME_FACT) {
            self.report.host = match facts.get_str(&fact) {
                Some(name) => name.to_string().into(),
                None => certname.clone(),
            };
        }
        if !can_name_a_node(&self.report.host) {
            // The report of this failure needs a name too.
            let name = std::mem::replace(&mut self.report.host, certname);
            bail!("{name:?} cannot be the name of a node");
        }
        Ok(facts)
    }

    pub(super) fn facts_as_json(&self, facts: &Hash) -> Result<String> {
        self.warn_of_sizes(facts);
        let now = format!("{:.9}", jiff::Timestamp::now());
        let message = hash! {
            "name" => &self.report.host,
            "values" => facts.clone(),
            "timestamp" => now,
        };
        json::to_string(&message.into()).map_err(|error| error.context("cannot send the facts"))
    }

    fn warn_of_sizes(&self, facts: &Hash) {
        let mut sizes = Sizes::default();
        for (name, value) in facts.iter() {
            sizes.add(&name.to_string(), value);
        }
        self.warn_above(
            keys::TOP_LEVEL_FACTS_SOFT_LIMIT,
            facts.len(),
            "top-level facts",
        );
        self.warn_above(keys::NUMBER_OF_FACTS_SOFT_LIMIT, sizes.count, "facts");
        for (setting, longest, part) in [
            (
                keys::FACT_NAME_LENGTH_SOFT_LIMIT,
                sizes.longest_name,
                "name",
            ),
            (
                keys::FACT_VALUE_LENGTH_SOFT_LIMIT,
                sizes.longest_value,
                "value",
            ),
        ] {
            let unit = format!("bytes in the {part} of the fact {}", longest.fact);
            self.warn_above(setting, longest.bytes, &unit);
        }
    }

    pub(super) fn warn_above(&self, setting: Key<Count>, size: usize, unit: &str) {
        let limit = self.settings.get(setting);
        if limit != 0 && size > limit {
            let name = setting.name();
            self.log.warn(error!(
                "there are {size} {unit}, more than {name} allows ({limit})"
            ));
        }
    }

    pub fn send_facts(&mut self) -> Result<()> {
        let facts = self.gather_facts()?;
        self.put(Service::Main, "facts", &self.facts_as_json(&facts)?)?
            .discard()
    }
}

/// The name goes into addresses, and names the cached catalog's file.
fn can_name_a_node(name: &str) -> bool {
    let is_unfit = |letter: char| letter == '/' || letter.is_control();
    !name.is_empty() && !name.starts_with('.') && !name.contains(is_unfit)
}
