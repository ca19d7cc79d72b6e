//! Functions of OpenStack's modules.

use std::net::Ipv6Addr;

use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Compiling, Pure};
use bunraku_compiler::function::{CompileCall, Twin};
use bunraku_value::{Value, ruby};

use super::is_plain;

const STRINGS: &[&str] = &["(Variant[String, Array[String]] $values)"];

pub const TWINS: &[Twin] = &[
    Twin {
        name: "is_service_default",
        signatures: &["($value)"],
        run: Pure(|call| {
            Ok(Some(
                (call.argument(0).as_str() == Some("<SERVICE DEFAULT>")).into(),
            ))
        }),
    },
    Twin {
        name: "normalize_ip_for_uri",
        signatures: STRINGS,
        run: Pure(|call| Ok(each_host(call.argument(0), for_uri))),
    },
    Twin {
        name: "inet6_prefix",
        signatures: STRINGS,
        run: Pure(|call| {
            Ok(each_host(call.argument(0), |host| {
                // What may be an IPv6 address is left to the Ruby.
                (host.matches(':').count() < 2).then(|| host.into())
            }))
        }),
    },
    Twin {
        name: "validate_network_vlan_ranges",
        signatures: STRINGS,
        run: Pure(|call| {
            Ok(valid_ranges(call.argument(0), |text| {
                match text.split_once(':') {
                    None => !text.is_empty(),
                    Some((name, ids)) => {
                        !name.is_empty()
                            && limits(ids).is_some_and(|(first, last)| first >= 1 && last <= 4094)
                    }
                }
            }))
        }),
    },
    Twin {
        name: "validate_vni_ranges",
        signatures: STRINGS,
        run: Pure(|call| {
            Ok(valid_ranges(call.argument(0), |text| {
                limits(text).is_some_and(|(_, last)| last < 1 << 24)
            }))
        }),
    },
    Twin {
        name: "validate_tunnel_id_ranges",
        signatures: STRINGS,
        run: Pure(|call| {
            Ok(valid_ranges(call.argument(0), |text| {
                limits(text).is_some_and(|(first, last)| last - first <= 1_000_000)
            }))
        }),
    },
    Twin {
        name: "os_transport_url",
        signatures: &["(Struct[{ transport => String, Optional[host] => String, \
             Optional[hosts] => Array[String], Optional[port] => Optional[ScalarData], \
             Optional[username] => String, Optional[password] => String, \
             Optional[virtual_host] => String, Optional[ssl] => String, \
             Optional[query] => Hash[String, Data] }] $parts)"],
        run: Compiling(os_transport_url),
    },
];

/// An array of one gives its element.
fn each_host(hosts: &Value, change: fn(&str) -> Option<Value>) -> Option<Value> {
    let hosts: Vec<Value> = hosts
        .as_slice()
        .iter()
        .map(|host| change(host.as_str()?))
        .collect::<Option<_>>()?;
    Some(if let [only] = &hosts[..] {
        only.clone()
    } else {
        hosts.into()
    })
}

/// Declines invalid ones, so that the Ruby says what is wrong.
fn valid_ranges(ranges: &Value, is_valid: fn(&str) -> bool) -> Option<Value> {
    let all_fit = ranges.as_slice().iter().all(|range| {
        range
            .as_str()
            .is_some_and(|text| !text.contains('\n') && is_valid(text))
    });
    all_fit.then(|| ranges.as_slice().to_vec().into())
}

/// `first:last`, in order, and without the leading zeros that Ruby would read as octal.
fn limits(text: &str) -> Option<(u32, u32)> {
    let (first, last) = text.split_once(':')?;
    let number = |digits: &str| {
        digits
            .parse()
            .ok()
            .filter(|number: &u32| number.to_string() == digits)
    };
    number(first)
        .zip(number(last))
        .filter(|(first, last)| first <= last)
}

/// Puts an IPv6 address in brackets.
fn for_uri(host: &str) -> Option<Value> {
    if host.parse::<Ipv6Addr>().is_ok() {
        return Some(format!("[{host}]").into());
    }
    let is_enclosed = host.starts_with('[') && host.ends_with(']');
    (is_enclosed || !host.contains(':')).then(|| host.into())
}

/// `user:password@`, or as much of it as is given.
fn login(parts: &Value) -> String {
    let encoded = |name| {
        let text = parts.get(name)?.as_str();
        text.filter(|text| !text.is_empty()).map(ruby::url_encode)
    };
    match (encoded("username"), encoded("password")) {
        (Some(name), Some(password)) => format!("{name}:{password}@"),
        (Some(name), None) => format!("{name}@"),
        (None, _) => String::new(),
    }
}

fn os_transport_url(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let parts = call.argument(0);
    let hosts = match (parts.get("host"), parts.get("hosts")) {
        (Some(hosts), None) | (None, Some(hosts)) => hosts,
        _ => return Ok(None),
    };
    if !is_plain(parts) {
        return Ok(None);
    }
    let login = login(parts);
    let port = parts
        .get("port")
        .map(|port| format!(":{port}"))
        .unwrap_or_default();
    let hosts = call
        .compile
        .call("normalize_ip_for_uri", std::slice::from_ref(hosts), None)?;
    let hosts: Vec<_> = hosts
        .as_slice()
        .iter()
        .map(|host| format!("{login}{host}{port}"))
        .collect();
    let mut query = parts
        .get("query")
        .and_then(Value::as_hash)
        .cloned()
        .unwrap_or_default();
    if let Some(ssl) = parts.get("ssl") {
        let number = call
            .compile
            .call("bool2num", std::slice::from_ref(ssl), None)?;
        query.insert("ssl", number);
    }
    let query: Vec<_> = query
        .iter()
        .map(|(key, value)| format!("{key}={}", value.to_s()))
        .collect();
    let [transport, path] =
        ["transport", "virtual_host"].map(|name| parts.get(name).unwrap_or(&Value::Undef));
    let mark = if query.is_empty() { "" } else { "?" };
    Ok(Some(
        format!(
            "{transport}://{}/{path}{mark}{}",
            hosts.join(","),
            query.join("&")
        )
        .into(),
    ))
}
