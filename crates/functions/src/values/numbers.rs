//! Rounding and magnitude.

use bunraku_base::{Regex, error};
use bunraku_compiler::function::Body::Evaluating;
use bunraku_compiler::function::{Builtin, Call};
use bunraku_compiler::{Flow, Unwind};
use bunraku_value::{Value, number};

const NUMBER_OR_TEXT: &[&str] = &["(Numeric $number)", "(String $number)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "abs",
        signatures: NUMBER_OR_TEXT,
        doc: "The number without its sign.",
        run: Evaluating(abs),
    },
    Builtin {
        name: "ceiling",
        signatures: NUMBER_OR_TEXT,
        doc: "The least integer that is not below the number.",
        run: Evaluating(|call| whole(call, f64::ceil)),
    },
    Builtin {
        name: "floor",
        signatures: NUMBER_OR_TEXT,
        doc: "The greatest integer that is not above the number.",
        run: Evaluating(|call| whole(call, f64::floor)),
    },
    Builtin {
        name: "round",
        signatures: &["(Numeric $number)"],
        doc: "The nearest integer. A half is rounded away from zero.",
        run: Evaluating(|call| whole(call, f64::round)),
    },
];

/// The argument as a number. `read` makes one of a string.
fn operand(call: &mut Call<'_>, read: impl FnOnce(&str) -> Option<Value>) -> Flow<Value> {
    let Value::Str(text) = call.argument(0) else {
        return Ok(call.argument(0).clone());
    };
    call.warn_once(
        "passing a String where a number is meant is deprecated: convert it with Numeric()",
    );
    read(text).ok_or_else(|| error!("'{text}' is not a number").into())
}

fn too_large(number: &Value) -> Unwind {
    error!("the result for {number} does not fit in an Integer of 64 bits").into()
}

fn abs(call: &mut Call<'_>) -> Flow<Value> {
    let decimal = Regex::new(r"\A-?\d+(\.\d+)?\z")?;
    let read = |text: &str| {
        if !decimal.is_match(text).ok()? {
            return None;
        }
        if text.contains('.') {
            text.parse().map(Value::Float).ok()
        } else {
            text.parse().map(Value::Int).ok()
        }
    };
    match operand(call, read)? {
        Value::Int(number) => number
            .checked_abs()
            .map(Value::Int)
            .ok_or_else(|| too_large(&number.into())),
        other => Ok(other.as_f64().map(f64::abs).into()),
    }
}

/// Rounds a float to an integer.
fn whole(call: &mut Call<'_>, round: fn(f64) -> f64) -> Flow<Value> {
    match operand(call, |text| number::ruby_float(text).map(Value::Float))? {
        Value::Float(number) => number::truncate(round(number))
            .map(Value::Int)
            .ok_or_else(|| too_large(&number.into())),
        integer => Ok(integer),
    }
}
