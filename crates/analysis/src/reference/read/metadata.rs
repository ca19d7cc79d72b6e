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
    let inner = source
        .name()
        .trim_start_matches("plans/")
        .trim_end_matches(".yaml");
    let name = match inner {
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

/// The description and the parameters, which tasks and plans in YAML spell alike.
fn described(source: &Source, metadata: &Value) -> Item {
    let text = |of: &Value, key| of.get(key).and_then(Value::as_str).map(str::to_owned);
    let mut item = Item {
        file: source.name().to_string(),
        source: source.text().into(),
        ..Item::default()
    };
    item.doc.text = text(metadata, "description").unwrap_or_default();
    let Some(Value::Hash(parameters)) = metadata.get("parameters") else {
        return item;
    };
    for (name, parameter) in parameters.iter() {
        let name = name.to_string();
        let data_type = text(parameter, "type");
        let tag = item.doc.declare("param", Some(&name), data_type.as_deref());
        tag.text = Some(text(parameter, "description").unwrap_or_default());
        if let Some(default) = parameter.get("default") {
            item.defaults.push((name, default.code().to_string()));
        }
    }
    item
}
