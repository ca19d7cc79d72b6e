//! Functions that the apache, mysql and OpenStack modules call all the time.

use std::net::Ipv6Addr;

use bunraku_base::{Regex, Result};
use bunraku_compiler::function::{Call, Twin};
use bunraku_value::{Value, ruby};
use sha1::{Digest, Sha1};

use super::{is_plain, to_s};

pub const TWINS: &[Twin] = &[
    Twin {
        name: "bool2httpd",
        signatures: &["($value)"],
        run: |call| {
            let says = |word| call.argument(0).as_str().is_some_and(|text| text.to_ascii_lowercase().contains(word));
            Ok(match call.argument(0) {
                value if !value.is_truthy() || says("false") => Some("Off".into()),
                value if *value == true.into() || says("true") => Some("On".into()),
                value => to_s(value).filter(|text| text.is_ascii()).map(Value::from),
            })
        },
    },
    Twin {
        name: "mysql_password",
        signatures: &["(Variant[String, Sensitive[String]] $password, Boolean $sensitive = false)"],
        run: mysql_password,
    },
    Twin {
        name: "is_service_default",
        signatures: &["($value)"],
        run: |call| Ok(Some((call.argument(0).as_str() == Some("<SERVICE DEFAULT>")).into())),
    },
    Twin {
        name: "normalize_ip_for_uri",
        signatures: &["(Variant[String, Array[String]] $hosts)"],
        run: |call| {
            let hosts: Option<Vec<Value>> =
                call.argument(0).as_slice().iter().map(|host| for_uri(host.as_str()?)).collect();
            Ok(hosts.map(|hosts| if let [only] = &hosts[..] { only.clone() } else { hosts.into() }))
        },
    },
    Twin {
        name: "os_transport_url",
        signatures: &["(Struct[{ transport => String, Optional[host] => String, Optional[hosts] => Array[String], \
            Optional[port] => Optional[ScalarData], Optional[username] => String, Optional[password] => String, \
            Optional[virtual_host] => String, Optional[ssl] => String, Optional[query] => Hash[String, Data] }] $parts)"],
        run: os_transport_url,
    },
];

fn mysql_password(call: &mut Call<'_>) -> Result<Option<Value>> {
    let Some(password) = call.argument(0).unwrapped().as_str() else { return Ok(None) };
    let hashed = match password.is_empty() || Regex::new(r"\*[A-F0-9]{40}$")?.is_match(password)? {
        true => password.into(),
        false => Value::from(format!("*{}", hex::encode_upper(Sha1::digest(Sha1::digest(password))))),
    };
    Ok(Some(if call.argument(1).is_truthy() { Value::sensitive(hashed) } else { hashed }))
}

fn for_uri(host: &str) -> Option<Value> {
    if host.parse::<Ipv6Addr>().is_ok() {
        return Some(format!("[{host}]").into());
    }
    (!host.contains(':') || (host.starts_with('[') && host.ends_with(']'))).then(|| host.into())
}

fn os_transport_url(call: &mut Call<'_>) -> Result<Option<Value>> {
    let parts = call.argument(0);
    let ((Some(hosts), None) | (None, Some(hosts))) = (parts.get("host"), parts.get("hosts")) else { return Ok(None) };
    if !is_plain(parts) {
        return Ok(None);
    }
    let encoded = |name| parts.get(name)?.as_str().filter(|text| !text.is_empty()).map(ruby::url_encode);
    let login = match (encoded("username"), encoded("password")) {
        (Some(name), Some(password)) => format!("{name}:{password}@"),
        (name, _) => name.map(|name| name + "@").unwrap_or_default(),
    };
    let port = parts.get("port").map(|port| format!(":{port}")).unwrap_or_default();
    let hosts = call.compiler.call("normalize_ip_for_uri", std::slice::from_ref(hosts), None)?;
    let hosts: Vec<_> = hosts.as_slice().iter().map(|host| format!("{login}{host}{port}")).collect();
    let mut query = parts.get("query").and_then(Value::as_hash).cloned().unwrap_or_default();
    if let Some(ssl) = parts.get("ssl") {
        query.insert("ssl", call.compiler.call("bool2num", std::slice::from_ref(ssl), None)?);
    }
    let query: Vec<_> = query.iter().map(|(key, value)| format!("{key}={}", value.to_s())).collect();
    let [transport, path] = ["transport", "virtual_host"].map(|name| parts.get(name).unwrap_or(&Value::Undef));
    let mark = if query.is_empty() { "" } else { "?" };
    Ok(Some(format!("{transport}://{}/{path}{mark}{}", hosts.join(","), query.join("&")).into()))
}
