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

fn needs_escape(byte: &u8) -> bool {
    matches!(byte, b'"' | b'\\' | ..0x20)
}

/// Tests eight bytes at once. It sets the high bit of the first that needs an escape, and perhaps of
/// later ones.
#[inline]
fn escapes_in(word: &[u8; 8]) -> u64 {
    // 0x0101…01: multiplying by it copies a byte into all eight.
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let word = u64::from_le_bytes(*word);
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    (below(word, 0x20) | equal(b'"') | equal(b'\\')) & (ONES << 7)
}

/// The last bytes that are tested together overlap those before them.
#[inline]
fn is_plain(bytes: &[u8]) -> bool {
    if let Some(last) = bytes.last_chunk() {
        let mut words = bytes[..bytes.len() - 1].as_chunks().0.iter();
        return escapes_in(last) == 0 && words.all(|word| escapes_in(word) == 0);
    }
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&[a, b, c, d]), Some(&[e, f, g, h])) => escapes_in(&[a, b, c, d, e, f, g, h]) == 0,
        _ => !bytes.iter().any(needs_escape),
    }
}

/// Finds a control character, a quote or a backslash.
fn first_to_escape(bytes: &[u8]) -> Option<usize> {
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        if let found @ 1.. = escapes_in(word) {
            return Some(index * 8 + found.trailing_zeros() as usize / 8);
        }
    }
    Some(words.len() * 8 + rest.iter().position(needs_escape)?)
}

/// Appends a string with its quotes.
pub fn write_str(out: &mut String, text: &str) {
    out.push('"');
    if is_plain(text.as_bytes()) {
        out.push_str(text);
    } else {
        write_escaped(out, text);
    }
    out.push('"');
}

#[inline(never)]
fn write_escaped(out: &mut String, mut text: &str) {
    while let Some(at) = first_to_escape(text.as_bytes()) {
        out.push_str(&text[..at]);
        match text.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            0x08 => out.push_str("\\b"),
            0x0c => out.push_str("\\f"),
            control => _ = write!(out, "\\u{control:04x}"),
        }
        text = &text[at + 1..];
    }
    out.push_str(text);
}

fn write<const PRETTY: bool>(out: &mut String, value: &Value, depth: usize) -> Result<()> {
    match value {
        Value::Undef => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Int(number) => out.push_str(itoa::Buffer::new().format(*number)),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_is_escaped_at_any_place_in_a_string_of_any_length() {
        let signs = [
            ("\"", "\\\""),
            ("\\", "\\\\"),
            ("\u{1f}", "\\u001f"),
            ("é", "é"),
            (" ", " "),
        ];
        for (sign, escaped) in signs {
            for before in (0..18).map(|length| "#".repeat(length)) {
                for after in (0..18).map(|length| "]".repeat(length)) {
                    let mut out = String::new();
                    write_str(&mut out, &format!("{before}{sign}{after}"));
                    assert_eq!(out, format!("\"{before}{escaped}{after}\""));
                }
            }
        }
    }
}
