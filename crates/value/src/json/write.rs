//! The bytes of Ruby's `to_json` and `JSON.pretty_generate`.

use std::fmt::Write;

use bunraku_base::{Result, bail, with_stack};

use crate::Value;
use crate::document::{NESTING_LIMIT, too_deep};

pub fn to_string(value: &Value) -> Result<String> {
    let mut out = String::new();
    write_value(&mut out, value)?;
    Ok(out)
}

/// Indented by two spaces, with no line break at the end.
pub fn to_pretty(value: &Value) -> Result<String> {
    let mut out = String::new();
    write::<true>(&mut out, value, 0)?;
    Ok(out)
}

/// Appends compact JSON. As in Ruby, a value or key that JSON lacks is written as its text.
pub fn write_value(out: &mut String, value: &Value) -> Result<()> {
    write::<false>(out, value, 0)
}

/// Finds a control character, a quote or a backslash.
///
/// It tests eight bytes at a time, since most of a catalog's bytes are the contents of files.
fn first_to_escape(bytes: &[u8]) -> Option<usize> {
    // 0x0101…01: multiplying by it copies a byte into all eight.
    const ONES: u64 = u64::MAX / 255;
    // Sets the high bit of the first byte that is below `limit`, and perhaps of later ones.
    let below =
        |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let first_in = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        let found = below(word, 0x20) | equal(word, b'"') | equal(word, b'\\');
        (found != 0).then(|| found.trailing_zeros() as usize / 8)
    };
    let Some(last) = bytes.last_chunk() else {
        return bytes
            .iter()
            .position(|byte| matches!(byte, b'"' | b'\\' | ..0x20));
    };
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        if let Some(at) = first_in(word) {
            return Some(index * 8 + at);
        }
    }
    // The last eight overlap those before them.
    first_in(last).map(|at| bytes.len() - 8 + at)
}

/// Appends a string with its quotes.
pub fn write_str(out: &mut String, text: &str) {
    out.reserve(text.len() + 2);
    out.push('"');
    let mut rest = text;
    while let Some(at) = first_to_escape(rest.as_bytes()) {
        out.push_str(&rest[..at]);
        match rest.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            0x08 => out.push_str("\\b"),
            0x0c => out.push_str("\\f"),
            control => _ = write!(out, "\\u{control:04x}"),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
    out.push('"');
}

fn write<const PRETTY: bool>(out: &mut String, value: &Value, depth: usize) -> Result<()> {
    match value {
        Value::Undef => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Int(number) => _ = write!(out, "{number}"),
        Value::BigInt(number) => _ = write!(out, "{number}"),
        Value::Float(number) if number.is_finite() => _ = write!(out, "{value}"),
        Value::Float(_) => bail!("JSON has no way to write the number {value}"),
        Value::Array(array) => {
            write_collection::<PRETTY, _>(out, ['[', ']'], array.iter(), depth, |out, element| {
                write::<PRETTY>(out, element, depth + 1)
            })?;
        }
        Value::Hash(hash) => {
            let write_entry = |out: &mut String, (key, value)| {
                write_text(out, key)?;
                out.push_str(if PRETTY { ": " } else { ":" });
                write::<PRETTY>(out, value, depth + 1)
            };
            write_collection::<PRETTY, _>(out, ['{', '}'], hash.iter(), depth, write_entry)?;
        }
        other => write_text(out, other)?,
    }
    Ok(())
}

fn write_text(out: &mut String, value: &Value) -> Result<()> {
    match value {
        Value::Str(text) | Value::Symbol(text) => write_str(out, text),
        Value::RawStr(bytes) => match str::from_utf8(bytes) {
            Ok(text) => write_str(out, text),
            Err(_) => bail!("JSON has no way to write a string that is not UTF-8"),
        },
        other => write_str(out, &other.to_s().to_string()),
    }
    Ok(())
}

fn write_collection<const PRETTY: bool, T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl ExactSizeIterator<Item = T>,
    depth: usize,
    write_item: impl Fn(&mut String, T) -> Result<()>,
) -> Result<()> {
    if depth >= NESTING_LIMIT {
        return Err(too_deep());
    }
    let new_line = |out: &mut String, depth| {
        if PRETTY {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth));
        }
    };
    out.push(open);
    // Ruby leaves a blank line in an empty array.
    if items.len() == 0 && PRETTY && open == '[' {
        out.push('\n');
    }
    with_stack(|| -> Result<()> {
        for (index, item) in items.enumerate() {
            if index > 0 {
                out.push(',');
            }
            new_line(out, depth + 1);
            write_item(out, item)?;
        }
        Ok(())
    })?;
    new_line(out, depth);
    out.push(close);
    Ok(())
}
