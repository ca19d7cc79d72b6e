//! Methods of strings, apart from those that match patterns.

use bunraku_base::Str;
use bunraku_value::Value::{self, Int};
use bunraku_value::ruby::{self, Separator};
use bunraku_value::{number, text};

use super::{Answer, Message, global, limited, span};

pub(super) const NAMES: &str = "length size bytesize empty? upcase downcase capitalize swapcase \
                                strip lstrip rstrip chomp chop reverse chars lines split include? \
                                start_with? end_with? delete_prefix delete_suffix index ljust \
                                rjust center tr count casecmp casecmp? ord to_sym to_str slice \
                                shellescape";

pub(super) fn method(string: &Str, message: Message<'_>) -> Answer {
    let texts: Option<Vec<&str>> = message.arguments.iter().map(Value::as_str).collect();
    let length = || string.chars().count();
    let part = |start: usize, count: usize| string.chars().skip(start).take(count).collect::<Str>();
    Ok(Some(match (message.name, message.arguments) {
        (_, []) => return plain(string, message.name),
        ("+", [Value::Str(more)]) => (string.clone() + more.as_str()).into(),
        ("*", [Int(times @ 0..)]) => {
            limited(string.len().checked_mul(*times as usize))?;
            string.repeat(*times as usize).into()
        }
        ("%", [values]) => global::format(string, values.as_slice())?,
        ("[]" | "slice", [Int(index)]) => {
            let found = span(&[Int(*index), Int(1)], length())
                .flatten()
                .filter(|range| !range.is_empty());
            found.map(|range| part(range.start, 1)).into()
        }
        ("[]" | "slice", [Value::Str(wanted)]) => {
            string.contains(wanted.as_str()).then_some(wanted).into()
        }
        ("[]" | "slice", _) if let Some(range) = span(message.arguments, length()) => {
            range.map(|range| part(range.start, range.len())).into()
        }
        ("include?", [Value::Str(wanted)]) => string.contains(wanted.as_str()).into(),
        ("start_with?", _) if let Some(all) = &texts => {
            all.iter().any(|start| string.starts_with(start)).into()
        }
        ("end_with?", _) if let Some(all) = &texts => {
            all.iter().any(|end| string.ends_with(end)).into()
        }
        ("delete_prefix", [Value::Str(start)]) => {
            string.strip_prefix(start.as_str()).unwrap_or(string).into()
        }
        ("delete_suffix" | "chomp", [Value::Str(end)])
            if message.name != "chomp" || (!end.is_empty() && end != "\n") =>
        {
            string.strip_suffix(end.as_str()).unwrap_or(string).into()
        }
        ("index", [Value::Str(wanted)]) => string
            .find(wanted.as_str())
            .map(|at| string[..at].chars().count())
            .into(),
        ("split", [separator] | [separator, Int(_)]) => {
            let separator = match separator {
                Value::Str(blank) if blank == " " => Separator::Blanks,
                Value::Str(mark) => Separator::Text(mark),
                Value::Regexp(regex) if regex.source() != " " => Separator::Pattern(regex),
                _ => return Ok(None),
            };
            let limit = message
                .arguments
                .get(1)
                .and_then(Value::as_int)
                .unwrap_or(0);
            ruby::split(string, separator, limit)?.into_iter().collect()
        }
        ("ljust" | "rjust" | "center", [Int(width)] | [Int(width), Value::Str(_)]) => {
            let filler = message
                .arguments
                .get(1)
                .and_then(Value::as_str)
                .unwrap_or(" ");
            let missing = limited(Some((*width).max(0) as usize))?.saturating_sub(length());
            let before = match message.name {
                _ if filler.is_empty() => return Ok(None),
                "ljust" => 0,
                "rjust" => missing,
                _ => missing / 2,
            };
            let padding = |count| filler.chars().cycle().take(count);
            padding(before)
                .chain(string.chars())
                .chain(padding(missing - before))
                .collect::<Str>()
                .into()
        }
        ("tr", [Value::Str(from), Value::Str(to)])
            if let Some((from, to)) = letter_set(from).zip(letter_set(to)) =>
        {
            let replaced = |letter| match from.iter().rposition(|one| *one == letter) {
                Some(at) => to.get(at).or(to.last()).copied(),
                None => Some(letter),
            };
            string.chars().filter_map(replaced).collect::<Str>().into()
        }
        ("delete", [Value::Str(set)]) if let Some(set) = letter_set(set) => {
            string.as_str().replace(&set[..], "").into()
        }
        ("count", [Value::Str(set)]) if let Some(set) = letter_set(set) => {
            string.matches(&set[..]).count().into()
        }
        ("casecmp", [Value::Str(other)]) => {
            Int(string.to_ascii_lowercase().cmp(&other.to_ascii_lowercase()) as i64)
        }
        ("casecmp?", [Value::Str(other)]) if string.is_ascii() && other.is_ascii() => {
            string.eq_ignore_ascii_case(other).into()
        }
        ("to_i", [Int(radix @ (2 | 8 | 10 | 16))])
            if let Ok(number) = i64::from_str_radix(string, *radix as u32)
                && !string.contains("0b") =>
        {
            Int(number)
        }
        _ => return Ok(None),
    }))
}

/// The methods without arguments.
fn plain(string: &Str, name: &str) -> Answer {
    Ok(Some(match name {
        "to_s" | "to_str" => string.into(),
        "length" | "size" => string.chars().count().into(),
        "bytesize" => string.len().into(),
        "empty?" => string.is_empty().into(),
        "upcase" => string.to_uppercase().into(),
        "downcase" => text::downcase(string).into(),
        "capitalize" => text::capitalize(string).into(),
        "swapcase" => ruby::swapcase(string).into(),
        "strip" => text::strip(string).into(),
        "lstrip" => text::lstrip(string).into(),
        "rstrip" => text::rstrip(string).into(),
        "chomp" => ruby::chomp(string).into(),
        "chop" => ruby::chop(string).into(),
        "reverse" => string.chars().rev().collect::<Str>().into(),
        "chars" => string.chars().map(Str::from).collect(),
        "lines" => string.split_inclusive('\n').collect(),
        "split" => ruby::split(string, Separator::Blanks, 0)?
            .into_iter()
            .collect(),
        "shellescape" => ruby::shell_escape(string).into(),
        "to_sym" if string != "default" => Value::Symbol(string.clone()),
        "to_i" => return Ok(number::leading_integer(string).map(Int)),
        "to_f" if !string.contains(".e") && !string.contains(".E") => {
            number::leading_float(string).into()
        }
        "ord" => return Ok(string.chars().next().map(|letter| u32::from(letter).into())),
        _ => return Ok(None),
    }))
}

/// The letters that `a-z_` stands for. `None` for negations and escapes.
fn letter_set(set: &str) -> Option<Vec<char>> {
    let letters: Vec<char> = set.chars().collect();
    let mut all = Vec::new();
    if letters.len() > 1 && (set.starts_with('^') || set.contains('\\')) {
        return None;
    }
    let mut rest = &letters[..];
    loop {
        rest = match rest {
            [] => return Some(all),
            [first, '-', last, ..] if first > last => return None,
            [first, '-', last, after @ ..] => {
                all.extend(*first..=*last);
                after
            }
            [letter, after @ ..] => {
                all.push(*letter);
                after
            }
        };
    }
}
