//! `virtual`, `is_virtual` and `hypervisors`, from the same witnesses and in the same order as
//! Facter's.

use bunraku_value::{Hash, Value, hash};

use crate::machine::{Machine, field};
use crate::tree::{compact, record};

/// By a part of DMI's product name.
#[rustfmt::skip]
const BY_PRODUCT: &[(&str, &str)] = &[
    ("VMware", "vmware"), ("VirtualBox", "virtualbox"), ("Parallels", "parallels"), ("KVM", "kvm"),
    ("Virtual Machine", "hyperv"), ("RHEV Hypervisor", "rhev"), ("oVirt Node", "ovirt"),
    ("HVM domU", "xenhvm"), ("Bochs", "bochs"), ("OpenBSD", "vmm"), ("BHYVE", "bhyve"),
];

/// By a part of a line of `lspci`, in lower case.
#[rustfmt::skip]
const BY_DEVICE: &[(&str, &str)] = &[
    ("virtualbox", "virtualbox"), ("xensource", "xenhvm"), ("microsoft corporation hyper-v", "hyperv"),
    ("class 8007: google, inc", "gce"), ("vmware", "vmware"), ("1ab8:", "parallels"),
    ("parallels", "parallels"), ("virtio", "kvm"),
];

/// By the address of the BIOS.
#[rustfmt::skip]
const VMWARE_VERSIONS: &[(&str, &str)] = &[
    ("e8480", "ESXi 2.5"), ("e7c70", "ESXi 3.0"), ("e66c0", "ESXi 3.5"), ("e7910", "ESXi 3.5"),
    ("ea550", "ESXi 4.0"), ("ea6c0", "ESXi 4.0"), ("ea2e0", "ESXi 4.1"), ("e72c0", "ESXi 5.0"),
    ("ea0c0", "ESXi 5.1"), ("ea050", "ESXi 5.5"), ("e99e0", "ESXi 6.0"), ("e9a40", "ESXi 6.0"),
    ("ea580", "ESXi 6.5"), ("ea520", "ESXi 6.7"), ("ea490", "ESXi 6.7"), ("ea5e0", "Fusion 8.5"),
];

/// Values of `virtual` for a machine that is not itself virtual.
const HOSTS: [&str; 6] = [
    "physical",
    "xen0",
    "vmware_server",
    "vmware_workstation",
    "openvzhn",
    "vserver_host",
];

/// The fact `virtual`: the innermost layer.
pub(super) fn kind(machine: &Machine) -> String {
    let named = container(machine).map(|(name, _)| name);
    if let Some(name) = named.or(machine.dmi_has("bios_vendor", "Google").then_some("gce")) {
        return name.into();
    }
    if let Some(name) = virt_what(machine).or_else(|| vmware_host(machine)) {
        return name;
    }
    let found = match openvz_id(machine) {
        Some(0) => Some("openvzhn"),
        Some(_) => Some("openvzve"),
        None => xen(machine),
    };
    found
        .or(machine
            .dmi_has("bios_vendor", "Amazon EC2")
            .then_some("kvm"))
        .or_else(|| by_product(machine))
        .or_else(|| by_device(machine))
        .unwrap_or("physical")
        .into()
}

pub(super) fn is_virtual(machine: &Machine) -> Value {
    (!HOSTS.contains(&kind(machine).as_str())).into()
}

/// Its kind, and its details for `hypervisors`.
fn container(machine: &Machine) -> Option<(&'static str, Hash)> {
    let environment = machine.text("/proc/1/environ").replace('\0', "\n");
    let name = match field(&environment, "container", '=') {
        Some("lxc") => "lxc",
        Some("podman") => "podman",
        Some("crio") => "crio",
        Some("systemd-nspawn") => {
            let id = machine.word("/etc/machine-id").unwrap_or_default();
            return Some(("systemd_nspawn", hash! { "id" => id }));
        }
        Some(_) => "container_other",
        None => {
            let groups = machine.text("/proc/1/cgroup");
            let id = groups.split_once("docker/")?.1.lines().next()?;
            return Some(("docker", hash! { "id" => id }));
        }
    };
    Some((name, Hash::default()))
}

fn virt_what(machine: &Machine) -> Option<String> {
    if machine.which("virt-what").is_none() {
        return in_place_of_virt_what(machine).map(String::from);
    }
    let answer = machine.ask("virt-what", &[])?;
    let mut words = answer.lines().filter(|word| *word != "redhat");
    let name = match (words.next()?, words.next()) {
        ("xen", Some("xen-domU" | "xen-domu")) => "xenu",
        ("xen", Some("xen-hvm")) => "xenhvm",
        ("xen", Some("xen-dom0")) => "xen0",
        (first, _) if first.contains("ibm_systemz") => "zlinux",
        ("linux_vserver", Some("linux_vserver-host")) => "vserver_host",
        ("linux_vserver", _) => "vserver",
        (first, _) => first,
    };
    Some(name.into())
}

/// Puppet's packages bring `virt-what` along. Once they are gone, these must not turn "physical".
fn in_place_of_virt_what(machine: &Machine) -> Option<&'static str> {
    if machine.exists("/.dockerenv") {
        return Some("docker");
    }
    let is_kvm = machine.dmi_has("sys_vendor", "QEMU")
        || machine.dmi_has("product_name", "OpenStack")
        || machine.dmi_has("product_name", "KVM");
    is_kvm.then_some("kvm")
}

/// Such as `vmware_workstation`.
fn vmware_host(machine: &Machine) -> Option<String> {
    let answer = machine.ask("vmware", &["-v"])?.to_lowercase();
    match answer.split_whitespace().collect::<Vec<_>>()[..] {
        [vendor, product] => Some(format!("{vendor}_{product}")),
        _ => None,
    }
}

/// Zero on the host. CloudLinux has the same files, and is no OpenVZ.
fn openvz_id(machine: &Machine) -> Option<i64> {
    if machine.list("/proc/vz").is_empty() || machine.exists("/proc/lve/list") {
        return None;
    }
    field(&machine.text("/proc/self/status"), "envID", ':')?
        .parse()
        .ok()
}

fn xen(machine: &Machine) -> Option<&'static str> {
    let disk = machine.path("/dev/xvda1");
    if machine.exists("/dev/xen/evtchn") {
        Some("xen0")
    } else if machine.exists("/proc/xen") || disk.exists() && !disk.is_symlink() {
        Some("xenu")
    } else {
        None
    }
}

fn first_marked(table: &[(&str, &'static str)], text: &str) -> Option<&'static str> {
    let found = table.iter().find(|(mark, _)| text.contains(mark));
    found.map(|(_, name)| *name)
}

fn by_product(machine: &Machine) -> Option<&'static str> {
    first_marked(BY_PRODUCT, &machine.dmi("product_name")?)
}

fn by_device(machine: &Machine) -> Option<&'static str> {
    let devices = machine.ask("lspci", &[])?.to_lowercase();
    devices
        .lines()
        .find_map(|line| first_marked(BY_DEVICE, line))
}

pub(super) fn hypervisors(machine: &Machine) -> Value {
    let product = by_product(machine);
    let witnesses = [virt_what(machine), by_device(machine).map(String::from)];
    let is_seen = |name: &str| witnesses.iter().flatten().any(|seen| seen == name);
    let vendor = machine.dmi("sys_vendor").unwrap_or_default();
    let mut layers = Hash::default();
    let mut add = |name: &str, details: Value| {
        layers.insert(name, details.as_hash().cloned().unwrap_or_default());
    };

    if let Some((name @ ("docker" | "lxc" | "systemd_nspawn"), details)) = container(machine) {
        add(name, details.into());
    }
    if vendor.contains("Microsoft") || product == Some("hyperv") {
        add("hyperv", Value::Undef);
    }
    let is_kvm = is_seen("kvm")
        || machine.dmi_has("bios_vendor", "Amazon EC2")
        || machine.dmi_has("bios_vendor", "Google")
        || machine.dmi_has("product_name", "OpenStack");
    if is_kvm && !matches!(product, Some("virtualbox" | "parallels")) {
        add("kvm", kvm_provider(&vendor));
    }
    if let Some(id) = openvz_id(machine) {
        add("openvz", record! { "host" => id == 0, "id" => id });
    }
    if is_seen("virtualbox") || product == Some("virtualbox") {
        let details = record! {
            "revision" => firmware_word(machine, "vboxRev_"),
            "version" => firmware_word(machine, "vboxVer_"),
        };
        add("virtualbox", details);
    }
    if is_seen("vmware") || vendor == "VMware, Inc." {
        let address = firmware_word(machine, "Address: 0x").unwrap_or_default();
        add(
            "vmware",
            record! { "version" => first_marked(VMWARE_VERSIONS, &address.to_lowercase()) },
        );
    }
    if kind(machine).contains("xen") {
        let is_hvm = product == Some("xenhvm") || by_device(machine) == Some("xenhvm");
        let is_privileged = super::xen::is_control_domain(machine) || xen(machine) == Some("xen0");
        let context = if is_hvm { "hvm" } else { "pv" };
        add(
            "xen",
            record! { "context" => context, "privileged" => is_privileged },
        );
    }
    compact(layers)
}

fn kvm_provider(vendor: &str) -> Value {
    match vendor {
        "Google" => record! { "google" => true },
        _ if vendor.starts_with("OpenStack") => record! { "openstack" => true },
        _ if vendor.starts_with("Amazon") => record! { "amazon" => true },
        _ => Value::Undef,
    }
}

/// The word that follows `mark` in the output of `dmidecode`.
fn firmware_word(machine: &Machine, mark: &str) -> Option<String> {
    let table = machine.ask("dmidecode", &[])?;
    Some(table.split_once(mark)?.1.split_whitespace().next()?.into())
}
