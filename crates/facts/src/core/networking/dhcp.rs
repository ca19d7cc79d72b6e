//! The server of an interface's lease, from the files of systemd-networkd, NetworkManager or
//! dhclient, or from dhcpcd.

use crate::machine::{Machine, field};

const FOLDERS: [&str; 5] = [
    "/var/lib/dhclient",
    "/var/lib/dhcp",
    "/var/lib/dhcp3",
    "/var/lib/NetworkManager",
    "/var/db",
];

pub(super) fn server(machine: &Machine, link: &str, index: Option<i64>) -> Option<String> {
    let networkd = machine.text(&format!("/run/systemd/netif/leases/{}", index?));
    if let Some(server) = from_variables(&networkd) {
        return Some(server);
    }
    for folder in FOLDERS {
        for name in machine.list(folder) {
            if !name.contains(".lease") {
                continue;
            }
            let text = machine.text(&format!("{folder}/{name}"));
            let is_own = text.contains(&format!("interface \"{link}\""))
                || name.ends_with(&format!("-{link}.lease"));
            if is_own && let Some(server) = from_dhclient(&text).or_else(|| from_variables(&text)) {
                return Some(server);
            }
        }
    }
    // Asking it costs a process for each interface, so it must have a lease.
    let has_lease = |folder: &&str| machine.list(folder).iter().any(|name| name.contains(link));
    if !["/var/lib/dhcpcd", "/var/lib/dhcpcd5", "/var/db/dhcpcd"]
        .iter()
        .any(has_lease)
    {
        return None;
    }
    let lease = machine.ask("dhcpcd", &["-U", link])?;
    field(&lease, "dhcp_server_identifier", '=').map(String::from)
}

/// The format of systemd-networkd, and of NetworkManager's own client.
fn from_variables(lease: &str) -> Option<String> {
    field(lease, "SERVER_ADDRESS", '=').map(String::from)
}

/// dhclient appends to its file, so the last lease is the current one.
fn from_dhclient(leases: &str) -> Option<String> {
    let (_, last) = leases.rsplit_once("dhcp-server-identifier ")?;
    Some(last.split(';').next()?.trim().to_owned())
}
