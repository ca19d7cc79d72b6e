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
        let Some(field) = Regex::new(&pattern(kind))?.captures(window)? else {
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
fn pattern(kind: &str) -> String {
    let body = match kind {
        "d" | "u" => r"[-+]?\d+",
        "i" => r"[-+]?(?:0[xX]\h+|0[0-7]*|[1-9]\d*)",
        "o" => "[-+]?[0-7]+",
        "x" | "X" => r"[-+]?(?:0[xX])?\h+",
        "s" => r"\S+",
        "c" => "(?m).+",
        class if class.starts_with('[') => return format!(r"\A{class}+"),
        _ => r"[-+]?(?:0[xX]\h+|\d+(?![\d.])|\d*\.\d*)(?:[eE][-+]?\d+)?",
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
        _ => {
            return field
                .parse()
                .ok()
                .or_else(|| number::ruby_float(field))
                .map(Value::Float);
        }
    };
    number::ruby_integer(field, radix).map(Value::Int)
}
