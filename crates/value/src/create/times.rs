//! `Timestamp` and `Timespan`.

use bunraku_base::Result;

use super::{by_name, unfit};
use crate::{Timespan, Timestamp, Value};

/// One format or several. `None` if they are not strings.
fn formats(given: &Option<Value>) -> Option<Vec<&str>> {
    given.as_ref().map_or(Some(Vec::new()), |given| {
        given
            .as_slice()
            .iter()
            .map(Value::as_str)
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
    })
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
            let parts = text.as_ref().and_then(Value::as_str).zip(formats(&format));
            parts
                .map(|(text, formats)| Timespan::parse(text, &formats))
                .transpose()?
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
    let total = fields
        .iter()
        .zip([1, 24, 60, 60, 1000, 1000, 1000])
        .try_fold(0i128, |total, (field, factor)| {
            Some(total * factor + i128::from(field.as_ref().map_or(Some(0), Value::as_int)?))
        });
    let sign = if negative.is_some_and(|negative| negative.is_truthy()) {
        -1
    } else {
        1
    };
    total
        .map(|total| Timespan::from_nanos(total * sign))
        .transpose()
}
