//! DNS SRV records, through the system's resolver.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int};

use crate::random_below;
use crate::server::Address;

const CLASS_INTERNET: c_int = 1;
const TYPE_SRV: u16 = 33;
const HEADER_LENGTH: usize = 12;

#[link(name = "resolv")]
unsafe extern "C" {
    fn res_query(
        name: *const c_char,
        class: c_int,
        kind: c_int,
        answer: *mut u8,
        room: c_int,
    ) -> c_int;
    fn dn_expand(
        message: *const u8,
        end: *const u8,
        name: *const u8,
        text: *mut c_char,
        room: c_int,
    ) -> c_int;
}

struct Record {
    priority: u16,
    weight: u16,
    address: Address,
}

/// In the order in which to try them.
pub(crate) fn look_up(name: &str) -> Vec<Address> {
    let (Ok(name), mut answer) = (CString::new(name), vec![0; 0xffff]) else {
        return Vec::new();
    };
    // SAFETY: the name ends with a zero, and the buffer has the stated room.
    let length = unsafe {
        res_query(
            name.as_ptr(),
            CLASS_INTERNET,
            TYPE_SRV.into(),
            answer.as_mut_ptr(),
            0xffff,
        )
    };
    answer.truncate(usize::try_from(length).unwrap_or(0));
    order(parse(&answer).unwrap_or_default())
}

/// The name at `at`, and where the field after it starts.
fn name_at(message: &[u8], at: usize) -> Option<(String, usize)> {
    let whole = message.as_ptr_range();
    let start = message.get(at..)?.as_ptr();
    let mut text = [0_u8; 1025];
    // SAFETY: `start` lies within the message, and the buffer has the stated room.
    let length = unsafe {
        dn_expand(
            whole.start,
            whole.end,
            start,
            text.as_mut_ptr().cast(),
            1025,
        )
    };
    Some((
        CStr::from_bytes_until_nul(&text)
            .ok()?
            .to_str()
            .ok()?
            .into(),
        at + usize::try_from(length).ok()?,
    ))
}

fn parse(message: &[u8]) -> Option<Vec<Record>> {
    let number = |at: usize| Some(u16::from_be_bytes(*message.get(at..)?.first_chunk()?));
    let mut at = HEADER_LENGTH;
    let mut records = Vec::new();
    for _question in 0..number(4)? {
        at = name_at(message, at)?.1 + 4;
    }
    for _answer in 0..number(6)? {
        let fields = name_at(message, at)?.1;
        let data = fields + 10;
        if number(fields)? == TYPE_SRV
            && let Ok(address) = Address::parse(&name_at(message, data + 6)?.0, number(data + 4)?)
        {
            records.push(Record {
                priority: number(data)?,
                weight: number(data + 2)?,
                address,
            });
        }
        at = data + usize::from(number(fields + 8)?);
    }
    Some(records)
}

/// By priority, and within one by lot according to weight.
fn order(mut records: Vec<Record>) -> Vec<Address> {
    records.sort_by_cached_key(|record| {
        let lot = (random_below(1 << 32) + 1) as f64 / (1_u64 << 32) as f64;
        (
            record.priority,
            (-lot.ln() / (f64::from(record.weight) + 0.1) * 1e12) as u64,
        )
    });
    records.into_iter().map(|record| record.address).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_gives_its_servers_by_priority() {
        let answer = |priority, label: u8| {
            [
                &b"\xc0\x0c\0\x21\0\x01\0\0\0\0\0\x0a\0"[..],
                &[priority, 0, 1, 0x1f, 0xcc, 1, label, 0xc0, 12],
            ]
            .concat()
        };
        let message = [
            &b"\0\0\0\0\0\x01\0\x02\0\0\0\0\x04test\0\0\x21\0\x01"[..],
            &answer(2, b'a'),
            &answer(1, b'b'),
        ]
        .concat();
        let found: Vec<_> = order(parse(&message).unwrap())
            .iter()
            .map(Address::to_string)
            .collect();
        assert_eq!(found, ["b.test:8140", "a.test:8140"]);
        assert!((0..message.len()).all(|length| parse(&message[..length]).is_none()));
    }
}
