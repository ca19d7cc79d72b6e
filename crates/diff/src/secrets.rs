//! What a diff must not show.

use bunraku_base::{Set, Str, with_stack};
use bunraku_catalog::Resource;
use bunraku_compiler::Compiled;
use bunraku_value::{Hash, Value};

pub(crate) const REDACTED: &str = "[redacted]";

/// A shorter secret is too likely to stand in other text by chance.
const SHORTEST_SOUGHT: usize = 6;
/// Parameters such as a user's `password` are secrets even where nobody has wrapped them.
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
    /// The names of the files from fragments whose content is not to be shown.
    hidden_concats: Set<Value>,
}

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

fn gather(value: &Value, is_inside: bool, texts: &mut Vec<Str>) {
    match value {
        Value::Str(text) if is_inside && text.trim().len() >= SHORTEST_SOUGHT => {
            texts.push(text.trim().into())
        }
        Value::Sensitive(hidden) => gather(hidden, true, texts),
        Value::Array(array) => {
            with_stack(|| array.iter().for_each(|part| gather(part, is_inside, texts)))
        }
        Value::Hash(hash) => with_stack(|| {
            hash.values()
                .for_each(|part| gather(part, is_inside, texts))
        }),
        Value::Object(object) => with_stack(|| {
            object
                .values()
                .iter()
                .for_each(|part| gather(part, is_inside, texts))
        }),
        _ => {}
    }
}

impl Secrets {
    pub fn of<'a>(compiles: impl IntoIterator<Item = &'a Compiled>) -> Self {
        let mut secrets = Self::default();
        for resource in compiles
            .into_iter()
            .flat_map(|each| each.catalog.resources.iter().chain(&each.exported))
        {
            for (name, value) in &resource.parameters {
                gather(value, is_marked(resource, name), &mut secrets.texts);
            }
            if resource.reference.type_name == "Concat_file" && hides_its_diff(resource) {
                let names = ["path", "tag"]
                    .iter()
                    .filter_map(|name| resource.parameters.get(*name));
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
                .filter_map(|name| resource.parameters.get(*name));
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

    /// Without the secrets that code has unwrapped, or has used before it wrapped them.
    pub fn scrub(&self, text: &str) -> Str {
        self.texts.iter().fold(text.into(), |text: Str, secret| {
            match text.contains(secret.as_str()) {
                true => text.replace(secret, REDACTED),
                false => text,
            }
        })
    }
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
