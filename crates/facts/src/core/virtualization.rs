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
const HOSTS: [&str; 3] = ["physical", "xen0", "openvzhn"];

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
    let has_kvm_clock = || {
        machine
            .text("/sys/devices/system/clocksource/clocksource0/available_clocksource")
            .contains("kvm")
    };
    match BY_DMI.iter().find(|(mark, _)| firmware.contains(mark)) {
        Some((_, name)) => Some(name),
        None if machine.exists("/proc/xen") => Some("xenu"),
        None => (has_kvm_clock()
            && ["virt-what", "lspci"]
                .iter()
                .any(|tool| machine.which(tool).is_some()))
        .then_some("kvm"),
    }
}

pub(super) fn hypervisors(machine: &Machine) -> Value {
    let has = |name, mark| {
        machine
            .dmi(name)
            .is_some_and(|text| text.contains(mark))
            .then_some(true)
    };
    let describe = |kind| match kind {
        "xen0" | "xenu" | "xenhvm" => (
            "xen",
            record! { "context" => if kind == "xenhvm" { "hvm" } else { "pv" }, "privileged" => kind == "xen0" },
        ),
        "kvm" | "gce" | "rhev" | "ovirt" => {
            let amazon = has("bios_vendor", "Amazon");
            let google = has("bios_vendor", "Google");
            (
                "kvm",
                record! { "amazon" => amazon, "google" => google, "openstack" => has("product_name", "OpenStack") },
            )
        }
        "systemd_nspawn" => (kind, record! { "id" => machine.word("/etc/machine-id") }),
        "openvzhn" | "openvzve" => ("openvz", record! { "host" => kind == "openvzhn" }),
        other => (other, Value::Undef),
    };
    let layers = container(machine)
        .into_iter()
        .chain(hypervisor(machine))
        .map(describe);
    compact(
        layers
            .map(|(name, details)| {
                (
                    name,
                    details.as_hash().cloned().unwrap_or_else(Hash::default),
                )
            })
            .collect(),
    )
}
