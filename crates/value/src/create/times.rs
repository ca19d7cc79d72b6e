//! `Timestamp.new` and `Timespan.new`.

use bunraku_base::Result;

use super::{by_name, unfit};
use crate::{Timespan, Timestamp, Value};

/// One format or several. `None` if they are not strings.
fn formats(given: &Option<Value>) -> Option<Vec<&str>> {
    let Some(given) = given else {
        return Some(Vec::new());
    };
    let all: Vec<_> = given
        .as_slice()
        .iter()
        .map(Value::as_str)
        .collect::<Option<_>>()?;
    (!all.is_empty()).then_some(all)
}

pub(crate) fn timestamp(arguments: &[Value]) -> Result<Timestamp> {
    let made = match &by_name("Timestamp", arguments, ["string", "format", "timezone"])? {
        [None, None, None] if arguments.is_empty() => Some(Timestamp::now()),
        [
            Some(Value::Str(text)),
            format,
            zone @ (None | Some(Value::Str(_))),
        ] if let Some(formats) = formats(format) => Some(Timestamp::parse(
            text,
            &formats,
            zone.as_ref().and_then(Value::as_str),
        )?),
        [Some(seconds), None, None] => Timestamp::from_value(seconds),
        _ => None,
    };
    made.ok_or_else(|| unfit("Timestamp", arguments))
}

pub(crate) fn timespan(arguments: &[Value]) -> Result<Timespan> {
    let made = match arguments {
        [first, ..] if first.as_str().is_some() || first.get("string").is_some() => {
            let [text, format] = by_name("Timespan", arguments, ["string", "format"])?;
            match (text, formats(&format)) {
                (Some(Value::Str(text)), Some(formats)) => Some(Timespan::parse(&text, &formats)?),
                _ => None,
            }
        }
        [Value::Hash(_)] | [_, _, _, _, ..] => from_fields(arguments)?,
        [seconds] => Timespan::from_value(seconds),
        _ => None,
    };
    made.ok_or_else(|| unfit("Timespan", arguments))
}

fn from_fields(arguments: &[Value]) -> Result<Option<Timespan>> {
    let names = [
        "days",
        "hours",
        "minutes",
        "seconds",
        "milliseconds",
        "microseconds",
        "nanoseconds",
        "negative",
    ];
    let [fields @ .., negative] = by_name("Timespan", arguments, names)?;
    let mut nanos = 0_i128;
    // Each factor is how many of that field's unit make one of the unit before.
    for (field, factor) in fields.iter().zip([1, 24, 60, 60, 1000, 1000, 1000]) {
        let count = match field {
            None => 0,
            Some(Value::Int(count)) => *count,
            Some(_) => return Ok(None),
        };
        nanos = nanos * factor + i128::from(count);
    }
    if negative.is_some_and(|negative| negative.is_truthy()) {
        nanos = -nanos;
    }
    Timespan::from_nanos(nanos).map(Some)
}
