//! Checksums, and numbers derived from them.

use bunraku_base::{Result, bail, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Evaluating, Pure};
use bunraku_compiler::function::{Builtin, Call, PureCall};
use bunraku_value::{Value, number, ruby, text};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::legacy;
use crate::random::Random;

const DATA: &[&str] = &["(Optional[Variant[String, Binary]] $data)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "md5",
        signatures: DATA,
        doc: "The MD5 digest, in hexadecimal.",
        run: Pure(|call| digest(call, "md5")),
    },
    Builtin {
        name: "sha1",
        signatures: DATA,
        doc: "The SHA-1 digest, in hexadecimal.",
        run: Pure(|call| digest(call, "sha1")),
    },
    Builtin {
        name: "sha256",
        signatures: DATA,
        doc: "The SHA-256 digest, in hexadecimal.",
        run: Pure(|call| digest(call, "sha256")),
    },
    Builtin {
        name: "digest",
        signatures: DATA,
        doc: "The digest by the algorithm of the setting `digest_algorithm`, in hexadecimal.",
        run: Evaluating(|call| {
            let setting = call
                .variable("settings::digest_algorithm")
                .unwrap_or_default();
            Ok(digest(call, setting.as_str().unwrap_or("sha256"))?)
        }),
    },
    Builtin {
        name: "fqdn_rand",
        signatures: &["($bound, $seed = undef, $ignore_case = false, *$unused)"],
        doc: "A number from 0 to below `bound` that looks random, but depends only on the fact \
              `networking.fqdn`, the bound and the seed.",
        run: Evaluating(fqdn_rand),
    },
];

fn digest(call: &PureCall<'_>, algorithm: &str) -> Result<Value> {
    let data = legacy::argument(call.argument(0));
    let bytes = data.as_bytes().unwrap_or_default();
    // The `lite` forms read only the start.
    let (algorithm, bytes) = match algorithm.strip_suffix("lite") {
        Some(full) => (full, &bytes[..bytes.len().min(512)]),
        None => (algorithm, bytes),
    };
    Ok(Value::from(match algorithm {
        "md5" => hex::encode(Md5::digest(bytes)),
        "sha1" => hex::encode(Sha1::digest(bytes)),
        "sha224" => hex::encode(Sha224::digest(bytes)),
        "sha256" => hex::encode(Sha256::digest(bytes)),
        "sha384" => hex::encode(Sha384::digest(bytes)),
        "sha512" => hex::encode(Sha512::digest(bytes)),
        _ => bail!("the setting digest_algorithm names the unknown algorithm '{algorithm}'"),
    }))
}

/// The fact `networking.fqdn`.
pub(crate) fn fqdn(call: &Call<'_>) -> Value {
    call.variable("facts")
        .and_then(|facts| facts.get("networking")?.get("fqdn").cloned())
        .unwrap_or_default()
}

fn fqdn_rand(call: &mut Call<'_>) -> Flow<Value> {
    let bound = match call.argument(0) {
        Value::Int(bound) => Some(*bound),
        Value::Str(text) => number::leading_integer(text),
        other => other.as_f64().and_then(number::truncate),
    };
    let bound = bound.filter(|bound| *bound > 0);
    let bound = bound.ok_or_else(|| {
        error!(
            "fqdn_rand() needs a bound above 0, not {}",
            call.argument(0).described()
        )
    })?;
    let ignore_case = call
        .arguments
        .get(2)
        .map(legacy::argument)
        .is_some_and(|flag| flag.is_truthy());
    let name = if ignore_case {
        text::downcase(&fqdn(call).to_string()).into()
    } else {
        fqdn(call)
    };
    let seed = ruby::join(
        &[name, bound.into(), legacy::argument(call.argument(1))],
        ":",
    );
    Ok(Value::Int(
        Random::seeded_by(seed.as_bytes().unwrap_or_default()).below(bound as u64) as i64,
    ))
}
