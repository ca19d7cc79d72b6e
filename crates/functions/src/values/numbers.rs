//! Rounding and magnitude.

use bunraku_base::{Regex, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::Evaluating;
use bunraku_compiler::function::{Builtin, Call};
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
        run: Evaluating(|call| {
            // As in Puppet, the sum may be rounded before it is cut.
            whole(call, |number| number + 0.5_f64.copysign(number))
        }),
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

fn abs(call: &mut Call<'_>) -> Flow<Value> {
    let decimal = Regex::new(r"\A-?\d+(\.\d+)?\z")?;
    let read = |text: &str| {
        if !decimal.is_match(text).ok()? {
            return None;
        }
        if text.contains('.') {
            text.parse().map(Value::Float).ok()
        } else {
            number::ruby_big_integer(text, Some(10))
        }
    };
    Ok(number::absolute(&operand(call, read)?).into())
}

/// Rounds a float to an integer.
fn whole(call: &mut Call<'_>, round: fn(f64) -> f64) -> Flow<Value> {
    match operand(call, |text| number::ruby_float(text).map(Value::Float))? {
        Value::Float(number) => number::whole_part(round(number))
            .ok_or_else(|| error!("{} has no nearest integer", Value::Float(number)).into()),
        integer => Ok(integer),
    }
}
