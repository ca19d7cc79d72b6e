//! A file as the editor gets it, and the way back.

use std::sync::Arc;

use bunraku_base::{Result, bail};

use crate::Cipher;
use crate::cipher::not_closed;
use crate::pieces::{Open, Piece, Sealed, find, fits_a_mark, open_pieces, sealed_pieces};

const PREAMBLE_START: &[u8] = b"# |";
const PREAMBLE: &str = "\
# | The lines up here that start with '# |' go when you leave the editor.
# | To change a secret, edit the text in its square brackets, and leave its number alone.
# | To add one, write it without a number, and mind the '!' at the end: DEC::PKCS7[text]!
";

pub struct Edit<'a> {
    cipher: &'a Cipher<'a>,
    original: &'a [u8],
    pieces: Vec<Piece<'a, Sealed>>,
    /// For each piece that is shown decrypted.
    plains: Vec<Option<Arc<[u8]>>>,
    /// Without the preamble.
    shown: Vec<u8>,
    has_preamble: bool,
}

/// An editor would damage a binary value, and a part of one with `]!` would end up outside its mark.
fn is_editable(plain: &[u8]) -> bool {
    fits_a_mark(plain) && !plain.contains(&0) && std::str::from_utf8(plain).is_ok()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

impl<'a> Edit<'a> {
    /// Follows the options `no_decrypt` and `no_preamble`.
    pub fn new(cipher: &'a Cipher<'a>, original: &'a [u8]) -> Result<Self> {
        let pieces = sealed_pieces(original);
        let mut plains = vec![None; pieces.len()];
        let mut shown = Vec::new();
        for (number, piece) in pieces.iter().enumerate() {
            if !cipher.options.is_on("no_decrypt")
                && let Some(sealed) = &piece.value
                && let plain = cipher.open(sealed, piece.raw, original)?
                && is_editable(&plain)
            {
                let open = Open {
                    number: Some(number),
                    method: cipher.method_of(sealed),
                    plain: Some(&plain),
                    layout: sealed.layout.clone(),
                };
                shown.extend(open.to_bytes());
                plains[number] = Some(plain);
            } else {
                shown.extend(piece.raw);
            }
        }
        Ok(Self {
            cipher,
            original,
            pieces,
            plains,
            shown,
            has_preamble: !cipher.options.is_on("no_preamble"),
        })
    }

    /// How many values the editor gets as they are, encrypted.
    pub fn still_sealed(&self) -> usize {
        let values = self.pieces.iter().filter(|piece| piece.value.is_some());
        values.count() - self.plains.iter().flatten().count()
    }

    /// What the editor gets. It ends with a line break.
    pub fn text(&self) -> Vec<u8> {
        let preamble = if self.has_preamble { PREAMBLE } else { "" };
        let mut text = [preamble.as_bytes(), &self.shown].concat();
        if !text.ends_with(b"\n") {
            text.push(b'\n');
        }
        text
    }

    /// The file's new content for what the editor has left. `None` if nothing has changed.
    pub fn finish(&self, edited: &[u8]) -> Result<Option<Vec<u8>>> {
        let body = self.without_preamble(edited);
        if body.is_empty() {
            bail!("the edited file is empty");
        }
        if body == self.shown {
            return Ok(None);
        }
        let mut unused = self.plains.clone();
        let mut result = Vec::new();
        for Piece { raw, value } in open_pieces(body) {
            let Some(open) = value else {
                result.extend(raw);
                continue;
            };
            let Some(plain) = open.plain else {
                // A mark without its end is prose if the file had it before.
                if find(self.original, raw).is_none() {
                    return Err(not_closed(raw, edited));
                }
                result.extend(raw);
                continue;
            };
            match self.untouched(&open, &mut unused) {
                Some(bytes) => result.extend(bytes),
                None => result.extend(
                    self.cipher
                        .seal(plain, &open.method, open.layout)?
                        .to_bytes(),
                ),
            }
        }
        Ok(Some(result))
    }

    /// Lines that look like the preamble stay if they are the file's own.
    fn without_preamble<'e>(&self, edited: &'e [u8]) -> &'e [u8] {
        let is_ours = |line: &&[u8]| {
            let is_own = || lines(&self.shown).any(|own| own == *line);
            self.has_preamble && line.starts_with(PREAMBLE_START) && !is_own()
        };
        let length = lines(edited).take_while(is_ours).map(<[u8]>::len).sum();
        &edited[length..]
    }

    /// The old encrypted form of a value that has not changed. A copy of it is encrypted anew, so
    /// that the file does not tell that both are equal.
    fn untouched(&self, open: &Open<'_>, unused: &mut [Option<Arc<[u8]>>]) -> Option<Vec<u8>> {
        let number = open.number?;
        let piece = self.pieces.get(number)?;
        let sealed = piece.value.as_ref()?;
        if unused[number].as_deref() != open.plain || self.cipher.method_of(sealed) != open.method {
            return None;
        }
        unused[number] = None;
        if sealed.layout == open.layout {
            return Some(piece.raw.to_vec());
        }
        let moved = Sealed {
            layout: open.layout.clone(),
            ..sealed.clone()
        };
        Some(moved.to_bytes())
    }
}
