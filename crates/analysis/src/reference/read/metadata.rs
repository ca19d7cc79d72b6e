//! Tasks, and plans in YAML.

use std::path::Path;

use bunraku_base::{Result, Source};
use bunraku_value::{Value, json, yaml};

use crate::reference::model::{Item, Kind};

pub(super) fn task(source: &Source) -> Result<Item> {
    let metadata = json::parse(source.text(), source.name())?;
    Ok(Item {
        kind: Kind::Task,
        name: Path::new(source.name().as_str())
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        supports_noop: metadata.get("supports_noop").is_some_and(Value::is_truthy),
        input_method: metadata
            .get("input_method")
            .and_then(Value::as_str)
            .map(Into::into),
        ..described(source, &metadata)
    })
}

pub(super) fn plan(source: &Source, module: &str) -> Result<Item> {
    let name = match source
        .name()
        .trim_start_matches("plans/")
        .trim_end_matches(".yaml")
    {
        "init" => module.into(),
        inner => format!("{module}::{}", inner.replace('/', "::")),
    };
    Ok(Item {
        kind: Kind::Plan,
        name,
        line: 1,
        ..described(source, &yaml::parse(source.text(), source.name())?)
    })
}

fn described(source: &Source, metadata: &Value) -> Item {
    let text = |of: &Value, key| of.get(key).and_then(Value::as_str).map(str::to_owned);
    let mut item = Item {
        file: source.name().to_string(),
        source: source.text().into(),
        ..Item::default()
    };
    item.doc.text = text(metadata, "description").unwrap_or_default();
    for (name, parameter) in metadata
        .get("parameters")
        .and_then(Value::as_hash)
        .into_iter()
        .flat_map(|all| all.iter())
    {
        let tag = item.doc.declare(
            "param",
            Some(&name.to_string()),
            text(parameter, "type").as_deref(),
        );
        tag.text = Some(text(parameter, "description").unwrap_or_default());
        item.defaults.extend(
            parameter
                .get("default")
                .map(|default| (name.to_string(), default.code().to_string())),
        );
    }
    item
}
