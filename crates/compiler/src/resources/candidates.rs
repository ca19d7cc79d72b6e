//! Narrows what a collector must look at, so that many collectors over many resources do not cost their product.

use std::borrow::Cow;

use bunraku_base::{Map, Set, Str, str_format, with_stack};
use bunraku_value::Value;

use super::{Parameters, Query, ResourceId};
use crate::Compiler;

/// An index costs about as much as this many searches.
const SEARCHES_WORTH_AN_INDEX: usize = 12;

/// They hold for one round of the collectors, during which no other code runs.
#[derive(Default)]
pub(super) struct Indexes {
    /// By type and attribute.
    all: Map<(Str, Str), Index>,
    /// Every attribute that a query looks at.
    tested: Set<Str>,
}

#[derive(Default)]
struct Index {
    searches: usize,
    /// How many resources of the type it knows.
    covered: usize,
    /// For the key of each value that a query wants, the resources that hold it or have held it, in order.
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
        match query {
            Query::And(parts) | Query::Or(parts) => {
                with_stack(|| parts.iter().for_each(|part| self.expect(type_name, part)));
            }
            Query::Equal(attribute, wanted) => {
                self.tested.insert(attribute.clone());
                let index = self
                    .all
                    .entry((type_name.clone(), attribute.clone()))
                    .or_default();
                index.searches += 1;
                index
                    .holders
                    .extend(key_of(wanted).map(|key| (key, Vec::new())));
            }
            Query::NotEqual(attribute, _) => drop(self.tested.insert(attribute.clone())),
        }
    }

    pub fn tests_any(&self, parameters: &Parameters) -> bool {
        parameters
            .iter()
            .any(|parameter| self.tested.contains(&parameter.name))
    }
}

impl Compiler {
    /// At least those resources of a type that answer the query, in order. Nothing stands for all of them.
    pub(super) fn candidates(
        &self,
        indexes: &mut Indexes,
        type_name: &Str,
        query: &Query,
    ) -> Option<Vec<ResourceId>> {
        let mut both = |parts: &[Query; 2]| {
            with_stack(|| {
                parts
                    .each_ref()
                    .map(|part| self.candidates(indexes, type_name, part))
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
            Query::Equal(attribute, wanted @ (Value::Str(_) | Value::Bool(_) | Value::Int(_))) => {
                let index = indexes.all.get_mut(&(type_name.clone(), attribute.clone()));
                let index = index.filter(|index| index.searches > SEARCHES_WORTH_AN_INDEX)?;
                let key = key_of(wanted)?;
                let all = self.resources.of_type(type_name);
                for &id in &all[std::mem::replace(&mut index.covered, all.len())..] {
                    self.enter(index, id, attribute);
                }
                Some(index.holders.get(&key).cloned().unwrap_or_default())
            }
            Query::Equal(..) | Query::NotEqual(..) => None,
        }
    }

    /// After a collector has overridden these attributes of a resource.
    pub(super) fn enter_again(&self, indexes: &mut Indexes, id: ResourceId, changed: &Parameters) {
        let resource = &self.resources[id];
        for attribute in changed.iter().map(|parameter| &parameter.name) {
            if attribute == "tag" && resource.evaluated {
                // A container's tags count for all that it holds, of any type.
                indexes
                    .all
                    .iter_mut()
                    .filter(|((_, name), _)| name == "tag")
                    .for_each(|(_, index)| index.covered = 0);
            } else if let Some(index) = indexes
                .all
                .get_mut(&(resource.reference.type_name.clone(), attribute.clone()))
                && index.covered > 0
            {
                self.enter(index, id, attribute);
            }
        }
    }

    fn enter(&self, index: &mut Index, id: ResourceId, attribute: &str) {
        let mut add = |key: &Str| {
            let Some(holders) = index.holders.get_mut(key) else {
                return;
            };
            if holders.last() < Some(&id) {
                holders.push(id);
            } else if let Err(place) = holders.binary_search(&id) {
                holders.insert(place, id);
            }
        };
        let resource = &self.resources[id];
        match attribute {
            "tag" => {
                let tags = self
                    .with_containers(id)
                    .flat_map(|id| &self.resources[id].tags);
                tags.for_each(|tag| add(&key_of_text(tag)));
            }
            "title" => add(&key_of_text(&resource.reference.title)),
            _ => resource
                .value(attribute)
                .into_iter()
                .flat_map(Value::as_slice)
                .filter_map(key_of)
                .for_each(|key| add(&key)),
        }
    }
}
