//! What iteration functions such as `each` and `step` walk over.
//!
//! A range of integers is never made into an array unless that is asked for, so it may be huge.

use bunraku_base::Result;

use crate::types::{Bounds, Tuple};
use crate::{Array, Type, TypeKind, Value};

/// Evenly spaced integers, or the elements of an array at such positions.
#[derive(Clone, Debug)]
pub struct Sequence {
    /// `None` if the positions themselves are the values.
    elements: Option<Array>,
    first: i128,
    /// From one position to the next. Negative after `reverse_each`.
    stride: i128,
    len: u64,
    of_hash: bool,
}

impl Sequence {
    /// `None` if the value is not `Iterable`.
    pub fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Array(array) => Self::of_array(array.clone()),
            Value::Hash(hash) => Self {
                of_hash: true,
                ..Self::of_array(hash.pairs())
            },
            Value::Str(text) => Self::of_array(text.chars().map(bunraku_base::Str::from).collect()),
            Value::RawStr(bytes) => Self::of_array(
                bytes
                    .iter()
                    .map(|byte| Value::from_bytes(vec![*byte]))
                    .collect(),
            ),
            Value::Int(count @ 0..) => Self::range(0, count - 1),
            Value::Opaque(opaque) => Self::of_array(opaque.elements()?),
            Value::Iterator(sequence) => Self::clone(sequence),
            Value::Type(data_type) => match data_type.resolved().kind() {
                TypeKind::Integer(Bounds {
                    min: Some(min),
                    max: Some(max),
                }) => Self::range(*min, *max),
                TypeKind::Enum { values, .. } => Self::of_array(values.iter().collect()),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn of_array(array: Array) -> Self {
        Self {
            len: array.len() as u64,
            elements: Some(array),
            first: 0,
            stride: 1,
            of_hash: false,
        }
    }

    /// From `first` up to and including `last`.
    pub fn range(first: i64, last: i64) -> Self {
        let len = (i128::from(last) - i128::from(first) + 1).clamp(0, u64::MAX.into()) as u64;
        Self {
            elements: None,
            first: first.into(),
            stride: 1,
            len,
            of_hash: false,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the elements are a hash's `[key, value]` pairs.
    pub fn is_of_hash(&self) -> bool {
        self.of_hash
    }

    pub fn reversed(self) -> Self {
        let first = self.first + self.stride * i128::from(self.len.saturating_sub(1));
        Self {
            first,
            stride: -self.stride,
            of_hash: false,
            ..self
        }
    }

    /// Every `step`th element, from the first on.
    pub fn step_by(self, step: u64) -> Self {
        let step = step.clamp(1, self.len.max(1));
        let len = self.len.div_ceil(step);
        let stride = if len > 1 {
            self.stride * i128::from(step)
        } else {
            1
        };
        Self {
            stride,
            len,
            ..self
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Value> {
        (0..self.len).map(|index| {
            let position = self.first + self.stride * i128::from(index);
            match &self.elements {
                Some(array) => array.get(position as usize).cloned().unwrap_or_default(),
                None => Value::Int(position as i64),
            }
        })
    }

    pub fn to_array(&self) -> Result<Array> {
        crate::size::check_length(self.len.try_into().unwrap_or(usize::MAX))?;
        Ok(self.iter().collect())
    }

    pub fn element_type(&self) -> Type {
        match &self.elements {
            Some(array) if self.of_hash => {
                let side = |index: usize| {
                    Type::common_of(array.iter().filter_map(|pair| pair.as_slice().get(index)))
                };
                TypeKind::Tuple(Tuple {
                    types: vec![side(0), side(1)],
                    size: None,
                })
                .into()
            }
            Some(array) => Type::common_of(array.iter()),
            None => {
                let a = self.first as i64;
                let b = self.clone().reversed().first as i64;
                TypeKind::Integer(Bounds::between(a.min(b), a.max(b))).into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_range_stays_lazy() {
        let sequence = Sequence::range(0, i64::MAX).reversed().step_by(10);
        assert_eq!(sequence.iter().nth(1), Some(Value::Int(i64::MAX - 10)));
        assert!(sequence.to_array().unwrap_err().message().contains("limit"));
    }
}
