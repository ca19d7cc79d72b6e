//! `virtual`, `is_virtual` and `hypervisors`.

use bunraku_value::{Hash, Value};

use crate::machine::{Machine, field};
use crate::tree::{compact, record};

/// By a part of DMI's product name, vendor or BIOS vendor, in order.
#[rustfmt::skip]
const BY_DMI: &[(&str, &str)] = &[
    ("Google", "gce"), ("VMware", "vmware"), ("VirtualBox", "virtualbox"), ("Parallels", "parallels"),
    ("Virtual Machine", "hyperv"), ("RHEV Hypervisor", "rhev"), ("oVirt Node", "ovirt"), ("HVM domU", "xenhvm"),
    ("Amazon EC2", "kvm"), ("KVM", "kvm"), ("QEMU", "kvm"), ("OpenStack", "kvm"), ("Bochs", "bochs"), ("BHYVE", "bhyve"),
];
const CLOCK_SOURCES: &str = "/sys/devices/system/clocksource/clocksource0/available_clocksource";

/// Values of `virtual` for a machine that is not itself virtual.
const HOSTS: [&str; 3] = ["physical", "xen0", "openvzhn"];

/// The fact `virtual`: the innermost layer.
pub(super) fn kind(machine: &Machine) -> &'static str {
    container(machine)
        .or_else(|| hypervisor(machine))
        .unwrap_or("physical")
}

pub(super) fn is_virtual(machine: &Machine) -> Value {
    (!HOSTS.contains(&kind(machine))).into()
}

fn container(machine: &Machine) -> Option<&'static str> {
    let environment = machine.text("/proc/1/environ").replace('\0', "\n");
    let groups = machine.text("/proc/1/cgroup");
    Some(match field(&environment, "container", '=') {
        Some("podman") => "podman",
        Some("crio") => "crio",
        Some("systemd-nspawn") => "systemd_nspawn",
        Some("lxc" | "lxc-libvirt") => "lxc",
        Some("docker") => "docker",
        _ if groups.contains("docker") || machine.exists("/.dockerenv") => "docker",
        _ if groups.contains("/lxc") => "lxc",
        _ if machine.exists("/proc/vz") && !machine.exists("/proc/lve/list") => {
            if machine.exists("/proc/bc/0") {
                "openvzhn"
            } else {
                "openvzve"
            }
        }
        _ => return None,
    })
}

fn hypervisor(machine: &Machine) -> Option<&'static str> {
    if super::xen::is_control_domain(machine) {
        return Some("xen0");
    }
    let firmware = ["product_name", "sys_vendor", "bios_vendor"]
        .map(|name| machine.dmi(name).unwrap_or_default())
        .join("\n");
    // Without DMI, Facter knows KVM only through one of these tools.
    let can_tell = || {
        ["virt-what", "lspci"]
            .iter()
            .any(|tool| machine.which(tool).is_some())
    };
    match BY_DMI.iter().find(|(mark, _)| firmware.contains(mark)) {
        Some((_, name)) => Some(name),
        None if machine.exists("/proc/xen") => Some("xenu"),
        None if machine.text(CLOCK_SOURCES).contains("kvm") && can_tell() => Some("kvm"),
        None => None,
    }
}

pub(super) fn hypervisors(machine: &Machine) -> Value {
    let mut layers = Hash::default();
    for kind in container(machine).into_iter().chain(hypervisor(machine)) {
        let (name, details) = describe(machine, kind);
        layers.insert(name, details.as_hash().cloned().unwrap_or_default());
    }
    compact(layers)
}

/// The key of a layer in `hypervisors`, and its details.
fn describe(machine: &Machine, kind: &'static str) -> (&'static str, Value) {
    // Facter leaves out what is false here.
    let has = |name, mark| machine.dmi_has(name, mark).then_some(true);
    match kind {
        "xen0" | "xenu" | "xenhvm" => {
            let context = if kind == "xenhvm" { "hvm" } else { "pv" };
            (
                "xen",
                record! { "context" => context, "privileged" => kind == "xen0" },
            )
        }
        "kvm" | "gce" | "rhev" | "ovirt" => {
            let details = record! {
                "amazon" => has("bios_vendor", "Amazon"),
                "google" => has("bios_vendor", "Google"),
                "openstack" => has("product_name", "OpenStack"),
            };
            ("kvm", details)
        }
        "systemd_nspawn" => (kind, record! { "id" => machine.word("/etc/machine-id") }),
        "openvzhn" | "openvzve" => ("openvz", record! { "host" => kind == "openvzhn" }),
        other => (other, Value::Undef),
    }
}
