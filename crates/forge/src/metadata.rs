//! What a module says of itself in `metadata.json`.

use std::fmt;
use std::path::Path;

use bunraku_base::{Result, Source, Str, bail, error};
use bunraku_value::{SemVer, SemVerRange, Value, json};

/// Such as `puppetlabs-stdlib`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FullName {
    /// In lower case.
    pub owner: Str,
    /// The folder's name, by which code knows the module.
    pub short: Str,
}

/// The last part of a name with or without an owner, if it can name a module's folder.
pub(crate) fn short_name(name: &str) -> Result<Str> {
    let short = name.rsplit(['-', '/']).next().unwrap_or_default();
    let is_valid = short.starts_with(|first: char| first.is_ascii_alphabetic())
        && short
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_valid {
        bail!(
            "'{name}' is not the name of a module, which has letters, digits and '_', and starts with a letter"
        );
    }
    Ok(short.into())
}

impl FullName {
    pub fn parse(text: &str) -> Result<Self> {
        let is_owner = |owner: &str| {
            !owner.is_empty()
                && owner
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        match text.rsplit_once(['-', '/']) {
            Some((owner, _)) if is_owner(owner) => Ok(Self {
                owner: owner.to_lowercase().into(),
                short: short_name(text)?,
            }),
            _ => Err(error!("'{text}' is not the full name of a module")
                .hint("write its owner too, as in puppetlabs-stdlib")),
        }
    }
}

impl fmt::Display for FullName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.owner, self.short)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub name: FullName,
    pub versions: SemVerRange,
}

impl Need {
    /// Without `versions`, any release will do.
    pub fn new(name: &str, versions: Option<&str>) -> Result<Self> {
        Ok(Self {
            name: FullName::parse(name)?,
            versions: SemVerRange::parse(versions.unwrap_or(">= 0.0.0").trim())?,
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Metadata {
    pub name: FullName,
    pub version: SemVer,
    pub needs: Vec<Need>,
}

pub(crate) fn text<'a>(data: &'a Value, key: &str) -> Option<&'a str> {
    data.get(key)?.as_str()
}

/// `None` if there is no such file.
pub(crate) fn read_json(path: &Path) -> Result<Option<Value>> {
    let parse = || Source::read(path).and_then(|source| json::parse(source.text(), source.name()));
    if !path.exists() {
        return Ok(None);
    }
    parse().map(Some)
}

impl Metadata {
    pub fn from_value(data: &Value) -> Result<Self> {
        let required =
            |data, key| text(data, key).ok_or_else(|| error!("the metadata lacks a {key}"));
        let need = |entry| {
            let versions = text(entry, "version_requirement").or(text(entry, "versionRequirement"));
            Need::new(required(entry, "name")?, versions)
        };
        let needs = data
            .get("dependencies")
            .filter(|all| !all.is_undef())
            .into_iter()
            .flat_map(Value::as_slice);
        Ok(Self {
            name: FullName::parse(required(data, "name")?)?,
            version: SemVer::parse(required(data, "version")?)?,
            needs: needs.map(need).collect::<Result<_>>()?,
        })
    }

    /// `None` if the module has none.
    pub fn read(root: &Path) -> Result<Option<Self>> {
        read_json(&root.join("metadata.json"))?
            .as_ref()
            .map(Self::from_value)
            .transpose()
    }
}

impl fmt::Display for Metadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}
