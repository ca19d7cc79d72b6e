//! The flat facts of Facter 2, and the structured ones that took their place.

use std::sync::LazyLock;

use crate::Set;

/// The legacy facts that are plain copies, each with the path of the structured fact it copies.
pub const SOURCES: &[(&str, &str)] = &[
    ("architecture", "os.architecture"),
    ("augeasversion", "augeas.version"),
    ("bios_release_date", "dmi.bios.release_date"),
    ("bios_vendor", "dmi.bios.vendor"),
    ("bios_version", "dmi.bios.version"),
    ("boardassettag", "dmi.board.asset_tag"),
    ("boardmanufacturer", "dmi.board.manufacturer"),
    ("boardproductname", "dmi.board.product"),
    ("boardserialnumber", "dmi.board.serial_number"),
    ("chassisassettag", "dmi.chassis.asset_tag"),
    ("chassistype", "dmi.chassis.type"),
    ("domain", "networking.domain"),
    ("fqdn", "networking.fqdn"),
    ("gid", "identity.group"),
    ("hardwareisa", "processors.isa"),
    ("hardwaremodel", "os.hardware"),
    ("hostname", "networking.hostname"),
    ("id", "identity.user"),
    ("lsbdistcodename", "os.distro.codename"),
    ("lsbdistdescription", "os.distro.description"),
    ("lsbdistid", "os.distro.id"),
    ("lsbdistrelease", "os.distro.release.full"),
    ("lsbmajdistrelease", "os.distro.release.major"),
    ("lsbminordistrelease", "os.distro.release.minor"),
    ("lsbrelease", "os.distro.specification"),
    ("manufacturer", "dmi.manufacturer"),
    ("memoryfree", "memory.system.available"),
    ("memorysize", "memory.system.total"),
    ("operatingsystem", "os.name"),
    ("operatingsystemmajrelease", "os.release.major"),
    ("operatingsystemrelease", "os.release.full"),
    ("osfamily", "os.family"),
    ("physicalprocessorcount", "processors.physicalcount"),
    ("processorcount", "processors.count"),
    ("productname", "dmi.product.name"),
    ("rubyplatform", "ruby.platform"),
    ("rubysitedir", "ruby.sitedir"),
    ("rubyversion", "ruby.version"),
    ("selinux", "os.selinux.enabled"),
    ("selinux_config_mode", "os.selinux.config_mode"),
    ("selinux_config_policy", "os.selinux.config_policy"),
    ("selinux_current_mode", "os.selinux.current_mode"),
    ("selinux_enforced", "os.selinux.enforced"),
    ("selinux_policyversion", "os.selinux.policy_version"),
    ("serialnumber", "dmi.product.serial_number"),
    ("swapfree", "memory.swap.available"),
    ("swapsize", "memory.swap.total"),
    ("uptime", "system_uptime.uptime"),
    ("uptime_days", "system_uptime.days"),
    ("uptime_hours", "system_uptime.hours"),
    ("uptime_seconds", "system_uptime.seconds"),
    ("uuid", "dmi.product.uuid"),
];

/// The legacy facts about a network interface, each with its key in `networking`.
///
/// `ipaddress` is about the primary interface, and `ipaddress_eth0` about the one that it names.
pub const OF_INTERFACE: [(&str, &str); 9] = [
    ("ipaddress", "ip"),
    ("ipaddress6", "ip6"),
    ("macaddress", "mac"),
    ("mtu", "mtu"),
    ("netmask", "netmask"),
    ("netmask6", "netmask6"),
    ("network", "network"),
    ("network6", "network6"),
    ("scope6", "scope6"),
];

/// The legacy facts that are computed from a structured fact, each with that fact's path.
const DERIVED: [(&str, &str); 9] = [
    ("blockdevices", "disks"),
    ("interfaces", "networking.interfaces"),
    ("sshdsakey", "ssh.dsa.key"),
    ("memoryfree_mb", "memory.system.available_bytes"),
    ("memorysize_mb", "memory.system.total_bytes"),
    ("sshecdsakey", "ssh.ecdsa.key"),
    ("sshed25519key", "ssh.ed25519.key"),
    ("sshrsakey", "ssh.rsa.key"),
    ("xendomains", "xen.domains"),
];

/// The legacy facts for which no replacement is suggested, separated by spaces.
const OTHERS: &str = "dhcp_servers macosx_buildversion macosx_productname \
                      macosx_productversion macosx_productversion_major \
                      macosx_productversion_minor swapencrypted swapfree_mb swapsize_mb system32 \
                      windows_edition_id windows_installation_type windows_product_name \
                      windows_release_id zonename zones";

/// The names of the legacy facts, but for those that hold a device's name, such as `mtu_eth0`.
pub fn names() -> impl Iterator<Item = &'static str> {
    let listed = SOURCES.iter().chain(&DERIVED).chain(&OF_INTERFACE);
    listed
        .map(|(name, _)| *name)
        // Facter has `mtu_eth0`, but no plain `mtu`.
        .filter(|name| *name != "mtu")
        .chain(OTHERS.split(' '))
}

/// Whether `name` is that of a legacy fact, on any machine.
pub fn is_legacy(name: &str) -> bool {
    static NAMES: LazyLock<Set<&str>> = LazyLock::new(|| names().collect());
    let is_numbered = name
        .strip_prefix("processor")
        .is_some_and(|number| number.parse::<u32>().is_ok());
    let is_per_device = name.split_once('_').is_some_and(|(kind, _)| {
        kind == "blockdevice" || kind == "sshfp" || OF_INTERFACE.iter().any(|(old, _)| *old == kind)
    });
    NAMES.contains(name) || is_numbered || is_per_device
}

/// The expression to write for the legacy fact `name`, such as `$facts['os']['family']`.
pub fn replacement(name: &str) -> Option<String> {
    let of_interface = |kind| {
        OF_INTERFACE
            .iter()
            .find(|(old, _)| *old == kind)
            .map(|(_, key)| *key)
    };
    let listed = SOURCES.iter().chain(&DERIVED).find(|(old, _)| *old == name);
    let keys = if let Some((_, path)) = listed {
        path.split('.').collect()
    } else if let Some((kind, interface)) = name.split_once('_') {
        vec!["networking", "interfaces", interface, of_interface(kind)?]
    } else if is_legacy(name) {
        vec!["networking", of_interface(name)?]
    } else {
        return None;
    };
    Some(format!("$facts['{}']", keys.join("']['")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_name_has_its_path() {
        for (name, path) in [
            ("osfamily", Some("$facts['os']['family']")),
            ("blockdevices", Some("$facts['disks']")),
            ("ipaddress", Some("$facts['networking']['ip']")),
            (
                "mtu_eth0",
                Some("$facts['networking']['interfaces']['eth0']['mtu']"),
            ),
            ("mtu", None),
            ("kernel", None),
        ] {
            assert_eq!(
                (replacement(name).as_deref(), is_legacy(name)),
                (path, path.is_some()),
                "{name}"
            );
        }
    }
}
