//! Catalogs in the form in which every store keeps them.

use bunraku_base::{Log, error};
use bunraku_catalog::Resource;
use bunraku_compiler::{Compiled, WHOLE_PARAMETERS};
use bunraku_value::{Hash, Value, hash, rich};
use jiff::Timestamp;

/// The order of these means nothing, and PuppetDB sorts them.
const UNORDERED: [&str; 8] = [
    "alias",
    "audit",
    "before",
    "check",
    "notify",
    "require",
    "subscribe",
    "tag",
];

pub struct CatalogRecord<'a> {
    pub compiled: &'a Compiled,
    pub transaction_uuid: Option<&'a str>,
    pub job_id: Option<&'a str>,
}

impl CatalogRecord<'_> {
    /// Those of the catalog and those that it exports, each once.
    pub(crate) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.compiled
            .catalog
            .resources
            .iter()
            .filter(|resource| !resource.exported)
            .chain(&self.compiled.exported)
    }
}

/// In UTC with milliseconds, so that the order of the text is that of time.
pub fn timestamp_text(moment: Timestamp) -> String {
    format!("{moment:.3}")
}

/// As PuppetDB has it: secrets are left out, and rich data is text.
pub(crate) fn resource_value(resource: &Resource) -> Hash {
    let plain = resource
        .parameters
        .iter()
        .filter(|(name, _)| !resource.sensitive_parameters.contains(name));
    let parameters = plain.map(|(name, value)| match value {
        Value::Array(list) if UNORDERED.contains(&name.as_str()) => {
            let mut sorted: Vec<_> = list.iter().map(rich::to_data).collect();
            sorted.sort_by_cached_key(Value::to_string);
            (name, sorted.into())
        }
        _ => (name, rich::to_data(value)),
    });
    let location = resource.location.as_ref();
    hash! {
        "type" => &resource.reference.type_name,
        "title" => &resource.reference.title,
        "exported" => resource.exported,
        "tags" => resource.tags.iter().collect::<Value>(),
        "file" => location.and_then(|location| location.file()),
        "line" => location.map(|location| location.line()),
        "parameters" => parameters.collect::<Hash>(),
    }
}

fn holds_deferred(value: &Value) -> bool {
    value.any_part(&|part| part.as_deferred().is_some())
}

/// As our own store shows it to queries. An export's `Deferred` is left out too.
pub(crate) fn queried_value(resource: &Resource) -> Hash {
    let mut value = resource_value(resource);
    if resource.exported
        && let Some(Value::Hash(parameters)) = value.make_mut().get_mut(&Value::from("parameters"))
    {
        for (name, _) in resource
            .parameters
            .iter()
            .filter(|(_, value)| holds_deferred(value))
        {
            parameters.make_mut().shift_remove(&Value::from(name));
        }
    }
    value
}

/// What collectors of an export get from our own store beside that, as rich data.
pub(crate) fn whole_parameters(resource: &Resource) -> Option<Value> {
    let mut whole = Hash::default();
    for (name, value) in resource.parameters.iter() {
        if resource.sensitive_parameters.contains(name) {
            whole.insert(name, Value::sensitive(value.clone()));
        } else if value.any_part(&Value::is_sensitive) || holds_deferred(value) {
            whole.insert(name, value.clone());
        }
    }
    (!whole.is_empty()).then(|| rich::to_rich_data(&whole.into()))
}

/// The row that a collector's query finds for a resource which `node` exports.
pub fn exported_row(node: &str, resource: &Resource, is_puppetdb: bool) -> Value {
    let (mut row, whole) = if is_puppetdb {
        (resource_value(resource), None)
    } else {
        (queried_value(resource), whole_parameters(resource))
    };
    row.insert("certname", node);
    row.insert(WHOLE_PARAMETERS, whole);
    row.into()
}

/// PuppetDB loses these, and Puppet says nothing.
pub(crate) fn warn_of_lost_exports(compiled: &Compiled, log: &dyn Log) {
    for resource in &compiled.exported {
        for (name, value) in resource.parameters.iter() {
            let fate = if resource.sensitive_parameters.contains(name)
                || value.any_part(&Value::is_sensitive)
            {
                "is Sensitive, so those who collect it will not get its value"
            } else if holds_deferred(value) {
                "is Deferred, so those who collect it will get only its text"
            } else {
                continue;
            };
            log.warn(
                error!("'{name}' of the exported {} {fate}", resource.reference)
                    .at(resource.location.clone()),
            );
        }
    }
}
