//! `networking`.

mod dhcp;

use std::net::{IpAddr, Ipv6Addr};

use bunraku_system::HostName;
use bunraku_system::network::{self, Binding};
use bunraku_value::{Hash, Value, hash};

use crate::machine::Machine;
use crate::tree::compact;

/// The facts of the primary interface that also stand at the top.
const OF_PRIMARY: [&str; 10] = [
    "dhcp", "ip", "ip6", "mac", "mtu", "netmask", "netmask6", "network", "network6", "scope6",
];
/// By their bits in `/proc/net/if_inet6`, the lowest first.
const ADDRESS_FLAGS: [&str; 8] = [
    "temporary",
    "noad",
    "optimistic",
    "dadfailed",
    "homeaddress",
    "deprecated",
    "tentative",
    "permanent",
];

pub(crate) fn resolve(machine: &Machine) -> Value {
    let name = HostName::find();
    let links = network::interfaces();
    let flags = machine.text("/proc/net/if_inet6");
    let mut interfaces: Hash = links
        .iter()
        .map(|(link, bindings)| (&**link, interface(machine, link, bindings, &flags)))
        .collect();
    interfaces
        .make_mut()
        .sort_by(|a, _, b, _| a.as_str().cmp(&b.as_str()));
    let reachable = || {
        links
            .iter()
            .find(|(_, bindings)| bindings.iter().any(is_routable))
            .map(|(link, _)| link.clone())
    };
    let primary = default_route(machine).or_else(reachable);
    let of_primary = |key| interfaces.get_str(primary.as_deref()?)?.get(key).cloned();
    let mut facts: Hash = OF_PRIMARY
        .into_iter()
        .map(|key| (key, of_primary(key)))
        .collect();
    let rest = hash! {
        "fqdn" => name.fqdn(),
        "domain" => name.domain,
        "hostname" => name.host,
        "primary" => primary,
        "interfaces" => interfaces,
    };
    facts.make_mut().extend(rest.into_map());
    compact(facts)
}

/// The interface of the route whose destination and mask are both zero.
fn default_route(machine: &Machine) -> Option<String> {
    machine.text("/proc/net/route").lines().find_map(|line| {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [link, "00000000", _, _, _, _, _, "00000000", ..] if link != "*" => {
                Some(link.to_owned())
            }
            _ => None,
        }
    })
}

fn is_routable(binding: &Binding) -> bool {
    match binding.address {
        IpAddr::V4(address) => !address.is_loopback() && !address.is_link_local(),
        IpAddr::V6(address) => {
            !address.is_loopback() && !address.is_unicast_link_local() && !address.is_unique_local()
        }
    }
}

fn scope(address: Ipv6Addr) -> &'static str {
    match address.segments()[0] & 0xffc0 {
        _ if address.is_loopback() => "host",
        0xfe80 => "link",
        0xfec0 => "site",
        _ => "global",
    }
}

fn describe(binding: &Binding, flag_table: &str) -> Value {
    let mut facts = hash! {
        "address" => binding.address.to_string(),
        "netmask" => binding.netmask.to_string(),
        "network" => binding.network().to_string(),
    };
    if let IpAddr::V6(address) = binding.address {
        let digits = hex::encode(address.octets());
        let row = flag_table.lines().find(|line| line.starts_with(&digits));
        let bits = row
            .and_then(|row| u32::from_str_radix(row.split_whitespace().nth(4)?, 16).ok())
            .unwrap_or(0);
        let flags = (0..)
            .zip(ADDRESS_FLAGS)
            .filter(|(bit, _)| bits >> bit & 1 == 1)
            .map(|(_, name)| name);
        facts.insert("scope6", scope(address));
        facts.insert("flags", flags.collect::<Value>());
    }
    facts.into()
}

fn interface(machine: &Machine, link: &str, bindings: &[Binding], flag_table: &str) -> Value {
    let word = |name: &str| machine.word(&format!("/sys/class/net/{link}/{name}"));
    let number = |name: &str| machine.number(&format!("/sys/class/net/{link}/{name}"));
    let physical = machine.exists(&format!("/sys/class/net/{link}/device"));
    let is_real_address = |mac: &String| mac.len() >= 17 && mac != "00:00:00:00:00:00";
    let mut facts = Hash::default();
    if link != "lo" {
        facts.insert("dhcp", dhcp::server(machine, link, number("ifindex")));
    }
    if physical {
        facts.insert("duplex", word("duplex"));
    }
    // A member of a bond shows the bond's address, and keeps its own apart.
    let mac = word("bonding_slave/perm_hwaddr").or_else(|| word("address"));
    facts.insert("mac", mac.filter(is_real_address));
    facts.insert("mtu", number("mtu"));
    facts.insert("operational_state", word("operstate"));
    facts.insert("physical", physical);
    if physical {
        facts.insert("speed", number("speed"));
    }
    for (suffix, is_v6) in [("", false), ("6", true)] {
        let family: Vec<_> = bindings
            .iter()
            .filter(|binding| binding.address.is_ipv6() == is_v6)
            .collect();
        let Some(main) = family
            .iter()
            .find(|binding| is_routable(binding))
            .or(family.first())
        else {
            continue;
        };
        let main = describe(main, flag_table);
        facts.insert(
            format!("bindings{suffix}"),
            family
                .iter()
                .map(|each| describe(each, flag_table))
                .collect::<Value>(),
        );
        for (name, key) in [
            ("ip", "address"),
            ("netmask", "netmask"),
            ("network", "network"),
            ("scope", "scope6"),
        ] {
            facts.insert(format!("{name}{suffix}"), main.get(key).cloned());
        }
    }
    compact(facts)
}
