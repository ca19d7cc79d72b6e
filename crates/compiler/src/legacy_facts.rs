//! The structured facts that took the place of flat ones.

const REPLACED: &str = "architecture=os.architecture augeasversion=augeas.version bios_release_date=dmi.bios.release_date \
    bios_vendor=dmi.bios.vendor bios_version=dmi.bios.version blockdevices=disks boardmanufacturer=dmi.board.manufacturer \
    boardproductname=dmi.board.product boardserialnumber=dmi.board.serial_number chassisassettag=dmi.chassis.asset_tag \
    chassistype=dmi.chassis.type domain=networking.domain fqdn=networking.fqdn gid=identity.group hardwareisa=processors.isa \
    hardwaremodel=os.hardware hostname=networking.hostname id=identity.user interfaces=networking.interfaces \
    ipaddress=networking.ip ipaddress6=networking.ip6 lsbdistcodename=os.distro.codename \
    lsbdistdescription=os.distro.description lsbdistid=os.distro.id lsbdistrelease=os.distro.release.full \
    lsbmajdistrelease=os.distro.release.major lsbminordistrelease=os.distro.release.minor macaddress=networking.mac \
    manufacturer=dmi.manufacturer memoryfree=memory.system.available memoryfree_mb=memory.system.available_bytes \
    memorysize=memory.system.total memorysize_mb=memory.system.total_bytes netmask=networking.netmask \
    netmask6=networking.netmask6 network=networking.network network6=networking.network6 operatingsystem=os.name \
    operatingsystemmajrelease=os.release.major operatingsystemrelease=os.release.full osfamily=os.family \
    physicalprocessorcount=processors.physicalcount processorcount=processors.count productname=dmi.product.name \
    rubyplatform=ruby.platform rubysitedir=ruby.sitedir rubyversion=ruby.version selinux=os.selinux.enabled \
    selinux_config_mode=os.selinux.config_mode selinux_current_mode=os.selinux.current_mode \
    selinux_enforced=os.selinux.enforced serialnumber=dmi.product.serial_number sshecdsakey=ssh.ecdsa.key \
    sshed25519key=ssh.ed25519.key sshrsakey=ssh.rsa.key swapfree=memory.swap.available swapsize=memory.swap.total \
    uptime=system_uptime.uptime uptime_days=system_uptime.days uptime_hours=system_uptime.hours \
    uptime_seconds=system_uptime.seconds uuid=dmi.product.uuid";

const PER_INTERFACE: [(&str, &str); 8] = [
    ("ipaddress", "ip"),
    ("ipaddress6", "ip6"),
    ("macaddress", "mac"),
    ("mtu", "mtu"),
    ("netmask", "netmask"),
    ("netmask6", "netmask6"),
    ("network", "network"),
    ("network6", "network6"),
];

/// Those that no one structured fact stands for.
const UNREPLACED: &str = "dhcp_servers lsbrelease macosx_buildversion macosx_productname macosx_productversion \
    macosx_productversion_major macosx_productversion_minor scope6 selinux_config_policy selinux_policyversion sshdsakey \
    swapencrypted swapfree_mb swapsize_mb system32 windows_edition_id windows_installation_type windows_product_name \
    windows_release_id xendomains zonename zones";

fn names() -> impl Iterator<Item = &'static str> {
    REPLACED.split(' ').filter_map(|entry| entry.split('=').next()).chain(UNREPLACED.split(' '))
}

pub fn is_legacy(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<bunraku_base::Set<&str>> = std::sync::LazyLock::new(|| names().collect());
    let is_numbered = name.strip_prefix("processor").is_some_and(|number| number.parse::<u32>().is_ok());
    let is_per_device = name.split_once('_').is_some_and(|(kind, _)| {
        ["blockdevice", "sshfp", "scope6"].contains(&kind) || PER_INTERFACE.iter().any(|(old, _)| *old == kind)
    });
    NAMES.contains(name) || is_numbered || is_per_device
}

/// The legacy fact that a misspelt name most likely means.
pub fn nearest(misspelt: &str) -> Option<&'static str> {
    bunraku_base::names::nearest(misspelt, names())
}

/// The expression to write for the legacy fact `name`, such as `$facts['os']['family']`.
pub fn replacement(name: &str) -> Option<String> {
    let listed = REPLACED.split_whitespace().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='));
    let keys: Vec<&str> = match listed {
        Some(path) => path.split('.').collect(),
        None => {
            let (kind, interface) = name.split_once('_')?;
            vec!["networking", "interfaces", interface, PER_INTERFACE.iter().find(|(old, _)| *old == kind)?.1]
        }
    };
    Some(format!("$facts['{}']", keys.join("']['")))
}
