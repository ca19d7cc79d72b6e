//! stdlib's functions of text.

use bunraku_compiler::function::Body::Pure;
use bunraku_compiler::function::{PureCall, Twin};
use bunraku_value::Value::{self, Array, Hash, Str};
use bunraku_value::{Base64, ruby, text};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::to_s;

const AFFIXES: &[&str] = &["(String $text, Variant[String[1], Array[String[1], 1]] $affixes)"];
const ONE: &[&str] = &["($value)"];

pub const TWINS: &[Twin] = &[
    legacy_twin!("basename", |arguments| Some(match arguments {
        _ if arguments.iter().any(ruby::has_null_byte) => return None,
        [Str(path)] => ruby::basename(path, "").into(),
        [Str(path), Str(suffix)] if suffix == ".*" || !suffix.contains('*') =>
            ruby::basename(path, suffix).into(),
        _ => return None,
    })),
    legacy_twin!("dirname", |arguments| Some(match arguments {
        [Str(path)] if !path.is_empty() && !path.contains('\0') => ruby::dirname(path).into(),
        _ => return None,
    })),
    Twin {
        name: "extname",
        signatures: &["(String $path)"],
        run: Pure(|call| {
            let path = call
                .argument(0)
                .as_str()
                .filter(|path| !path.contains('\0'));
            Ok(path.map(|path| ruby::extname(path).into()))
        }),
    },
    legacy_twin!("prefix", |arguments| Some(match arguments {
        [all] => relabel(all, |text| text)?,
        [all, Str(prefix), ..] => relabel(all, |text| format!("{prefix}{text}"))?,
        _ => return None,
    })),
    legacy_twin!("suffix", |arguments| Some(match arguments {
        [all] => relabel(all, |text| text)?,
        [all, Str(suffix), ..] => relabel(all, |text| text + suffix)?,
        _ => return None,
    })),
    Twin {
        name: "start_with",
        signatures: AFFIXES,
        run: Pure(|call| Ok(has_affix(call, <[u8]>::starts_with))),
    },
    Twin {
        name: "end_with",
        signatures: AFFIXES,
        run: Pure(|call| Ok(has_affix(call, <[u8]>::ends_with))),
    },
    legacy_twin!("dos2unix", |arguments| Some(match arguments {
        [Str(text)] => text.replace("\r\n", "\n").into(),
        _ => return None,
    })),
    legacy_twin!("unix2dos", |arguments| Some(match arguments {
        [Str(text)] => with_crlf(text).into(),
        _ => return None,
    })),
    legacy_twin!("regexpescape", |arguments| Some(match arguments {
        [value, ..] => each_string(value, text::escape_regexp)?,
        _ => return None,
    })),
    legacy_twin!("swapcase", |arguments| Some(match arguments {
        [value, ..] => each_string(value, ruby::swapcase)?,
        _ => return None,
    })),
    legacy_twin!("base64", |arguments| Some(match arguments {
        [Str(action), data] => base64(action, data, "default")?,
        [Str(action), data, Str(style)] => base64(action, data, style)?,
        _ => return None,
    })),
    Twin {
        name: "shell_escape",
        signatures: ONE,
        run: Pure(|call| Ok(to_s(call.argument(0)).map(|word| ruby::shell_escape(&word).into()))),
    },
    legacy_twin!("shell_join", |arguments| Some(match arguments {
        [Array(words)] => shell_join(words)?.into(),
        _ => return None,
    })),
    legacy_twin!("shell_split", |arguments| Some(match arguments {
        [Str(line)] if !line.contains(['\\', '"', '\'', '\0']) => line
            .split(text::is_space)
            .filter(|word| !word.is_empty())
            .collect(),
        _ => return None,
    })),
    Twin {
        name: "batch_escape",
        signatures: ONE,
        run: Pure(|call| {
            let escape = |text: String| {
                text.replace('\\', r"\\")
                    .replace('$', r"\$")
                    .replace('"', "\"\"")
            };
            Ok(to_s(call.argument(0)).map(|text| format!("\"{}\"", escape(text)).into()))
        }),
    },
    Twin {
        name: "powershell_escape",
        signatures: ONE,
        run: Pure(|call| {
            let mark = |letter| match letter {
                '"' => "\\`",
                ' ' | '\'' | '`' | '|' | '\n' | '$' => "`",
                _ => "",
            };
            let escape = |text: String| {
                text.chars()
                    .flat_map(|letter| mark(letter).chars().chain([letter]))
                    .collect::<String>()
            };
            Ok(to_s(call.argument(0)).map(|text| escape(text).into()))
        }),
    },
    Twin {
        name: "sha256",
        signatures: &["(Variant[ScalarData, Sensitive[ScalarData]] $data)"],
        run: Pure(|call| {
            Ok(to_s(call.argument(0).unwrapped())
                .map(|text| hex::encode(Sha256::digest(text)).into()))
        }),
    },
    legacy_twin!("fqdn_uuid", |arguments| Some(match arguments {
        [Str(name)] => dns_uuid(name).into(),
        _ => return None,
    })),
];

/// Changes each element of an array, or each key of a hash.
fn relabel(all: &Value, change: impl Fn(String) -> String) -> Option<Value> {
    match all {
        Array(array) => array
            .iter()
            .map(|element| to_s(element).map(&change))
            .collect(),
        Hash(hash) => hash
            .iter()
            .map(|(key, value)| Some((change(to_s(key)?), value.clone())))
            .collect::<Option<_>>()
            .map(Hash),
        _ => None,
    }
}

/// Each line ends in one CRLF, however many carriage returns it had.
fn with_crlf(text: &str) -> String {
    let ended = |line: &str| match line.strip_suffix('\n') {
        Some(line) => format!("{}\r\n", line.trim_end_matches('\r')),
        None => line.into(),
    };
    text.split_inclusive('\n').map(ended).collect()
}

fn shell_join(words: &[Value]) -> Option<String> {
    let escaped = words
        .iter()
        .map(|word| Some(ruby::shell_escape(&to_s(word)?)));
    Some(escaped.collect::<Option<Vec<_>>>()?.join(" "))
}

/// Whether `has` holds for the text and any of the affixes.
fn has_affix(call: &PureCall<'_>, has: fn(&[u8], &[u8]) -> bool) -> Option<Value> {
    let text = call.argument(0).as_str()?.as_bytes();
    let affixes: Vec<&str> = call
        .argument(1)
        .as_slice()
        .iter()
        .map(Value::as_str)
        .collect::<Option<_>>()?;
    Some(
        affixes
            .iter()
            .any(|affix| has(text, affix.as_bytes()))
            .into(),
    )
}

/// Edits a string, or each string of an array. Other elements stay.
fn each_string(value: &Value, edit: fn(&str) -> String) -> Option<Value> {
    let one = |element: &Value| {
        if element.is_string() {
            Some(edit(element.as_str()?).into())
        } else {
            Some(element.clone())
        }
    };
    if let Array(all) = value {
        all.iter().map(one).collect()
    } else {
        Some(edit(value.as_str()?).into())
    }
}

fn base64(action: &str, data: &Value, style: &str) -> Option<Value> {
    let styles = [
        ("default", Base64::Lines),
        ("strict", Base64::Strict),
        ("urlsafe", Base64::UrlSafe),
    ];
    let style = styles.into_iter().find(|(name, _)| *name == style)?.1;
    let bytes = data.as_bytes()?;
    match action {
        "encode" => Some(style.encode(bytes).into()),
        // Ruby marks the result as bytes, which shows as soon as one of them is not ASCII.
        "decode" => style
            .decode(bytes)
            .filter(|bytes| bytes.is_ascii())
            .map(Value::from_bytes),
        _ => None,
    }
}

/// Version 5, in the namespace of domain names.
fn dns_uuid(name: &str) -> String {
    let namespace = 0x6ba7_b810_9dad_11d1_80b4_00c0_4fd4_30c8_u128.to_be_bytes();
    let mut bytes = Sha1::new()
        .chain_update(namespace)
        .chain_update(name)
        .finalize();
    // The bits that name the version, and those that name the variant.
    bytes[6] = (bytes[6] & 0x0f) | 0x50;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    [0..4, 4..6, 6..8, 8..10, 10..16]
        .map(|part| hex::encode(&bytes[part]))
        .join("-")
}
