//! Functions of regular expressions.

use bunraku_base::{Regex, RegexFlags, Result, bail, error, with_stack};
use bunraku_compiler::function::Body::Pure;
use bunraku_compiler::function::{Builtin, PureCall};
use bunraku_value::ruby::{self, Separator};
use bunraku_value::{TypeKind, Value};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "split",
        signatures: &["(Variant[String, Sensitive[String]] $text, \
             Variant[String, Regexp, Type[Regexp]] $pattern)"],
        doc: "Cuts text at each match of the pattern, which is a regular expression even as a \
              string. Groups are kept as fields, and empty fields at the end are dropped.",
        run: Pure(|call| {
            let regex = regex(call.argument(1), RegexFlags::default())?;
            each_text(call.argument(0), &|text| {
                Ok(ruby::split(text, Separator::Pattern(&regex), 0)?
                    .into_iter()
                    .collect())
            })
        }),
    },
    Builtin {
        name: "match",
        signatures: &["(Variant[String, Array[String]] $text, $pattern)"],
        doc: "The first match and its groups as an array, or `undef`; from an array, one such \
              result for each string. The pattern is a regular expression, a string, a `Regexp` \
              or `Pattern` type, or an array of these.",
        run: Pure(|call| {
            each_text(call.argument(0), &|text| {
                first_match(text, call.argument(1))
            })
        }),
    },
    Builtin {
        name: "regsubst",
        signatures: &[
            "(Variant[String, Array[String]] $target, String $pattern, \
             Variant[String, Hash[String, String]] $replacement, \
             Optional[Pattern[/^[GEIM]*$/]] $flags = undef, \
             Enum['N', 'E', 'S', 'U'] $encoding = 'U')",
            "(Variant[String, Array[String]] $target, Variant[Regexp, Type[Regexp]] $pattern, \
             Variant[String, Hash[String, String]] $replacement, Pattern[/^G?$/] $flags = '')",
        ],
        doc: "Replaces the first match in a string, or in each of an array. `\\1` and \
              `\\k<name>` stand for groups; a hash maps each match to its replacement. Flags: \
              `G` all matches, `I` ignore case, `M` a dot matches a line break, `E` extended \
              syntax.",
        run: Pure(regsubst),
    },
];

/// From a string, a regular expression or a `Regexp` type. `flags` count only for a string.
fn regex(pattern: &Value, flags: RegexFlags) -> Result<Regex> {
    match (
        pattern,
        pattern
            .as_type()
            .map(|data_type| data_type.resolved().kind()),
    ) {
        (Value::Str(source), _) => Regex::with_flags(source, flags),
        (Value::Regexp(regex), _) | (_, Some(TypeKind::Regexp(Some(regex)))) => Ok(regex.clone()),
        (_, Some(TypeKind::Regexp(None))) => Regex::new(""),
        _ => Err(error!(
            "{} holds no regular expression",
            pattern.described()
        )),
    }
}

/// Applies `edit` to a string, to each of an array, or inside a `Sensitive`.
fn each_text(target: &Value, edit: &impl Fn(&str) -> Result<Value>) -> Result<Value> {
    match target {
        Value::Str(text) => edit(text),
        Value::Array(array) => with_stack(|| {
            array
                .iter()
                .map(|element| each_text(element, edit))
                .collect()
        }),
        Value::Sensitive(hidden) => each_text(hidden, edit).map(Value::sensitive),
        other => bail!(
            "a regular expression needs a String of UTF-8 text, not this {}",
            other.type_name()
        ),
    }
}

/// The groups of the first pattern that matches, or `undef`.
fn first_match(text: &str, pattern: &Value) -> Result<Value> {
    let patterns: Vec<Value> = match (
        pattern,
        pattern
            .as_type()
            .map(|data_type| data_type.resolved().kind()),
    ) {
        (Value::Array(patterns), _) => patterns.to_vec(),
        (_, Some(TypeKind::Pattern(patterns))) => {
            patterns.iter().cloned().map(Value::from).collect()
        }
        (_, Some(TypeKind::Variant(members))) => members.iter().cloned().map(Value::from).collect(),
        (_, Some(TypeKind::Regexp(None))) => {
            bail!("the type Regexp without a parameter holds no pattern to match")
        }
        _ => {
            let found = regex(pattern, RegexFlags::default())?.captures(text)?;
            return Ok(found
                .map(|found| Value::from_iter(found.groups(text)))
                .into());
        }
    };
    for one in &patterns {
        let found = with_stack(|| first_match(text, one))?;
        if !found.is_undef() {
            return Ok(found);
        }
    }
    Ok(Value::Undef)
}

fn regsubst(call: &PureCall<'_>) -> Result<Value> {
    let has = |flag: char| {
        call.argument(3)
            .as_str()
            .is_some_and(|flags| flags.contains(flag))
    };
    let regex = regex(
        call.argument(1),
        RegexFlags {
            ignore_case: has('I'),
            extended: has('E'),
            multiline: has('M'),
        },
    )?;
    each_text(call.argument(0), &|text| {
        let replaced = ruby::substitute(text, &regex, has('G'), |found| match call.argument(2) {
            Value::Hash(table) => Ok(table
                .get_str(&text[found.whole()])
                .map(Value::to_string)
                .unwrap_or_default()),
            _ => ruby::expand(call.str(2)?, text, &regex, found),
        });
        replaced.map(Value::from)
    })
}
