//! DNS SRV records, through the system's resolver.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int};

use crate::random;

const CLASS_INTERNET: c_int = 1;
const TYPE_SRV: u16 = 33;
const ANSWER_LIMIT: u16 = u16::MAX;
/// `NS_MAXDNAME`: the room for any name as text.
const NAME_LIMIT: u16 = 1025;

// The layout of a message, from RFC 1035.
const HEADER_LENGTH: usize = 12;
const QUESTION_COUNT_AT: usize = 4;
const ANSWER_COUNT_AT: usize = 6;
/// After a question's name: its type and class.
const QUESTION_FIELDS_LENGTH: usize = 4;
/// After an answer's name: its type, class, time to live, and the length of its data.
const ANSWER_FIELDS_LENGTH: usize = 10;

/// `res_query`: the name, its class and type, and the room for the answer.
type Query = unsafe extern "C" fn(*const c_char, c_int, c_int, *mut u8, c_int) -> c_int;
/// `dn_expand`: the message's start and end, the name in it, and the room for its text.
type Expand = unsafe extern "C" fn(*const u8, *const u8, *const u8, *mut c_char, c_int) -> c_int;

/// Before 2.34, glibc has these in a library of their own, and with `__` before their names. No
/// name links against both kinds.
#[cfg(target_env = "gnu")]
fn resolver() -> Option<(Query, Expand)> {
    use libloading::Library;

    static LIBRARY: std::sync::OnceLock<Option<Library>> = std::sync::OnceLock::new();
    // SAFETY: it is part of the C library, it stays loaded, and the types are those of resolv.h.
    unsafe {
        let library = LIBRARY
            .get_or_init(|| Library::new("libresolv.so.2").ok())
            .as_ref()?;
        let query = library
            .get(b"res_query")
            .or_else(|_| library.get(b"__res_query"));
        let expand = library
            .get(b"dn_expand")
            .or_else(|_| library.get(b"__dn_expand"));
        Some((*query.ok()?, *expand.ok()?))
    }
}

#[cfg(not(target_env = "gnu"))]
fn resolver() -> Option<(Query, Expand)> {
    unsafe extern "C" {
        fn res_query(_: *const c_char, _: c_int, _: c_int, _: *mut u8, _: c_int) -> c_int;
        fn dn_expand(_: *const u8, _: *const u8, _: *const u8, _: *mut c_char, _: c_int) -> c_int;
    }
    Some((res_query, dn_expand))
}

pub struct SrvRecord {
    pub host: String,
    pub port: u16,
    priority: u16,
    weight: u16,
}

/// The records of `name`, in the order in which to try them. A failed look-up has none.
pub fn srv_records(name: &str) -> Vec<SrvRecord> {
    let (Ok(name), Some((res_query, _))) = (CString::new(name), resolver()) else {
        return Vec::new();
    };
    let mut answer = vec![0; ANSWER_LIMIT.into()];
    // SAFETY: the name ends with a zero, and the buffer has the stated room.
    let length = unsafe {
        res_query(
            name.as_ptr(),
            CLASS_INTERNET,
            TYPE_SRV.into(),
            answer.as_mut_ptr(),
            ANSWER_LIMIT.into(),
        )
    };
    answer.truncate(usize::try_from(length).unwrap_or(0));
    order(parse(&answer).unwrap_or_default())
}

/// The name at `at`, and where the field after it starts.
fn name_at(message: &[u8], at: usize) -> Option<(String, usize)> {
    let (_, dn_expand) = resolver()?;
    let whole = message.as_ptr_range();
    let start = message.get(at..)?.as_ptr();
    let mut text = [0_u8; NAME_LIMIT as usize];
    // SAFETY: `start` lies within the message, and the buffer has the stated room.
    let length = unsafe {
        dn_expand(
            whole.start,
            whole.end,
            start,
            text.as_mut_ptr().cast(),
            NAME_LIMIT.into(),
        )
    };
    let name = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
    Some((name.into(), at + usize::try_from(length).ok()?))
}

/// `None` if the message is cut short.
fn parse(message: &[u8]) -> Option<Vec<SrvRecord>> {
    let number = |at: usize| Some(u16::from_be_bytes(*message.get(at..)?.first_chunk()?));
    let mut at = HEADER_LENGTH;
    for _question in 0..number(QUESTION_COUNT_AT)? {
        let (_name, fields) = name_at(message, at)?;
        at = fields + QUESTION_FIELDS_LENGTH;
    }
    let mut records = Vec::new();
    for _answer in 0..number(ANSWER_COUNT_AT)? {
        let (_name, fields) = name_at(message, at)?;
        let data = fields + ANSWER_FIELDS_LENGTH;
        if number(fields)? == TYPE_SRV {
            records.push(SrvRecord {
                priority: number(data)?,
                weight: number(data + 2)?,
                port: number(data + 4)?,
                host: name_at(message, data + 6)?.0,
            });
        }
        let data_length = number(data - 2)?;
        at = data + usize::from(data_length);
    }
    Some(records)
}

/// By priority, and within one priority by lot: the greater a weight, the likelier it is first.
fn order(mut records: Vec<SrvRecord>) -> Vec<SrvRecord> {
    const LOTS: u64 = 1 << 32;
    records.sort_by_cached_key(|record| {
        let lot = (random::below(LOTS) + 1) as f64 / LOTS as f64;
        // The shortest of such waits falls to each record in proportion to its weight.
        let wait = -lot.ln() / (f64::from(record.weight) + 0.1);
        (record.priority, (wait * 1e12) as u64)
    });
    records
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
        let question = b"\0\0\0\0\0\x01\0\x02\0\0\0\0\x04test\0\0\x21\0\x01";
        let message = [&question[..], &answer(2, b'a'), &answer(1, b'b')].concat();
        let records = order(parse(&message).unwrap());
        let found: Vec<_> = records
            .iter()
            .map(|record| (record.host.as_str(), record.port))
            .collect();
        assert_eq!(found, [("b.test", 8140), ("a.test", 8140)]);
        assert!((0..message.len()).all(|length| parse(&message[..length]).is_none()));
    }
}
