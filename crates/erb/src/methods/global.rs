//! Methods without a receiver, those of `scope`, and those of classes and modules.

use bunraku_base::{Regex, error};
use bunraku_value::format::sprintf;
use bunraku_value::{Base64, Hash, Value, json, number, ruby, text, yaml};

use super::{Answer, Message, array, to_array};
use crate::interpreter::{Flow, Interpreter, Stop, unsure};
use crate::objects::{Object, as_class, is_data, is_ordinary};

/// The methods that need no receiver.
pub(super) const BARE_NAMES: &str = "scope file __FILE__ has_variable? Array Integer Float String \
                                     format sprintf require raise fail";
pub(super) const NAMES: &str = "lookupvar setvar call_function exist? new name basename dirname \
                                extname join escape quote generate dump pretty_generate sqrt log2 \
                                strict_encode64 encode64 url_encode versioncmp";

/// The libraries that a template may `require`, since they change no method that is known here.
pub(crate) const LIBRARIES: [&str; 9] = [
    "json",
    "yaml",
    "erb",
    "base64",
    "shellwords",
    "set",
    "ipaddr",
    "uri",
    "digest",
];

pub(super) fn format(format: &str, arguments: &[Value]) -> Flow {
    if arguments.iter().all(is_ordinary) {
        Ok(sprintf(format, arguments)?.into())
    } else {
        unsure("it formats an unusual value")
    }
}

impl Interpreter<'_> {
    pub fn call_global(&mut self, message: Message<'_>) -> Flow {
        let value = match (message.name, message.arguments) {
            _ if message.block.is_some() => None,
            ("scope" | "file" | "__FILE__" | "has_variable?", _) if self.function.is_some() => None,
            ("lookupvar", [Value::Str(name)]) if self.is_in_scope() && self.has_variable(name) => {
                Some(self.host.lookup(name)?)
            }
            ("scope", []) => Some(Object::Scope.into()),
            ("file" | "__FILE__", []) => self.file.map(Value::from),
            ("has_variable?", [Value::Str(name)]) => Some(self.has_variable(name).into()),
            ("Array", [value]) => Some(to_array(value)?.into()),
            ("Integer", [Value::Str(text)]) => number::ruby_integer(text, None).map(Value::Int),
            ("Integer", [number @ Value::Int(_)]) => Some(number.clone()),
            ("Integer", [Value::Float(number)]) => number::truncate(*number).map(Value::Int),
            ("Float", [value]) => value
                .as_f64()
                .or_else(|| number::ruby_float(value.as_str()?))
                .map(Value::Float),
            ("String", [value]) => crate::objects::to_s(value).map(Value::from),
            ("format" | "sprintf", [Value::Str(pattern), arguments @ ..]) => {
                Some(format(pattern, arguments)?)
            }
            // `require` says whether the library was new. That is not known here.
            ("require", [Value::Str(library)]) if LIBRARIES.contains(&library.as_str()) => {
                Some(Object::Output.into())
            }
            ("raise" | "fail", [Value::Str(reason)]) => {
                return Err(Stop::Failed(error!("{reason}")));
            }
            ("raise" | "fail", [class, Value::Str(reason)])
                if as_class(class).is_some_and(|name| name.ends_with("Error")) =>
            {
                return Err(Stop::Failed(error!("{reason}")));
            }
            _ => None,
        };
        match value {
            Some(value) => Ok(value),
            None => unsure(format!("it calls '{}' in an unusual way", message.name)),
        }
    }

    pub(super) fn class_method(&mut self, class: &str, message: Message<'_>) -> Answer {
        Ok(Some(match (class, message.name, message.arguments) {
            ("Array", "new", []) => Vec::new().into(),
            ("Hash", "new", []) => Hash::default().into(),
            ("Hash", "[]", [pairs @ Value::Array(_)]) => {
                self.send(pairs, Message::new("to_h", &[]))?
            }
            ("Regexp", "new", [Value::Str(source)]) => Regex::new(source)?.into(),
            ("Regexp", "escape" | "quote", [Value::Str(plain)]) => {
                text::escape_regexp(plain).into()
            }
            // Ruby refuses these.
            ("File", _, paths) if paths.iter().any(ruby::has_null_byte) => return Ok(None),
            ("File", "basename", [Value::Str(path)]) => ruby::basename(path, "").into(),
            ("File", "basename", [Value::Str(path), Value::Str(end)])
                if end == ".*" || !end.contains('*') =>
            {
                ruby::basename(path, end).into()
            }
            ("File", "dirname", [Value::Str(path)]) => ruby::dirname(path).into(),
            ("File", "extname", [Value::Str(path)]) => ruby::extname(path).into(),
            ("File", "join", parts) => return Ok(join_path(parts)),
            ("File", test, [Value::Str(path)]) if test.ends_with('?') => {
                return Ok(self.host.test_file(test, path).map(Value::from));
            }
            ("JSON", "generate" | "dump", [data]) if is_data(data) => json::to_string(data)?.into(),
            ("JSON", "pretty_generate", [data]) if is_data(data) => json::to_pretty(data)?.into(),
            ("YAML", "dump", [data]) if is_data(data) => yaml::to_string(data)?.into(),
            ("Math", "sqrt", [number]) if let Some(number @ 0.0..) = number.as_f64() => {
                number.sqrt().into()
            }
            ("Math", "log2", [number]) if let Some(number @ 1.0..1e15) = number.as_f64() => {
                number.log2().into()
            }
            ("Base64", "strict_encode64", [Value::Str(text)]) => {
                Base64::Strict.encode(text.as_bytes()).into()
            }
            ("Base64", "encode64", [Value::Str(text)]) => {
                Base64::Lines.encode(text.as_bytes()).into()
            }
            ("Shellwords", "escape" | "shellescape", [Value::Str(word)]) => {
                ruby::shell_escape(word).into()
            }
            ("Shellwords", "join", [Value::Array(words)]) => {
                return array::method(words, Message::new("shelljoin", &[]));
            }
            ("ERB::Util", "url_encode", [Value::Str(text)]) => ruby::url_encode(text).into(),
            // Ruby does not ask the compile for this, so it is not among the calls to replay.
            ("Puppet::Util::Package", "versioncmp", [Value::Str(_), Value::Str(_)]) => {
                self.host.call("versioncmp", message.arguments)?
            }
            ("YAML", "name" | "to_s" | "inspect", []) => "Psych".into(),
            (_, "name", []) => class.into(),
            _ => return Ok(None),
        }))
    }
}

/// `File.join`: one slash between parts, unless the right one brings its own.
fn join_path(parts: &[Value]) -> Option<Value> {
    let (first, others) = parts.split_first()?;
    let mut path = first.as_str()?.to_string();
    for part in others {
        let joined = match part {
            Value::Array(inner) if inner.iter().all(Value::is_string) => join_path(inner)?,
            other => other.clone(),
        };
        let part = joined.as_str().filter(|part| !part.contains('\0'))?;
        if part.starts_with('/') {
            path.truncate(path.trim_end_matches('/').len());
        } else if !path.ends_with('/') {
            path.push('/');
        }
        path.push_str(part);
    }
    Some(path.into())
}
