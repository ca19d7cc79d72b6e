//! Methods of Ruby's `String`, `Array` and `File`.
//!
//! Puppet's functions are defined by these methods, and ERB templates call them directly, so both
//! share what is here.

use std::cmp::Ordering;

use bunraku_base::{Captures, Regex, Result, bail, error, with_stack};

use crate::Value;
use crate::ops::ruby_compare;
use crate::text::is_space;

/// `Array#join`, in bytes, since a string need not be UTF-8.
pub fn join(elements: &[Value], separator: &str) -> Value {
    fn append(out: &mut Vec<u8>, elements: &[Value], separator: &str) {
        for (index, element) in elements.iter().enumerate() {
            if index > 0 {
                out.extend_from_slice(separator.as_bytes());
            }
            match element {
                Value::Str(text) => out.extend_from_slice(text.as_bytes()),
                Value::RawStr(bytes) => out.extend_from_slice(bytes),
                Value::Array(inner) => with_stack(|| append(out, inner, separator)),
                other => out.extend_from_slice(other.to_s().to_string().as_bytes()),
            }
        }
    }
    let mut out = Vec::new();
    append(&mut out, elements, separator);
    Value::from_bytes(out)
}

/// `<=>`, for which values without an order are an error.
pub fn order(left: &Value, right: &Value) -> Result<Ordering> {
    ruby_compare(left, right).ok_or_else(|| {
        error!(
            "{} and {} can't be put in order",
            left.described(),
            right.described()
        )
    })
}

/// A stable merge sort. Unlike the standard library's, it copes with a comparison that fails or
/// contradicts itself, as one that a user wrote may.
pub fn sort<T: Clone, E>(
    items: &[T],
    compare: &mut impl FnMut(&T, &T) -> Result<Ordering, E>,
) -> Result<Vec<T>, E> {
    if items.len() < 2 {
        return Ok(items.to_vec());
    }
    let (left, right) = items.split_at(items.len() / 2);
    let mut left = sort(left, compare)?.into_iter().peekable();
    let mut right = sort(right, compare)?.into_iter().peekable();
    let mut merged = Vec::with_capacity(items.len());
    while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
        let smaller = if compare(a, b)?.is_le() {
            left.next()
        } else {
            right.next()
        };
        merged.extend(smaller);
    }
    merged.extend(left.chain(right));
    Ok(merged)
}

pub fn chomp(text: &str) -> &str {
    text.strip_suffix("\r\n")
        .or_else(|| text.strip_suffix(['\n', '\r']))
        .unwrap_or(text)
}

pub fn chop(text: &str) -> &str {
    text.strip_suffix("\r\n")
        .or_else(|| text.strip_suffix(|_| true))
        .unwrap_or(text)
}

pub fn swapcase(text: &str) -> String {
    let swap = |one: char| match one {
        // A capital and a small letter in one.
        'ǅ' => "dŽ".into(),
        'ǈ' => "lJ".into(),
        'ǋ' => "nJ".into(),
        'ǲ' => "dZ".into(),
        _ if one.is_uppercase() => one.to_lowercase().to_string(),
        _ => one.to_uppercase().to_string(),
    };
    text.chars().map(swap).collect()
}

/// What [`split`] cuts at.
#[derive(Clone, Copy)]
pub enum Separator<'a> {
    /// Runs of white space, with none at the start.
    Blanks,
    Text(&'a str),
    Pattern(&'a Regex),
}

/// `String#split`. A positive `limit` is the most fields, and 0 drops the empty ones at the end.
pub fn split<'t>(text: &'t str, separator: Separator<'_>, limit: i64) -> Result<Vec<&'t str>> {
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let is_blank = |letter: char| is_space(letter) || letter == '\0';
    let mut fields = Vec::new();
    let mut pieces = 1;
    let mut start = match separator {
        Separator::Blanks if limit != 1 => text.len() - text.trim_start_matches(is_blank).len(),
        _ => 0,
    };
    while start < text.len() && pieces != limit {
        let rest = &text[start..];
        let step = rest.chars().next().map_or(1, char::len_utf8);
        // The next separator's place, and the pattern's groups, which become fields too.
        let (gap, groups) = match separator {
            Separator::Blanks => {
                let gap = |at: usize| {
                    start + at..text.len() - rest[at..].trim_start_matches(is_blank).len()
                };
                (rest.find(is_blank).map(gap), None)
            }
            Separator::Text("") => (Some(start + step..start + step), None),
            Separator::Text(mark) => {
                let gap = |at: usize| start + at..start + at + mark.len();
                (rest.find(mark).map(gap), None)
            }
            Separator::Pattern(regex) => {
                let found = match regex.captures_at(text, start)? {
                    Some(found) if found.whole() == (start..start) => {
                        regex.captures_at(text, start + step)?
                    }
                    found => found,
                };
                (found.as_ref().map(Captures::whole), found)
            }
        };
        let Some(gap) = gap.filter(|gap| gap.start >= start && gap.end > start) else {
            break;
        };
        fields.push(&text[start..gap.start]);
        if let Some(found) = groups {
            fields.extend(found.groups(text).skip(1).flatten());
        }
        start = gap.end;
        pieces += 1;
    }
    fields.push(&text[start..]);
    if limit == 0 {
        while fields.last().is_some_and(|last| last.is_empty()) {
            fields.pop();
        }
    }
    Ok(fields)
}

/// `String#sub`, or `gsub` for `all`.
pub fn substitute<E: From<bunraku_base::Diagnostic>>(
    text: &str,
    regex: &Regex,
    all: bool,
    mut replacement: impl FnMut(&Captures) -> Result<String, E>,
) -> Result<String, E> {
    let matches = if all {
        regex.all_captures(text)?
    } else {
        regex.captures(text)?.into_iter().collect()
    };
    let mut out = String::with_capacity(text.len());
    let mut done = 0;
    for found in &matches {
        out.push_str(text.get(done..found.whole().start).unwrap_or(""));
        out.push_str(&replacement(found)?);
        crate::size::check_text(out.len())?;
        done = found.whole().end;
    }
    Ok(out + &text[done..])
}

/// Fills in a replacement's `\1`, `\k<name>` and the like.
pub fn expand(replacement: &str, text: &str, regex: &Regex, found: &Captures) -> Result<String> {
    let mut out = String::new();
    let mut rest = replacement;
    while let Some((plain, after)) = rest.split_once('\\') {
        out.push_str(plain);
        let mut letters = after.chars();
        let letter = letters.next();
        rest = letters.as_str();
        let group = |number: usize| found.get(text, number);
        out.push_str(match letter {
            Some('0' | '&') => group(0).unwrap_or(""),
            // In a pattern with named groups, Ruby gives the groups no numbers.
            Some(digit @ '1'..='9') => match group(digit as usize - '0' as usize) {
                Some(part) if regex.group_names().is_empty() => part,
                _ => "",
            },
            Some('`') => &text[..found.whole().start],
            Some('\'') => &text[found.whole().end..],
            Some('+') => found.groups(text).skip(1).flatten().last().unwrap_or(""),
            Some('k') if let Some(reference) = rest.strip_prefix('<') => {
                let Some((name, after_name)) = reference.split_once('>') else {
                    bail!("'\\k<' in the replacement is not closed");
                };
                rest = after_name;
                let mut names = regex.group_names().into_iter();
                let Some((_, numbers)) = names.find(|(known, _)| known == name) else {
                    bail!("{regex:?} has no group named '{name}'");
                };
                numbers.into_iter().rev().find_map(group).unwrap_or("")
            }
            Some('\\') | None => "\\",
            Some(_) => {
                rest = after;
                "\\"
            }
        });
    }
    Ok(out + rest)
}

/// `Shellwords.escape`.
pub fn shell_escape(word: &str) -> String {
    let escape = |letter: char| match letter {
        '\n' => "'\n'".into(),
        _ if letter.is_ascii_alphanumeric() || "_-.,:+/@".contains(letter) => letter.to_string(),
        _ => format!("\\{letter}"),
    };
    if word.is_empty() {
        "''".into()
    } else {
        word.chars().map(escape).collect()
    }
}

/// `ERB::Util.url_encode`.
pub fn url_encode(text: &str) -> String {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.~".contains(&byte);
    text.bytes()
        .map(|byte| {
            if is_safe(byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}

/// Ruby's methods for paths refuse such an argument.
pub fn has_null_byte(path: &Value) -> bool {
    path.any_part(&|part| part.as_str().is_some_and(|text| text.contains('\0')))
}

/// `File.basename`.
pub fn basename<'p>(path: &'p str, suffix: &str) -> &'p str {
    let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or("");
    let stem = if suffix == ".*" {
        name.strip_suffix(extname(name))
    } else {
        name.strip_suffix(suffix)
    };
    if name.is_empty() {
        &path[..path.len().min(1)]
    } else {
        stem.filter(|stem| !stem.is_empty()).unwrap_or(name)
    }
}

/// `File.extname`.
pub fn extname(path: &str) -> &str {
    let name = basename(path, "").trim_start_matches('.');
    name.rfind('.').map_or("", |dot| &name[dot..])
}

/// `File.dirname`.
pub fn dirname(path: &str) -> &str {
    // Of several slashes at the start, one is kept.
    let slashes = path.len() - path.trim_start_matches('/').len();
    let path = &path[slashes.saturating_sub(1)..];
    let parts = path.trim_end_matches('/').rsplit_once('/');
    match parts.map(|(folder, _)| folder.trim_end_matches('/')) {
        Some("") | None if path.starts_with('/') => "/",
        folder => folder.unwrap_or("."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_follows_ruby() {
        let by = |pattern: &str, text: &str, limit| {
            split(
                text,
                Separator::Pattern(&Regex::new(pattern).unwrap()),
                limit,
            )
            .unwrap()
            .join("|")
        };
        assert_eq!(
            [
                by(",", ",a,,b,,", 0),
                by(",", "a,b,", -1),
                by(",", "a,b,c", 2)
            ],
            ["|a||b", "a|b|", "a|b,c"]
        );
        assert_eq!(
            [
                by("", "añb", 0),
                by("(=)", "k=v", 0),
                by("(?=[A-Z])", "aBcD", 0)
            ],
            ["a|ñ|b", "k|=|v", "a|Bc|D"]
        );
        assert_eq!(
            split(" a  b c ", Separator::Blanks, 2).unwrap(),
            ["a", "b c "]
        );
    }

    #[test]
    fn paths_come_apart_as_in_ruby() {
        assert_eq!(
            ["/", "/a", "a", "//a//b/", ""].map(dirname),
            ["/", "/", ".", "/a", "."]
        );
        assert_eq!(
            [
                basename("/a/b.rb/", ".*"),
                basename("/", ""),
                extname(".profile"),
                extname("a.b.c")
            ],
            ["b", "/", "", ".c"]
        );
    }
}
