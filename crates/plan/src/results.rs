//! What actions give: `Result`, `ApplyResult` and `ResultSet`.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use bunraku_base::{Result, Str, with_stack};
use bunraku_value::{Array, Hash, Opaque, Value, hash, json};

use crate::resources::ResourceInstance;
use crate::{ContainerResult, Failure, Target};

/// By the value of a result.
pub(crate) fn is_success(value: &Hash) -> bool {
    value.get_str("_error").is_none_or(Value::is_undef)
}

pub(crate) fn status(value: &Hash) -> &'static str {
    if is_success(value) {
        "success"
    } else {
        "failure"
    }
}

/// What the method `error` of a result gives.
pub(crate) fn error_member(value: &Hash) -> Result<Value> {
    match Failure::in_result(value) {
        Some(failure) => failure.to_value(),
        None => Ok(Value::Undef),
    }
}

/// The result of one action on one target.
pub struct Outcome {
    pub target: Arc<Target>,
    pub action: Str,
    /// The command, or the name of the task or file.
    pub object: Option<Str>,
    /// It has the key `_error` if the action failed.
    pub value: Hash,
}

impl Outcome {
    pub fn failure(&self) -> Option<Failure> {
        Failure::in_result(&self.value)
    }

    pub fn is_ok(&self) -> bool {
        is_success(&self.value)
    }

    pub(crate) fn status(&self) -> &'static str {
        status(&self.value)
    }

    pub fn to_data(&self) -> Hash {
        hash! {
            "target" => self.target.safe_name(),
            "action" => &self.action,
            "object" => self.object.as_ref(),
            "status" => self.status(),
            "value" => to_data(&self.value.clone().into()),
        }
    }
}

/// The results of one action, in the order of its targets.
#[derive(Clone)]
pub struct ResultSet(pub Vec<Arc<Outcome>>);

impl ResultSet {
    pub fn is_ok(&self) -> bool {
        self.0.iter().all(|outcome| outcome.is_ok())
    }

    pub fn ok_set(&self) -> Self {
        self.filtered(Outcome::is_ok)
    }

    pub fn error_set(&self) -> Self {
        self.filtered(|outcome| !outcome.is_ok())
    }

    fn filtered(&self, is_kept: impl Fn(&Outcome) -> bool) -> Self {
        let kept = self.0.iter().filter(|outcome| is_kept(outcome));
        Self(kept.cloned().collect())
    }

    pub fn names(&self) -> Vec<Str> {
        self.0
            .iter()
            .map(|outcome| outcome.target.safe_name())
            .collect()
    }

    pub fn to_data(&self) -> Value {
        self.0.iter().map(|outcome| outcome.to_data()).collect()
    }

    pub fn into_value(self) -> Value {
        Value::Opaque(Arc::new(self))
    }

    fn values(&self) -> Array {
        self.0
            .iter()
            .map(|outcome| Value::Opaque(outcome.clone()))
            .collect()
    }
}

/// The target, result or resource that a value is, to be kept.
pub(crate) fn shared<T: Opaque>(value: &Value) -> Option<Arc<T>> {
    let Value::Opaque(opaque) = value else {
        return None;
    };
    (opaque.clone() as Arc<dyn Any + Send + Sync>)
        .downcast()
        .ok()
}

/// A plan's value as plain data, with secrets hidden.
pub fn to_data(value: &Value) -> Value {
    value.rebuilt(&part_to_data)
}

fn part_to_data(value: &Value) -> Value {
    with_stack(|| match value {
        _ if let Some(outcome) = value.as_opaque::<Outcome>() => outcome.to_data().into(),
        _ if let Some(results) = value.as_opaque::<ResultSet>() => results.to_data(),
        _ if let Some(result) = value.as_opaque::<ContainerResult>() => result.to_data(),
        _ if let Some(resource) = value.as_opaque::<ResourceInstance>() => {
            to_data(&resource.to_hash().into())
        }
        Value::Object(error) if value.type_name() == "Error" => {
            to_data(&Failure::from_data(&error.init_hash()).to_data().into())
        }
        Value::Undef | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Str(_) => {
            value.clone()
        }
        Value::RawStr(bytes) => escaped(bytes).into(),
        other => other.to_string().into(),
    })
}

/// As [`to_data`], with what each `Sensitive` hides.
pub(crate) fn unwrapped(value: &Value) -> Value {
    value.rebuilt(&|part| match part {
        Value::Sensitive(inner) => unwrapped(inner),
        other => part_to_data(other),
    })
}

/// Each byte that is not UTF-8 becomes its code, such as `\xFF`.
fn escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            text += &format!("\\x{byte:02X}");
        }
    }
    text
}

pub(crate) fn write_json(data: &Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str(&json::to_string(data).unwrap_or_else(|_| data.to_string()))
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_json(&self.to_data().into(), f)
    }
}

impl fmt::Display for ResultSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_json(&self.to_data(), f)
    }
}

impl Opaque for Outcome {
    fn class_name(&self) -> &str {
        if self.action == "apply" {
            "ApplyResult"
        } else {
            "Result"
        }
    }

    fn member(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        let field = |key: &str| self.value.get_str(key).cloned().into();
        Some(Ok(match (name, arguments) {
            ("[]", [key]) => self.value.get(key).cloned().into(),
            ("target", []) => self.target.to_value(),
            ("value", []) => self.value.clone().into(),
            ("action", []) => (&self.action).into(),
            ("object", []) => self.object.as_ref().into(),
            ("ok", []) => self.is_ok().into(),
            ("status", []) => self.status().into(),
            ("message", []) => field("_output"),
            ("sensitive", []) => field("_sensitive"),
            ("report", []) if self.action == "apply" => field(name),
            ("catalog", []) if self.action == "apply" => {
                let secret = self.value.get_str("_sensitive");
                secret
                    .and_then(|secret| secret.unwrapped().get(name).cloned())
                    .into()
            }
            ("error", []) => return Some(error_member(&self.value)),
            ("to_data", []) => self.to_data().into(),
            _ => return None,
        }))
    }
}

impl Opaque for ResultSet {
    fn class_name(&self) -> &str {
        "ResultSet"
    }

    fn elements(&self) -> Option<Array> {
        Some(self.values())
    }

    fn member(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        Some(Ok(match (name, arguments) {
            // Unlike an array's, the second number is the place of the last element.
            ("[]", [Value::Int(first), Value::Int(last)]) => {
                let place = |index: i64| {
                    if index < 0 {
                        index + self.0.len() as i64
                    } else {
                        index
                    }
                };
                let count = place(*last)
                    .saturating_sub(place(*first))
                    .saturating_add(1)
                    .max(0);
                let keys = [Value::from(*first), Value::from(count)];
                return Some(bunraku_value::ops::access(&self.values().into(), &keys));
            }
            ("[]", keys) => return Some(bunraku_value::ops::access(&self.values().into(), keys)),
            ("results", []) => self.values().into(),
            ("first", []) => self.values().first().cloned().into(),
            ("count" | "length" | "size", []) => self.0.len().into(),
            ("empty", []) => self.0.is_empty().into(),
            ("ok", []) => self.is_ok().into(),
            ("ok_set", []) => self.ok_set().into_value(),
            ("error_set", []) => self.error_set().into_value(),
            ("names", []) => self.0.iter().map(|outcome| &outcome.target.name).collect(),
            ("targets", []) => self
                .0
                .iter()
                .map(|outcome| outcome.target.to_value())
                .collect(),
            ("find", [Value::Str(name)]) => self
                .0
                .iter()
                .find(|outcome| outcome.target.name == *name)
                .map(|found| Value::Opaque(found.clone()))
                .into(),
            ("to_data", []) => self.to_data(),
            _ => return None,
        }))
    }
}
