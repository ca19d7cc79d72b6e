//! Changes of case and trimming, of one string or of all in a collection.

use bunraku_base::{Result, bail, with_stack};
use bunraku_compiler::function::Body::Pure;
use bunraku_compiler::function::Builtin;
use bunraku_value::{Value, ruby, text};

/// Any nesting of arrays and hashes.
const NESTED: &[&str] = &["(Variant[String, Numeric, Array, Hash] $value)"];
/// One value, or a list of them.
const FLAT: &[&str] = &["(Variant[String, Numeric, Iterable[Variant[String, Numeric]]] $value)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "upcase",
        signatures: NESTED,
        doc: "In capitals: a string, or all strings in nested arrays and hashes, keys included. \
              Numbers pass unchanged.",
        run: Pure(|call| change_case(call.argument(0), str::to_uppercase)),
    },
    Builtin {
        name: "downcase",
        signatures: NESTED,
        doc: "In small letters; otherwise as `upcase`.",
        run: Pure(|call| change_case(call.argument(0), text::downcase)),
    },
    Builtin {
        name: "capitalize",
        signatures: FLAT,
        doc: "Makes the first letter a capital and the others small, in a string or in each of \
              an array.",
        run: Pure(|call| change(call.argument(0), text::capitalize)),
    },
    Builtin {
        name: "camelcase",
        signatures: FLAT,
        doc: "Turns `snake_case` into `SnakeCase`, in a string or in each of an array.",
        run: Pure(|call| {
            change(call.argument(0), |text| {
                text.split('_').map(text::capitalize).collect()
            })
        }),
    },
    Builtin {
        name: "strip",
        signatures: FLAT,
        doc: "Takes white space off both ends of a string, or of each in an array.",
        run: Pure(|call| change(call.argument(0), |text| text::strip(text).into())),
    },
    Builtin {
        name: "lstrip",
        signatures: FLAT,
        doc: "Takes white space off the start of a string, or of each in an array.",
        run: Pure(|call| change(call.argument(0), |text| text::lstrip(text).into())),
    },
    Builtin {
        name: "rstrip",
        signatures: FLAT,
        doc: "Takes white space off the end of a string, or of each in an array.",
        run: Pure(|call| change(call.argument(0), |text| text::rstrip(text).into())),
    },
    Builtin {
        name: "chomp",
        signatures: FLAT,
        doc: "Takes one line break off the end of a string, or of each in an array.",
        run: Pure(|call| change(call.argument(0), |text| ruby::chomp(text).into())),
    },
    Builtin {
        name: "chop",
        signatures: FLAT,
        doc: "Takes the last character off a string, or off each in an array. CRLF counts as one.",
        run: Pure(|call| change(call.argument(0), |text| ruby::chop(text).into())),
    },
];

fn change_case(value: &Value, edit: fn(&str) -> String) -> Result<Value> {
    if value.any_part(&Value::is_undef) {
        bail!("undef has no case: take it out of the collection first");
    }
    change(value, edit)
}

/// Edits each string in a value, keys of hashes too. Numbers pass unchanged.
fn change(value: &Value, edit: fn(&str) -> String) -> Result<Value> {
    with_stack(|| match value {
        Value::Str(text) => Ok(edit(text).into()),
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Undef => Ok(value.clone()),
        Value::Hash(hash) => hash
            .iter()
            .map(|(key, value)| Ok((change(key, edit)?, change(value, edit)?)))
            .collect::<Result<_>>()
            .map(Value::Hash),
        Value::RawStr(_) => {
            bail!("this function needs UTF-8 text, but the string holds other bytes")
        }
        other => match bunraku_value::Sequence::of(other) {
            Some(all) => all
                .to_array()?
                .iter()
                .map(|element| change(element, edit))
                .collect(),
            None => {
                bail!(
                    "this function takes only strings, numbers and collections of them, not {}",
                    other.described()
                )
            }
        },
    })
}
