//! The flat names of Facter 2, each made from a structured fact.

use bunraku_base::legacy_facts::{OF_INTERFACE, SOURCES};
use bunraku_value::{Hash, Value};

use crate::tree::query;

pub fn derive(facts: &Hash) -> Hash {
    let mut legacy = Hash::default();
    let mut set =
        |name: String, value: Option<Value>| _ = value.map(|value| legacy.insert(name, value));
    let get = |path: &str| query(facts, path).cloned();
    let entries = |path| {
        query(facts, path)
            .and_then(Value::as_hash)
            .into_iter()
            .flat_map(|hash| hash.iter())
    };
    let joined = |names: Vec<String>| (!names.is_empty()).then(|| names.join(",").into());
    let names = |path| joined(entries(path).map(|(name, _)| name.to_string()).collect());

    SOURCES
        .iter()
        .for_each(|(name, path)| set(name.to_string(), get(path)));
    for name in ["memoryfree", "memorysize", "swapfree", "swapsize"] {
        let source = SOURCES
            .iter()
            .find(|(known, _)| *known == name)
            .and_then(|(_, path)| get(&format!("{path}_bytes")));
        set(
            format!("{name}_mb"),
            source
                .and_then(|bytes| bytes.as_int())
                .map(|bytes| (bytes as f64 / 1_048_576.0).into()),
        );
    }
    for (name, key) in OF_INTERFACE {
        set(
            name.into(),
            get(&format!("networking.{key}")).filter(|_| name != "mtu"),
        );
        entries("networking.interfaces")
            .for_each(|(link, facts)| set(format!("{name}_{link}"), facts.get(key).cloned()));
    }
    set("interfaces".into(), names("networking.interfaces"));
    let leases = entries("networking.interfaces")
        .filter_map(|(link, facts)| Some((link.clone(), facts.get("dhcp")?.clone())));
    let leases: Hash = leases
        .chain([("system".into(), get("networking.dhcp").into())])
        .collect();
    set(
        "dhcp_servers".into(),
        get("networking").map(|_| leases.into()),
    );
    set("blockdevices".into(), names("disks"));
    for (disk, facts) in entries("disks") {
        for (name, key) in [
            ("model", "model"),
            ("size", "size_bytes"),
            ("vendor", "vendor"),
        ] {
            set(
                format!("blockdevice_{disk}_{name}"),
                facts.get(key).cloned(),
            );
        }
    }
    for (index, model) in get("processors.models")
        .iter()
        .flat_map(Value::as_slice)
        .enumerate()
    {
        set(format!("processor{index}"), Some(model.clone()));
    }
    for (kind, facts) in entries("ssh") {
        let prints = facts.get("fingerprints").and_then(Value::as_hash);
        set(format!("ssh{kind}key"), facts.get("key").cloned());
        set(
            format!("sshfp_{kind}"),
            prints.map(|all| {
                Vec::from_iter(all.values().map(Value::to_string))
                    .join("\n")
                    .into()
            }),
        );
    }
    set(
        "xendomains".into(),
        get("xen.domains")
            .and_then(|all| joined(all.as_slice().iter().map(Value::to_string).collect())),
    );
    legacy
}
