//! Integers past 64 bits.
//!
//! No manifest can write or compute one. But Puppet takes them from facts, data and plugins, such as
//! the size of a mounted bucket, and then compares, divides and prints them.

use std::cmp::Ordering;
use std::sync::Arc;

use num_bigint::{BigInt, Sign};

use crate::Value;

/// Reading and printing take a time that grows with the square of this.
pub(crate) const DIGIT_LIMIT: usize = 10_000;

impl From<BigInt> for Value {
    fn from(number: BigInt) -> Self {
        match i64::try_from(&number) {
            Ok(small) => Self::Int(small),
            Err(_) => Self::BigInt(Arc::new(number)),
        }
    }
}

impl Value {
    /// An `Integer` of any size.
    pub fn integer(number: i128) -> Self {
        BigInt::from(number).into()
    }

    /// An `Integer` from its sign and its bytes, the lowest first. `None` past the limit.
    pub fn integer_of_bytes(is_negative: bool, bytes: &[u8]) -> Option<Self> {
        let sign = if is_negative { Sign::Minus } else { Sign::Plus };
        (bytes.len() <= DIGIT_LIMIT).then(|| BigInt::from_bytes_le(sign, bytes).into())
    }

    pub(crate) fn as_big_int(&self) -> Option<BigInt> {
        match self {
            Self::Int(number) => Some((*number).into()),
            Self::BigInt(number) => Some(BigInt::clone(number)),
            _ => None,
        }
    }
}

/// Digits, with a sign or without. `None` if they are none, or past the limit.
pub(crate) fn parse(digits: &str, radix: u32) -> Option<Value> {
    if let Ok(small) = i64::from_str_radix(digits, radix) {
        return Some(Value::Int(small));
    }
    if digits.len() > DIGIT_LIMIT || digits.contains('_') {
        return None;
    }
    BigInt::parse_bytes(digits.as_bytes(), radix).map(Value::from)
}

/// The nearest float.
pub(crate) fn to_float(number: &BigInt) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}

/// The whole part of a finite float.
pub(crate) fn truncate(number: f64) -> Option<BigInt> {
    format!("{:.0}", number.trunc()).parse().ok()
}

/// The order of a large integer and any number.
pub(crate) fn compare(large: &BigInt, other: &Value) -> Option<Ordering> {
    match other {
        Value::Float(other) if !other.is_finite() => 0.0.partial_cmp(other),
        // A float that comes near it has no fraction.
        Value::Float(other) => Some(large.cmp(&truncate(*other)?)),
        _ => Some(large.cmp(&other.as_big_int()?)),
    }
}

/// Ruby's division, which rounds down. The divisor is not zero.
pub(crate) fn floor_divide(dividend: &BigInt, divisor: &BigInt) -> BigInt {
    let is_inexact = (dividend % divisor).sign() != Sign::NoSign;
    dividend / divisor - i32::from(is_inexact && dividend.sign() != divisor.sign())
}
