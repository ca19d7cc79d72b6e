//! Functions of the apache, haproxy, icinga2 and memcached modules.

use std::net::IpAddr;

use bunraku_compiler::function::Body::{Evaluating, Pure};
use bunraku_compiler::function::{Call, PureCall, Twin};
use bunraku_value::{Value, number};
use pbkdf2::pbkdf2_hmac_array;
use sha1::Sha1;

use super::conversions::to_bytes;
use super::to_s;

const TICKET_ROUNDS: u32 = 50_000;

pub const TWINS: &[Twin] = &[
    Twin {
        name: "bool2httpd",
        signatures: &["($value)"],
        run: Pure(|call| {
            let says = |word| {
                call.argument(0)
                    .as_str()
                    .is_some_and(|text| text.to_ascii_lowercase().contains(word))
            };
            Ok(match call.argument(0) {
                value if !value.is_truthy() || says("false") => Some("Off".into()),
                value if *value == true.into() || says("true") => Some("On".into()),
                value => to_s(value).filter(|text| text.is_ascii()).map(Value::from),
            })
        }),
    },
    Twin {
        name: "validate_ip_addr",
        signatures: &["(String $address)"],
        run: Pure(|call| {
            let address = call.str(0)?;
            let is_name = !address.contains([':', '/', '\n'])
                && address.contains(|letter: char| letter.is_ascii_alphabetic() || letter == '*');
            Ok((is_name || address.parse::<IpAddr>().is_ok()).then(|| (!is_name).into()))
        }),
    },
    Twin {
        name: "max_memory",
        signatures: &["(Optional[Variant[String, Integer]] $limit)"],
        run: Evaluating(|call| Ok(max_memory(call).map(Value::Int))),
    },
    Twin {
        name: "icinga2_ticket_id",
        signatures: &["(String $name, Variant[String, Sensitive[String]] $salt)"],
        run: Pure(|call| Ok(icinga_ticket(call))),
    },
];

fn icinga_ticket(call: &PureCall<'_>) -> Option<Value> {
    let name = call.argument(0).as_str()?;
    let salt = call.argument(1).unwrapped().as_str()?;
    let ticket = pbkdf2_hmac_array::<Sha1, 20>(name.as_bytes(), salt.as_bytes(), TICKET_ROUNDS);
    Some(hex::encode(ticket).into())
}

/// In megabytes.
fn max_memory(call: &Call<'_>) -> Option<i64> {
    let facts = call.variable("facts")?;
    let total = facts.get("memory")?.get("system")?.get("total")?.as_str()?;
    let limit = if call.argument(0).is_undef() {
        "95%".into()
    } else {
        call.argument(0).to_string()
    };
    if !limit.ends_with('%') {
        return number::leading_integer(&limit);
    }
    if !["MiB", "GiB", "TiB"]
        .iter()
        .any(|unit| total.ends_with(unit))
    {
        return None;
    }
    let bytes = to_bytes(total)?;
    number::truncate(((bytes >> 20) as f64 * (number::leading_float(&limit) / 100.0)).floor())
}
