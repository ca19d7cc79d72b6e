//! `gce`.

use bunraku_value::Value;

use super::Service;
use crate::machine::Machine;

/// Of these only the last part of the path is kept.
const RESOURCE_PATHS: [&str; 4] = ["image", "machineType", "zone", "network"];
/// These must not end up in facts, which are stored and shown.
const CREDENTIALS: [&str; 2] = ["token", "identity"];

pub(crate) fn metadata(machine: &Machine) -> Value {
    if !machine.dmi_has("bios_vendor", "Google") {
        return Value::Undef;
    }
    machine.once("gce", || ask(machine))
}

fn ask(machine: &Machine) -> Value {
    let service = Service::of(machine, Some(("Metadata-Flavor", "Google")));
    let text =
        service.and_then(|service| service.get("/computeMetadata/v1/?recursive=true&alt=json"));
    let data = text.and_then(|text| bunraku_value::json::parse(&text, "").ok());
    data.map(|data| tidy("", &data)).into()
}

fn tidy(key: &str, value: &Value) -> Value {
    match value {
        Value::Hash(hash) => {
            let entries = hash
                .iter()
                .filter_map(|(key, value)| Some((key.as_str()?, value)));
            let kept = entries.filter(|(key, _)| !CREDENTIALS.contains(key));
            Value::Hash(kept.map(|(key, value)| (key, tidy(key, value))).collect())
        }
        Value::Array(array) => array.iter().map(|element| tidy("", element)).collect(),
        Value::Str(path) if RESOURCE_PATHS.contains(&key) => path.rsplit('/').next().into(),
        Value::Str(keys) if matches!(key, "sshKeys" | "ssh-keys") => keys.trim().lines().collect(),

        other => other.clone(),
    }
}
