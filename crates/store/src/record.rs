//! Catalogs in the form in which every store keeps them.

use bunraku_base::{Log, error};
use bunraku_catalog::Resource;
use bunraku_compiler::Compiled;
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

/// The row that a collector's query finds for a resource which `node` exports.
pub fn exported_row(node: &str, resource: &Resource) -> Value {
    let mut row = resource_value(resource);
    row.insert("certname", node);
    row.into()
}

/// Puppet loses these in silence.
pub fn warn_of_lost_exports(compiled: &Compiled, log: &dyn Log) {
    for resource in &compiled.exported {
        for (name, value) in &resource.parameters {
            let fate = if resource.sensitive_parameters.contains(name)
                || value.any_part(&Value::is_sensitive)
            {
                "is Sensitive, so those who collect it will not get its value"
            } else if value.any_part(&|part| part.as_deferred().is_some()) {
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
