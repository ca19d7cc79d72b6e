//! stdlib's functions that look random, but follow from a seed.
//!
//! Each must draw the same numbers in the same order as the Ruby, or a node's passwords and
//! schedules would change with the twin.

use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Compiling, Evaluating, Pure};
use bunraku_compiler::function::{CompileCall, Twin};
use bunraku_value::{Sequence, Value, ruby};
use sha2::{Digest, Sha256};

use crate::legacy;
use crate::random::Random;
use crate::values::digests::fqdn;

const DIGITS: &str = "0123456789";
const SMALL: &str = "abcdefghijklmnopqrstuvwxyz";
const CAPITALS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub const TWINS: &[Twin] = &[
    Twin {
        name: "fqdn_rotate",
        signatures: &["(Variant[String, Array] $values, Variant[Integer, String] *$seeds)"],
        run: Evaluating(|call| Ok(rotate(call.argument(0), fqdn(call), call.rest(1)))),
    },
    Twin {
        name: "fqdn_rotate@8.0",
        signatures: &["(Variant[String, Array] $values, Variant[Integer, String] *$seeds)"],
        run: Evaluating(|call| {
            Ok(call
                .variable("::fqdn")
                .and_then(|name| rotate(&legacy::argument(call.argument(0)), name, call.rest(1))))
        }),
    },
    Twin {
        name: "fqdn_rand_string",
        signatures: &[
            "(Integer[1, 100000] $length, Optional[String] $letters = undef, \
             Optional[ScalarData] *$seeds)",
        ],
        run: Compiling(fqdn_rand_string),
    },
    Twin {
        name: "fqdn_rand_string@9.0",
        signatures: &[
            "(Integer[1, 100000] $length, String $letters = '', Optional[ScalarData] *$seeds)",
        ],
        run: Compiling(fqdn_rand_string),
    },
    Twin {
        name: "seeded_rand",
        signatures: &["(Integer[1] $bound, String $seed)"],
        run: Pure(|call| {
            let mut random = Random::seeded_by(call.str(1)?.as_bytes());
            let number = random.below(call.int(0)? as u64);
            Ok(Some(Value::Int(number as i64)))
        }),
    },
    Twin {
        name: "seeded_rand_string",
        signatures: &["(Integer[1, 100000] $length, String $seed, String[2] $letters = '')"],
        run: Pure(|call| {
            let letters: Vec<char> = call
                .argument(2)
                .as_str()
                .unwrap_or(&[DIGITS, SMALL, CAPITALS].concat())
                .chars()
                .collect();
            let mut random = Random::new(&Sha256::digest(call.str(1)?));
            let text: String = (0..call.int(0)?)
                .map(|_| letters[random.below(letters.len() as u64) as usize])
                .collect();
            Ok(Some(text.into()))
        }),
    },
];

/// Rotates an array or the characters of a string, by a count that follows from the node's name.
fn rotate(values: &Value, fqdn: Value, seeds: &[Value]) -> Option<Value> {
    let mut elements = Sequence::of(values)?.to_array().ok()?.into_vec();
    if elements.len() < 2 {
        return Some(values.clone());
    }
    let seed = ruby::join(&[fqdn.as_str()?.into(), seeds.to_vec().into()], ":");
    let offset = Random::seeded_by(seed.as_bytes()?).below(elements.len() as u64);
    elements.rotate_left(offset as usize);
    Some(if values.is_string() {
        ruby::join(&elements, "")
    } else {
        elements.into()
    })
}

/// Each letter is a call of `fqdn_rand`, with its place added to the seed.
fn fqdn_rand_string(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let given = call
        .argument(1)
        .as_str()
        .filter(|letters| !letters.is_empty());
    let letters: Vec<char> = given
        .unwrap_or(&[DIGITS, CAPITALS, SMALL].concat())
        .chars()
        .collect();
    let mut text = String::new();
    for place in 1..=call.int(0)? {
        let seed = ruby::join(&[call.rest(2), &[place.into()]].concat(), ":");
        let index = call
            .compile
            .call("fqdn_rand", &[letters.len().into(), seed], None)?;
        text.extend(index.as_int().and_then(|index| letters.get(index as usize)));
    }
    Ok(Some(text.into()))
}
