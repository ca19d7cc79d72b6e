//! Values as text: as interpolation, Ruby's `to_s` and Ruby's `inspect` give them.

use std::fmt::{self, Display, Formatter, Write};

use bunraku_base::names::capitalize_segments;
use bunraku_base::{Regex, RegexFlags, with_stack};

use crate::{Base64, Type, TypeKind, Value};

const REDACTED: &str = "Sensitive [value redacted]";

/// What `"${value}"` gives.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undef => Ok(()),
            Self::Default => f.write_str("default"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::BigInt(number) => write!(f, "{number}"),
            Self::Float(number) => f.write_str(&float(*number)),
            Self::Str(text) | Self::Symbol(text) => f.write_str(text),
            Self::RawStr(bytes) => f.write_str(&String::from_utf8_lossy(bytes)),
            Self::Array(array) => list(f, ["[", "]"], array.iter(), |f, element| element.fmt(f)),
            Self::Hash(hash) => list(f, ["{", "}"], hash.iter(), |f, (key, value)| {
                write!(f, "{key} => {value}")
            }),
            Self::Regexp(regex) => f.write_str(&regexp_literal(regex)),
            Self::Type(data_type) if data_type.is_attribute() => write_reference(f, data_type),
            Self::Type(data_type) => data_type.fmt(f),
            Self::Sensitive(_) => f.write_str(REDACTED),
            Self::Binary(bytes) => f.write_str(&Base64::Strict.encode(bytes)),
            Self::Timestamp(time) => time.fmt(f),
            Self::Timespan(span) => span.fmt(f),
            Self::SemVer(version) => version.fmt(f),
            Self::SemVerRange(range) => range.fmt(f),
            Self::Uri(uri) => uri.fmt(f),
            Self::Object(object) => write!(
                f,
                "{}({})",
                self.type_name(),
                Value::from(object.init_hash()).code()
            ),
            Self::Iterator(sequence) => write!(
                f,
                "Iterator[{}]-Value",
                sequence.element_type().generalized()
            ),
            Self::Opaque(opaque) => opaque.fmt(f),
        }
    }
}

/// A reference as a catalog spells it: `File[/x]`, without quotes.
fn write_reference(f: &mut Formatter<'_>, reference: &Type) -> fmt::Result {
    match reference.kind() {
        TypeKind::Class(Some(name)) => write!(f, "Class[{}]", capitalize_segments(name)),
        TypeKind::Resource {
            type_name: Some(name),
            title,
        } => {
            let title = title.as_deref().unwrap_or_default();
            if name == "Class" {
                write!(f, "Class[{}]", capitalize_segments(title))
            } else {
                write!(f, "{name}[{title}]")
            }
        }
        _ => reference.fmt(f),
    }
}

/// Writes items between brackets, with commas between them.
pub(crate) fn list<T>(
    f: &mut Formatter<'_>,
    [open, close]: [&str; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            f.write_str(", ")?;
        }
        with_stack(|| write(f, item))?;
    }
    f.write_str(close)
}

impl Value {
    /// Ruby's `to_s`.
    pub fn to_s(&self) -> impl Display {
        fmt::from_fn(move |f| match self {
            Self::Array(_) | Self::Hash(_) => self.inspect().fmt(f),
            Self::Regexp(regex) => f.write_str(&regexp_group(regex)),
            other => other.fmt(f),
        })
    }

    /// Ruby's `inspect`, as of Ruby 3.3.
    pub fn inspect(&self) -> impl Display {
        fmt::from_fn(move |f| write_inspected(f, self))
    }

    /// As it would be written in a manifest: `String($value, '%p')`.
    pub fn code(&self) -> impl Display {
        fmt::from_fn(move |f| write_code(f, self))
    }
}

fn write_inspected(f: &mut Formatter<'_>, value: &Value) -> fmt::Result {
    match value {
        Value::Undef => f.write_str("nil"),
        Value::Default => f.write_str(":default"),
        Value::Str(text) => f.write_str(&inspect_bytes(text.as_bytes())),
        Value::RawStr(bytes) => f.write_str(&inspect_bytes(bytes)),
        Value::Symbol(name) if is_plain_symbol(name) => write!(f, ":{name}"),
        // Such a symbol is not in UTF-8, so a control character is shown as a byte.
        Value::Symbol(name) if name.is_ascii() => {
            let shown = inspect_bytes(name.as_bytes()).to_string();
            let pieces = shown
                .split(r"\\")
                .map(|piece| piece.replace(r"\u00", r"\x"));
            write!(f, ":{}", Vec::from_iter(pieces).join(r"\\"))
        }
        Value::Symbol(name) => write!(f, ":{}", inspect_bytes(name.as_bytes())),
        Value::Array(array) => list(f, ["[", "]"], array.iter(), write_inspected),
        Value::Hash(hash) => list(f, ["{", "}"], hash.iter(), |f, (k, v)| {
            write!(f, "{}=>{}", k.inspect(), v.inspect())
        }),
        Value::Regexp(regex) => write!(
            f,
            "/{}/{}",
            escape_slashes(regex.source()),
            regex.flags().letters(true)
        ),
        Value::SemVerRange(range) => f.write_str(&range.normalized()),
        Value::Sensitive(_) => write!(f, "#<{REDACTED}>"),
        other => other.fmt(f),
    }
}

fn write_code(f: &mut Formatter<'_>, value: &Value) -> fmt::Result {
    match value {
        Value::Undef => f.write_str("undef"),
        Value::Str(_) | Value::RawStr(_) => f.write_str(&quote(&value.to_string())),
        Value::Array(array) => list(f, ["[", "]"], array.iter(), write_code),
        Value::Hash(hash) => list(f, ["{", "}"], hash.iter(), |f, (k, v)| {
            write!(f, "{} => {}", k.code(), v.code())
        }),
        Value::SemVerRange(range) => f.write_str(&range.normalized()),
        Value::Binary(_) => write!(f, "Binary(\"{value}\")"),
        Value::Uri(uri) => write!(f, "URI({})", quote(&uri.to_string())),
        other => other.fmt(f),
    }
}

/// Whether Ruby writes this symbol without quotes.
fn is_plain_symbol(name: &str) -> bool {
    const OPERATORS: &str =
        "+ - * / % ** +@ -@ ~ ! ^ & | < <= << <=> > >= >> == === =~ != !~ [] []= `";
    const GLOBAL_SIGNS: &str = "~*$?!@/\\;,.=:<>\"&`'+0";
    let is_word = |letter: char| {
        letter.is_ascii_alphanumeric()
            || letter == '_'
            || (!letter.is_ascii() && is_printable(letter))
    };
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_word)
    };
    if let Some(global) = name.strip_prefix('$') {
        let option = global.strip_prefix('-').unwrap_or_default();
        return is_name(global)
            || (global.len() == 1 && GLOBAL_SIGNS.contains(global))
            || (crate::number::all_digits(global) && !global.starts_with('0'))
            || (option.chars().count() == 1 && option.starts_with(is_word));
    }
    match name.strip_prefix('@') {
        Some(variable) => is_name(variable.strip_prefix('@').unwrap_or(variable)),
        None => {
            is_name(name.strip_suffix(['?', '!', '=']).unwrap_or(name))
                || OPERATORS.split(' ').any(|operator| operator == name)
        }
    }
}

/// Whether a letter is in one of the sets of Ruby's patterns, such as `[[:word:]]`.
pub(crate) fn is_in_set(letter: char, set: &str) -> bool {
    let found = Regex::new(set).and_then(|set| set.is_match(letter.encode_utf8(&mut [0; 4])));
    found.unwrap_or(false)
}

/// Whether Ruby's `inspect` writes the letter as it is.
fn is_printable(letter: char) -> bool {
    match letter {
        '\u{2028}' | '\u{2029}' => false,
        // Unicode leaves no gap up to here.
        ..='\u{377}' => !letter.is_control(),
        _ => is_in_set(letter, "[[:print:]]"),
    }
}

/// The digits of a finite number's shortest form, and how many of them stand before the decimal
/// point.
pub(crate) fn shortest_digits(number: f64) -> (String, i32) {
    let mut scientific = format!("{:e}", number.abs());
    // Of two shortest forms that are equally near, Ruby takes the even one, and Rust the greater.
    if let Some(decimals @ 15..) = scientific.find('e').and_then(|end| end.checked_sub(2)) {
        let nearest = format!("{:.decimals$e}", number.abs());
        if nearest.parse() == Ok(number.abs()) {
            scientific = nearest;
        }
    }
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    (mantissa.replace('.', ""), exponent.parse().unwrap_or(0) + 1)
}

/// Ruby's `Float#to_s`.
pub fn float(number: f64) -> String {
    if number.is_nan() {
        return "NaN".into();
    }
    let sign = if number.is_sign_negative() { "-" } else { "" };
    if number.is_infinite() {
        return format!("{sign}Infinity");
    }
    let (digits, point) = shortest_digits(number);
    let whole = point.unsigned_abs() as usize;
    match point {
        1.. if whole < digits.len() => format!("{sign}{}.{}", &digits[..whole], &digits[whole..]),
        1..=15 => format!("{sign}{digits:0<whole$}.0"),
        -3..=0 => format!("{sign}0.{}{digits}", "0".repeat(whole)),
        _ => format!(
            "{sign}{}.{:0<1}e{:+03}",
            &digits[..1],
            &digits[1..],
            point - 1
        ),
    }
}

/// Ruby's `String#inspect`.
pub fn inspect_bytes(bytes: &[u8]) -> String {
    let mut out = String::from('"');
    for chunk in bytes.utf8_chunks() {
        let mut letters = chunk.valid().chars();
        while let Some(letter) = letters.next() {
            match letter {
                '"' | '\\' => out.extend(['\\', letter]),
                '#' if letters.as_str().starts_with(['{', '$', '@']) => out.push_str("\\#"),
                '\x07'..='\r' => out.extend(['\\', char::from(b"abtnvfr"[letter as usize - 7])]),
                '\x1b' => out.push_str("\\e"),
                _ if is_printable(letter) => out.push(letter),
                ..='\u{ffff}' => _ = write!(out, "\\u{:04X}", letter as u32),
                _ => _ = write!(out, "\\u{{{:X}}}", letter as u32),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(out, "\\x{byte:02X}");
        }
    }
    out + "\""
}

/// A string literal of the language: in single quotes, unless it holds a control character.
pub fn quote(text: &str) -> String {
    if text.chars().any(|letter| letter < ' ') {
        return double_quote(text);
    }
    let mut out = String::from('\'');
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\'' => out.push_str("\\'"),
            '\\' => out.extend(std::iter::once('\\').chain(letters.next())),
            _ => out.push(letter),
        }
    }
    out + "'"
}

/// A string literal of the language, in double quotes.
pub fn double_quote(text: &str) -> String {
    let mut out = String::from('"');
    for letter in text.chars() {
        match letter {
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '"' | '$' | '\\' => out.extend(['\\', letter]),
            '\0'..='\x1f' => out.push_str(&format!("\\u{{{:X}}}", letter as u32)),
            _ => out.push(letter),
        }
    }
    out + "\""
}

/// Puts a backslash before each `/` that has none.
fn escape_slashes(source: &str) -> String {
    let mut out = String::with_capacity(source.len());
    let mut letters = source.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '/' => out.push_str("\\/"),
            '\\' => out.extend(std::iter::once('\\').chain(letters.next())),
            _ => out.push(letter),
        }
    }
    out
}

/// Ruby's `Regexp#to_s`: `(?-mix:source)`.
pub fn regexp_group(regex: &Regex) -> String {
    let (source, flags) = without_outer_options(regex);
    let off = flags.letters(false);
    let dash = if off.is_empty() { "" } else { "-" };
    format!(
        "(?{}{dash}{off}:{})",
        flags.letters(true),
        escape_slashes(source)
    )
}

/// The source without a leading `(?i)`, or a `(?i:…)` around all of it, and the flags that hold then.
fn without_outer_options(regex: &Regex) -> (&str, RegexFlags) {
    let whole = (regex.source().as_str(), regex.flags());
    let (mut source, mut flags) = whole;
    while let Some(group) = source.strip_prefix("(?").filter(|group| group.len() >= 2) {
        let after = group.trim_start_matches(['m', 'i', 'x', '-']);
        let letters = &group[..group.len() - after.len()];
        let on = letters.find('-').unwrap_or(letters.len());
        for (at, letter) in letters.char_indices() {
            match letter {
                'm' => flags.multiline = at < on,
                'i' => flags.ignore_case = at < on,
                'x' => flags.extended = at < on,
                _ => {}
            }
        }
        if let Some(rest) = after.strip_prefix(')') {
            source = rest;
            continue;
        }
        let inner = after
            .strip_prefix(':')
            .and_then(|rest| rest.strip_suffix(')'));
        return match inner {
            Some(inner) if Regex::with_flags(inner, flags).is_ok() => (inner, flags),
            _ => whole,
        };
    }
    (source, flags)
}

/// A pattern that means the same without flags.
pub fn regexp_source(regex: &Regex) -> String {
    if regex.flags() == Default::default() {
        regex.source().to_string()
    } else {
        regexp_group(regex)
    }
}

pub fn regexp_literal(regex: &Regex) -> String {
    format!("/{}/", escape_slashes(&regexp_source(regex)))
}

/// Ruby's `Regexp.escape`.
pub fn escape_regexp(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\t'..='\r' => out.extend(['\\', char::from(b"tnvfr"[letter as usize - 9])]),
            _ if r"[]{}()|-*.\?+^$# ".contains(letter) => out.extend(['\\', letter]),
            _ => out.push(letter),
        }
    }
    out
}

/// The text before the first `mark`, and the text after it if there is one.
pub(crate) fn cut(text: &str, mark: char) -> (&str, Option<&str>) {
    match text.split_once(mark) {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

/// What Ruby counts as white space.
pub fn is_space(letter: char) -> bool {
    matches!(letter, ' ' | '\t'..='\r')
}

pub fn lstrip(text: &str) -> &str {
    text.trim_start_matches(|letter| is_space(letter) || letter == '\0')
}

pub fn rstrip(text: &str) -> &str {
    text.trim_end_matches(|letter| is_space(letter) || letter == '\0')
}

pub fn strip(text: &str) -> &str {
    lstrip(rstrip(text))
}

/// Unlike `str::to_lowercase`, Ruby has no rule for a final sigma.
pub fn downcase(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}

/// Ruby's `String#capitalize`.
pub fn capitalize(text: &str) -> String {
    let mut letters = text.chars();
    let Some(first) = letters.next() else {
        return String::new();
    };
    let mut capitalized = title_case(first);
    capitalized.extend(letters.flat_map(char::to_lowercase));
    capitalized
}

/// A letter as it is written at the start of a word.
fn title_case(letter: char) -> String {
    let shifted = |code: u32| char::from_u32(code).unwrap_or(letter).into();
    match letter {
        'Ǆ'..='ǆ' => 'ǅ'.into(),
        'Ǉ'..='ǉ' => 'ǈ'.into(),
        'Ǌ'..='ǌ' => 'ǋ'.into(),
        'Ǳ'..='ǳ' => 'ǲ'.into(),
        // Greek letters that carry an iota.
        'ᾀ'..='ᾯ' => shifted(u32::from(letter) | 8),
        'ᾳ' | 'ῃ' | 'ῳ' => shifted(u32::from(letter) + 9),
        // Georgian has capitals only for whole words.
        'ა'..='ჿ' | 'ᾼ' | 'ῌ' | 'ῼ' => letter.into(),
        'ŉ' => letter.to_uppercase().collect(),
        // A letter such as ß has two capitals, of which only the first stays one.
        _ => {
            let mut capitals = letter.to_uppercase();
            let first = capitals.next();
            first
                .into_iter()
                .chain(capitals.flat_map(char::to_lowercase))
                .collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_print_as_in_ruby() {
        let table = [
            (1.0, "1.0"),
            (-0.0, "-0.0"),
            (1e14, "100000000000000.0"),
            (1e15, "1.0e+15"),
            (1e-4, "0.0001"),
            (1.25e-7, "1.25e-07"),
            (123.5, "123.5"),
            (0.5, "0.5"),
        ];
        for (number, text) in table {
            assert_eq!(float(number), text);
        }
    }

    #[test]
    fn the_three_forms_differ() {
        let value = Value::from(crate::hash! { "a" => vec![Value::Undef, "it's #{x}".into()] });
        assert_eq!(value.to_string(), "{a => [, it's #{x}]}");
        assert_eq!(value.code().to_string(), r"{'a' => [undef, 'it\'s #{x}']}");
        assert_eq!(value.to_s().to_string(), r#"{"a"=>[nil, "it's \#{x}"]}"#);
    }
}
