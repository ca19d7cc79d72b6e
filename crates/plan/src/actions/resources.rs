//! `get_resources`: reads the state of resources on a target.

use bunraku_base::{OrderedSet, Result, Str, error};
use bunraku_value::{Hash, Value, hash, yaml};

use super::apply::FOLDERS;
use super::{Job, text};
use crate::resources::type_name;
use crate::transport::{Script, quote};
use crate::{Failure, Fallible};

const ERROR: &str = "bolt/get-resources";

/// The arguments of `resource` for `Type` or `Type[title]`.
fn arguments(wanted: &str) -> Result<String> {
    let (name, title) = match wanted
        .strip_suffix(']')
        .and_then(|rest| rest.split_once('['))
    {
        Some((name, title)) => (name, Some(title)),
        None => (wanted, None),
    };
    let is_word = !name.is_empty() && name.chars().all(|one| one.is_alphanumeric() || one == '_');
    if !is_word || title == Some("") {
        return Err(error!(
            "'{wanted}' is neither a resource type nor Type[title]"
        ));
    }
    let title = title.map(quote).unwrap_or_default();
    Ok(format!("{} {title}", quote(&name.to_lowercase())))
}

/// As Puppet writes a resource as data.
fn resource_data(kind: &str, title: &Value, parameters: &Value) -> Value {
    let mut tags = vec![kind.to_owned()];
    let tag = title.to_string().to_lowercase();
    let is_tag = tag.starts_with(|one: char| one.is_alphanumeric() || one == '_')
        && tag
            .chars()
            .all(|one| one.is_alphanumeric() || "_:.-".contains(one));
    if is_tag && tag != kind {
        tags.push(tag);
    }
    Value::Hash(hash! {
        "type" => type_name(kind),
        "title" => title.to_string(),
        "tags" => tags.into_iter().collect::<Value>(),
        "exported" => false,
        "kind" => "compilable_type",
        "parameters" => parameters.clone(),
    })
}

impl Job<'_> {
    pub(super) fn resources(&self, wanted: &[Str]) -> Fallible<Hash> {
        let program = quote(&self.binary()?);
        let mut script = Script::default();
        for each in wanted {
            let arguments = arguments(each).map_err(|error| Failure::of(ERROR, error))?;
            let command = format!("{program} resource {FOLDERS} --to_yaml -- {arguments}");
            script = script.followed_by(format!(r"{command} </dev/null || exit; printf '\000'"));
        }
        let output =
            self.execute_with_files(self.modules(&OrderedSet::default())?, &script, None)?;
        if output.status != 0 {
            let message = format!("cannot read resources: {}", text(&output.stderr).trim());
            return Err(Failure::new(ERROR, message));
        }
        let mut resources = Vec::new();
        for document in text(&output.stdout).split_terminator('\0') {
            let by_type = yaml::parse_saved(document, "the resources")?;
            for (kind, by_title) in by_type.as_hash().into_iter().flat_map(|all| all.iter()) {
                for (title, parameters) in by_title.as_hash().into_iter().flat_map(|all| all.iter())
                {
                    resources.push(resource_data(&kind.to_string(), title, parameters));
                }
            }
        }
        Ok(hash! { "resources" => resources })
    }
}
