//! `versioncmp`.

use std::cmp::Ordering;

use bunraku_compiler::function::Body::Pure;
use bunraku_compiler::function::Builtin;
use bunraku_value::Value;

pub const FUNCTIONS: &[Builtin] = &[Builtin {
    name: "versioncmp",
    signatures: &["(String $a, String $b, Boolean $ignore_trailing_zeroes = false)"],
    doc: "Compares two version strings part by part, with runs of digits as numbers. Gives -1, 0 \
          or 1.",
    run: Pure(|call| {
        let prepare = if call.argument(2).is_truthy() {
            without_trailing_zeroes
        } else {
            str::to_string
        };
        Ok(Value::Int(
            compare_versions(&prepare(call.str(0)?), &prepare(call.str(1)?)) as i64,
        ))
    }),
}];

fn without_trailing_zeroes(version: &str) -> String {
    let version = version.trim_end_matches('-');
    let (numbers, rest) = version.split_at(version.find('-').unwrap_or(version.len()));
    [numbers.trim_end_matches(['.', '0']), rest].concat()
}

/// Dashes, dots, runs of digits and runs of anything else.
fn parts(version: &str) -> impl Iterator<Item = &[u8]> {
    version.as_bytes().chunk_by(|a, b| {
        a.is_ascii_digit() == b.is_ascii_digit() && !b"-.".contains(a) && !b"-.".contains(b)
    })
}

pub(crate) fn compare_versions(left: &str, right: &str) -> Ordering {
    let Some((a, b)) = parts(left).zip(parts(right)).find(|(a, b)| a != b) else {
        return left.cmp(right);
    };
    let rank = |part: &[u8]| b"-.".iter().position(|mark| part == [*mark]).unwrap_or(2);
    let is_number = |part: &[u8]| matches!(part, [b'1'..=b'9', ..]);
    let upper = |part| String::from_utf8_lossy(part).to_uppercase();
    let by_size = if is_number(a) && is_number(b) {
        a.len().cmp(&b.len())
    } else {
        Ordering::Equal
    };
    // A dash comes before a dot, and both before anything else.
    rank(a)
        .cmp(&rank(b))
        .then(by_size)
        .then_with(|| upper(a).cmp(&upper(b)))
}
