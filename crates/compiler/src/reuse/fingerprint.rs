//! Digests that tell values apart wherever a plugin could, and copies that share nothing with their
//! original.

use std::cell::RefCell;

use bunraku_base::{Map, with_stack};
use bunraku_value::{Hash, Value};
use sha2::{Digest, Sha256};

pub(super) type Fingerprint = [u8; 32];

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// An array or hash that stands twice is not the same as two equal ones: YAML's anchors show
    /// it.
    seen: Map<usize, usize>,
    /// How many values it has written.
    count: usize,
}

/// The digest of `values`, and roughly the bytes that they take. Nothing unless they are plain
/// data.
pub(super) fn fingerprint(values: &[Value]) -> Option<(Fingerprint, usize)> {
    let mut writer = Writer {
        bytes: Vec::with_capacity(512),
        ..Writer::default()
    };
    writer.values(values)?;
    Some((
        Sha256::digest(&writer.bytes).into(),
        writer.bytes.len() + writer.count * 2 * size_of::<Value>(),
    ))
}

/// The key of the step that follows `earlier`.
pub(super) fn joined(earlier: &Fingerprint, more: &[u8]) -> Fingerprint {
    Sha256::new()
        .chain_update(earlier)
        .chain_update(more)
        .finalize()
        .into()
}

impl Writer {
    /// A small number takes one byte, and the high bit of `kind` marks one that takes eight.
    fn number(&mut self, kind: u8, number: u64) {
        match u8::try_from(number) {
            Ok(small) => self.bytes.extend([kind, small]),
            Err(_) => self
                .bytes
                .extend([kind | 0x80].into_iter().chain(number.to_le_bytes())),
        }
        self.count += 1;
    }

    fn bytes(&mut self, kind: u8, bytes: &[u8]) {
        self.number(kind, bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    fn values<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Option<()> {
        for value in values {
            self.value(value)?;
        }
        Some(())
    }

    fn value(&mut self, value: &Value) -> Option<()> {
        if let Some(identity) = value.identity() {
            if let Some(&place) = self.seen.get(&identity) {
                self.number(b'*', place as u64);
                return Some(());
            }
            self.seen.insert(identity, self.seen.len());
        }
        match value {
            Value::Undef => self.number(b'u', 0),
            Value::Default => self.number(b'd', 0),
            Value::Bool(flag) => self.number(b'b', u64::from(*flag)),
            Value::Int(number) => self.number(b'i', number.cast_unsigned()),
            Value::Float(number) => self.number(b'f', number.to_bits()),

            Value::Str(text) => self.bytes(b's', text.as_bytes()),
            Value::Symbol(name) => self.bytes(b':', name.as_bytes()),
            Value::RawStr(bytes) => self.bytes(b'r', bytes),
            Value::Binary(bytes) => self.bytes(b'y', bytes),
            Value::Regexp(regex) => self.bytes(
                b'/',
                format!("{:?}{}", regex.flags(), regex.source()).as_bytes(),
            ),
            Value::Sensitive(hidden) => {
                self.number(b'!', 0);
                self.value(hidden)?;
            }
            Value::Array(array) => {
                self.number(b'[', array.len() as u64);
                with_stack(|| self.values(array.iter()))?;
            }
            Value::Hash(hash) => {
                self.number(b'{', hash.len() as u64);
                with_stack(|| self.values(hash.iter().flat_map(|(key, value)| [key, value])))?;
            }
            _ => return None,
        }
        Some(())
    }
}

/// With new arrays and hashes, as a call that really runs gives.
pub(crate) fn fresh_copy(value: &Value) -> Value {
    copy(value, &mut Map::default())
}

/// The same, but what a call passes on of its `arguments` stays the caller's own.
pub(crate) fn fresh_copy_but(value: &Value, arguments: &[Value]) -> Value {
    let own = RefCell::new(Map::default());
    let note = |part: &Value| {
        let entry = part.identity().map(|identity| (identity, part.clone()));
        own.borrow_mut().extend(entry);
        false
    };
    if value.identity().is_some() {
        arguments.iter().any(|argument| argument.any_part(&note));
    }
    copy(value, &mut own.into_inner())
}

/// `made` holds the copies so far, so that a part which stands twice is still one.
fn copy(value: &Value, made: &mut Map<usize, Value>) -> Value {
    let Some(original) = value.identity() else {
        return value.clone();
    };
    if let Some(known) = made.get(&original) {
        return known.clone();
    }
    let new: Value = with_stack(|| match value {
        Value::Hash(hash) => {
            let mut entries = hash.clone().into_map();
            for part in entries
                .values_mut()
                .filter(|part| part.identity().is_some())
            {
                *part = copy(part, made);
            }
            Hash::from(entries).into()
        }
        array => array
            .as_slice()
            .iter()
            .map(|element| copy(element, made))
            .collect(),
    });
    made.insert(original, new.clone());
    new
}

#[cfg(test)]
mod tests {
    use bunraku_value::hash;

    use super::*;

    #[test]
    fn values_that_a_plugin_can_tell_apart_differ() {
        let list = || Value::from_iter([1]);
        let shared = list();
        let values: [Value; 10] = [
            1.into(),
            1.0.into(),
            "1".into(),
            Value::sensitive("1".into()),
            hash! { "a" => 1, "b" => 2 }.into(),
            hash! { "b" => 2, "a" => 1 }.into(),
            Value::from_iter(["ab", "c"]),
            Value::from_iter(["a", "bc"]),
            vec![list(), list()].into(),
            vec![shared.clone(), shared].into(),
        ];
        let print = |value: &Value| fingerprint(std::slice::from_ref(value)).unwrap().0;
        assert_eq!(
            values
                .iter()
                .map(print)
                .collect::<bunraku_base::Set<_>>()
                .len(),
            values.len()
        );
        for value in &values {
            let copy = fresh_copy(value);
            assert_eq!(print(&copy), print(value));
            assert!(value.identity().is_none() || value.identity() != copy.identity());
        }
    }
}
