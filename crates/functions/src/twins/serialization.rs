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

pub const TWINS: &[Twin] = &[
    Twin {
        name: "to_json",
        signatures: &["($data)"],
        run: Pure(|call| Ok(written(call.argument(0), json::to_string))),
    },
    Twin {
        name: "to_json_pretty",
        signatures: &["(Variant[Hash, Array] $data, Optional[Boolean] $skip_undef = false)"],
        run: Pure(|call| {
            let data = match (call.argument(0), call.argument(1).is_truthy()) {
                (Value::Hash(hash), true) => hashes::without(hash, Value::is_undef),
                (Value::Array(all), true) => {
                    all.iter().filter(|one| !one.is_undef()).cloned().collect()
                }
                (data, _) => data.clone(),
            };
            Ok(written(&data, |data| Ok(json::to_pretty(data)? + "\n")))
        }),
    },
    Twin {
        name: "to_yaml",
        signatures: &["($data, Struct[{ Optional[indentation] => Integer, \
             Optional[line_width] => Integer[-1] }] $options = {})"],
        run: Pure(to_yaml),
    },
    Twin {
        name: "to_yaml@8.0",
        signatures: &["($data)"],
        run: Pure(to_yaml),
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
            let text = std::fs::read_to_string(format!("{root}/metadata.json")).ok();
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

fn to_yaml(call: &PureCall<'_>) -> Result<Option<Value>> {
    let option = |name| call.argument(1).get(name).and_then(Value::as_int);
    let options = yaml::Options {
        indentation: option("indentation"),
        line_width: option("line_width"),
    };
    Ok(written(call.argument(0), |data| {
        yaml::to_string_with(data, options)
    }))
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
    let identity = |part: &Value| {
        part.as_array()
            .map(|all| all.identity())
            .or(part.as_hash().map(|hash| hash.identity()))
    };
    let repeats = data.any_part(&|part| {
        identity(part).is_some_and(|identity| !seen.borrow_mut().insert(identity))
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
    if !std::path::Path::new(path).exists() {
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
        std::fs::read_to_string(path).ok().and_then(parse),
    ))
}
