//! Narrows what a collector must look at, so that many collectors over many resources do not cost their product.

use bunraku_base::{Map, Str, with_stack};
use bunraku_value::Value;

use super::{Parameters, Query, ResourceId};
use crate::Compiler;

/// An index costs about as much as this many searches.
const SEARCHES_BEFORE_INDEX: usize = 12;

/// By type and attribute. They hold for one round of the collectors, during which no other code runs.
#[derive(Default)]
pub(super) struct Indexes(Map<(Str, Str), Index>);

#[derive(Default)]
struct Index {
    searches: usize,
    /// How many resources of the type it knows.
    covered: usize,
    /// By the value in lower case.
    holders: Map<Str, Vec<ResourceId>>,
}

impl Indexes {
    /// A container's tags count for what it holds, so the type makes no difference.
    pub fn forget(&mut self, changed: &Parameters) {
        self.0.retain(|(_, attribute), _| changed.get(attribute).is_none());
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
            Query::Equal(attribute, Value::Str(wanted)) => {
                let index = indexes.0.entry((type_name.clone(), attribute.clone())).or_default();
                index.searches += 1;
                (index.searches > SEARCHES_BEFORE_INDEX).then(|| {
                    self.extend_index(index, type_name, attribute);
                    index.holders.get(&wanted.to_ascii_lowercase()).cloned().unwrap_or_default()
                })
            }
            Query::Equal(..) | Query::NotEqual(..) => None,
        }
    }

    fn extend_index(&self, index: &mut Index, type_name: &str, attribute: &str) {
        let all = self.resources.of_type(type_name);
        for &id in &all[std::mem::replace(&mut index.covered, all.len())..] {
            let add = |text: &str| {
                let holders = index.holders.entry(Str::from(text).to_ascii_lowercase()).or_default();
                holders.extend((holders.last() != Some(&id)).then_some(id));
            };
            let resource = &self.resources[id];
            match attribute {
                "tag" => {
                    self.with_containers(id).flat_map(|id| &self.resources[id].tags).map(Str::as_str).for_each(add)
                }
                "title" => std::iter::once(resource.reference.title.as_str()).for_each(add),
                _ => resource
                    .value(attribute)
                    .into_iter()
                    .flat_map(Value::as_slice)
                    .filter_map(Value::as_str)
                    .for_each(add),
            }
        }
    }
}
