//! `ContainerResult`: what `run_container` gives.

use std::fmt;

use bunraku_base::{Result, Str};
use bunraku_value::{Hash, Opaque, Value, hash};

use crate::results::{error_member, is_success, status, write_json};
use crate::{Failure, to_data};

const FAILURE: &str = "bolt/container-failure";

/// How one container ended.
pub struct ContainerResult {
    /// Nothing for one that a plan has made by itself.
    pub image: Option<Str>,
    /// `stdout`, `stderr` and `exit_code`, or else only `_error`.
    pub value: Hash,
}

impl ContainerResult {
    /// What fails a plan that does not catch this result.
    pub(crate) fn into_failure(self) -> Failure {
        let image = self.image.unwrap_or_default();
        Failure::new(FAILURE, format!("the container '{image}' failed"))
            .with_details(hash! { "value" => self.value, "object" => image })
    }

    /// The reverse. Nothing for a failure of another kind.
    pub fn of_failure(failure: &Failure) -> Option<Self> {
        if failure.kind != FAILURE {
            return None;
        }
        Some(Self {
            image: Some(failure.details.get_str("object")?.as_str()?.into()),
            value: failure.details.get_str("value")?.as_hash()?.clone(),
        })
    }

    pub fn failure(&self) -> Option<Failure> {
        Failure::in_result(&self.value)
    }

    pub fn is_ok(&self) -> bool {
        is_success(&self.value)
    }

    pub(crate) fn to_data(&self) -> Value {
        Value::Hash(hash! {
            "object" => self.image.as_ref(),
            "status" => status(&self.value),
            "value" => to_data(&self.value.clone().into()),
        })
    }
}

impl fmt::Display for ContainerResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_json(&self.to_data(), f)
    }
}

impl Opaque for ContainerResult {
    fn class_name(&self) -> &str {
        "ContainerResult"
    }

    fn member(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        Some(Ok(match (name, arguments) {
            ("[]", [key]) => self.value.get(key).cloned().into(),
            ("stdout" | "stderr", []) => self.value.get_str(name).cloned().into(),
            ("value", []) => self.value.clone().into(),
            ("ok", []) => self.is_ok().into(),
            ("status", []) => status(&self.value).into(),
            ("to_data", []) => self.to_data(),
            ("error", []) => return Some(error_member(&self.value)),
            _ => return None,
        }))
    }
}
