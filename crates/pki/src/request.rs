//! Certificate requests.

use std::net::IpAddr;

use bunraku_base::{Result, bail, error};
use yasna::models::ObjectIdentifier;
use yasna::{DERWriter, Tag};

use crate::{AltName, PrivateKey, oid, pem_blocks, to_pem};

const LABEL: &str = "CERTIFICATE REQUEST";
const COMMON_NAME: &[u64] = &[2, 5, 4, 3];

/// Attributes and extensions go by dotted identifier or short name.
#[derive(Default)]
pub struct RequestDetails {
    pub name: String,
    pub alt_names: Vec<AltName>,
    /// For the CA's eyes only.
    pub attributes: Vec<(String, String)>,
    /// To go into the certificate.
    pub extensions: Vec<(String, String)>,
}

pub struct Request {
    pub der: Vec<u8>,
}

impl Request {
    pub fn from_pem(text: &str) -> Result<Self> {
        Ok(Self { der: pem_blocks(text, LABEL)?.remove(0) })
    }

    pub fn to_pem(&self) -> String {
        to_pem(LABEL, &self.der)
    }

    pub fn new(details: &RequestDetails, key: &PrivateKey) -> Result<Self> {
        let (mut attributes, mut extensions) = (texts(&details.attributes)?, texts(&details.extensions)?);
        if !details.alt_names.is_empty() {
            extensions.push((identifier(oid::SUBJECT_ALT_NAME)?, alt_names(&details.alt_names)));
        }
        if !extensions.is_empty() {
            let list =
                sequence_of(&extensions, |writer, (oid, value)| pair(writer, oid, |writer| writer.write_bytes(value)));
            attributes.push((identifier(oid::EXTENSION_REQUEST)?, list));
        }
        let common_name = ObjectIdentifier::from_slice(COMMON_NAME);
        let subject = sequence_of(&[&details.name], |writer, name| {
            writer.write_set(|writer| pair(writer.next(), &common_name, |writer| writer.write_utf8_string(name)));
        });
        let body = yasna::construct_der(|writer| {
            writer.write_sequence(|writer| {
                writer.next().write_u8(0);
                writer.next().write_der(&subject);
                writer.next().write_der(&key.public_key());
                writer.next().write_tagged_implicit(Tag::context(0), |writer| {
                    writer.write_set_of(|writer| {
                        for (oid, value) in &attributes {
                            pair(writer.next(), oid, |writer| {
                                writer.write_set(|writer| writer.next().write_der(value))
                            });
                        }
                    });
                });
            });
        });
        Ok(Self { der: key.sign(&body)? })
    }
}

fn identifier(dotted: &str) -> Result<ObjectIdentifier> {
    let parsed = dotted.parse::<ObjectIdentifier>().ok();
    let is_valid = |oid: &ObjectIdentifier| matches!(oid.components()[..], [0..=2, 0..40, ..]);
    parsed.filter(is_valid).ok_or_else(|| error!("'{dotted}' is neither a dotted identifier nor a known short name"))
}

fn texts(entries: &[(String, String)]) -> Result<Vec<(ObjectIdentifier, Vec<u8>)>> {
    let encoded = entries.iter().map(|(name, text)| {
        let dotted = oid::dotted(name);
        if [oid::SUBJECT_ALT_NAME, oid::EXTENSION_REQUEST].contains(&dotted.as_str()) {
            bail!("{name} cannot be given as an attribute or extension; more names come from dns_alt_names");
        }
        Ok((identifier(&dotted)?, yasna::construct_der(|writer| writer.write_utf8_string(text))))
    });
    encoded.collect()
}

fn alt_names(names: &[AltName]) -> Vec<u8> {
    sequence_of(names, |writer, name| {
        let (tag, bytes) = match name {
            AltName::Dns(host) => (2, host.as_bytes().to_vec()),
            AltName::Ip(IpAddr::V4(address)) => (7, address.octets().to_vec()),
            AltName::Ip(IpAddr::V6(address)) => (7, address.octets().to_vec()),
        };
        writer.write_tagged_implicit(Tag::context(tag), |writer| writer.write_bytes(&bytes));
    })
}

fn sequence_of<T>(items: &[T], write: impl Fn(DERWriter<'_>, &T)) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|writer| items.iter().for_each(|item| write(writer.next(), item)))
    })
}

fn pair(writer: DERWriter<'_>, oid: &ObjectIdentifier, value: impl FnOnce(DERWriter<'_>)) {
    writer.write_sequence(|writer| {
        writer.next().write_oid(oid);
        value(writer.next());
    });
}
