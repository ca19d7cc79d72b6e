//! The Ruby objects that Puppet's values lack, and the text of any value.

use std::fmt;
use std::sync::{Arc, LazyLock};

use bunraku_base::{Captures, Regex, Str};
use bunraku_value::{Array, Opaque, Value};

pub(crate) const SENSITIVE: &str = "Puppet::Pops::Types::PSensitiveType::Sensitive";

/// The classes and modules that a template may name.
const CONSTANTS: &[&str] = &[
    "Array",
    "Hash",
    "String",
    "Integer",
    "Float",
    "Numeric",
    "Symbol",
    "Regexp",
    "TrueClass",
    "FalseClass",
    "NilClass",
    "Enumerable",
    "File",
    "JSON",
    "YAML",
    "Math",
    "Base64",
    "Shellwords",
    "ERB::Util",
    "Puppet::Util::Package",
    "Puppet::Error",
    "Puppet::ParseError",
    "ArgumentError",
    "RuntimeError",
    "StandardError",
    SENSITIVE,
];

pub(crate) enum Object {
    Class(&'static str),
    Range {
        first: i64,
        last: Option<i64>,
        exclusive: bool,
    },
    Match(Match),
    /// What `method` gives when it is called without a block, as `each` is in `each.with_index`.
    Enumerator {
        method: Str,
        elements: Array,
    },
    /// The template's `scope`.
    Scope,
    /// What a Hiera backend gets as its last argument.
    LookupContext,
    /// A value that is not known and so cannot be used, such as that of a statement that wrote
    /// text.
    Output,
}

/// Ruby's `MatchData`.
#[derive(Clone)]
pub(crate) struct Match {
    pub text: Str,
    pub regex: Regex,
    pub captures: Captures,
}

impl Match {
    pub fn group(&self, number: usize) -> Value {
        self.captures.get(&self.text, number).into()
    }
}

impl Opaque for Object {
    fn class_name(&self) -> &str {
        match self {
            Self::Class(name) => name,
            Self::Range { .. } => "Range",
            Self::Match(_) => "MatchData",
            Self::Enumerator { .. } => "Enumerator",
            Self::Scope => "Puppet::Parser::Scope",
            Self::LookupContext => "Puppet::LookupContext",
            Self::Output => "String",
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.class_name())
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Opaque(Arc::new(object))
    }
}

/// Each class exists once, so that classes compare by identity.
pub(crate) fn constant(name: &str) -> Option<Value> {
    static CLASSES: LazyLock<Vec<Value>> = LazyLock::new(|| {
        CONSTANTS
            .iter()
            .map(|name| Object::Class(name).into())
            .collect()
    });
    CONSTANTS
        .iter()
        .position(|known| *known == name)
        .map(|index| CLASSES[index].clone())
}

pub(crate) fn as_class(value: &Value) -> Option<&'static str> {
    if let Some(Object::Class(name)) = value.as_opaque() {
        Some(name)
    } else {
        None
    }
}

/// The name of the value's class in Ruby. `None` if that is not certain.
pub(crate) fn class_of(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Undef => "NilClass",
        Value::Bool(true) => "TrueClass",
        Value::Bool(false) => "FalseClass",
        Value::Int(_) => "Integer",
        Value::Float(_) => "Float",
        Value::Str(_) | Value::RawStr(_) => "String",
        Value::Symbol(_) | Value::Default => "Symbol",
        Value::Array(_) => "Array",
        Value::Hash(_) => "Hash",
        Value::Regexp(_) => "Regexp",
        Value::Sensitive(_) => SENSITIVE,
        _ => return None,
    })
}

/// Ruby's `is_a?`. `None` if the answer is not certain.
pub(crate) fn is_a(value: &Value, class: &str) -> Option<bool> {
    Some(match (class, class_of(value)?) {
        ("Numeric", own) => own == "Integer" || own == "Float",
        ("Enumerable", own) => own == "Array" || own == "Hash",
        (_, own) => own == class,
    })
}

/// Whether Ruby prints and compares all of it just as the value crate does.
pub(crate) fn is_ordinary(value: &Value) -> bool {
    !value.any_part(&|part| {
        matches!(part, Value::RawStr(_)) || (class_of(part).is_none() && as_class(part).is_none())
    })
}

/// Whether JSON and YAML have a form for all of it.
pub(crate) fn is_data(value: &Value) -> bool {
    let has_no_form = |part: &Value| {
        matches!(
            part,
            Value::Regexp(_) | Value::Sensitive(_) | Value::Default | Value::Opaque(_)
        )
    };
    !value.any_part(&has_no_form) && is_ordinary(value)
}

/// Ruby's `to_s`. `None` if the text is not certain.
pub(crate) fn to_s(value: &Value) -> Option<Str> {
    match value {
        Value::Str(text) => Some(text.clone()),
        Value::Opaque(_) if let Some(Object::Match(found)) = value.as_opaque() => {
            to_s(&found.group(0))
        }
        Value::SemVer(_) | Value::Timestamp(_) | Value::Timespan(_) | Value::Uri(_) => {
            Some(value.to_string().into())
        }
        _ => is_ordinary(value).then(|| bunraku_base::str_format!("{}", value.to_s())),
    }
}
