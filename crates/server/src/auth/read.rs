//! `auth.conf`, in Puppet Server's HOCON form. What is not understood is an error, since a guess
//! might open a door.

use bunraku_base::{Regex, Result, Source, bail, error};
use bunraku_value::{Value, hocon};

use super::{Path, Rule, Rules, Who};

const RULE_KEYS: [&str; 6] = [
    "name",
    "sort-order",
    "match-request",
    "allow",
    "deny",
    "allow-unauthenticated",
];
const MATCH_KEYS: [&str; 4] = ["path", "type", "method", "query-params"];
const METHODS: [&str; 5] = ["get", "head", "post", "put", "delete"];

pub(super) fn rules(source: &Source) -> Result<Rules> {
    let document = hocon::parse_document(source)?;
    let section = document.value.get("authorization");
    let Some(all) = section
        .and_then(|section| section.get("rules"))
        .and_then(Value::as_array)
    else {
        bail!(
            "{} has no list 'rules' under 'authorization'",
            source.name()
        );
    };
    let header_setting = section.and_then(|section| section.get("allow-header-cert-info"));
    let read = |(written, number): (&Value, u32)| {
        let name = written
            .get("name")
            .map(|name| format!(", '{name}'"))
            .unwrap_or_default();
        rule(written)
            .map_err(|error| error.context(format_args!("{}: rule {number}{name}", source.name())))
    };
    Ok(Rules {
        all: all.iter().zip(1..).map(read).collect::<Result<_>>()?,
        trusts_headers: header_setting.is_some_and(is_true),
    })
}

fn is_true(value: &Value) -> bool {
    value.to_string() == "true"
}

fn check_keys(written: &Value, known: &[&str]) -> Result<()> {
    let keys = written
        .as_hash()
        .ok_or_else(|| error!("a rule, and its 'match-request', must be maps"))?
        .keys();
    match keys
        .map(Value::to_string)
        .find(|key| !known.contains(&key.as_str()))
    {
        Some(key) => Err(error!("a rule cannot have '{key}'").suggest(&key, known)),
        None => Ok(()),
    }
}

fn texts(value: Option<&Value>) -> Vec<String> {
    value
        .into_iter()
        .flat_map(Value::flattened)
        .map(|each| each.to_string())
        .collect()
}

fn choices(value: &Value) -> Result<Vec<(String, Vec<String>)>> {
    let map = value
        .as_hash()
        .filter(|map| !map.is_empty())
        .ok_or_else(|| error!("expected a map that is not empty, not {}", value.code()))?;
    Ok(map
        .iter()
        .map(|(name, values)| (name.to_string(), texts(Some(values))))
        .collect())
}

fn rule(written: &Value) -> Result<Rule> {
    fn need<'v>(map: &'v Value, key: &str) -> Result<&'v Value> {
        map.get(key).ok_or_else(|| error!("a rule needs '{key}'"))
    }
    check_keys(written, &RULE_KEYS)?;
    let request = need(written, "match-request")?;
    check_keys(request, &MATCH_KEYS)?;
    let path = need(request, "path")?.to_string();
    let path = match need(request, "type")?.as_str() {
        Some("path") => Path::Prefix(path.into()),
        Some("regex") => Path::Pattern(Regex::new(&path)?),
        _ => bail!("the 'type' of a rule is path or regex"),
    };
    let methods = texts(request.get("method"));
    if let Some(unknown) = methods
        .iter()
        .find(|method| !METHODS.contains(&method.to_lowercase().as_str()))
    {
        bail!(
            "'{unknown}' is no method: a rule takes {}",
            METHODS.join(", ")
        );
    }
    let entries = |key| {
        written
            .get(key)
            .into_iter()
            .flat_map(Value::flattened)
            .map(|entry| who(&entry))
            .collect::<Result<Vec<_>>>()
    };
    let allowed = entries("allow")?;
    let denied = entries("deny")?;
    let is_public = written.get("allow-unauthenticated").is_some_and(is_true);
    if is_public && allowed.len() + denied.len() > 0 {
        bail!("a rule with allow-unauthenticated can have no 'allow' or 'deny'");
    }
    Ok(Rule {
        order: need(written, "sort-order")?
            .to_string()
            .parse()
            .map_err(|_| error!("'sort-order' must be a whole number"))?,
        parameters: request
            .get("query-params")
            .map(choices)
            .transpose()?
            .unwrap_or_default(),
        name: need(written, "name")?.to_string().into(),
        path,
        methods,
        is_public,
        allowed,
        denied,
    })
}

fn who(entry: &Value) -> Result<Who> {
    match (
        entry.as_hash().map(|map| map.len()),
        entry.get("certname"),
        entry.get("extensions"),
    ) {
        (None, ..) => name(&entry.to_string()),
        (Some(1), Some(certname), _) => name(&certname.to_string()),
        (Some(1), _, Some(extensions)) => choices(extensions).map(Who::Extensions),
        _ => bail!(
            "an entry of 'allow' or 'deny' is a name, or a map with either 'certname' or 'extensions'"
        ),
    }
}

pub(super) fn name(text: &str) -> Result<Who> {
    let pattern = text
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'));
    Ok(match pattern {
        Some(pattern) => Who::Pattern(Regex::new(pattern)?),
        None if text == "*" => Who::Anyone,
        None if text.starts_with("*.") => Who::Domain(text[1..].into()),
        None => Who::Name(text.into()),
    })
}
