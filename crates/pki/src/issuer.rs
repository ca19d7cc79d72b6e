//! Signs certificates and revocation lists. Whether to is the caller's decision.

use std::ops::Range;

use bunraku_base::{Result, Set, error};
use jiff::Timestamp;
use x509_parser::extensions::ParsedExtension;
use x509_parser::num_bigint::BigUint;
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};
use x509_parser::x509::X509Version;
use yasna::Tag;
use yasna::models::ObjectIdentifier;

use crate::{AltName, Certificate, Claims, PrivateKey, RevocationList, der, oid, time, to_pem};

const SUBJECT_KEY: &str = "2.5.29.14";
const KEY_USAGE: &str = "2.5.29.15";
const BASIC_CONSTRAINTS: &str = "2.5.29.19";
const LIST_NUMBER: &str = "2.5.29.20";
const AUTHORITY_KEY: &str = "2.5.29.35";
const EXTENDED_KEY_USAGE: &str = "2.5.29.37";
const SERVER_AND_CLIENT: [&[u64]; 2] = [&[1, 3, 6, 1, 5, 5, 7, 3, 1], &[1, 3, 6, 1, 5, 5, 7, 3, 2]];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Authority,
    Node,
}

pub struct Issuer {
    key: PrivateKey,
    /// As in its own certificate, byte for byte, since verifiers compare bytes.
    name: Vec<u8>,
    key_identifier: Vec<u8>,
}

/// Its identifier, whether it is critical, and its DER.
type Extension<'a> = (&'a str, bool, Vec<u8>);

/// A revoked serial number, and since when.
type Entry = (BigUint, Timestamp);

fn entries_of(list: &RevocationList) -> Result<Vec<Entry>> {
    let parsed = list.parsed()?;
    let entries = parsed.iter_revoked_certificates().map(|entry| {
        let since = time(entry.revocation_date.timestamp());
        (entry.serial().clone(), since)
    });
    Ok(entries.collect())
}

fn key_identifier(public_key: &[u8]) -> Result<Vec<u8>> {
    let (_, key) = SubjectPublicKeyInfo::from_der(public_key)
        .map_err(|cause| error!("this is no key: {cause}"))?;
    Ok(ring::digest::digest(
        &ring::digest::SHA1_FOR_LEGACY_USE_ONLY,
        &key.subject_public_key.data,
    )
    .as_ref()
    .to_vec())
}

fn encode(extensions: &[Extension<'_>]) -> Result<Vec<u8>> {
    let identified = extensions
        .iter()
        .map(|(dotted, critical, value)| Ok((der::identifier(dotted)?, *critical, value)));
    Ok(der::sequence_of(
        &identified.collect::<Result<Vec<_>>>()?,
        |writer, (oid, critical, value)| {
            writer.write_sequence(|writer| {
                writer.next().write_oid(oid);
                if *critical {
                    writer.next().write_bool(true);
                }
                writer.next().write_bytes(value);
            });
        },
    ))
}

/// In DER a first bit of one means a negative number, so such a number gets a zero before it.
fn integer(number: &BigUint) -> Vec<u8> {
    let mut bytes = number.to_bytes_be();
    if bytes.first().is_some_and(|first| first & 0x80 != 0) {
        bytes.insert(0, 0);
    }
    yasna::construct_der(|writer| {
        writer.write_tagged_implicit(yasna::tags::TAG_INTEGER, |writer| {
            writer.write_bytes(&bytes)
        });
    })
}

impl Issuer {
    pub fn new(certificate: &Certificate, key: PrivateKey) -> Result<Self> {
        let parsed = certificate.parsed()?;
        let stated =
            parsed
                .extensions()
                .iter()
                .find_map(|extension| match extension.parsed_extension() {
                    ParsedExtension::SubjectKeyIdentifier(identifier) => {
                        Some(identifier.0.to_vec())
                    }
                    _ => None,
                });
        let key_identifier = stated.map_or_else(|| key_identifier(&certificate.public_key), Ok)?;
        Ok(Self {
            key,
            name: parsed.subject().as_raw().to_vec(),
            key_identifier,
        })
    }

    /// A root that has no certificate yet, and is about to sign its own.
    pub fn root(name: &str, key: PrivateKey) -> Result<Self> {
        Ok(Self {
            name: der::name(name),
            key_identifier: key_identifier(&key.public_key())?,
            key,
        })
    }

    fn authority_key(&self) -> Extension<'static> {
        let value = der::sequence(|writer| {
            writer
                .next()
                .write_tagged_implicit(Tag::context(0), |writer| {
                    writer.write_bytes(&self.key_identifier)
                });
        });
        (AUTHORITY_KEY, false, value)
    }

    /// Of the claimed extensions, only Puppet's own go in. A node's name is always among its
    /// alternative names.
    pub fn certify(
        &self,
        claims: &Claims,
        role: Role,
        serial: u128,
        valid: Range<Timestamp>,
    ) -> Result<Certificate> {
        let own_key = key_identifier(&claims.public_key)?;
        let is_authority = role == Role::Authority;
        // Signing certificates and lists, or signatures and key encipherment.
        let (usage, usage_bits) = if is_authority {
            (0b0000_0110, 7)
        } else {
            (0b1010_0000, 3)
        };
        let constraints = der::sequence(|writer| {
            if is_authority {
                writer.next().write_bool(true);
            }
        });
        let mut extensions = vec![
            self.authority_key(),
            (
                SUBJECT_KEY,
                false,
                yasna::construct_der(|writer| writer.write_bytes(&own_key)),
            ),
            (BASIC_CONSTRAINTS, true, constraints),
            (
                KEY_USAGE,
                true,
                yasna::construct_der(|writer| writer.write_bitvec_bytes(&[usage], usage_bits)),
            ),
        ];
        if !is_authority {
            let purposes = der::sequence_of(&SERVER_AND_CLIENT, |writer, oid| {
                writer.write_oid(&ObjectIdentifier::from_slice(oid))
            });
            let own = Some(AltName::Dns(claims.name.clone()))
                .filter(|own| !claims.alt_names.contains(own));
            let names: Vec<_> = claims.alt_names.iter().cloned().chain(own).collect();
            extensions.extend([
                (EXTENDED_KEY_USAGE, true, purposes),
                (oid::SUBJECT_ALT_NAME, false, der::alt_names(&names)),
            ]);
        }
        let puppets = claims
            .extensions
            .iter()
            .filter(|(dotted, _)| oid::is_puppets(dotted));
        extensions.extend(puppets.map(|(dotted, value)| (dotted.as_str(), false, value.clone())));
        let extensions = encode(&extensions)?;
        let algorithm = self.key.signer()?.1;
        // RFC 5280's TBSCertificate: version 3, serial, algorithm, issuer, validity, subject, key.
        let body = der::sequence(|writer| {
            writer
                .next()
                .write_tagged(Tag::context(0), |writer| writer.write_u8(2));
            writer.next().write_der(&integer(&serial.into()));
            writer.next().write_der(&algorithm);
            writer.next().write_der(&self.name);
            writer.next().write_sequence(|writer| {
                der::time(writer.next(), valid.start);
                der::time(writer.next(), valid.end);
            });
            writer.next().write_der(&der::name(&claims.name));
            writer.next().write_der(&claims.public_key);
            writer
                .next()
                .write_tagged(Tag::context(3), |writer| writer.write_der(&extensions));
        });
        Certificate::from_der(&self.key.sign(&body)?)
    }

    /// A certificate that it has signed, with a new end. All else stays byte for byte, the serial
    /// number too, since the certificates below may name their issuer by it.
    pub fn extend(&self, certificate: &Certificate, end: Timestamp) -> Result<Certificate> {
        let parsed = certificate.parsed()?;
        let mut fields = yasna::parse_der(parsed.tbs_certificate.as_ref(), |reader| {
            reader.collect_sequence_of(|field| field.read_der())
        })
        .map_err(|cause| error!("this is not a certificate: {cause}"))?;
        // Counted from the serial number, before which only version 1 has no field.
        let serial = usize::from(parsed.version() != X509Version::V1);
        let Some([_, algorithm, _, validity, ..]) = fields.get_mut(serial..) else {
            return Err(error!("this certificate lacks its dates"));
        };
        *algorithm = self.key.signer()?.1;
        *validity = der::sequence(|writer| {
            der::time(writer.next(), certificate.not_before);
            der::time(writer.next(), end);
        });
        let body = der::sequence_of(&fields, |writer, field| writer.write_der(field));
        Certificate::from_der(&self.key.sign(&body)?)
    }

    /// The list that follows `former`, with these serial numbers added.
    pub fn list(
        &self,
        former: Option<&RevocationList>,
        serials: &[u128],
        valid: Range<Timestamp>,
    ) -> Result<RevocationList> {
        let mut entries = former.map(entries_of).transpose()?.unwrap_or_default();
        let now = Timestamp::now();
        entries.extend(serials.iter().map(|&serial| (serial.into(), now)));
        self.sign_list(former, &entries, valid)
    }

    /// The list that follows `former`, without repeats and without these serial numbers, which
    /// are in decimal.
    pub fn list_without(
        &self,
        former: &RevocationList,
        dropped: &Set<String>,
        valid: Range<Timestamp>,
    ) -> Result<RevocationList> {
        let mut passed_over = dropped.clone();
        let mut entries = entries_of(former)?;
        entries.retain(|(serial, _)| passed_over.insert(serial.to_string()));
        self.sign_list(Some(former), &entries, valid)
    }

    fn sign_list(
        &self,
        former: Option<&RevocationList>,
        entries: &[Entry],
        valid: Range<Timestamp>,
    ) -> Result<RevocationList> {
        let former = former.map(RevocationList::parsed).transpose()?;
        let number = former
            .as_ref()
            .and_then(|list| list.crl_number())
            .map_or_else(BigUint::default, |last| last + 1u8);
        let extensions = encode(&[self.authority_key(), (LIST_NUMBER, false, integer(&number))])?;
        let algorithm = self.key.signer()?.1;
        // RFC 5280's TBSCertList: version 2, algorithm, issuer, dates, entries, extensions.
        let body = der::sequence(|writer| {
            writer.next().write_u8(1);
            writer.next().write_der(&algorithm);
            writer.next().write_der(&self.name);
            der::time(writer.next(), valid.start);
            der::time(writer.next(), valid.end);
            if !entries.is_empty() {
                writer
                    .next()
                    .write_der(&der::sequence_of(entries, |writer, (serial, when)| {
                        writer.write_sequence(|writer| {
                            writer.next().write_der(&integer(serial));
                            der::time(writer.next(), *when);
                        });
                    }));
            }
            writer
                .next()
                .write_tagged(Tag::context(0), |writer| writer.write_der(&extensions));
        });
        Ok(RevocationList::all_from_pem(&to_pem("X509 CRL", &self.key.sign(&body)?))?.remove(0))
    }
}
