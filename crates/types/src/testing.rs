//! What the tests of descriptions share.

use bunraku_value::Value;

use crate::{Declaration, Description};

/// Why a resource is refused. Empty if it is valid.
pub fn refusal(description: &'static Description, title: &str, given: &[(&str, Value)]) -> String {
    let mut declared = Declaration::new(description.name, title);
    declared.description = Some(description);
    for (name, value) in given {
        declared.set(name, value.clone());
    }
    match description.validate(&declared) {
        Ok(()) => String::new(),
        Err(problem) => problem.to_string(),
    }
}
