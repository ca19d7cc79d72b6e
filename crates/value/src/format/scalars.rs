//! The formats of `String.new` for all but collections and objects.

use bunraku_base::{Result, error};

use super::spec::Spec;
use super::sprintf::convert;
use crate::text::{self, capitalize, double_quote, quote};
use crate::{Base64, Value};

/// Writes one value by the format's letter, such as the `p` of `%p`.
pub(super) fn format(spec: &Spec, letter: char, value: &Value) -> Result<String> {
    let unfit = || error!("the format %{letter} does not fit {}", value.described());
    // Picks the second spelling if the format has the flag `#`.
    let choose =
        |plain: &str, alternate: &str| if spec.alternate { alternate } else { plain }.to_string();
    let quotable = |text: &str| choose(text, &format!("\"{text}\""));
    let is_numeric = "dxXobBeEfgGaA".contains(letter);
    let text = match (value, letter) {
        (Value::Undef, 'n') => choose("nil", "null"),
        (Value::Undef, 'u') => choose("undef", "undefined"),
        (Value::Undef, 'v') => "n/a".into(),
        (Value::Undef, 'V') => "N/A".into(),
        (Value::Undef, 's') => quotable(""),
        (Value::Undef, 'p') => quotable("undef"),
        (Value::Undef, _) if is_numeric => "NaN".into(),
        (Value::Default, 'd' | 's' | 'p') => quotable("default"),
        (Value::Default, 'D') => quotable("Default"),
        (Value::Bool(flag), 't' | 'T' | 'y' | 'Y') => {
            let word = match (letter, flag) {
                ('t' | 'T', true) => "true",
                ('t' | 'T', false) => "false",
                (_, true) => "yes",
                (_, false) => "no",
            };
            let word = choose(word, &word[..1]);
            if letter.is_ascii_uppercase() {
                capitalize(&word)
            } else {
                word
            }
        }
        (Value::Bool(flag), _) if is_numeric => {
            return convert(spec, letter, &i64::from(*flag).into());
        }
        (Value::Bool(_), 's' | 'p')
        | (Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Type(_), 'p') => {
            value.to_string()
        }
        (Value::Int(number), 'f') => return convert(spec, letter, &(*number as f64).into()),
        (Value::Int(_) | Value::BigInt(_) | Value::Float(_), _) if is_numeric => {
            return convert(spec, letter, value);
        }
        (Value::Int(_), 'c') => quotable(&convert(&Spec::default(), 'c', value)?),
        (Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Type(_), 's') => {
            quotable(&value.to_string())
        }
        (Value::Str(text), 's') => text.to_string(),
        (Value::Str(text), 'p') => choose(&quote(text), &double_quote(text)),
        (Value::Str(text), _) => {
            let changed = changed_string(text, letter).ok_or_else(unfit)?;
            choose(&changed, &quote(&changed))
        }
        (Value::Regexp(regex), 'p') => text::regexp_literal(regex),
        (Value::Regexp(regex), 's') => choose(
            &text::regexp_source(regex),
            &quote(&text::regexp_source(regex)),
        ),
        (Value::Uri(_), 's') => choose(&value.to_string(), &quote(&value.to_string())),
        (Value::Uri(_) | Value::Binary(_), 'p') => value.code().to_string(),
        (Value::Binary(bytes), _) => {
            let text = binary(bytes, letter).ok_or_else(unfit)?;
            choose(&text, &text::inspect_bytes(text.as_bytes()))
        }
        (
            Value::Timestamp(_)
            | Value::Timespan(_)
            | Value::SemVer(_)
            | Value::SemVerRange(_)
            | Value::Sensitive(_),
            _,
        )
        | (Value::Symbol(_) | Value::Opaque(_), _) => return convert(spec, letter, value),
        _ => return Err(unfit()),
    };
    Ok(spec.text(&text))
}

fn changed_string(text: &str, letter: char) -> Option<String> {
    Some(match letter {
        'c' => capitalize(text),
        'C' => text
            .trim_end_matches("::")
            .split("::")
            .map(capitalize)
            .collect::<Vec<_>>()
            .join("::"),
        'u' => text.to_uppercase(),
        'd' => text::downcase(text),
        't' => text::strip(text).into(),
        _ => return None,
    })
}

fn binary(bytes: &[u8], letter: char) -> Option<String> {
    Some(match letter {
        's' => str::from_utf8(bytes).ok()?.into(),
        'B' => Base64::Strict.encode(bytes),
        'b' => Base64::Lines.encode(bytes),
        'u' => Base64::UrlSafe.encode(bytes),
        't' => "Binary".into(),
        'T' => "BINARY".into(),
        _ => return None,
    })
}
