//! Narrows what a collector must look at, so that many collectors over many resources do not cost their product.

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
    /// By [`key_of`] a value that they hold or have held, in order.
    holders: Map<Str, Vec<ResourceId>>,
}

/// Whatever equals a string, a boolean or an integer has the same key as that.
fn key_of(value: &Value) -> Option<Str> {
    let number = match value {
        Value::Str(text) => return Some(text.to_ascii_lowercase()),
        Value::Bool(flag) => i64::from(*flag),
        Value::Int(number) => *number,
        Value::Float(number) => *number as i64,
        Value::Timespan(time) => time.whole_seconds(),
        Value::Timestamp(time) => time.whole_seconds(),
        _ => return None,
    };
    Some(str_format!("{number}"))
}

impl Indexes {
    /// Is told of each query of the round, before the first runs.
    pub fn expect(&mut self, type_name: &Str, query: &Query) {
        match query {
            Query::And(parts) | Query::Or(parts) => {
                with_stack(|| parts.iter().for_each(|part| self.expect(type_name, part)));
            }
            Query::Equal(attribute, _) | Query::NotEqual(attribute, _) => {
                self.tested.insert(attribute.clone());
                let index = self.all.entry((type_name.clone(), attribute.clone())).or_default();
                index.searches += usize::from(matches!(query, Query::Equal(..)));
            }
        }
    }

    pub fn tests_any(&self, parameters: &Parameters) -> bool {
        parameters.iter().any(|parameter| self.tested.contains(&parameter.name))
    }
}

impl Compiler {
    /// At least those resources of a type that answer the query, in order. Nothing stands for all of them.
    pub(super) fn candidates(&self, indexes: &mut Indexes, type_name: &Str, query: &Query) -> Option<Vec<ResourceId>> {
        let mut both =
            |parts: &[Query; 2]| with_stack(|| parts.each_ref().map(|part| self.candidates(indexes, type_name, part)));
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
                let (key, all) = (key_of(wanted)?, self.resources.of_type(type_name));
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
                indexes.all.iter_mut().filter(|((_, name), _)| name == "tag").for_each(|(_, index)| index.covered = 0);
            } else if let Some(index) = indexes.all.get_mut(&(resource.reference.type_name.clone(), attribute.clone()))
                && index.covered > 0
            {
                self.enter(index, id, attribute);
            }
        }
    }

    fn enter(&self, index: &mut Index, id: ResourceId, attribute: &str) {
        let add = |key: Str| {
            let holders = index.holders.entry(key).or_default();
            if holders.last() < Some(&id) {
                holders.push(id);
            } else if let Err(place) = holders.binary_search(&id) {
                holders.insert(place, id);
            }
        };
        let resource = &self.resources[id];
        match attribute {
            "tag" => {
                let tags = self.with_containers(id).flat_map(|id| &self.resources[id].tags);
                tags.map(|tag| tag.to_ascii_lowercase()).for_each(add);
            }
            "title" => std::iter::once(resource.reference.title.to_ascii_lowercase()).for_each(add),
            _ => resource.value(attribute).into_iter().flat_map(Value::as_slice).filter_map(key_of).for_each(add),
        }
    }
}
