//! Ruby's three kinds of Base64.

use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base64 {
    /// One line, with padding. Reading refuses anything else.
    Strict,
    /// Written in lines of 60 characters. Reading skips all that is not Base64.
    Lines,
    /// With `-` and `_` for `+` and `/`.
    UrlSafe,
}

impl Base64 {
    pub fn encode(self, bytes: &[u8]) -> String {
        match self {
            Self::Strict => STANDARD.encode(bytes),
            Self::Lines => bytes
                .chunks(45)
                .map(|line| STANDARD.encode(line) + "\n")
                .collect(),
            Self::UrlSafe => URL_SAFE.encode(bytes),
        }
    }

    pub fn decode(self, text: &[u8]) -> Option<Vec<u8>> {
        let unpadded =
            GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
        match self {
            Self::Strict => STANDARD.decode(text).ok(),
            Self::UrlSafe => {
                let standard = text.iter().map(|&byte| match byte {
                    b'-' => b'+',
                    b'_' => b'/',
                    other => other,
                });
                GeneralPurpose::new(&alphabet::STANDARD, unpadded)
                    .decode(standard.collect::<Vec<_>>())
                    .ok()
            }
            Self::Lines => {
                let mut letters = Vec::new();
                for &byte in text {
                    match byte {
                        b'=' if letters.len() % 4 >= 2 => break,
                        b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' => letters.push(byte),
                        _ => {}
                    }
                }
                // One letter alone holds less than a byte.
                if letters.len() % 4 == 1 {
                    letters.pop();
                }
                GeneralPurpose::new(
                    &alphabet::STANDARD,
                    unpadded.with_decode_allow_trailing_bits(true),
                )
                .decode(letters)
                .ok()
            }
        }
    }
}
