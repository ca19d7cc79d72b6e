//! The `tidy` type.

use bunraku_base::{Result, bail};
use bunraku_value::Value;
use bunraku_value::number::ruby_integer;

use super::file::{COUNT, is_count};
use crate::description::{Description, namevar, parameter};
use crate::{Accepts, Declaration};

pub const DESCRIPTION: Description = Description {
    name: "tidy",
    summary: "Removes files by age, size or name.",
    isomorphic: false,
    attributes: &[
        namevar("path", "The file or folder to clean."),
        parameter("recurse", "true, or the number of levels to descend.")
            .accepts(Accepts::Tested {
                expectation: "true, false or a depth",
                test: is_depth,
            })
            .aliases(&[("inf", "true")])
            .default("false"),
        parameter(
            "max_files",
            "Fails when more entries than this are found. 0 is no limit.",
        )
        .accepts(COUNT)
        .default("0"),
        parameter("matches", "Shell patterns, one of which a name must match."),
        parameter("backup", "Accepted, and without effect."),
        parameter(
            "age",
            "Removes what is at least this old: a number with s, m, h, d or w.",
        ),
        parameter(
            "size",
            "Removes what is at least this big: a number with b, k, m, g or t.",
        ),
        parameter("type", "Which time counts for age: atime, mtime or ctime.")
            .words(&["atime", "mtime", "ctime"])
            .default("atime"),
        parameter("rmdirs", "Removes folders too, once they are empty.").accepts(Accepts::Boolean),
    ],
    rules: check,
    ..Description::PLAIN
};

const SECONDS: [(char, u64); 5] = [
    ('s', 1),
    ('m', 60),
    ('h', 3600),
    ('d', 86_400),
    ('w', 604_800),
];
const BYTES: [(char, u64); 5] = [
    ('b', 1),
    ('k', 1 << 10),
    ('m', 1 << 20),
    ('g', 1 << 30),
    ('t', 1 << 40),
];

fn is_depth(value: &Value) -> bool {
    is_count(value) || Accepts::TRUE_OR_FALSE.allows(value)
}

/// How many levels are looked at. `None` for all.
pub fn depth(declared: &Declaration) -> Result<Option<usize>> {
    Ok(match declared.text("recurse")?.as_deref() {
        Some("true") => None,
        depth => Some(depth.and_then(|digits| digits.parse().ok()).unwrap_or(0)),
    })
}

/// In seconds.
pub fn age(declared: &Declaration) -> Result<Option<u64>> {
    amount(declared, "age", &SECONDS, 'd')
}

/// In bytes.
pub fn size(declared: &Declaration) -> Result<Option<u64>> {
    amount(declared, "size", &BYTES, 'k')
}

/// Reads an attribute such as `2w` or `10kb`. Only the unit's first letter counts, and as in Puppet
/// only a single digit may go without one.
fn amount(
    declared: &Declaration,
    name: &str,
    units: &[(char, u64)],
    default: char,
) -> Result<Option<u64>> {
    let Some(value) = declared.get(name) else {
        return Ok(None);
    };
    let text = value.as_str().unwrap_or_default();
    let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let digits = &text[..text.len() - unit.len()];
    let letter = match unit.chars().next() {
        Some(letter) => Some(letter.to_ascii_lowercase()),
        None if digits.len() == 1 => Some(default),
        None => None,
    };
    if let Some((_, scale)) = units.iter().find(|(known, _)| Some(*known) == letter)
        && unit
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && let Some(count) = ruby_integer(digits, None)
    {
        return Ok(Some(count.unsigned_abs().saturating_mul(*scale)));
    }
    let letters: Vec<String> = units.iter().map(|(letter, _)| letter.to_string()).collect();
    let expectation = format!(
        "a string such as '30{default}', with one of the units {}",
        letters.join(", ")
    );
    Err(declared.invalid(name, &expectation))
}

fn check(declared: &Declaration) -> Result<()> {
    age(declared)?;
    size(declared)?;
    if declared.has("matches") && depth(declared)? == Some(0) && declared.is_complete() {
        bail!("matches needs recurse, as it is about the names in a folder");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_of_several_digits_needs_its_unit() {
        let seconds = |value: Value| age(&Declaration::new("tidy", "/a").with("age", value)).ok();
        assert_eq!(seconds("2".into()), Some(Some(172_800)));
        assert_eq!(seconds("10Minutes".into()), Some(Some(600)));
        for refused in ["30".into(), "1 d".into(), "d".into(), 1.into()] {
            assert_eq!(seconds(refused), None);
        }
    }
}
