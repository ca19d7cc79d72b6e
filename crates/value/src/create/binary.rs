//! `Binary.new`.

use bunraku_base::{Result, error};

use super::{by_name, unfit};
use crate::{Base64, Value};

pub(super) fn bytes(arguments: &[Value]) -> Result<Vec<u8>> {
    let [from, format] = by_name("Binary", arguments, ["value", "format"])?;
    let from = from.unwrap_or_default();
    let decode = |style: Base64, text| {
        style.decode(text).ok_or_else(|| {
            error!("the string is not Base64").hint("Binary($text, '%s') takes its bytes")
        })
    };
    match (from.as_bytes(), format.as_ref().map(Value::as_str)) {
        (Some(text), None | Some(Some("%B"))) => decode(Base64::Strict, text),
        (Some(text), Some(Some("%b"))) => decode(Base64::Lines, text),
        (Some(text), Some(Some("%u"))) => decode(Base64::UrlSafe, text),
        (Some(text), Some(Some("%s"))) if from.as_str().is_some() => Ok(text.to_vec()),
        (Some(text), Some(Some("%r"))) => Ok(text.to_vec()),
        (None, None) if let Value::Array(numbers) = &from => {
            let bytes = numbers
                .iter()
                .map(|number| u8::try_from(number.as_int()?).ok());
            bytes
                .collect::<Option<_>>()
                .ok_or_else(|| error!("the bytes of a Binary must be integers from 0 to 255"))
        }
        _ => Err(unfit("Binary", arguments)),
    }
}
