//! Narrows what a collector must look at, so that many collectors over many resources do not cost
//! their product.
//!
//! An index may name resources that do not match, since the query is still tested on each. It must
//! never leave out one that does.

use std::borrow::Cow;

use bunraku_base::{Map, Set, Str, str_format, with_stack};
use bunraku_value::Value;

use super::{Parameters, Query, ResourceId, ResourceTable};

/// An index costs about as much as this many searches.
const SEARCHES_WORTH_AN_INDEX: usize = 12;

/// They hold for one round of the collectors, during which no other code runs.
#[derive(Default)]
pub(super) struct Indexes {
    /// By type and attribute. Each is filled when a query first needs it.
    all: Map<(Str, Str), Index>,
    /// Every attribute that a query looks at.
    tested: Set<Str>,
}

#[derive(Default)]
struct Index {
    /// How many comparisons of this round it could serve.
    searches: usize,
    /// How many resources of the type it knows.
    covered: usize,
    /// For the key of each value that a query wants, the resources that hold it or have held it, in
    /// order.
    holders: Map<Str, Vec<ResourceId>>,
}

/// Whatever equals a string, a boolean or an integer has the same key as that.
fn key_of(value: &Value) -> Option<Str> {
    let number = match value {
        Value::Str(text) => return Some(key_of_text(text).into_owned()),
        Value::Bool(flag) => i64::from(*flag),
        Value::Int(number) => *number,
        Value::Float(number) => *number as i64,
        Value::Timespan(time) => time.whole_seconds(),
        Value::Timestamp(time) => time.whole_seconds(),
        _ => return None,
    };
    Some(str_format!("{number}"))
}

/// Nothing for a value that may equal one with another key.
fn key_to_search(wanted: &Value) -> Option<Str> {
    match wanted {
        Value::Str(_) | Value::Bool(_) | Value::Int(_) => key_of(wanted),
        _ => None,
    }
}

fn key_of_text(text: &Str) -> Cow<'_, Str> {
    let has_capitals = text.bytes().any(|byte| byte.is_ascii_uppercase());
    if has_capitals {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

impl Indexes {
    /// Is told of each query of the round, before the first runs.
    pub fn expect(&mut self, type_name: &Str, query: &Query) {
        let (attribute, wanted) = match query {
            Query::And(parts) | Query::Or(parts) => {
                for part in parts.iter() {
                    with_stack(|| self.expect(type_name, part));
                }
                return;
            }
            Query::Equal(attribute, wanted) => (attribute, key_to_search(wanted)),
            Query::NotEqual(attribute, _) => (attribute, None),
        };
        self.tested.insert(attribute.clone());
        if let Some(key) = wanted {
            let index = self
                .all
                .entry((type_name.clone(), attribute.clone()))
                .or_default();
            index.searches += 1;
            index.holders.entry(key).or_default();
        }
    }

    pub fn tests_any(&self, parameters: &Parameters) -> bool {
        parameters
            .iter()
            .any(|parameter| self.tested.contains(&parameter.name))
    }

    /// At least those resources of a type that answer the query, in order. Nothing stands for all
    /// of them.
    pub fn candidates(
        &mut self,
        resources: &ResourceTable,
        type_name: &Str,
        query: &Query,
    ) -> Option<Vec<ResourceId>> {
        let mut both = |parts: &[Query; 2]| {
            with_stack(|| {
                parts
                    .each_ref()
                    .map(|part| self.candidates(resources, type_name, part))
            })
        };
        match query {
            Query::And(parts) => both(parts).into_iter().flatten().min_by_key(Vec::len),
            Query::Or(parts) => {
                let [left, right] = both(parts);
                let mut all = [left?, right?].concat();
                all.sort_unstable();
                all.dedup();
                Some(all)
            }
            Query::Equal(attribute, wanted) => {
                let key = key_to_search(wanted)?;
                let index = self.all.get_mut(&(type_name.clone(), attribute.clone()))?;
                if index.searches <= SEARCHES_WORTH_AN_INDEX {
                    return None;
                }
                let all = resources.of_type(type_name);
                for &id in &all[index.covered..] {
                    index.enter(resources, id, attribute);
                }
                index.covered = all.len();
                Some(index.holders.get(&key).cloned().unwrap_or_default())
            }
            Query::NotEqual(..) => None,
        }
    }

    /// After a collector has overridden these attributes of a resource.
    pub fn enter_again(&mut self, resources: &ResourceTable, id: ResourceId, changed: &Parameters) {
        let resource = &resources[id];
        for attribute in changed.iter().map(|parameter| &parameter.name) {
            if attribute == "tag" && resource.evaluated {
                // A container's tags count for all that it holds, of any type.
                for ((_, name), index) in &mut self.all {
                    if name == "tag" {
                        index.covered = 0;
                    }
                }
                continue;
            }
            let key = (resource.reference.type_name.clone(), attribute.clone());
            if let Some(index) = self.all.get_mut(&key)
                && index.covered > 0
            {
                index.enter(resources, id, attribute);
            }
        }
    }
}

impl Index {
    /// Notes the values that a resource has for `attribute`.
    fn enter(&mut self, resources: &ResourceTable, id: ResourceId, attribute: &str) {
        let resource = &resources[id];
        match attribute {
            "tag" => {
                for tag in resources
                    .with_containers(id)
                    .flat_map(|id| &resources[id].tags)
                {
                    self.add(&key_of_text(tag), id);
                }
            }
            "title" => self.add(&key_of_text(&resource.reference.title), id),
            _ => {
                let values = resource.value(attribute).map_or(&[][..], Value::as_slice);
                for key in values.iter().filter_map(key_of) {
                    self.add(&key, id);
                }
            }
        }
    }

    fn add(&mut self, key: &Str, id: ResourceId) {
        let Some(holders) = self.holders.get_mut(key) else {
            return;
        };
        if holders.last() < Some(&id) {
            holders.push(id);
        } else if let Err(place) = holders.binary_search(&id) {
            holders.insert(place, id);
        }
    }
}
