//! Ruby's `sprintf`.

use bunraku_base::{Result, bail, error};

use super::numbers;
use super::spec::{Spec, limited, take_count};
use crate::{Value, big_int, number};

pub fn sprintf(format: &str, arguments: &[Value]) -> Result<String> {
    let mut out = String::new();
    let mut rest = format;
    let mut arguments = Arguments {
        all: arguments,
        next: 0,
        style: None,
    };
    while let Some((text, after)) = rest.split_once('%') {
        rest = after;
        out.push_str(text);
        let field = directive(&mut rest, &mut arguments)
            .map_err(|error| error.context(format_args!("the format '{format}'")))?;
        out.push_str(&field);
    }
    Ok(out + rest)
}

/// How directives pick their arguments. One format may use only one way.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `%s`.
    InOrder,
    /// `%2$s`.
    Numbered,
    /// `%<name>s` or `%{name}`.
    Named,
}

struct Arguments<'v> {
    all: &'v [Value],
    next: usize,
    style: Option<Style>,
}

impl<'v> Arguments<'v> {
    fn at(&mut self, position: usize, style: Style) -> Result<&'v Value> {
        if *self.style.get_or_insert(style) != style {
            bail!("plain, numbered and named directives can't be mixed");
        }
        position
            .checked_sub(1)
            .and_then(|at| self.all.get(at))
            .ok_or_else(|| error!("argument {position} is missing"))
    }

    fn in_order(&mut self) -> Result<&'v Value> {
        self.next += 1;
        self.at(self.next, Style::InOrder)
    }

    /// Takes `2$` if `rest` starts with such a number.
    fn numbered(&mut self, rest: &mut &str) -> Result<Option<&'v Value>> {
        let mut ahead = *rest;
        let (Some(position), Some(after)) = (take_count(&mut ahead)?, ahead.strip_prefix('$'))
        else {
            return Ok(None);
        };
        *rest = after;
        self.at(position, Style::Numbered).map(Some)
    }

    fn named(&mut self, rest: &mut &str, close: char) -> Result<&'v Value> {
        let Some((name, after)) = rest.split_once(close) else {
            bail!("a name is not closed with '{close}'");
        };
        *rest = after;
        let first = self.at(1, Style::Named)?;
        let (Value::Hash(hash), 1) = (first, self.all.len()) else {
            bail!("names need one Hash as the only argument");
        };
        hash.get(&Value::Symbol(name.into()))
            .ok_or_else(|| error!("the Hash has no key '{name}'"))
    }

    /// The argument that a directive has chosen by number or name, or else the next one.
    fn chosen_or_next(&mut self, chosen: Option<&'v Value>) -> Result<&'v Value> {
        match chosen {
            Some(value) => Ok(value),
            None => self.in_order(),
        }
    }

    /// The width or precision that a `*` takes from the arguments.
    fn star(&mut self, rest: &mut &str) -> Result<i64> {
        let chosen = self.numbered(rest)?;
        let value = self.chosen_or_next(chosen)?;
        value
            .as_f64()
            .and_then(number::truncate)
            .ok_or_else(|| error!("'*' needs a number, not {}", value.described()))
    }
}

/// Takes the directive that follows a `%`, and gives its text.
fn directive(rest: &mut &str, arguments: &mut Arguments<'_>) -> Result<String> {
    let mut spec = Spec::default();
    let mut chosen = None;
    let mut is_bare = true;
    let mut has_precision = false;
    loop {
        // Ruby takes the end of the format for a NUL, unless it comes straight after the `%`.
        let has_ended = rest.is_empty() && chosen.is_some();
        if is_bare && (has_ended || rest.starts_with(['%', '\n', '\0'])) {
            *rest = rest.strip_prefix('%').unwrap_or(rest);
            return Ok("%".into());
        }
        let is_sized = spec.width.is_some() || has_precision;
        if rest.starts_with(|first| matches!(first, '1'..='9')) {
            match arguments.numbered(rest)? {
                Some(_) if chosen.is_some() => bail!("a directive chooses its argument twice"),
                Some(value) => chosen = Some(value),
                None if is_sized => bail!("a width has no meaning at this place of a directive"),
                None => {
                    spec.width = take_count(rest)?;
                    is_bare = false;
                }
            }
            continue;
        }
        let Some(letter) = rest.chars().next() else {
            bail!("it ends within a directive; write %% for a per cent sign")
        };
        *rest = &rest[letter.len_utf8()..];
        // Only the choice of an argument may stand before a sign that is taken as it is.
        is_bare &= letter == '<';
        match letter {
            '<' | '{' if chosen.is_some() => bail!("a directive chooses its argument twice"),
            '<' => chosen = Some(arguments.named(rest, '>')?),
            '{' => return convert(&spec, 's', arguments.named(rest, '}')?),
            '*' if !is_sized => {
                let width = arguments.star(rest)?;
                spec.left |= width < 0;
                spec.width = Some(limited(width.unsigned_abs())?);
            }
            '.' if !has_precision => {
                has_precision = true;
                spec.precision = precision(rest, arguments)?;
            }
            _ if !is_sized && spec.set_flag(letter) => {}
            _ if "diuxXobBfeEgGaAspc".contains(letter) => {
                return convert(&spec, letter, arguments.chosen_or_next(chosen)?);
            }
            _ => bail!("'{letter}' has no meaning at this place of a directive"),
        }
    }
}

/// Takes what follows the point in a directive.
fn precision(rest: &mut &str, arguments: &mut Arguments<'_>) -> Result<Option<usize>> {
    let Some(after) = rest.strip_prefix('*') else {
        return Ok(take_count(rest)?.or(Some(0)));
    };
    *rest = after;
    // A negative one counts as none.
    let given = u64::try_from(arguments.star(rest)?).ok();
    given.map(limited).transpose()
}

/// Writes one value by a directive's letter, converting it first as Ruby would.
pub(super) fn convert(spec: &Spec, letter: char, value: &Value) -> Result<String> {
    let unfit = || error!("%{letter} does not fit {}", value.described());
    Ok(match (letter, value) {
        ('s' | 'c', Value::RawStr(_)) => return Err(unfit()),
        ('s', _) => spec.text(&value.to_s().to_string()),
        ('p', _) => spec.text(&value.inspect().to_string()),
        ('c', Value::Str(text)) => spec.padded(&text.chars().take(1).collect::<String>()),
        ('c', _) => {
            let code = value.as_f64().map(f64::trunc).filter(|code| *code >= 0.0);
            if code.is_some_and(|code| (0xD800..0xE000).contains(&(code as u32))) {
                return Err(error!("%c of half a surrogate pair is not supported"));
            }
            let character = code.and_then(|code| char::from_u32(code as u32));
            spec.padded(&character.ok_or_else(unfit)?.to_string())
        }
        ('d' | 'i' | 'u' | 'x' | 'X' | 'o' | 'b' | 'B', _) => {
            let number = match value {
                Value::Float(number) => big_int::truncate(*number),
                Value::Str(text) => {
                    number::ruby_big_integer(text, None).and_then(|number| number.as_big_int())
                }
                Value::Timestamp(time) => Some(time.whole_seconds().into()),
                Value::Timespan(span) => Some(span.whole_seconds().into()),
                other => other.as_big_int(),
            };
            numbers::integer(spec, letter, &number.ok_or_else(unfit)?)
        }
        ('f', _) if let Some(number) = value.as_big_int() => numbers::exact_float(spec, &number),
        ('f' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A', _) => {
            let number = match value {
                Value::Str(text) => number::ruby_float(text),
                Value::Timestamp(time) => Some(time.seconds()),
                Value::Timespan(span) => Some(span.seconds()),
                other => other.as_f64(),
            };
            numbers::float(spec, letter, number.ok_or_else(unfit)?)
        }
        _ => return Err(unfit()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_give_what_ruby_gives() {
        let table: [(&str, Value, &str); 10] = [
            ("%c", (-0.5).into(), "\0"),
            (
                "%1$#x %1$.10x %1$+x %1$o",
                (-255).into(),
                "0x..f01 ..ffffff01 -ff ..7401",
            ),
            (
                "%1$010b|%1$-4d|%1$8.3d",
                (-5).into(),
                "..11111011|-5  |    -005",
            ),
            (
                "%1$#010x %1$#o %1$c %1$e",
                90.into(),
                "0x0000005a 0132 Z 9.000000e+01",
            ),
            (
                "%1$g %1$.3G %1$a %1$010.1f",
                1234.5678.into(),
                "1234.57 1.23E+03 0x1.34a456d5cfaadp+10 00001234.6",
            ),
            ("%1$.2a %1$d", 1.999.into(), "0x1.00p+1 1"),
            ("%1$g %1$.0f", 1e-5.into(), "1e-05 0"),
            ("%f", 9007199254740993i64.into(), "9007199254740993.000000"),
            ("%1$d %1$p %1$5.2s%%", "0x1f".into(), "31 \"0x1f\"    0x%"),
            (
                "%<a>03d %-3{a}|",
                crate::hash! { Value::Symbol("a".into()) => 1 }.into(),
                "001 1  |",
            ),
        ];
        for (format, value, wanted) in table {
            assert_eq!(sprintf(format, &[value]).unwrap(), wanted);
        }
    }

    #[test]
    fn a_tie_keeps_its_trailing_zeros_where_ruby_does() {
        for (format, number, wanted) in [
            ("%G", -9342.805, "-9342.80"),
            ("%g", 9342.705, "9342.7"),
            ("%g", 1000005.0, "1.00000e+06"),
            ("%.3g", 100.5, "100"),
            ("%.3g", 1.005e15, "1e+15"),
            ("%.3g", 0.2005, "0.200"),
        ] {
            assert_eq!(sprintf(format, &[number.into()]).unwrap(), wanted);
        }
    }

    #[test]
    fn a_chosen_argument_may_stand_before_a_plain_sign() {
        assert_eq!(sprintf("%1$\n%1$%%1$", &[1.into()]).unwrap(), "%\n%%");
    }

    #[test]
    fn faulty_formats_are_refused() {
        for format in [
            "%",
            "%s %s",
            "%y",
            "%d",
            "%99999999999999999999s",
            "%s %1$s",
            "%<a",
            "%0$s",
            "%1$1$s",
            "%5.2.3s",
            "%.2*s",
        ] {
            assert!(sprintf(format, &["a".into()]).is_err(), "{format}");
        }
    }
}
