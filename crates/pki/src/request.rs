//! Certificate requests.

use bunraku_base::{Result, bail, error};
use x509_parser::prelude::{
    FromDer, ParsedCriAttribute, ParsedExtension, X509CertificationRequest,
};
use yasna::Tag;
use yasna::models::ObjectIdentifier;

use crate::der::{self, alt_names, identifier, pair, sequence_of};
use crate::{AltName, PrivateKey, oid, pem_blocks, to_pem};

const LABEL: &str = "CERTIFICATE REQUEST";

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

/// What a request asks of a CA. None of it is approved yet.
#[derive(Clone, Debug, Default)]
pub struct Claims {
    pub name: String,
    pub alt_names: Vec<AltName>,
    /// By dotted identifier, each with its DER. The alternative names are not among them.
    pub extensions: Vec<(String, Vec<u8>)>,
    /// The dotted identifiers of its attributes.
    pub attributes: Vec<String>,
    pub public_key: Vec<u8>,
}

impl Claims {
    /// Its extensions as text, by short name where they have one.
    pub fn extension_texts(&self) -> Vec<(String, String)> {
        self.extensions
            .iter()
            .map(|(dotted, value)| (oid::short(dotted).into(), der::read_text(value)))
            .collect()
    }

    pub fn with_extension(mut self, name: &str, text: &str) -> Self {
        self.extensions.push((oid::dotted(name), der::text(text)));
        self
    }
}

impl Request {
    /// Fails unless the request is signed by its own key.
    pub fn claims(&self) -> Result<Claims> {
        let (_, parsed) = X509CertificationRequest::from_der(&self.der)
            .map_err(|cause| error!("this is not a certificate request: {cause}"))?;
        parsed
            .verify_signature()
            .map_err(|cause| error!("the request is not signed by its own key: {cause}"))?;
        let info = &parsed.certification_request_info;
        let names: Vec<_> = info
            .subject
            .iter_common_name()
            .map(|name| name.as_str().ok())
            .collect();
        let [Some(name)] = names[..] else {
            bail!("the request must have exactly one common name")
        };
        let mut claims = Claims {
            name: name.into(),
            public_key: info.subject_pki.raw.to_vec(),
            ..Claims::default()
        };
        for attribute in info.attributes() {
            claims.attributes.push(attribute.oid.to_id_string());
            let ParsedCriAttribute::ExtensionRequest(wanted) = attribute.parsed_attribute() else {
                continue;
            };
            for extension in &wanted.extensions {
                let dotted = extension.oid.to_id_string();
                match extension.parsed_extension() {
                    ParsedExtension::SubjectAlternativeName(all) => {
                        let known = all
                            .general_names
                            .iter()
                            .map(AltName::from_general)
                            .collect::<Option<Vec<_>>>();
                        claims.alt_names.extend(
                            known.ok_or_else(|| error!("an alternative name must be DNS or IP"))?,
                        );
                    }
                    _ if claims.extensions.iter().any(|(known, _)| *known == dotted) => {
                        bail!("the request has the extension {dotted} twice")
                    }
                    _ => claims.extensions.push((dotted, extension.value.to_vec())),
                }
            }
        }
        Ok(claims)
    }

    pub fn from_pem(text: &str) -> Result<Self> {
        Ok(Self {
            der: pem_blocks(text, LABEL)?.remove(0),
        })
    }

    pub fn to_pem(&self) -> String {
        to_pem(LABEL, &self.der)
    }

    pub fn new(details: &RequestDetails, key: &PrivateKey) -> Result<Self> {
        let mut attributes = texts(&details.attributes)?;
        let mut extensions = texts(&details.extensions)?;
        if !details.alt_names.is_empty() {
            extensions.push((
                identifier(oid::SUBJECT_ALT_NAME)?,
                alt_names(&details.alt_names),
            ));
        }
        if !extensions.is_empty() {
            let list = sequence_of(&extensions, |writer, (oid, value)| {
                pair(writer, oid, |writer| writer.write_bytes(value))
            });
            attributes.push((identifier(oid::EXTENSION_REQUEST)?, list));
        }
        let subject = der::name(&details.name);
        let body = yasna::construct_der(|writer| {
            writer.write_sequence(|writer| {
                writer.next().write_u8(0);
                writer.next().write_der(&subject);
                writer.next().write_der(&key.public_key());
                writer
                    .next()
                    .write_tagged_implicit(Tag::context(0), |writer| {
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
        Ok(Self {
            der: key.sign(&body)?,
        })
    }
}

fn texts(entries: &[(String, String)]) -> Result<Vec<(ObjectIdentifier, Vec<u8>)>> {
    let encoded = entries.iter().map(|(name, text)| {
        let dotted = oid::dotted(name);
        if [oid::SUBJECT_ALT_NAME, oid::EXTENSION_REQUEST].contains(&dotted.as_str()) {
            bail!("{name} cannot be given as an attribute or extension; more names come from dns_alt_names");
        }
        Ok((identifier(&dotted)?, der::text(text)))
    });
    encoded.collect()
}
