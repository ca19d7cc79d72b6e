//! `+ - * / % << >>` and unary minus.

use bunraku_base::{Diagnostic, Result, bail, error};
use num_bigint::BigInt;

use crate::{
    Array, Hash, LooseSet, Timespan, Timestamp, Uri, Value, ValueSet, big_int, number, size,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    ShiftLeft,
    ShiftRight,
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
        }
    }
}

/// Is called with a warning for each string that is used as a number. It can refuse that by
/// returning the warning as an error, which is what the `strict` setting decides.
pub type OnCoercion<'a> = &'a mut dyn FnMut(Diagnostic) -> Result<()>;

/// `left operator right`. It takes `left` so that a collection with no other owner grows in place.
pub fn calculate(
    operator: Arithmetic,
    left: Value,
    right: &Value,
    on_coercion: OnCoercion<'_>,
) -> Result<Value> {
    use Arithmetic::{Add, ShiftLeft, Subtract};
    Ok(match (operator, left, right) {
        (_, Value::Int(a), Value::Int(b)) => Value::Int(integers(operator, a, *b)?),
        (Add, Value::Array(mut array), _) => {
            let more = elements(right);
            size::check_length(array.len() + more.len())?;
            array.make_mut().extend_from_slice(&more);
            size::checked(array.into())?
        }
        (ShiftLeft, Value::Array(mut array), _) => {
            array.make_mut().push(right.clone());
            size::checked(array.into())?
        }
        (Subtract, Value::Array(mut array), _) => {
            let unwanted = elements(right);
            let unwanted = LooseSet::new(&unwanted);
            array
                .make_mut()
                .retain(|element| !unwanted.contains(element));
            array.into()
        }
        (Add, Value::Hash(mut hash), _) => {
            let more = match right {
                Value::Hash(more) => more.clone(),
                Value::Array(array) if is_ragged(array) => {
                    bail!("each pair that is added to a Hash needs two elements")
                }
                Value::Array(array) => hash_from_array(array)?,
                other => bail!(
                    "only a Hash or an Array can be added to a Hash, not {}",
                    other.described()
                ),
            };
            hash.make_mut()
                .extend(more.iter().map(|(key, value)| (key.clone(), value.clone())));
            size::checked(hash.into())?
        }
        (Subtract, Value::Hash(mut hash), _) => {
            let unwanted: ValueSet = match right {
                Value::Hash(unwanted) => unwanted.keys().collect(),
                unwanted => unwanted.as_slice().iter().collect(),
            };
            hash.make_mut().retain(|key, _| !unwanted.contains(key));
            hash.into()
        }
        (Add, Value::Binary(a), Value::Binary(b)) => {
            size::checked(Value::Binary([&a[..], &b[..]].concat().into()))?
        }
        (Add, Value::Uri(base), Value::Uri(relative)) => base.join(relative)?.into(),
        (Add, Value::Uri(base), Value::Str(relative)) => base.join(&Uri::parse(relative)?)?.into(),
        (_, left, _) => {
            let left = numeric(operator.symbol(), &left, on_coercion)?;
            let right = numeric(operator.symbol(), right, on_coercion)?;
            numbers(operator, &left, &right)?
        }
    })
}

pub fn negate(value: &Value, on_coercion: OnCoercion<'_>) -> Result<Value> {
    Ok(match numeric("-", value, on_coercion)? {
        Value::Int(number) => integers(Arithmetic::Subtract, 0, number)?.into(),
        Value::BigInt(number) => (-&*number).into(),
        Value::Float(number) => Value::Float(-number),
        Value::Timespan(span) => Timespan::from_nanos(-span.nanos())?.into(),
        other => bail!("{} has no negative", other.described()),
    })
}

/// What `+` adds to an array, and `-` takes from it.
fn elements(value: &Value) -> Array {
    match value {
        Value::Array(array) => array.clone(),
        Value::Hash(hash) => hash.pairs(),
        other => vec![other.clone()].into(),
    }
}

/// Whether all are arrays, of which the first is a pair and some other is not.
fn is_ragged(pairs: &[Value]) -> bool {
    let lengths: Option<Vec<usize>> = pairs
        .iter()
        .map(|pair| pair.as_array().map(|pair| pair.len()))
        .collect();
    lengths.is_some_and(|lengths| {
        lengths.first() == Some(&2) && lengths.iter().any(|length| *length != 2)
    })
}

/// From `[[key, value], …]` or `[key, value, …]`.
pub fn hash_from_array(array: &[Value]) -> Result<Hash> {
    let pair = |pair: &[Value]| {
        <&[Value; 2]>::try_from(pair)
            .ok()
            .cloned()
            .map(|[key, value]| (key, value))
    };
    let nested: Option<Hash> = array
        .iter()
        .map(|element| pair(element.as_array()?))
        .collect();
    nested
        .or_else(|| array.chunks(2).map(pair).collect())
        .ok_or_else(|| {
            error!(
                "an array of {} elements can't be paired into keys and values",
                array.len()
            )
        })
}

/// An operand as a number or a time. A string that spells a number is converted.
fn numeric(symbol: &str, value: &Value, on_coercion: OnCoercion<'_>) -> Result<Value> {
    if matches!(
        value,
        Value::Int(_)
            | Value::BigInt(_)
            | Value::Float(_)
            | Value::Timespan(_)
            | Value::Timestamp(_)
    ) {
        return Ok(value.clone());
    }
    let Some(number) = value.as_str().and_then(number::parse) else {
        let error = error!("'{symbol}' needs a number here, not {}", value.described());
        return Err(if symbol == "+" && value.is_string() {
            error.hint("join text with \"${a}${b}\"")
        } else {
            error
        });
    };
    on_coercion(
        error!("the string {} is used as the number {number}", value.code())
            .hint("convert it with Numeric()"),
    )?;
    Ok(number)
}

fn integers(operator: Arithmetic, a: i64, b: i64) -> Result<i64> {
    let x = i128::from(a);
    let y = i128::from(b);
    let shift = |by: i128| {
        if by < 0 {
            x >> (-by).min(127)
        } else {
            x.saturating_mul(1 << by.min(64))
        }
    };
    let result = match operator {
        Arithmetic::Add => x + y,
        Arithmetic::Subtract => x - y,
        Arithmetic::Multiply => x * y,
        Arithmetic::Divide | Arithmetic::Modulo if b == 0 => {
            bail!("division by zero: {a} {} 0", operator.symbol())
        }
        Arithmetic::Divide => floor_divide(x, y),
        Arithmetic::Modulo => x - y * floor_divide(x, y),
        Arithmetic::ShiftLeft => shift(y),
        Arithmetic::ShiftRight => shift(-y),
    };
    i64::try_from(result).map_err(|_| {
        error!(
            "{a} {} {b} does not fit in an Integer of 64 bits",
            operator.symbol()
        )
    })
}

/// As in Puppet, an operand may be past 64 bits, and the result may not.
fn large_integers(operator: Arithmetic, a: &BigInt, b: &BigInt) -> Result<i64> {
    let symbol = operator.symbol();
    let result = match operator {
        Arithmetic::Add => Some(a + b),
        Arithmetic::Subtract => Some(a - b),
        Arithmetic::Multiply => Some(a * b),
        Arithmetic::Divide | Arithmetic::Modulo if *b == BigInt::ZERO => {
            bail!("division by zero: {a} {symbol} 0")
        }
        Arithmetic::Divide => Some(big_int::floor_divide(a, b)),
        Arithmetic::Modulo => Some(a - b * big_int::floor_divide(a, b)),
        Arithmetic::ShiftLeft => u32::try_from(-b).ok().map(|by| a >> by),
        Arithmetic::ShiftRight => u32::try_from(b).ok().map(|by| a >> by),
    };
    result
        .and_then(|result| i64::try_from(result).ok())
        .ok_or_else(|| error!("{a} {symbol} {b} does not fit in an Integer of 64 bits"))
}

/// Ruby's integer division, which rounds down where Rust's rounds toward zero.
fn floor_divide(a: i128, b: i128) -> i128 {
    if b < 0 {
        (-a).div_euclid(-b)
    } else {
        a.div_euclid(b)
    }
}

fn numbers(operator: Arithmetic, left: &Value, right: &Value) -> Result<Value> {
    let unfit = || {
        error!(
            "'{}' can't be used on {} and {}",
            operator.symbol(),
            left.described(),
            right.described()
        )
    };
    let result = match (operator, left, right, left.as_f64().zip(right.as_f64())) {
        (_, Value::Int(a), Value::Int(b), _) => return integers(operator, *a, *b).map(Value::Int),
        _ if let Some((a, b)) = left.as_big_int().zip(right.as_big_int()) => {
            return large_integers(operator, &a, &b).map(Value::Int);
        }
        (Arithmetic::ShiftLeft | Arithmetic::ShiftRight, Value::Int(a), Value::Float(b), _) => {
            return integers(operator, *a, *b as i64).map(Value::Int);
        }
        (.., None) => return times(operator, left, right).ok_or_else(unfit)?,
        (Arithmetic::Add, .., Some((a, b))) => a + b,
        (Arithmetic::Subtract, .., Some((a, b))) => a - b,
        (Arithmetic::Multiply, .., Some((a, b))) => a * b,
        (Arithmetic::Divide, .., Some((a, b))) => a / b,
        _ => return Err(unfit()),
    };
    if result.is_infinite() {
        bail!("{left} {} {right} is infinite", operator.symbol());
    }
    Ok(Value::Float(result))
}

/// `None` if the operator does not fit the operands.
fn times(operator: Arithmetic, left: &Value, right: &Value) -> Option<Result<Value>> {
    use Arithmetic::{Add, Divide, Modulo, Multiply, Subtract};
    use Value::{Float, Int};
    let span = |nanos: i128| Timespan::from_nanos(nanos).map(Value::from);
    let stamp = |nanos: i128| Timestamp::from_nanos(nanos).map(Value::from);
    let length = |value: &Value| Timespan::from_value(value).map(Timespan::nanos);
    Some(match (operator, left, right) {
        (Add, Int(_) | Float(_) | Value::Timespan(_), Value::Timestamp(_))
        | (Multiply, Int(_) | Float(_), Value::Timespan(_)) => times(operator, right, left)?,
        (Subtract, Value::Timestamp(a), Value::Timestamp(b)) => span(a.nanos() - b.nanos()),
        (Add, Value::Timestamp(a), _) => stamp(a.nanos() + length(right)?),
        (Subtract, Value::Timestamp(a), _) => stamp(a.nanos() - length(right)?),
        (Add, ..) => span(length(left)? + length(right)?),
        (Subtract, ..) => span(length(left)? - length(right)?),
        (Multiply, Value::Timespan(a), Int(b)) => span(a.nanos().saturating_mul((*b).into())),
        (Multiply, Value::Timespan(a), Float(b)) => span((a.nanos() as f64 * b) as i128),
        (Divide | Modulo, Value::Timespan(_), _) if length(right)? == 0 => {
            Err(error!("division by zero"))
        }
        (Divide, Value::Timespan(a), Value::Timespan(b)) => {
            Ok(Float(a.nanos() as f64 / b.nanos() as f64))
        }
        (Divide, Value::Timespan(a), Int(b)) => span(floor_divide(a.nanos(), (*b).into())),
        (Divide, Value::Timespan(a), Float(b)) => span((a.nanos() as f64 / b).floor() as i128),
        (Modulo, Value::Timespan(a), Int(b)) => integers(Modulo, a.whole_seconds(), *b).map(Int),
        _ => return None,
    })
}
