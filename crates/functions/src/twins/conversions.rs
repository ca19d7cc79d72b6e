//! stdlib's functions of booleans, numbers and types.

use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Compiling, Pure};
use bunraku_compiler::function::{CompileCall, Twin};
use bunraku_value::Value::{self, Bool, Float, Int, Str};
use bunraku_value::{Type, number};

use crate::legacy;

pub const TWINS: &[Twin] = &[
    legacy_twin!("str2bool", |arguments| Some(match arguments {
        [flag @ Bool(_), ..] => flag.clone(),
        [Str(word), ..] if is_among(word, &["1", "t", "y", "true", "yes"]) => true.into(),
        [Str(word), ..] if is_among(word, &["", "0", "f", "n", "false", "no"]) => false.into(),
        [Str(word), ..] if word == "undef" || word == "undefined" => false.into(),
        _ => return None,
    })),
    legacy_twin!("bool2str", |arguments| Some(match arguments {
        [Bool(flag)] => flag.to_string().into(),
        [Bool(true), yes @ Str(_), Str(_)] => yes.clone(),
        [Bool(false), Str(_), no @ Str(_)] => no.clone(),
        _ => return None,
    })),
    Twin {
        name: "bool2num",
        signatures: &["($value)"],
        run: Compiling(|call| {
            let flag = call.compile.call("str2bool", call.arguments, None)?;
            Ok(Some(i64::from(flag.is_truthy()).into()))
        }),
    },
    legacy_twin!("num2bool", |arguments| Some(match arguments {
        [number @ (Int(_) | Float(_))] => (number.as_f64()? >= 1.0).into(),
        [Str(text)] => {
            let number = number::ruby_float(text).filter(|number| number.is_finite())?;
            (number >= 1.0).into()
        }
        _ => return None,
    })),
    Twin {
        name: "any2bool",
        signatures: &["(Data $value)"],
        run: Compiling(any2bool),
    },
    legacy_twin!("clamp", |arguments| Some(match arguments {
        all @ [_, ..] => {
            let numbers: Vec<i64> = all
                .iter()
                .flat_map(Value::flattened)
                .map(|one| whole(&one))
                .collect::<Option<_>>()?;
            let mut three: [i64; 3] = numbers.try_into().ok()?;
            three.sort_unstable();
            three[1].into()
        }
        _ => return None,
    })),
    legacy_twin!("to_bytes", |arguments| Some(match arguments {
        [number @ (Int(_) | Float(_))] => number.clone(),
        [Str(size)] => to_bytes(size)?.into(),
        _ => return None,
    })),
    Twin {
        name: "is_a",
        signatures: &["($value, Type $type)"],
        run: Pure(|call| {
            Ok(Some(
                call.data_type(1)?.is_instance(call.argument(0)).into(),
            ))
        }),
    },
    Twin {
        name: "type_of",
        signatures: &["($value)"],
        run: Pure(|call| Ok(Some(Type::detailed(call.argument(0)).into()))),
    },
];

/// An integer, or one written in digits.
fn whole(value: &Value) -> Option<i64> {
    match value {
        Str(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => digits.parse().ok(),
        other => other.as_int(),
    }
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|each| each.eq_ignore_ascii_case(word))
}

/// Hands each kind of value to the function that stdlib hands it to.
fn any2bool(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let function = match legacy::argument(call.argument(0)) {
        flag @ Bool(_) => return Ok(Some(flag)),
        Int(_) | Float(_) => "num2bool",
        Str(text) if number::ruby_float(&text).is_some() => "num2bool",
        Str(text) if !text.contains(|letter: char| letter.is_ascii_digit()) => "str2bool",
        Value::Array(_) | Value::Hash(_) => return Ok(Some(true.into())),
        _ => return Ok(None),
    };
    call.compile.call(function, call.arguments, None).map(Some)
}

/// A size such as `1.5 GB`, where each letter stands for a power of 1024.
pub(super) fn to_bytes(size: &str) -> Option<i64> {
    let unit =
        size.trim_start_matches(|letter: char| letter.is_ascii_digit() || ".e+-".contains(letter));
    let letters = unit.trim_start_matches(bunraku_value::text::is_space);
    let power = match letters.chars().next() {
        None | Some('b' | 'B') => 0,
        Some(letter) => "kMGTPE".find(letter)? as i32 + 1,
    };
    if size.contains(".e") {
        return None;
    }
    let number: f64 = size[..size.len() - unit.len()].parse().ok()?;
    number::truncate(number * 1024f64.powi(power))
}
