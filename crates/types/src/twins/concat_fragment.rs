//! The `concat_fragment` type.

use bunraku_base::{Result, bail};
use bunraku_value::Value;

use crate::description::{Description, namevar, parameter};
use crate::{Accepts, Declaration};

pub const DESCRIPTION: Description = Description {
    name: "concat_fragment",
    summary: "A piece of a concat_file (concat).",
    attributes: &[
        namevar("name", "Any name. It breaks a tie in the order."),
        parameter("target", "The path or title of the concat_file.").accepts(Accepts::STRING),
        parameter("content", "The text.").accepts(Accepts::STRING),
        parameter("source", "Where the text comes from.").accepts(Accepts::STRING),
        parameter("order", "Its place among the others.")
            .accepts(Accepts::Tested {
                expectation: "a whole number, or a string without colons, slashes and line breaks",
                test: is_order,
            })
            .default("10"),
    ],
    rules: check,
    ..Description::PLAIN
};

fn is_order(value: &Value) -> bool {
    value.as_int().is_some()
        || value
            .as_str()
            .is_some_and(|text| !text.contains([':', '\n', '/']))
}

fn check(declared: &Declaration) -> Result<()> {
    for name in ["target", "content", "order"] {
        if declared
            .get(name)
            .is_some_and(|value| value.as_array().is_some())
        {
            return Err(declared.invalid(name, "a string"));
        }
    }
    if declared.is_complete() && declared.has("content") == declared.has("source") {
        bail!("a fragment needs either content or a source");
    }
    if declared.is_complete() && !declared.has("target") && !declared.has("tag") {
        bail!("a fragment needs a target or a tag");
    }
    Ok(())
}
