//! The flat names of Facter 2, each made from a structured fact.

use bunraku_value::{Hash, Value};

use crate::tree::query;

#[rustfmt::skip]
const SOURCES: &[(&str, &str)] = &[
    ("architecture", "os.architecture"), ("augeasversion", "augeas.version"),
    ("bios_release_date", "dmi.bios.release_date"), ("bios_vendor", "dmi.bios.vendor"),
    ("bios_version", "dmi.bios.version"), ("boardassettag", "dmi.board.asset_tag"),
    ("boardmanufacturer", "dmi.board.manufacturer"), ("boardproductname", "dmi.board.product"),
    ("boardserialnumber", "dmi.board.serial_number"), ("chassisassettag", "dmi.chassis.asset_tag"),
    ("chassistype", "dmi.chassis.type"), ("domain", "networking.domain"), ("fqdn", "networking.fqdn"),
    ("gid", "identity.group"), ("hardwareisa", "processors.isa"), ("hardwaremodel", "os.hardware"),
    ("hostname", "networking.hostname"), ("id", "identity.user"), ("lsbdistcodename", "os.distro.codename"),
    ("lsbdistdescription", "os.distro.description"), ("lsbdistid", "os.distro.id"),
    ("lsbdistrelease", "os.distro.release.full"), ("lsbmajdistrelease", "os.distro.release.major"),
    ("lsbminordistrelease", "os.distro.release.minor"), ("manufacturer", "dmi.manufacturer"),
    ("memoryfree", "memory.system.available"), ("memorysize", "memory.system.total"), ("operatingsystem", "os.name"),
    ("operatingsystemmajrelease", "os.release.major"), ("operatingsystemrelease", "os.release.full"),
    ("osfamily", "os.family"), ("physicalprocessorcount", "processors.physicalcount"),
    ("processorcount", "processors.count"), ("productname", "dmi.product.name"), ("rubyplatform", "ruby.platform"),
    ("rubysitedir", "ruby.sitedir"), ("rubyversion", "ruby.version"), ("selinux", "os.selinux.enabled"),
    ("selinux_config_mode", "os.selinux.config_mode"), ("selinux_config_policy", "os.selinux.config_policy"),
    ("selinux_current_mode", "os.selinux.current_mode"), ("selinux_enforced", "os.selinux.enforced"),
    ("selinux_policyversion", "os.selinux.policy_version"), ("serialnumber", "dmi.product.serial_number"),
    ("swapfree", "memory.swap.available"), ("swapsize", "memory.swap.total"), ("uptime", "system_uptime.uptime"),
    ("uptime_days", "system_uptime.days"), ("uptime_hours", "system_uptime.hours"),
    ("uptime_seconds", "system_uptime.seconds"), ("uuid", "dmi.product.uuid"),
];

/// Each is there for the primary interface, and with a suffix for every interface.
#[rustfmt::skip]
const OF_INTERFACE: [(&str, &str); 9] = [
    ("ipaddress", "ip"), ("ipaddress6", "ip6"), ("macaddress", "mac"), ("mtu", "mtu"), ("netmask", "netmask"),
    ("netmask6", "netmask6"), ("network", "network"), ("network6", "network6"), ("scope6", "scope6"),
];

pub fn derive(facts: &Hash) -> Hash {
    let mut legacy = Hash::default();
    let mut set = |name: String, value: Option<Value>| _ = value.map(|value| legacy.insert(name, value));
    let get = |path: &str| query(facts, path).cloned();
    let entries = |path| query(facts, path).and_then(Value::as_hash).into_iter().flat_map(|hash| hash.iter());
    let joined = |names: Vec<String>| (!names.is_empty()).then(|| names.join(",").into());
    let names = |path| joined(entries(path).map(|(name, _)| name.to_string()).collect());

    SOURCES.iter().for_each(|(name, path)| set(name.to_string(), get(path)));
    for name in ["memoryfree", "memorysize", "swapfree", "swapsize"] {
        let source =
            SOURCES.iter().find(|(known, _)| *known == name).and_then(|(_, path)| get(&format!("{path}_bytes")));
        set(
            format!("{name}_mb"),
            source.and_then(|bytes| bytes.as_int()).map(|bytes| (bytes as f64 / 1_048_576.0).into()),
        );
    }
    for (name, key) in OF_INTERFACE {
        set(name.into(), get(&format!("networking.{key}")).filter(|_| name != "mtu"));
        entries("networking.interfaces")
            .for_each(|(link, facts)| set(format!("{name}_{link}"), facts.get(key).cloned()));
    }
    set("interfaces".into(), names("networking.interfaces"));
    let leases =
        entries("networking.interfaces").filter_map(|(link, facts)| Some((link.clone(), facts.get("dhcp")?.clone())));
    let leases: Hash = leases.chain([("system".into(), get("networking.dhcp").into())]).collect();
    set("dhcp_servers".into(), get("networking").map(|_| leases.into()));
    set("blockdevices".into(), names("disks"));
    for (disk, facts) in entries("disks") {
        for (name, key) in [("model", "model"), ("size", "size_bytes"), ("vendor", "vendor")] {
            set(format!("blockdevice_{disk}_{name}"), facts.get(key).cloned());
        }
    }
    for (index, model) in get("processors.models").iter().flat_map(Value::as_slice).enumerate() {
        set(format!("processor{index}"), Some(model.clone()));
    }
    for (kind, facts) in entries("ssh") {
        let prints = facts.get("fingerprints").and_then(Value::as_hash);
        set(format!("ssh{kind}key"), facts.get("key").cloned());
        set(
            format!("sshfp_{kind}"),
            prints.map(|all| Vec::from_iter(all.values().map(Value::to_string)).join("\n").into()),
        );
    }
    set(
        "xendomains".into(),
        get("xen.domains").and_then(|all| joined(all.as_slice().iter().map(Value::to_string).collect())),
    );
    legacy
}
