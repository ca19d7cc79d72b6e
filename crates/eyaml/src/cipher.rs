//! Encrypts and decrypts the values of a whole text.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_hiera::EyamlKeys;
use bunraku_system::Watch;

use crate::pieces::{Layout, Open, Piece, Sealed, open_pieces, sealed_pieces};
use crate::{Options, gpg, pkcs7};

/// The keys that the options name. Each is read only when it is needed.
pub struct Cipher<'a> {
    pub(crate) options: &'a Options,
    keys: EyamlKeys,
}

/// The line on which a piece of `text` starts, for an error. It shows none of the text.
pub(crate) fn line_of(piece: &[u8], text: &[u8]) -> String {
    let offset = piece.first().and_then(|first| text.element_offset(first));
    let before = &text[..offset.unwrap_or(0)];
    format!("line {}", before.split(|byte| *byte == b'\n').count())
}

pub(crate) fn not_closed(piece: &[u8], text: &[u8]) -> Diagnostic {
    let error = error!(
        "{}: this DEC:: has no ']!' at its end",
        line_of(piece, text)
    );
    error.hint("without that, the value would stay plain text")
}

impl<'a> Cipher<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            keys: EyamlKeys::new(&Watch::default()),
        }
    }

    /// In capitals.
    pub(crate) fn method_of(&self, sealed: &Sealed) -> String {
        let default = || self.options.text("encrypt_method").to_uppercase();
        sealed.method.clone().unwrap_or_else(default)
    }

    pub fn seal(&self, plain: &[u8], method: &str, layout: Layout) -> Result<Sealed> {
        let method = method.to_uppercase();
        let sealed = match method.as_str() {
            "PKCS7" => pkcs7::seal(plain, self.options)?,
            "GPG" => gpg::seal(plain, self.options)?,
            _ => bail!("eyaml's method {method} is not supported; PKCS7 and GPG are"),
        };
        Ok(Sealed {
            method: Some(method),
            base64: STANDARD.encode(sealed),
            layout,
        })
    }

    /// `sealed` is the value of `piece`, which is a part of `text`.
    pub(crate) fn open(&self, sealed: &Sealed, piece: &[u8], text: &[u8]) -> Result<Arc<[u8]>> {
        let method = sealed.method.as_deref();
        let plain = self
            .keys
            .decrypt(method, &sealed.base64, &self.options.values);
        plain.map_err(|error| error.context(line_of(piece, text)))
    }

    /// With each value as `DEC::METHOD[plain]!`.
    pub fn decrypt_to_marks(&self, text: &[u8]) -> Result<Vec<u8>> {
        let mut result = Vec::new();
        for Piece { raw, value } in sealed_pieces(text) {
            let Some(sealed) = value else {
                result.extend(raw);
                continue;
            };
            let plain = self.open(&sealed, raw, text)?;
            let open = Open {
                number: None,
                method: self.method_of(&sealed),
                plain: Some(&plain),
                layout: sealed.layout,
            };
            result.extend(open.to_bytes());
        }
        Ok(result)
    }

    /// With each value as its plain text. One of several lines that follows other text becomes a
    /// block of YAML.
    pub fn decrypt(&self, text: &[u8]) -> Result<Vec<u8>> {
        let mut result = Vec::new();
        let mut follows_text = false;
        for Piece { raw, value } in sealed_pieces(text) {
            match &value {
                None => result.extend(raw),
                Some(sealed) => {
                    let plain = self.open(sealed, raw, text)?;
                    if follows_text && plain.iter().any(is_line_break) {
                        result.extend(as_block(&plain));
                    } else {
                        result.extend_from_slice(&plain);
                    }
                }
            }
            follows_text = value.is_none();
        }
        Ok(result)
    }

    /// With each `DEC::METHOD[plain]!` encrypted.
    pub fn encrypt_marks(&self, text: &[u8]) -> Result<Vec<u8>> {
        let mut result = Vec::new();
        for Piece { raw, value } in open_pieces(text) {
            match value {
                None => result.extend(raw),
                Some(open) => {
                    let plain = open.plain.ok_or_else(|| not_closed(raw, text))?;
                    result.extend(self.seal(plain, &open.method, open.layout)?.to_bytes());
                }
            }
        }
        Ok(result)
    }

    /// With each value encrypted anew by `method`, those that are only marked too.
    pub fn recrypt(&self, text: &[u8], method: &str) -> Result<Vec<u8>> {
        let mut result = Vec::new();
        for Piece { raw, value } in sealed_pieces(text) {
            if let Some(sealed) = value {
                let plain = self.open(&sealed, raw, text)?;
                result.extend(self.seal(&plain, method, sealed.layout)?.to_bytes());
                continue;
            }
            for Piece { raw, value } in open_pieces(raw) {
                match value {
                    Some(Open {
                        plain: Some(plain),
                        layout,
                        ..
                    }) => {
                        result.extend(self.seal(plain, method, layout)?.to_bytes());
                    }
                    _ => result.extend(raw),
                }
            }
        }
        Ok(result)
    }
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn as_block(plain: &[u8]) -> Vec<u8> {
    let mut block = b"|\n  ".to_vec();
    for run in plain.chunk_by(|one, next| is_line_break(one) == is_line_break(next)) {
        block.extend(run);
        if run.iter().all(is_line_break) {
            block.extend(b"  ");
        }
    }
    block
}
