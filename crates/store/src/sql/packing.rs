//! Values as compressed JSON.
//!
//! A report is too short to compress well by itself. So each stream begins with a primer of usual
//! words, which is cut off before it is stored and put back before it is read.

use std::io::{Read, Write};

use bunraku_base::{Result, error};
use bunraku_value::{Value, json};
use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;

use super::pool::Cell;

/// It belongs to the schema: with another, nothing that is stored could be read.
const PRIMER: &str = include_str!("packing_primer.txt");

pub(super) fn pack(value: &Value) -> Result<Vec<u8>> {
    let text = json::to_string(value)?;
    let compress = || -> std::io::Result<Vec<u8>> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(4));
        encoder.write_all(PRIMER.as_bytes())?;
        // This ends a block, at the end of a byte.
        encoder.flush()?;
        encoder.get_mut().clear();
        encoder.write_all(text.as_bytes())?;
        encoder.finish()
    };
    compress().map_err(|cause| error!("cannot compress a value: {cause}"))
}

pub(super) fn unpack(cell: Cell<'_>) -> Result<Value> {
    let Cell::Bytes(packed) = cell else {
        return Ok(Value::Undef);
    };
    // The head of a block that is not compressed: a zero, its length, and that inverted.
    let [low, high] = (PRIMER.len() as u16).to_le_bytes();
    let stream = [&[0, low, high, !low, !high], PRIMER.as_bytes(), packed].concat();
    let mut text = String::with_capacity(4 * PRIMER.len());
    let read = DeflateDecoder::new(&stream[..]).read_to_string(&mut text);
    read.map_err(|cause| error!("a stored value is damaged: {cause}"))?;
    json::parse(
        text.get(PRIMER.len()..).unwrap_or_default(),
        "a stored value",
    )
}
