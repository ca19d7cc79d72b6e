//! Values into text by a format.

use bunraku_base::Result;
use bunraku_compiler::function::Body::{Evaluating, Pure};
use bunraku_compiler::function::{Builtin, PureCall};
use bunraku_value::format::sprintf;
use bunraku_value::{Timestamp, Value};

use crate::legacy;

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "sprintf",
        signatures: &["(String $format, *$arguments)"],
        doc: "Formats the arguments as Ruby's `sprintf` does. With one hash, `%<key>d` and \
              `%{key}` name its entries.",
        run: Pure(format),
    },
    Builtin {
        name: "strftime",
        signatures: &[
            "(Timespan $span, String $format)",
            "(Timestamp $time, String $format, String $time_zone = 'UTC')",
            "(String $format, String $time_zone = 'UTC')",
        ],
        doc: "Formats a time or a span with directives such as `%Y-%m-%d`. The zone is an \
              offset, an abbreviation or `current`. The form without a time formats the present \
              moment, and is deprecated.",
        run: Evaluating(|call| {
            Ok(Value::from(match call.argument(0) {
                Value::Timespan(span) => span.strftime(call.str(1)?)?,
                Value::Timestamp(time) => time.strftime(call.str(1)?, call.argument(2).as_str())?,
                _ => {
                    call.warn_once(
                        "strftime() without a time is deprecated: write Timestamp().strftime(…)",
                    );
                    Timestamp::now().strftime(call.str(0)?, call.argument(1).as_str())?
                }
            }))
        }),
    },
    Builtin {
        name: "shellquote",
        signatures: &["(*$words)"],
        doc: "Joins words, also from arrays, into a command line for a Bourne shell, quoting \
              those that need it.",
        run: Pure(|call| {
            let words = call
                .arguments
                .iter()
                .map(legacy::argument)
                .flat_map(|word| word.flattened());
            let quoted = words.map(|word| match word {
                Value::Str(word) => Ok(shell_word(&word)),
                other => Err(bunraku_base::error!(
                    "shellquote() takes strings, not {}",
                    other.described()
                )),
            });
            Ok(quoted.collect::<Result<Vec<_>>>()?.join(" ").into())
        }),
    },
];

fn format(call: &PureCall<'_>) -> Result<Value> {
    let arguments: Vec<Value> = call.rest(1).iter().map(legacy::argument).collect();
    let text = match (sprintf(call.str(0)?, &arguments), &arguments[..]) {
        // Ruby's named directives want symbols as keys.
        (Err(_), [Value::Hash(named)]) => {
            let named = named
                .iter()
                .map(|(key, value)| (Value::Symbol(key.to_string().into()), value.clone()));
            sprintf(call.str(0)?, &[Value::Hash(named.collect())])
        }
        (text, _) => text,
    };
    text.map(Value::from)
}

/// Bare if that is safe, and otherwise in the quotes that Puppet would choose.
fn shell_word(word: &str) -> String {
    const SPECIAL: [char; 5] = ['!', '"', '`', '$', '\\'];
    if !word.is_empty()
        && word
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "@%_+=:,./-".contains(letter))
    {
        word.into()
    } else if word.contains(SPECIAL) && !word.contains('\'') {
        format!("'{word}'")
    } else {
        let mut quoted = String::from('"');
        for letter in word.chars() {
            if SPECIAL.contains(&letter) {
                quoted.push('\\');
            }
            quoted.push(letter);
        }
        quoted + "\""
    }
}
