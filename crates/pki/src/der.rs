//! The pieces of DER that requests, certificates and revocation lists share.

use std::net::IpAddr;

use bunraku_base::{Result, error};
use jiff::Timestamp;
use yasna::models::ObjectIdentifier;
use yasna::tags::{TAG_GENERALIZEDTIME, TAG_UTCTIME};
use yasna::{DERWriter, DERWriterSeq, Tag};

use crate::AltName;

const COMMON_NAME: &[u64] = &[2, 5, 4, 3];
/// 2050-01-01, from when a year needs four digits.
const END_OF_SHORT_YEARS: i64 = 2_524_608_000;

pub fn identifier(dotted: &str) -> Result<ObjectIdentifier> {
    let parsed = dotted.parse::<ObjectIdentifier>().ok();
    let is_valid = |oid: &ObjectIdentifier| matches!(oid.components()[..], [0..=2, 0..40, ..]);
    parsed
        .filter(is_valid)
        .ok_or_else(|| error!("'{dotted}' is neither a dotted identifier nor a known short name"))
}

pub fn text(text: &str) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_utf8_string(text))
}

/// Old agents wrote the bare text.
pub fn read_text(value: &[u8]) -> String {
    yasna::parse_der(value, |reader| reader.read_utf8string())
        .unwrap_or_else(|_| String::from_utf8_lossy(value).into())
}

/// A subject that has only a common name.
pub fn name(common_name: &str) -> Vec<u8> {
    let kind = ObjectIdentifier::from_slice(COMMON_NAME);
    sequence(|writer| {
        writer.next().write_set(|writer| {
            pair(writer.next(), &kind, |writer| {
                writer.write_utf8_string(common_name)
            })
        });
    })
}

pub fn alt_names(names: &[AltName]) -> Vec<u8> {
    sequence_of(names, |writer, name| {
        // The tags of RFC 5280's GeneralName.
        let (tag, bytes) = match name {
            AltName::Dns(host) => (2, host.as_bytes().to_vec()),
            AltName::Ip(IpAddr::V4(address)) => (7, address.octets().to_vec()),
            AltName::Ip(IpAddr::V6(address)) => (7, address.octets().to_vec()),
        };
        writer.write_tagged_implicit(Tag::context(tag), |writer| writer.write_bytes(&bytes));
    })
}

pub fn time(writer: DERWriter<'_>, moment: Timestamp) {
    let (tag, format) = match moment.as_second() {
        ..END_OF_SHORT_YEARS => (TAG_UTCTIME, "%y%m%d%H%M%SZ"),
        _ => (TAG_GENERALIZEDTIME, "%Y%m%d%H%M%SZ"),
    };
    writer.write_tagged_implicit(tag, |writer| {
        writer.write_bytes(moment.strftime(format).to_string().as_bytes())
    });
}

pub fn sequence(write: impl FnOnce(&mut DERWriterSeq<'_>)) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_sequence(write))
}

pub fn sequence_of<T>(items: &[T], write: impl Fn(DERWriter<'_>, &T)) -> Vec<u8> {
    sequence(|writer| {
        for item in items {
            write(writer.next(), item);
        }
    })
}

pub fn pair(writer: DERWriter<'_>, oid: &ObjectIdentifier, value: impl FnOnce(DERWriter<'_>)) {
    writer.write_sequence(|writer| {
        writer.next().write_oid(oid);
        value(writer.next());
    });
}
