//! Who asks: by its certificate, or by the word of a proxy that has checked that.

use bunraku_base::error;
use bunraku_pki::{Certificate, oid};
use bunraku_value::{Hash, Value};
use hyper::HeaderMap;
use percent_encoding::percent_decode_str;

use super::Failure;

/// A client whose certificate holds.
pub(crate) struct Peer {
    name: String,
    /// A proxy need not pass it on.
    pub certificate: Option<Certificate>,
    /// By the operator's name for each, where there is one.
    extensions: Vec<(String, String)>,
}

impl Peer {
    /// `names` is the `oid_mapping` of the operator's file.
    pub fn new(certificate: Certificate, names: &Value) -> Self {
        let renamed = certificate.extensions.iter().map(|(name, text)| {
            let own = names
                .get(&oid::dotted(name))
                .and_then(|entry| entry.get("shortname"));
            (own.map_or(name.clone(), Value::to_string), text.clone())
        });
        Self {
            name: certificate.name.clone(),
            extensions: renamed.collect(),
            certificate: Some(certificate),
        }
    }

    /// `None` unless the headers name a client that was verified.
    pub fn vouched_for(headers: &HeaderMap, names: &Value) -> Result<Option<Self>, Failure> {
        let header = |name: &str| {
            let mut values = headers.get_all(name).iter();
            match (values.next(), values.next()) {
                (value, None) => Ok(value.and_then(|value| value.to_str().ok())),
                // One of them is the client's own, which the proxy should have removed.
                _ => Err(Failure::bad(error!("the header {name} comes twice"))),
            }
        };
        let is_verified = header("x-client-verify")? == Some("SUCCESS");
        let name = header("x-client-dn")?.and_then(common_name);
        let Some(name) = name.filter(|_| is_verified) else {
            return Ok(None);
        };
        let Some(encoded) = header("x-client-cert")?.filter(|text| !text.is_empty()) else {
            return Ok(Some(Self {
                name,
                certificate: None,
                extensions: Vec::new(),
            }));
        };
        let certificate = Certificate::from_pem(&decoded_pem(encoded))
            .map_err(|error| Failure::bad(error.context("the header X-Client-Cert")))?;
        Ok(Some(Self {
            name,
            ..Self::new(certificate, names)
        }))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// By its short name or its dotted identifier.
    pub fn extension(&self, name: &str) -> Option<&String> {
        let as_signed = self.certificate.iter().flat_map(|own| &own.extensions);
        let mut all = self.extensions.iter().chain(as_signed);
        all.find(|(known, _)| known == oid::short(name))
            .map(|(_, text)| text)
    }

    pub fn extensions(&self) -> Hash {
        self.extensions.iter().cloned().collect()
    }
}

/// Some proxies write a space as `+`, and others leave the `+` of Base64 as it is.
fn decoded_pem(encoded: &str) -> String {
    let text = percent_decode_str(encoded).decode_utf8_lossy();
    text.replace("BEGIN+CERTIFICATE-", "BEGIN CERTIFICATE-")
        .replace("END+CERTIFICATE-", "END CERTIFICATE-")
}

/// Of `O=Shop,CN=web` or `/O=Shop/CN=web`. `None` unless there is exactly one.
fn common_name(subject: &str) -> Option<String> {
    let separators = if subject.starts_with('/') { "/" } else { ",;+" };
    let mut parts = vec![String::new()];
    let mut is_quoted = false;
    let mut letters = subject.chars();
    while let Some(letter) = letters.next() {
        match letter {
            // An escape stays, so that it can neither end a part nor pass for another name.
            '\\' => parts.last_mut()?.extend([letter, letters.next()?]),
            '"' => is_quoted = !is_quoted,
            _ if !is_quoted && separators.contains(letter) => parts.push(String::new()),
            _ => parts.last_mut()?.push(letter),
        }
    }
    let mut names = parts.iter().filter_map(|part| {
        let (key, value) = part.split_once('=')?;
        key.trim().eq_ignore_ascii_case("CN").then(|| value.trim())
    });
    match (names.next(), names.next()) {
        (Some(name), None) if !name.is_empty() => Some(name.into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_gives_its_one_common_name() {
        for subject in [
            "CN=web",
            "O=a\\,CN=db, cn = web",
            "O=\"a,CN=db\",CN=web",
            "/O=a,b/CN=web",
        ] {
            assert_eq!(common_name(subject).as_deref(), Some("web"), "{subject}");
        }
        for subject in [
            "",
            "web",
            "CN=",
            "O=CN=web",
            "CN=web,CN=db",
            "/O=a/CN=db/CN=web",
            "CN=web\\",
        ] {
            assert_eq!(common_name(subject), None, "{subject}");
        }
    }
}
