//! `scanf`.

use bunraku_base::{Regex, Result};
use bunraku_compiler::function::Body::Evaluating;
use bunraku_compiler::function::Builtin;
use bunraku_value::text::is_space;
use bunraku_value::{Value, number};

pub const FUNCTIONS: &[Builtin] = &[Builtin {
    name: "scanf",
    signatures: &["(String $text, String $format, Optional[Callable] $block)"],
    doc: "Reads values out of text by directives such as `%d`, `%f`, `%s` and `%[a-z]`, up to \
          the first that does not fit. Gives them as an array, or hands that to the lambda.",
    run: Evaluating(|call| super::through_block(call, scan(call.str(0)?, call.str(1)?)?.into())),
}];

/// The groups: blanks, `*`, the width and the kind; or else a literal `%`, or other literal text.
const DIRECTIVE: &str =
    r"\A(\s*)(?:%(\*?)(\d*)[hlL]*(\[\[:\w+:\]\]|\[[^\]]*\]|[diuoxXaAeEfFgGsc])|%(%)|([^%\s]+))";

fn scan(mut text: &str, mut format: &str) -> Result<Vec<Value>> {
    let directive = Regex::new(DIRECTIVE)?;
    let mut values = Vec::new();
    while let Some(found) = directive.captures(format)? {
        let part = |group| found.get(format, group).unwrap_or("");
        let blanks = part(1);
        let skip = part(2);
        let width = part(3);
        let kind = part(4);
        let literal = [part(5), part(6)].concat();
        format = &format[found.whole().end..];
        if !blanks.is_empty() || !(kind == "c" || kind.starts_with('[')) {
            text = text.trim_start_matches(is_space);
        }
        if kind.is_empty() {
            let Some(rest) = text.strip_prefix(&literal) else {
                break;
            };
            text = rest;
            continue;
        }
        let width = width
            .parse()
            .unwrap_or(if kind == "c" { 1 } else { usize::MAX });
        let window = text
            .char_indices()
            .nth(width)
            .map_or(text, |(end, _)| &text[..end]);
        let Some(field) = Regex::new(&pattern(kind, width != usize::MAX))?.captures(window)? else {
            break;
        };
        let field = &window[field.whole()];
        text = &text[field.len()..];
        let Some(value) = convert(kind, field) else {
            break;
        };
        if skip.is_empty() {
            values.push(value);
        }
    }
    Ok(values)
}

/// What a directive of this kind takes from the text.
fn pattern(kind: &str, has_width: bool) -> String {
    let body = match kind {
        "d" | "u" => r"[-+]?\d+",
        // Without a width, Ruby's library does not take a lone zero.
        "i" if !has_width => r"[-+]?(?:0[xX]\h+|0[0-7]+|[1-9]\d*)",
        "i" => r"[-+]?(?:0[xX]\h+|0[0-7]*|[1-9]\d*)",
        "o" => "[-+]?[0-7]+",
        "x" | "X" => r"[-+]?(?:0[xX])?\h+",
        "s" => r"\S+",
        "c" => "(?m).+",
        class if class.starts_with('[') => return format!(r"\A{class}+"),
        _ => {
            r"[-+]?(?:0[xX](?:\.\h+|\h+(?:\.\h*)?)[pP][-+]?\d+|\d+(?![\d.])|\d*\.\d*(?:[eE][-+]?\d+)?)"
        }
    };
    format!(r"\A{body}")
}

fn convert(kind: &str, field: &str) -> Option<Value> {
    let radix = match kind {
        "d" | "u" => Some(10),
        "i" => None,
        "o" => Some(8),
        "x" | "X" => Some(16),
        _ if kind.starts_with(['s', 'c', '[']) => return Some(field.into()),
        _ => return float(field).map(Value::Float),
    };
    number::ruby_big_integer(field, radix)
}

fn float(field: &str) -> Option<f64> {
    let Some((mantissa, exponent)) = field.split_once(['p', 'P']) else {
        let has_signed_exponent = field.contains(['e', 'E']) && field[1..].contains(['+', '-']);
        // Ruby's library reads `1.e+2` whole, and of `1.e2` only the `1`.
        let whole = field.parse().ok().filter(|_| has_signed_exponent);
        return Some(whole.unwrap_or_else(|| number::leading_float(field)));
    };
    let (sign, digits) = mantissa.split_once(['x', 'X'])?;
    let fraction = digits
        .split_once('.')
        .map_or(0, |(_, fraction)| fraction.len());
    let digits = digits.chars().filter_map(|digit| digit.to_digit(16));
    let magnitude = digits.fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit));
    let scale = exponent.parse::<f64>().ok()? - 4.0 * fraction as f64;
    Some(magnitude * scale.exp2() * if sign.starts_with('-') { -1.0 } else { 1.0 })
}
