//! Methods of integers and floats.

use bunraku_value::Value::{self, Float, Int};
use bunraku_value::number::truncate;
use bunraku_value::ops::{self, Arithmetic};

use super::{Answer, Message};

pub(super) const NAMES: &str = "to_i to_f round ceil floor truncate abs zero? positive? negative? \
                                even? odd? succ pred chr between?";

pub(super) fn method(number: &Value, message: Message<'_>) -> Answer {
    use Arithmetic::{Add, Divide, Modulo, Multiply, ShiftLeft, ShiftRight, Subtract};
    let float = number.as_f64().unwrap_or_default();
    let operator = [
        Add, Subtract, Multiply, Divide, Modulo, ShiftLeft, ShiftRight,
    ]
    .into_iter()
    .find(|one| one.symbol() == message.name);
    if let Some(operator) = operator
        && let [other @ (Int(_) | Float(_))] = message.arguments
    {
        return Ok(Some(ops::calculate(
            operator,
            number.clone(),
            other,
            &mut Err,
        )?));
    }
    Ok(match (message.name, number, message.arguments) {
        ("-@", _, []) => Some(ops::negate(number, &mut Err)?),
        ("**", Int(base), [Int(power)]) => u32::try_from(*power)
            .ok()
            .and_then(|power| base.checked_pow(power))
            .map(Int),
        ("**", _, [power]) if float > 0.0 => power.as_f64().map(|power| float.powf(power).into()),
        ("&", Int(a), [Int(b)]) => Some(Int(a & b)),
        ("|", Int(a), [Int(b)]) => Some(Int(a | b)),
        ("to_i" | "round" | "ceil" | "floor" | "truncate", Int(_), [])
        | ("round", Int(_), [Int(0..)]) => Some(number.clone()),
        ("to_i" | "truncate", _, []) => truncate(float).map(Int),
        ("round", _, [] | [Int(0)]) => truncate(float.round()).map(Int),
        ("round", _, [Int(digits @ 1..=6)]) if float.abs() < 1e7 => {
            Some(round(float, *digits as i32).into())
        }
        ("ceil", _, []) => truncate(float.ceil()).map(Int),
        ("floor", _, []) => truncate(float.floor()).map(Int),
        ("to_f", _, []) => Some(float.into()),
        ("abs", Int(whole), []) => whole.checked_abs().map(Int),
        ("abs", _, []) => Some(float.abs().into()),
        ("zero?", _, []) => Some((float == 0.0).into()),
        ("positive?", _, []) => Some((float > 0.0).into()),
        ("negative?", _, []) => Some((float < 0.0).into()),
        ("even?", Int(whole), []) => Some((whole % 2 == 0).into()),
        ("odd?", Int(whole), []) => Some((whole % 2 != 0).into()),
        ("succ", Int(whole), []) => whole.checked_add(1).map(Int),
        ("pred", Int(whole), []) => whole.checked_sub(1).map(Int),
        ("chr", Int(code @ 32..127), []) => Some(char::from(*code as u8).to_string().into()),
        ("between?", Int(whole), [Int(low), Int(high)]) => {
            Some((low..=high).contains(&whole).into())
        }
        ("to_s", Int(whole @ 0..), [Int(2)]) => Some(format!("{whole:b}").into()),
        ("to_s", Int(whole @ 0..), [Int(8)]) => Some(format!("{whole:o}").into()),
        ("to_s", Int(whole @ 0..), [Int(16)]) => Some(format!("{whole:x}").into()),
        _ => None,
    })
}

/// Half away from zero, where a number that prints as a half counts as one.
fn round(number: f64, digits: i32) -> f64 {
    let scale = 10f64.powi(digits);
    let magnitude = number.abs();
    // Ruby takes a short way for what is far too small, and loses the sign on it.
    let binary_exponent = (number.to_bits() >> 52 & 0x7ff) as i32 - 1022;
    if number != 0.0 && digits < -(binary_exponent / 4) {
        return 0.0;
    }
    let nearest = (magnitude * scale).round();
    let is_half_below = (nearest + 0.5) / scale <= magnitude;
    let rounded = if is_half_below {
        nearest + 1.0
    } else {
        nearest
    };
    (rounded / scale).copysign(number)
}
