//! What goes into a certificate request: the settings, and `csr_attributes.yaml`.

use std::path::Path;

use bunraku_base::{Result, Source, bail};
use bunraku_pki::{AltName, RequestDetails, oid};
use bunraku_settings::{Settings, keys};
use bunraku_value::{Value, yaml};

const ATTRIBUTES: &str = "custom_attributes";
const EXTENSIONS: &str = "extension_requests";

pub(crate) fn of(settings: &Settings) -> Result<RequestDetails> {
    let name = settings.get(keys::CERTNAME);
    let file = read_attributes(&settings.get(keys::CSR_ATTRIBUTES))?;
    let mapping = oid_mapping(settings)?;
    let section = |name| -> Vec<(String, String)> {
        let entries = entries(file.get(name));
        entries
            .map(|(name, value)| (identifier(name, &mapping), value.to_string()))
            .collect()
    };

    let mut attributes = section(ATTRIBUTES);
    let renews = settings.limit(keys::HOSTCERT_RENEWAL_INTERVAL).is_some();
    if renews
        && !attributes
            .iter()
            .any(|(name, _)| oid::dotted(name) == oid::AUTO_RENEW)
    {
        attributes.push((oid::AUTO_RENEW.into(), "true".into()));
    }

    let mut alt_names = Vec::new();
    for alt_name in settings.get(keys::DNS_ALT_NAMES) {
        alt_names.push(AltName::parse(&alt_name)?);
    }
    // A client that finds alternative names looks at no other.
    let own = AltName::Dns(name.to_string());
    if !alt_names.is_empty() && !alt_names.contains(&own) {
        alt_names.push(own);
    }
    Ok(RequestDetails {
        name: name.into(),
        alt_names,
        attributes,
        extensions: section(EXTENSIONS),
    })
}

/// The operator's names for certificate extensions: a hash from each dotted identifier to its
/// `shortname`, or `undef` without the file.
pub fn oid_mapping(settings: &Settings) -> Result<Value> {
    let file = read_if_present(&settings.get(keys::TRUSTED_OID_MAPPING_FILE))?;
    Ok(file.get("oid_mapping").cloned().unwrap_or_default())
}

fn read_if_present(path: &Path) -> Result<Value> {
    if !path.exists() {
        return Ok(Value::Undef);
    }
    let file = Source::read(path)?;
    yaml::parse_saved(file.text(), file.name())
}

fn read_attributes(path: &Path) -> Result<Value> {
    let file = read_if_present(path)?;
    let is_hash = |value: &Value| matches!(value, Value::Hash(_) | Value::Undef);
    let is_section = |(key, value): (&Value, &Value)| {
        matches!(key.as_str(), Some(ATTRIBUTES | EXTENSIONS)) && is_hash(value)
    };
    if !is_hash(&file) || !entries(Some(&file)).all(is_section) {
        bail!(
            "{} may hold only the hashes {ATTRIBUTES} and {EXTENSIONS}",
            path.display()
        );
    }
    Ok(file)
}

fn entries(value: Option<&Value>) -> impl Iterator<Item = (&Value, &Value)> {
    value
        .and_then(Value::as_hash)
        .into_iter()
        .flat_map(|hash| hash.iter())
}

/// The dotted identifier for one of the operator's names. Any other name stays as it is.
fn identifier(name: &Value, mapping: &Value) -> String {
    let mapped = entries(Some(mapping)).find(|(_, names)| names.get("shortname") == Some(name));
    mapped.map_or(name, |(dotted, _)| dotted).to_string()
}
