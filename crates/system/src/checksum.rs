//! The ways in which content is compared, written as `{sha256}…`.

use std::io::{self, Read, Write};

use bunraku_base::{Diagnostic, Result, Str, str_format};
use jiff::Timestamp;
use sha2::digest::{Digest, DynDigest};

use crate::{Place, Status};

/// A "lite" digest reads only this much.
const LITE_BYTES: usize = 512;

/// Digests what is written to it.
pub struct Digester {
    name: Str,
    state: Box<dyn DynDigest>,
    remaining: usize,
}

impl Digester {
    /// `None` for the kinds that do not look at content.
    pub fn new(name: &str) -> Option<Self> {
        let state: Box<dyn DynDigest> = match name.strip_suffix("lite").unwrap_or(name) {
            "sha256" => Box::new(sha2::Sha256::new()),
            "sha224" => Box::new(sha2::Sha224::new()),
            "sha384" => Box::new(sha2::Sha384::new()),
            "sha512" => Box::new(sha2::Sha512::new()),
            "sha1" => Box::new(sha1::Sha1::new()),
            "md5" => Box::new(md5::Md5::new()),
            _ => return None,
        };
        Some(Self {
            name: name.into(),
            state,
            remaining: if name.ends_with("lite") {
                LITE_BYTES
            } else {
                usize::MAX
            },
        })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        let counted = &bytes[..bytes.len().min(self.remaining)];
        self.remaining -= counted.len();
        self.state.update(counted);
    }

    pub fn hex_length(&self) -> usize {
        self.state.output_size() * 2
    }

    pub fn finish(self) -> Str {
        str_format!("{{{}}}{}", self.name, hex::encode(self.state.finalize()))
    }
}

impl Write for Digester {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn of_bytes(name: &str, bytes: &[u8]) -> Str {
    let Some(mut digester) = Digester::new(name) else {
        return "{none}".into();
    };
    digester.update(bytes);
    digester.finish()
}

pub fn of_file(name: &str, place: &Place, status: &Status) -> Result<Str> {
    let Some(mut digester) = Digester::new(name) else {
        return Ok(match name {
            "mtime" => str_format!("{{mtime}}{}", time_text(status.modified.0)),
            "ctime" => str_format!("{{ctime}}{}", time_text(status.changed.0)),
            _ => "{none}".into(),
        });
    };
    let mut content = place.reader()?.take(digester.remaining as u64);
    io::copy(&mut content, &mut digester)
        .map_err(|cause| Diagnostic::io("read", place.path(), &cause))?;
    Ok(digester.finish())
}

/// Like [`of_file`], for a caller without its status. `None` if nothing is there.
pub fn of_place(name: &str, place: &Place) -> Result<Option<Str>> {
    match place.status()? {
        Some(status) => of_file(name, place, &status).map(Some),
        None => Ok(None),
    }
}

/// `{sha256}abc` is `sha256` and `abc`.
pub fn split(checksum: &str) -> (&str, &str) {
    checksum
        .strip_prefix('{')
        .and_then(|rest| rest.split_once('}'))
        .unwrap_or(("none", ""))
}

pub fn time_text(seconds: i64) -> String {
    Timestamp::from_second(seconds)
        .unwrap_or_default()
        .strftime("%F %T +0000")
        .to_string()
}

/// Whether a file with the checksum `current` needs no new content. If the checksums are times, a
/// newer file will do.
pub fn satisfies(current: &str, desired: &str) -> bool {
    let time = |text: &str| Timestamp::strptime("%F %T%.f %z", text.replace("UTC", "+0000")).ok();
    match (split(current), split(desired)) {
        (("mtime" | "ctime", current), ("mtime" | "ctime", desired)) => time(current)
            .zip(time(desired))
            .is_some_and(|(current, desired)| current >= desired),
        _ => current == desired,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksums_compare_by_their_kind() {
        assert_eq!(
            of_bytes("md5", b""),
            "{md5}d41d8cd98f00b204e9800998ecf8427e"
        );
        assert_eq!(
            of_bytes("sha1lite", &[1; 600]),
            of_bytes("sha1lite", &[1; 512])
        );
        assert!(satisfies(
            "{mtime}2030-01-01 00:00:00 +0000",
            "{mtime}2030-01-01 00:30:00 +0100"
        ));
        assert!(!satisfies(
            "{mtime}2030-01-01 00:00:00 +0000",
            "{mtime}2030-01-01 00:00:01 UTC"
        ));
    }
}
