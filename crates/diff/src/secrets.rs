//! What a diff must not show of a catalog, even one that Hiera gave no secret to.

use bunraku_base::{Set, Str, with_stack};
use bunraku_catalog::Resource;
use bunraku_hiera::stand_ins;
use bunraku_value::{Hash, Value};

use crate::version::{self, Version};

pub(crate) const REDACTED: &str = "[redacted]";
/// Stands in a value that has other secrets than it had before.
const ANOTHER_SECRET: &str = "[another secret]";

/// The shortest secret that is sought in other text. A shorter one would be found by chance.
const SHORTEST_SOUGHT: usize = 6;
/// A parameter whose name ends in one of these is a secret, even if it is not `Sensitive`.
const TELLING_WORDS: [&str; 6] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "private_key",
];

/// The secrets of one node, under both versions of the code.
#[derive(Default)]
pub(crate) struct Secrets {
    /// Longest first, since one may hold another.
    texts: Vec<Str>,
    /// The titles, paths and tags of the `concat_file`s whose content is not to be shown.
    hidden_concats: Set<Value>,
}

/// Whether the parameter `name` is set to one of `words`.
fn is_switch(resource: &Resource, name: &str, words: [&str; 2]) -> bool {
    resource
        .parameters
        .get(name)
        .is_some_and(|value| words.contains(&value.to_string().as_str()))
}

fn hides_its_diff(resource: &Resource) -> bool {
    is_switch(resource, "show_diff", ["false", "no"])
        || is_switch(resource, "secret", ["true", "yes"])
}

fn is_marked(resource: &Resource, name: &str) -> bool {
    resource
        .sensitive_parameters
        .iter()
        .any(|marked| marked == name)
}

/// Adds the strings of `value` that are secrets: all if `is_secret`, or else those in a
/// `Sensitive`.
fn gather(value: &Value, is_secret: bool, texts: &mut Vec<Str>) {
    match value {
        Value::Str(text) if is_secret && text.trim().len() >= SHORTEST_SOUGHT => {
            texts.push(text.trim().into());
        }
        Value::Sensitive(hidden) => gather(hidden, true, texts),
        Value::Array(array) => gather_all(array.iter(), is_secret, texts),
        Value::Hash(hash) => gather_all(hash.values(), is_secret, texts),
        Value::Object(object) => gather_all(object.values().iter(), is_secret, texts),
        _ => {}
    }
}

fn gather_all<'v>(parts: impl Iterator<Item = &'v Value>, is_secret: bool, texts: &mut Vec<Str>) {
    for part in parts {
        with_stack(|| gather(part, is_secret, texts));
    }
}

impl Secrets {
    pub fn of(versions: &[Version<'_>; 2]) -> Self {
        let mut secrets = Self::default();
        let compilations = || versions.iter().map(|version| &version.real);
        let revealed = compilations().flat_map(|each| &each.revealed);
        gather_all(revealed, false, &mut secrets.texts);
        let resources = compilations()
            .flat_map(|each| &each.compiled)
            .flat_map(version::resources);
        for (_, resource) in resources {
            for (name, value) in resource.parameters.iter() {
                gather(value, is_marked(resource, name), &mut secrets.texts);
            }
            if resource.reference.type_name == "Concat_file" && hides_its_diff(resource) {
                let names = ["path", "tag"]
                    .iter()
                    .filter_map(|name| resource.parameters.get(name));
                secrets
                    .hidden_concats
                    .extend(names.flat_map(Value::flattened));
                secrets
                    .hidden_concats
                    .insert((&resource.reference.title).into());
            }
        }
        secrets
            .texts
            .sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        secrets.texts.dedup();
        secrets
    }

    /// Whether the whole value of this parameter is a secret.
    pub fn hides(&self, resource: &Resource, name: &str) -> bool {
        let value = resource.parameters.get(name);
        let feeds_hidden_concat = || {
            let targets = ["target", "tag"]
                .iter()
                .filter_map(|name| resource.parameters.get(name));
            resource.reference.type_name == "Concat_fragment"
                && targets
                    .flat_map(Value::as_slice)
                    .any(|target| self.hidden_concats.contains(target))
        };
        is_marked(resource, name)
            || value.is_some_and(|value| value.any_part(&Value::is_sensitive))
            || (value.is_some_and(Value::is_string)
                && TELLING_WORDS.iter().any(|word| name.ends_with(word)))
            || (matches!(name, "content" | "value")
                && (hides_its_diff(resource) || feeds_hidden_concat()))
            || (name == "content" && is_marked(resource, "source"))
    }

    /// The text with each known secret blanked out. Code may have unwrapped one, or used it before
    /// wrapping it, and so put it into a parameter that is not `Sensitive`.
    pub fn scrub(&self, text: &str) -> Str {
        let mut text = Str::from(text);
        for secret in &self.texts {
            if text.contains(secret.as_str()) {
                text = text.replace(secret, REDACTED);
            }
        }
        replace_stand_ins(&text, |_| REDACTED)
    }
}

fn replace_stand_ins(text: &str, word: impl Fn(&str) -> &'static str) -> Str {
    let mut replaced = Str::from(text);
    for stand_in in stand_ins(text) {
        replaced = replaced.replace(stand_in, word(stand_in));
    }
    replaced
}

/// The later value, with a word of its own for each stand-in that the earlier one lacks. Otherwise
/// a new secret would go unseen beside another change in the same file.
pub(crate) fn with_new_secrets_marked(earlier: &Value, later: &Value) -> Value {
    let earlier = earlier.to_string();
    if stand_ins(&earlier).next().is_none() {
        return later.clone();
    }
    let word = |stand_in: &str| {
        if earlier.contains(stand_in) {
            REDACTED
        } else {
            ANOTHER_SECRET
        }
    };
    map_texts(later, &|text| replace_stand_ins(text, word))
}

/// Plain data with each of its strings changed.
pub(crate) fn map_texts(value: &Value, change: &impl Fn(&str) -> Str) -> Value {
    with_stack(|| match value {
        Value::Str(text) => change(text).into(),
        Value::Array(array) => array.iter().map(|part| map_texts(part, change)).collect(),
        Value::Hash(hash) => hash
            .iter()
            .map(|(key, part)| (map_texts(key, change), map_texts(part, change)))
            .collect::<Hash>()
            .into(),
        other => other.clone(),
    })
}
