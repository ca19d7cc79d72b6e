//! The flat names of Facter 2, each made from a structured fact.

use bunraku_base::legacy_facts::{OF_INTERFACE, SOURCES};
use bunraku_value::{Hash, Value};

use crate::tree::query;

const MEBIBYTE: f64 = 1_048_576.0;

pub fn derive(facts: &Hash) -> Hash {
    let mut legacy = Legacy {
        facts,
        derived: Hash::default(),
    };
    for (name, path) in SOURCES {
        legacy.set(*name, legacy.get(path));
    }
    legacy.add_memory();
    legacy.add_networking();
    legacy.add_disks();
    legacy.add_processors();
    legacy.add_ssh_keys();
    let domains = legacy
        .get("xen.domains")
        .map(Value::as_slice)
        .unwrap_or_default();
    legacy.set_list("xendomains", domains.iter());
    legacy.derived
}

struct Legacy<'a> {
    /// The structured facts.
    facts: &'a Hash,
    derived: Hash,
}

impl<'a> Legacy<'a> {
    fn get(&self, path: &str) -> Option<&'a Value> {
        query(self.facts, path)
    }

    /// Those of a hash, or none if there is no hash at `path`.
    fn entries(&self, path: &str) -> Vec<(&'a Value, &'a Value)> {
        match self.get(path).and_then(Value::as_hash) {
            Some(hash) => hash.iter().collect(),
            None => Vec::new(),
        }
    }

    fn set(&mut self, name: impl Into<Value>, value: Option<&Value>) {
        if let Some(value) = value {
            self.derived.insert(name, value.clone());
        }
    }

    /// Joins `items` with commas, if there are any.
    fn set_list<'v>(&mut self, name: &str, items: impl Iterator<Item = &'v Value>) {
        let items: Vec<String> = items.map(Value::to_string).collect();
        if !items.is_empty() {
            self.derived.insert(name, items.join(","));
        }
    }

    fn add_memory(&mut self) {
        for name in ["memoryfree", "memorysize", "swapfree", "swapsize"] {
            if let Some((_, path)) = SOURCES.iter().find(|(known, _)| *known == name)
                && let Some(bytes) = self.get(&format!("{path}_bytes")).and_then(Value::as_int)
            {
                self.derived
                    .insert(format!("{name}_mb"), bytes as f64 / MEBIBYTE);
            }
        }
    }

    fn add_networking(&mut self) {
        let interfaces = self.entries("networking.interfaces");
        for (name, key) in OF_INTERFACE {
            // There is `mtu_eth0`, but no plain `mtu`.
            if name != "mtu" {
                self.set(name, self.get(&format!("networking.{key}")));
            }
            for (link, facts) in &interfaces {
                self.set(format!("{name}_{link}"), facts.get(key));
            }
        }
        self.set_list("interfaces", interfaces.iter().map(|(link, _)| *link));

        if self.get("networking").is_some() {
            let mut servers = Hash::default();
            for (link, facts) in interfaces {
                if let Some(server) = facts.get("dhcp") {
                    servers.insert(link.clone(), server.clone());
                }
            }
            servers.insert("system", self.get("networking.dhcp").cloned());
            self.derived.insert("dhcp_servers", servers);
        }
    }

    fn add_disks(&mut self) {
        let disks = self.entries("disks");
        self.set_list("blockdevices", disks.iter().map(|(disk, _)| *disk));
        for (disk, facts) in disks {
            self.set(format!("blockdevice_{disk}_model"), facts.get("model"));
            self.set(format!("blockdevice_{disk}_size"), facts.get("size_bytes"));
            self.set(format!("blockdevice_{disk}_vendor"), facts.get("vendor"));
        }
    }

    fn add_processors(&mut self) {
        let models = self.get("processors.models").map(Value::as_slice);
        for (index, model) in models.unwrap_or_default().iter().enumerate() {
            self.set(format!("processor{index}"), Some(model));
        }
    }

    fn add_ssh_keys(&mut self) {
        for (kind, facts) in self.entries("ssh") {
            self.set(format!("ssh{kind}key"), facts.get("key"));
            if let Some(fingerprints) = facts.get("fingerprints").and_then(Value::as_hash) {
                let lines: Vec<String> = fingerprints.values().map(Value::to_string).collect();
                self.derived
                    .insert(format!("sshfp_{kind}"), lines.join("\n"));
            }
        }
    }
}
