//! A node's last facts in a file, where classifiers such as Foreman's look for them.

use std::path::Path;

use bunraku_base::Result;
use bunraku_settings::{Settings, keys};
use bunraku_store::timestamp_text;
use bunraku_system::{create_folders, write_private};
use bunraku_value::{Hash, hash, json, yaml};

pub(super) fn save(settings: &Settings, node: &str, facts: &Hash) -> Result<()> {
    let document = hash! {
        "name" => node,
        "values" => facts.clone(),
        "timestamp" => timestamp_text(jiff::Timestamp::now()),
    }
    .into();
    let text = json::to_string(&document)?;
    write(
        &settings.get(keys::SERVER_DATADIR),
        &format!("{node}.json"),
        &text,
    )?;
    if settings.get(keys::FACTS_CACHE) == "yaml" {
        let text =
            yaml::to_string(&document)?.replacen("---", "--- !ruby/object:Puppet::Node::Facts", 1);
        write(&settings.get(keys::YAMLDIR), &format!("{node}.yaml"), &text)?;
    }
    Ok(())
}

fn write(root: &Path, name: &str, text: &str) -> Result<()> {
    let folder = root.join("facts");
    create_folders(&folder, 0o750)?;
    write_private(&folder.join(name), text.as_bytes(), 0o640)
}
