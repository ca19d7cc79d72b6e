//! `String.new`: which format applies to a value, and the layout of collections.

use std::cmp::Ordering;
use std::convert::Infallible;

use bunraku_base::{OrderedSet, Result, Str, bail, error, with_stack};

use super::scalars;
use super::spec::{Spec, take_count};
use crate::{Hash, Type, Value, ruby};

/// `String($value, $formats)`, where `formats` is `default`, one format, or a hash from types to
/// formats.
pub fn string_of(value: &Value, formats: &Value) -> Result<String> {
    crate::size::check_as_text(std::slice::from_ref(value), 0)?;
    let formats = match formats {
        Value::Default => Formats::default(),
        Value::Str(format) => {
            let kind = if matches!(value, Value::Iterator(_)) {
                "Array"
            } else {
                value.type_name()
            };
            Formats(vec![(
                Type::builtin(kind).unwrap_or_else(|| Type::any().clone()),
                Some(Format::parse(format)?),
            )])
        }
        Value::Hash(formats) => Formats::read(formats)?.among_defaults(&DEFAULT_TYPES),
        other => bail!(
            "a format must be a String or a Hash, not {}",
            other.described()
        ),
    };
    let usual = match value {
        Value::Int(_) | Value::BigInt(_) => 'd',
        Value::Float(_) => 'f',
        Value::Binary(_) => 'B',
        _ => 's',
    };
    match formats.find(value) {
        None if !is_container(value) => scalars::format(&Spec::default(), usual, value),
        _ => formats.write(value, &formats, Indent::default()),
    }
}

/// The types that Puppet has formats of its own for, in its order.
const DEFAULT_TYPES: [&str; 7] = [
    "Object", "Float", "Numeric", "Array", "Hash", "Binary", "Any",
];

/// The format for each type of value, of which the first that fits counts. `None` is the usual one.
#[derive(Default)]
struct Formats(Vec<(Type, Option<Format>)>);

#[derive(Default)]
struct Format {
    spec: Spec,
    letter: char,
    brackets: Option<[&'static str; 2]>,
    /// Between elements.
    separator: Option<Str>,
    /// Between a key and its value. Puppet calls it `separator2`.
    arrow: Option<Str>,
    /// For the elements that are not themselves collections.
    inner: Formats,
}

#[derive(Clone, Copy, Default)]
struct Indent {
    level: usize,
    /// `None` outside an array. In one, whether that array is spread over lines.
    in_array: Option<bool>,
}

impl Indent {
    /// A collection in an array starts on a line of its own if either of the two is spread.
    fn start(self, spread: bool) -> String {
        if self.in_array.is_some_and(|outer| outer || spread) {
            self.new_line()
        } else {
            String::new()
        }
    }

    fn new_line(self) -> String {
        format!("\n{}", "  ".repeat(self.level))
    }
}

fn is_container(value: &Value) -> bool {
    matches!(
        value,
        Value::Array(_) | Value::Hash(_) | Value::Object(_) | Value::Iterator(_)
    )
}

fn covers(wide: &Type, usual: &Type) -> bool {
    wide != usual && wide.is_assignable(usual)
}

impl Format {
    fn parse(text: &str) -> Result<Self> {
        let invalid = || {
            error!("'{text}' is not a format")
                .hint("write %, flags, a width, a precision and a letter")
        };
        let mut format = Self::default();
        let body = text.strip_prefix('%').ok_or_else(invalid)?;
        let mut rest = body.trim_start_matches(|flag| "-+ #0[{<(|".contains(flag));
        let flags = &body[..body.len() - rest.len()];
        for (at, flag) in flags.char_indices() {
            let chosen = match flag {
                '[' => Some(["[", "]"]),
                '{' => Some(["{", "}"]),
                '<' => Some(["<", ">"]),
                '(' => Some(["(", ")"]),
                '|' => Some(["|", "|"]),
                ' ' => Some(["", ""]),
                _ => None,
            };
            if flags[..at].contains(flag) || chosen.and(format.brackets).is_some() {
                return Err(invalid());
            }
            format.spec.set_flag(flag);
            format.brackets = chosen.or(format.brackets);
        }
        format.spec.width = take_count(&mut rest)?;
        if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            format.spec.precision = Some(take_count(&mut rest)?.ok_or_else(invalid)?);
        }
        format.letter = rest
            .parse()
            .ok()
            .filter(char::is_ascii_alphabetic)
            .ok_or_else(invalid)?;
        Ok(format)
    }

    /// From the text of a format, or from the hash that describes a collection's format.
    fn read(description: &Value) -> Result<Self> {
        const KEYS: [&str; 4] = ["format", "separator", "separator2", "string_formats"];
        let Value::Hash(entries) = description else {
            return Self::parse(&description.to_string());
        };
        let mut keys = entries.keys().map(Value::to_string);
        if let Some(key) = keys.find(|key| !KEYS.contains(&key.as_str())) {
            return Err(error!("a collection's format has no key '{key}'").suggest(&key, KEYS));
        }
        let text = |key| entries.get_str(key).and_then(Value::as_str).map(Str::from);
        let inner = match entries.get_str("string_formats") {
            Some(Value::Hash(formats)) => with_stack(|| Formats::read(formats))?,
            _ => Formats::default(),
        };
        Ok(Self {
            separator: text("separator"),
            arrow: text("separator2"),
            inner,
            ..Self::parse(&text("format").unwrap_or_default())?
        })
    }
}

impl Formats {
    fn read(formats: &Hash) -> Result<Self> {
        let entry = |(key, format): (&Value, &Value)| match key {
            Value::Type(data_type) => {
                let mut format = Format::read(format)?;
                let is_bare = |name| Type::builtin(name).as_ref() == Some(data_type);
                // A wider type in the hash takes the usual format away, and with it this part.
                let is_wider =
                    |other: &Value| matches!(other, Value::Type(wide) if covers(wide, data_type));
                if (is_bare("Array") || is_bare("Hash")) && !formats.keys().any(is_wider) {
                    format.inner = format.inner.among_defaults(&["Any"]);
                }
                Ok((data_type.clone(), Some(format)))
            }
            other => bail!(
                "the keys of a hash of formats must be types, not {}",
                other.described()
            ),
        };
        formats.iter().map(entry).collect::<Result<_>>().map(Self)
    }

    /// Adds the usual formats for those of the types that it does not cover, and sorts them all.
    fn among_defaults(self, type_names: &[&str]) -> Self {
        let mut own = self.0;
        let defaults = type_names.iter().copied().filter_map(Type::builtin);
        let mut types: OrderedSet<Type> = defaults
            .filter(|usual| !own.iter().any(|(wide, _)| covers(wide, usual)))
            .collect();
        types.extend(own.iter().map(|(data_type, _)| data_type.clone()));
        // The order contradicts itself, so only Ruby's way to sort gives Puppet's result.
        let mut compare = |a: &Type, b: &Type| Ok::<_, Infallible>(format_order(a, b));
        let Ok(sorted) = ruby::sort(&Vec::from_iter(types), &mut compare);
        let with_format = |data_type: Type| {
            let entry = own.iter_mut().find(|(known, _)| *known == data_type);
            (data_type, entry.and_then(|(_, format)| format.take()))
        };
        Self(sorted.into_iter().map(with_format).collect())
    }

    fn find(&self, value: &Value) -> Option<&Format> {
        let (_, format) = self
            .0
            .iter()
            .find(|(data_type, _)| data_type.is_instance(value))?;
        format.as_ref()
    }

    /// `self` has the formats of collections at every depth, and `leaves` those of other values at
    /// this depth.
    fn write(&self, value: &Value, leaves: &Formats, indent: Indent) -> Result<String> {
        let formats = if is_container(value) { self } else { leaves };
        let fits = |(data_type, _): &(Type, _)| data_type.is_instance(value);
        let is_left_out = !formats.0.is_empty() && !formats.0.iter().any(fits);
        let usual = Format {
            letter: if is_left_out { 's' } else { 'p' },
            ..Format::default()
        };
        let format = formats.find(value).unwrap_or(&usual);
        with_stack(|| match (value, format.letter) {
            (Value::Iterator(sequence), _) => {
                self.write(&sequence.to_array()?.into(), leaves, indent)
            }
            (Value::Array(array), 'a' | 's' | 'p') => self.array(array, format, indent),
            (Value::Hash(hash), 'h' | 's' | 'p') => self.hash(hash, format, indent),
            (Value::Hash(hash), 'a') => self.write(&hash.pairs().into(), leaves, indent),
            (Value::Object(object), 'p') if format.spec.alternate => Ok(format!(
                "{}({})",
                object.definition().name(),
                spread(&object.init_hash().into(), indent)
            )),
            (Value::Object(_), 'p' | 's') => Ok(format.spec.text(&value.to_string())),
            _ => scalars::format(&format.spec, format.letter, value),
        })
    }

    fn array(&self, array: &[Value], format: &Format, indent: Indent) -> Result<String> {
        let spread = format.spec.alternate;
        let [open, close] = format.brackets.unwrap_or(["[", "]"]);
        let inner = Indent {
            level: indent.level + 1,
            in_array: Some(spread),
        };
        let nests = |element: &Value| matches!(element, Value::Array(_) | Value::Hash(_));
        let parts = array
            .iter()
            .map(|element| Ok((nests(element), self.write(element, &format.inner, inner)?)));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        // The width limits each run of elements between nested collections.
        let mut runs = parts
            .split(|(nests, _)| *nests)
            .map(|run| run.iter().map(|(_, text)| text.chars().count()).sum());
        let too_wide = spread
            && format
                .spec
                .width
                .is_some_and(|width| runs.any(|run: usize| run > width));
        let separator = format.separator.as_deref().unwrap_or(", ");
        let mut out = indent.start(spread) + open;
        for (index, (nests, text)) in parts.iter().enumerate() {
            match index.checked_sub(1).map(|before| parts[before].0) {
                None => out.push_str(if too_wide && !nests { " " } else { "" }),
                Some(_) if *nests && text.starts_with('\n') => out.push_str(separator.trim_end()),
                Some(nested) if too_wide || (spread && nested) => {
                    out.extend([separator.trim_end(), &inner.new_line()])
                }
                Some(_) => out.push_str(separator),
            }
            out.push_str(text);
        }
        Ok(out + close)
    }

    fn hash(&self, hash: &Hash, format: &Format, indent: Indent) -> Result<String> {
        let inner = Indent {
            level: indent.level + 1,
            in_array: None,
        };
        let [open, close] = format.brackets.unwrap_or(["{", "}"]);
        let separator = format.separator.as_deref().unwrap_or(", ");
        let arrow = format.arrow.as_deref().unwrap_or(" => ");
        let part = |value| self.write(value, &format.inner, inner);
        let entries = hash
            .iter()
            .map(|(key, value)| Ok(part(key)? + arrow + &part(value)?))
            .collect::<Result<Vec<_>>>()?;
        let start = indent.start(format.spec.alternate);
        if !format.spec.alternate {
            return Ok(format!("{start}{open}{}{close}", entries.join(separator)));
        }
        let first = if entries.is_empty() {
            "\n".into()
        } else {
            inner.new_line()
        };
        let entries = entries.join(&[separator.trim_end(), &inner.new_line()].concat());
        Ok(format!(
            "{start}{open}{first}{entries}{}{close}",
            indent.new_line()
        ))
    }
}

/// A narrower type comes first. Unrelated ones go by their kinds, or else by the alphabet.
fn format_order(a: &Type, b: &Type) -> Ordering {
    const KINDS: [&str; 7] = [
        "Struct", "Hash", "Tuple", "Array", "Pattern", "Enum", "String",
    ];
    let rank = |data_type: &Type| KINDS.iter().position(|kind| *kind == data_type.name());
    match (b.is_assignable(a), a.is_assignable(b), rank(a).zip(rank(b))) {
        (true, false, _) => Ordering::Less,
        (false, true, _) => Ordering::Greater,
        (.., Some((a, b))) => a.cmp(&b),
        _ => a.to_string().cmp(&b.to_string()),
    }
}

/// Code with every element on a line of its own.
fn spread(value: &Value, indent: Indent) -> String {
    let inner = Indent {
        level: indent.level + 1,
        in_array: None,
    };
    let (open, lines, close): (_, Vec<_>, _) = match value {
        Value::Array(array) => {
            let lines = array.iter().map(|element| spread(element, inner));
            ("[", with_stack(|| lines.collect()), "]")
        }
        Value::Hash(hash) => {
            let lines = hash
                .iter()
                .map(|(key, value)| format!("{} => {}", key.code(), spread(value, inner)));
            ("{", with_stack(|| lines.collect()), "}")
        }
        Value::Object(object) => {
            return format!(
                "{}({})",
                value.type_name(),
                spread(&object.init_hash().into(), indent)
            );
        }
        other => return other.code().to_string(),
    };
    let lines: Vec<_> = lines
        .into_iter()
        .map(|line| inner.new_line() + &line)
        .collect();
    format!("{open}{}{}{close}", lines.join(","), indent.new_line())
}
