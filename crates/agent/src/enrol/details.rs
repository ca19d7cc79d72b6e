//! What goes into a request: the settings, and `csr_attributes.yaml`.

use bunraku_base::{Result, Source, bail};
use bunraku_pki::{AltName, RequestDetails, oid};
use bunraku_value::{Value, yaml};

use crate::Settings;

const SECTIONS: [&str; 2] = ["custom_attributes", "extension_requests"];

fn read(settings: &dyn Settings, setting: &str) -> Result<Value> {
    let path = settings.path(setting);
    if path.exists() {
        Source::read(&path).and_then(|file| yaml::parse_saved(file.text(), file.name()))
    } else {
        Ok(Value::Undef)
    }
}

fn entries(value: Option<&Value>) -> impl Iterator<Item = (&Value, &Value)> {
    value
        .and_then(Value::as_hash)
        .into_iter()
        .flat_map(|hash| hash.iter())
}

pub(super) fn of(settings: &dyn Settings) -> Result<RequestDetails> {
    let name = settings.text("certname");
    let file = read(settings, "csr_attributes")?;
    let own_names = read(settings, "trusted_oid_mapping_file")?;
    let is_section = |(key, value): (&Value, &Value)| {
        SECTIONS.contains(&key.as_str().unwrap_or_default())
            && matches!(value, Value::Hash(_) | Value::Undef)
    };
    if !matches!(file, Value::Hash(_) | Value::Undef) || !entries(Some(&file)).all(is_section) {
        bail!(
            "{} may hold only the hashes {}",
            settings.text("csr_attributes"),
            SECTIONS.join(" and ")
        );
    }
    let identifier = |name: &Value| {
        let mapped = entries(own_names.get("oid_mapping"))
            .find(|(_, names)| names.get("shortname") == Some(name));
        mapped.map_or(name, |(oid, _)| oid).to_string()
    };
    let [mut attributes, extensions] = SECTIONS.map(|section| {
        entries(file.get(section))
            .map(|(name, value)| (identifier(name), value.to_string()))
            .collect::<Vec<_>>()
    });
    if settings.limit("hostcert_renewal_interval").is_some()
        && !attributes
            .iter()
            .any(|(name, _)| oid::dotted(name) == oid::AUTO_RENEW)
    {
        attributes.push((oid::AUTO_RENEW.into(), "true".into()));
    }
    let mut alt_names = settings
        .list("dns_alt_names")
        .iter()
        .map(|name| AltName::parse(name))
        .collect::<Result<Vec<_>>>()?;
    let own = AltName::Dns(name.to_string());
    if !alt_names.is_empty() && !alt_names.contains(&own) {
        alt_names.push(own);
    }
    Ok(RequestDetails {
        name: name.into(),
        alt_names,
        attributes,
        extensions,
    })
}
