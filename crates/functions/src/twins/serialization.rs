//! stdlib's functions that write and read JSON, YAML and source code.

use bunraku_base::{Level, Result, with_stack};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Compiling, Pure};
use bunraku_compiler::function::{CompileCall, PureCall, Twin};
use bunraku_value::{Value, json, rich, yaml};

use super::{hashes, is_plain};
use crate::legacy;

const TEXT: &[&str] = &["(String[1] $text, $default = undef)"];
const PATH: &[&str] = &["(Pattern[/\\A\\//] $path, $default = undef)"];

const PRETTY: &[&str] = &["(Variant[Hash, Array] $data, Optional[Boolean] $skip_undef = false)"];
const YAML: &[&str] = &["($data, Struct[{ Optional[indentation] => Integer, \
     Optional[line_width] => Integer[-1] }] $options = {})"];

pub const TWINS: &[Twin] = &[
    Twin {
        name: "to_json",
        signatures: &["($data)"],
        run: Pure(|call| Ok(written(call.argument(0), json::to_string))),
    },
    Twin {
        name: "to_json_pretty",
        signatures: PRETTY,
        run: Pure(|call| {
            Ok(written(
                &compacted(call.argument(0), call.argument(1)),
                pretty,
            ))
        }),
    },
    Twin {
        name: "to_yaml",
        signatures: YAML,
        run: Pure(|call| Ok(to_yaml(call.argument(0), call.argument(1)))),
    },
    Twin {
        name: "rewrap_sensitive_data",
        signatures: &["($data)"],
        run: Pure(|call| {
            let mut has_secret = false;
            let data = revealed(call.argument(0), &mut has_secret);
            Ok(Some(if has_secret {
                Value::sensitive(data)
            } else {
                data
            }))
        }),
    },
    Twin {
        name: "to_json@rewrap",
        signatures: &["($data)"],
        run: Compiling(|call| {
            let data = call.argument(0).clone();
            rewrapped(call, data, |data| written(data, json::to_string))
        }),
    },
    Twin {
        name: "to_json_pretty@rewrap",
        signatures: PRETTY,
        run: Compiling(|call| {
            let data = compacted(call.argument(0), call.argument(1));
            rewrapped(call, data, |data| written(data, pretty))
        }),
    },
    Twin {
        name: "to_yaml@rewrap",
        signatures: YAML,
        run: Compiling(|call| {
            let [data, options] = [0, 1].map(|index| call.argument(index).clone());
            rewrapped(call, data, |data| to_yaml(data, &options))
        }),
    },
    Twin {
        name: "to_yaml@8.0",
        signatures: &["($data)"],
        run: Pure(|call| Ok(to_yaml(call.argument(0), &Value::Undef))),
    },
    Twin {
        name: "to_python",
        signatures: &["($data)"],
        run: Pure(|call| Ok(source(call.argument(0), true))),
    },
    Twin {
        name: "to_ruby",
        signatures: &["($data)"],
        run: Pure(|call| Ok(source(call.argument(0), false))),
    },
    Twin {
        name: "parsejson",
        signatures: TEXT,
        run: Pure(|call| Ok(or_default(call, json::parse(call.str(0)?, "").ok()))),
    },
    Twin {
        name: "parseyaml",
        signatures: TEXT,
        run: Pure(|call| Ok(or_default(call, yaml_without_aliases(call.str(0)?)))),
    },
    Twin {
        name: "loadjson",
        signatures: PATH,
        run: Compiling(|call| load(call, "json", |text| json::parse(text, "").ok())),
    },
    Twin {
        name: "loadyaml",
        signatures: PATH,
        run: Compiling(|call| load(call, "yaml", |text| yaml::parse(text, "").ok())),
    },
    Twin {
        name: "loadyaml@8.0",
        signatures: PATH,
        run: Compiling(|call| load(call, "plain yaml", yaml_without_aliases)),
    },
    Twin {
        name: "load_module_metadata",
        signatures: &["(String[1] $module, Boolean $may_be_missing = false)"],
        run: Compiling(|call| {
            let root = call
                .compile
                .call("get_module_path", &call.arguments[..1], None)?;
            let file = format!("{root}/metadata.json");
            let text =
                std::fs::read_to_string(call.compile.environment().locate(file.as_ref())).ok();
            Ok(text.and_then(|text| json::parse(&text, "").ok()))
        }),
    },
];

/// Declines what is not plain data, or can't be written.
fn written(data: &Value, write: impl FnOnce(&Value) -> Result<String>) -> Option<Value> {
    if !is_plain(data) {
        return None;
    }
    write(data).ok().map(Value::from)
}

fn compacted(data: &Value, skips_undef: &Value) -> Value {
    match (data, skips_undef.is_truthy()) {
        (Value::Hash(hash), true) => hashes::without(hash, Value::is_undef),
        (Value::Array(all), true) => all.iter().filter(|one| !one.is_undef()).cloned().collect(),
        (data, _) => data.clone(),
    }
}

fn pretty(data: &Value) -> Result<String> {
    Ok(json::to_pretty(data)? + "\n")
}

fn to_yaml(data: &Value, options: &Value) -> Option<Value> {
    let option = |name| options.get(name).and_then(Value::as_int);
    let options = yaml::Options {
        indentation: option("indentation"),
        line_width: option("line_width"),
    };
    written(data, |data| yaml::to_string_with(data, options))
}

/// A copy without secrets, in which no array or hash is shared. A key is only unwrapped.
fn revealed(value: &Value, has_secret: &mut bool) -> Value {
    with_stack(|| match value {
        Value::Sensitive(secret) => {
            *has_secret = true;
            revealed(secret, has_secret)
        }
        Value::Array(all) => all.iter().map(|one| revealed(one, has_secret)).collect(),
        Value::Hash(all) => {
            let entry = |(key, value): (&Value, &Value)| {
                let key = if let Value::Sensitive(secret) = key {
                    *has_secret = true;
                    Value::clone(secret)
                } else {
                    key.clone()
                };
                (key, revealed(value, has_secret))
            };
            Value::Hash(all.iter().map(entry).collect())
        }
        other => other.clone(),
    })
}

/// Writes the data with its secrets. If it has any, the text is one.
fn rewrapped(
    call: &mut CompileCall<'_>,
    data: Value,
    write: impl FnOnce(&Value) -> Option<Value>,
) -> Flow<Option<Value>> {
    Ok(
        match &call
            .compile
            .call("stdlib::rewrap_sensitive_data", &[data], None)?
        {
            Value::Sensitive(secret) => write(secret).map(Value::sensitive),
            open => write(open),
        },
    )
}

/// The data as source code of Python or of Ruby.
fn source(data: &Value, python: bool) -> Option<Value> {
    fn code(data: &Value, python: bool) -> String {
        let arrow = if python { ": " } else { " => " };
        with_stack(|| match data {
            Value::Undef if python => "None".into(),
            Value::Bool(flag) if python => if *flag { "True" } else { "False" }.into(),
            Value::Array(all) => {
                let elements: Vec<_> = all.iter().map(|one| code(one, python)).collect();
                format!("[{}]", elements.join(", "))
            }
            Value::Hash(hash) => {
                let entries = hash
                    .iter()
                    .map(|(key, value)| code(key, python) + arrow + &code(value, python));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
            other => other.inspect().to_string(),
        })
    }
    // Ruby writes a collection that occurs twice as a reference to the first.
    let seen = std::cell::RefCell::new(bunraku_base::Set::default());
    let repeats = data.any_part(&|part| {
        part.identity()
            .is_some_and(|identity| !seen.borrow_mut().insert(identity))
    });
    (!repeats && rich::to_rich_data(data) == *data).then(|| code(data, python).into())
}

/// Some releases refuse aliases, and an alias needs an anchor.
fn yaml_without_aliases(text: &str) -> Option<Value> {
    if text.contains('&') && text.contains('*') {
        return None;
    }
    yaml::parse(text, "").ok()
}

fn default(call: &PureCall<'_>) -> Value {
    call.arguments.get(1).map(legacy::argument).into()
}

/// Declines text that did not parse, since the Ruby warns or fails in its own way.
fn or_default(call: &PureCall<'_>, parsed: Option<Value>) -> Option<Value> {
    parsed.filter(is_plain).map(|value| {
        if value.is_truthy() {
            value
        } else {
            default(call)
        }
    })
}

/// `form` names the way of parsing, so that the environment keeps each apart.
fn load(
    call: &mut CompileCall<'_>,
    form: &str,
    parse: fn(&str) -> Option<Value>,
) -> Flow<Option<Value>> {
    let path = call.str(0)?;
    let file = call.compile.environment().locate(path.as_ref());
    if !file.exists() {
        call.compile
            .say(Level::Warning, format!("there is no file {path} to load"));
        return Ok(Some(default(call)));
    }
    let parse = |text: String| {
        call.compile
            .environment()
            .parse_once(&format!("{form} {path}"), &text, parse)
    };
    Ok(or_default(
        call,
        std::fs::read_to_string(file).ok().and_then(parse),
    ))
}
