//! stdlib's functions of facts and addresses.

use std::net::{IpAddr, Ipv6Addr};

use bunraku_base::OrderedSet;
use bunraku_compiler::function::Body::Evaluating;
use bunraku_compiler::function::{Call, Twin};
use bunraku_value::{Value, number};

use crate::values::versioncmp::compare_versions;

pub const TWINS: &[Twin] = &[
    Twin {
        name: "fact",
        signatures: &["(Pattern[/\\A[^\"]*\\z/] $path)"],
        run: Evaluating(|call| Ok(fact(call, call.str(0)?))),
    },
    Twin {
        name: "os_version_gte",
        signatures: &["(String[1] $os, String[1] $version)"],
        run: Evaluating(|call| Ok(os_version_gte(call))),
    },
    Twin {
        name: "has_interface_with",
        signatures: &[
            "(String[1] $name)",
            "(Enum[macaddress, netmask, ipaddress, network, ip, mac] $kind, String[1] $value)",
        ],
        run: Evaluating(|call| Ok(has_interface_with(call))),
    },
    legacy_twin!("enclose_ipv6", |arguments| Some(match arguments {
        [addresses @ (Value::Str(_) | Value::Array(_))] => {
            let mut distinct = OrderedSet::default();
            for address in addresses.flattened().iter().filter(|one| !one.is_undef()) {
                distinct.insert(enclosed(address.as_str()?)?);
            }
            distinct.into_iter().collect()
        }
        _ => return None,
    })),
];

/// Declines where the Ruby would warn.
fn fact(call: &Call<'_>, path: &str) -> Option<Value> {
    path.split('.').filter(|step| !step.is_empty()).try_fold(
        call.variable("facts")?,
        |inner, step| match &inner {
            Value::Undef => Some(Value::Undef),
            Value::Hash(hash) => Some(hash.get_str(step).cloned().into()),
            Value::Array(_) => {
                bunraku_value::ops::access(&inner, &[number::ruby_integer(step, None)?.into()]).ok()
            }
            _ => None,
        },
    )
}

fn os_version_gte(call: &Call<'_>) -> Option<Value> {
    let name = fact(call, "os.name")?;
    let major = fact(call, "os.release.major")?;
    let is_recent = compare_versions(major.as_str()?, call.argument(1).as_str()?).is_ge();
    Some((name == *call.argument(0) && is_recent).into())
}

/// Takes the name of an interface, or the kind of an address and its value.
fn has_interface_with(call: &Call<'_>) -> Option<Value> {
    let interfaces = fact(call, "networking.interfaces")?;
    let interfaces = interfaces.as_hash()?;
    let first = call.argument(0).as_str()?;
    let kind = first.strip_suffix("address").unwrap_or(first);
    let has = |value| {
        interfaces
            .values()
            .any(|interface| interface.get(kind) == Some(value))
    };
    Some(Value::Bool(match call.arguments.get(1) {
        Some(value) => has(value),
        None => interfaces.get_str(first).is_some(),
    }))
}

/// An IPv6 address in brackets, and an IPv4 address or `*` as it is.
fn enclosed(address: &str) -> Option<String> {
    match address.parse() {
        Ok(IpAddr::V4(_)) => Some(address.into()),
        // Ruby writes other addresses that start with zeros in dotted form.
        Ok(IpAddr::V6(ip))
            if ip.segments()[0] != 0 || ip == Ipv6Addr::LOCALHOST || ip.is_unspecified() =>
        {
            Some(format!("[{ip}]"))
        }
        _ if address == "*" => Some(address.into()),
        _ => None,
    }
}
