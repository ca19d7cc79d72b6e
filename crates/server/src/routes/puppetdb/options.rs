//! The parameters of a query, from its address or from its body.

use bunraku_base::{Result, bail, error};
use bunraku_value::{Hash, Value, json};

use super::endpoint::Form;
use crate::http::{Failure, Request};

/// The last three only tune PuppetDB or its log, and change no answer.
const GENERAL: [&str; 12] = [
    "query",
    "limit",
    "offset",
    "order_by",
    "include_total",
    "pretty",
    "ast_only",
    "include_facts_expiration",
    "include_package_inventory",
    "optimize_drop_unused_joins",
    "origin",
    "timeout",
];
const OF_EVENTS: [&str; 3] = [
    "distinct_resources",
    "distinct_start_time",
    "distinct_end_time",
];
const OF_COUNTS: [&str; 3] = ["summarize_by", "count_by", "counts_filter"];

pub(super) struct Options(Hash);

impl Options {
    pub fn read(request: &Request, entity: &str, form: Form<'_>) -> Result<Self> {
        let mut given: Hash = request.target.all_parameters().collect();
        let is_form = request
            .header("content-type")
            .contains("x-www-form-urlencoded");
        if !request.body.is_empty() && !is_form {
            let body = request.json().map_err(|Failure(_, reason)| reason)?;
            for (name, value) in body.as_hash().into_iter().flat_map(|body| body.iter()) {
                given.insert(name.clone(), value.clone());
            }
        }
        let mut known = GENERAL.to_vec();
        if entity == "events" {
            known.extend(OF_EVENTS);
        }
        if matches!(form, Form::EventCounts | Form::AggregateEventCounts) {
            known.extend(OF_COUNTS);
        }
        for name in given.keys().map(Value::to_string) {
            if !known.contains(&name.as_str()) {
                let error = error!(
                    "the parameter '{}' is not supported here",
                    name.escape_debug()
                );
                return Err(error.suggest(&name, known));
            }
        }
        Ok(Self(given))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        let is_given = |value: &&Value| !value.is_undef() && value.as_str() != Some("");
        self.0.get_str(name).filter(is_given)
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name)
            .is_some_and(|value| value.to_string().eq_ignore_ascii_case("true"))
    }

    /// In an address, a structure is written in JSON.
    pub fn structure(&self, name: &str) -> Result<Option<Value>> {
        match self.get(name) {
            Some(Value::Str(text)) => json::parse(text, name).map(Some),
            other => Ok(other.cloned()),
        }
    }

    /// `limit` or `offset`.
    pub fn count(&self, name: &str) -> Result<Option<usize>> {
        let Some(value) = self.get(name) else {
            return Ok(None);
        };
        let least = usize::from(name == "limit");
        match value.to_string().parse() {
            Ok(count) if count >= least => Ok(Some(count)),
            _ => bail!("'{name}' must be a whole number from {least} up"),
        }
    }

    /// Each field, and `asc` or `desc`.
    pub fn order(&self) -> Result<Vec<(String, String)>> {
        let key = |key: &Value| {
            let direction = key.get("order").filter(|word| !word.is_undef());
            let direction = direction.map_or("asc".into(), |word| word.to_string().to_lowercase());
            match (key.get("field").and_then(Value::as_str), direction.as_str()) {
                (Some(field), "asc" | "desc") => Ok((field.into(), direction)),
                _ => bail!(
                    "each of 'order_by' needs a 'field', and may have the 'order' asc or desc"
                ),
            }
        };
        let keys = self.structure("order_by")?;
        keys.iter().flat_map(Value::as_slice).map(key).collect()
    }

    /// The clauses of a tree that say the same as the parameters for paging.
    pub fn paging(&self) -> Result<Vec<Value>> {
        let mut clauses = Vec::new();
        for name in ["limit", "offset"] {
            if let Some(count) = self.count(name)? {
                clauses.push(vec![name.into(), count.into()].into());
            }
        }
        let order = self.order()?;
        if !order.is_empty() {
            let keys = order
                .into_iter()
                .map(|(field, word)| Value::from_iter([field, word]));
            clauses.push(vec!["order_by".into(), keys.collect()].into());
        }
        Ok(clauses)
    }

    /// The clause for `distinct_resources`.
    pub fn distinct(&self) -> Result<Option<Value>> {
        match OF_EVENTS.map(|name| self.get(name).cloned()) {
            [None, None, None] => Ok(None),
            [Some(_), Some(start), Some(end)] => {
                let clause = vec![OF_EVENTS[0].into(), start, end].into();
                Ok(self.is_true(OF_EVENTS[0]).then_some(clause))
            }
            _ => bail!("{} go together", OF_EVENTS.join(", ")),
        }
    }
}
