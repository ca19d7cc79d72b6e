//! The server of an interface's lease, from the files of systemd-networkd, NetworkManager or dhclient.

use crate::machine::{Machine, field};

const FOLDERS: [&str; 5] = [
    "/var/lib/dhclient",
    "/var/lib/dhcp",
    "/var/lib/dhcp3",
    "/var/lib/NetworkManager",
    "/var/db",
];

pub(super) fn server(machine: &Machine, link: &str, index: Option<i64>) -> Option<String> {
    let from_variables = |text: &str| field(text, "SERVER_ADDRESS", '=').map(String::from);
    let from_dhclient = |text: &str| {
        let (_, last) = text.rsplit_once("dhcp-server-identifier ")?;
        Some(last.split(';').next()?.trim().to_owned())
    };
    from_variables(&machine.text(&format!("/run/systemd/netif/leases/{}", index?))).or_else(|| {
        let paths = FOLDERS.iter().flat_map(|folder| {
            machine
                .list(folder)
                .into_iter()
                .map(move |name| format!("{folder}/{name}"))
        });
        paths
            .filter(|path| path.contains(".lease"))
            .find_map(|path| {
                let text = machine.text(&path);
                let is_own = text.contains(&format!("interface \"{link}\""))
                    || path.ends_with(&format!("-{link}.lease"));
                is_own.then(|| from_dhclient(&text).or_else(|| from_variables(&text)))?
            })
    })
}
