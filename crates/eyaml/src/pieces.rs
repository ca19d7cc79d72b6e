//! Finds `ENC[…]` and `DEC::…[…]!` among the bytes of a file, which need be neither YAML nor UTF-8.

const BLOCK_START: &[u8] = b">\n";
const BLOCK_WIDTH: usize = 60;
const OPEN_END: &[u8] = b"]!";

/// A value, or the text between two.
pub(crate) struct Piece<'a, V> {
    /// As the file has it.
    pub raw: &'a [u8],
    pub value: Option<V>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    Inline,
    /// On lines of its own after a `>`, with this indentation.
    Block(Vec<u8>),
}

/// An encrypted value.
#[derive(Clone)]
pub struct Sealed {
    /// In capitals. `None` stands for the default.
    pub(crate) method: Option<String>,
    pub(crate) base64: String,
    pub layout: Layout,
}

/// A value that is marked to be encrypted.
pub(crate) struct Open<'a> {
    /// The place of the piece that it came from.
    pub number: Option<usize>,
    pub method: String,
    /// `None` if the mark is not closed before the next one.
    pub plain: Option<&'a [u8]>,
    pub layout: Layout,
}

impl Layout {
    fn start(&self) -> Vec<u8> {
        match self {
            Self::Inline => Vec::new(),
            Self::Block(indentation) => [BLOCK_START, indentation].concat(),
        }
    }
}

impl Sealed {
    /// As a file holds it.
    pub fn to_bytes(&self) -> Vec<u8> {
        let method = self.method.as_ref().map(|method| format!("{method},"));
        let line = format!("ENC[{}{}]", method.unwrap_or_default(), self.base64).into_bytes();
        let Layout::Block(indentation) = &self.layout else {
            return line;
        };
        let lines: Vec<_> = line.chunks(BLOCK_WIDTH).collect();
        let separator = [b"\n", &indentation[..]].concat();
        [self.layout.start(), lines.join(&separator[..])].concat()
    }
}

impl Open<'_> {
    pub fn to_bytes(&self) -> Vec<u8> {
        let number = self.number.map(|number| format!("({number})"));
        let head = format!("DEC{}::{}[", number.unwrap_or_default(), self.method);
        let plain = self.plain.unwrap_or_default();
        [&self.layout.start(), head.as_bytes(), plain, OPEN_END].concat()
    }
}

pub(crate) fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    text.windows(part.len()).position(|window| window == part)
}

/// Whether a mark around `plain` would be read back as it was meant.
pub(crate) fn fits_a_mark(plain: &[u8]) -> bool {
    find(plain, OPEN_END).is_none() && !(0..plain.len()).any(|at| open_head(&plain[at..]).is_some())
}

/// The bytes at the start that pass the test, and the rest.
fn span(text: &[u8], test: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| test(byte)).count())
}

/// A method's name in capitals, and what follows `end` after it.
fn method_before<'a>(text: &'a [u8], end: &[u8]) -> Option<(String, &'a [u8])> {
    let (name, rest) = span(text, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let rest = rest.strip_prefix(end).filter(|_| !name.is_empty())?;
    Some((String::from_utf8_lossy(name).to_uppercase(), rest))
}

/// `read` gives the value at the start of a text, and what follows it.
fn split<'a, V>(
    text: &'a [u8],
    read: impl Fn(&'a [u8], Layout) -> Option<(V, &'a [u8])>,
) -> Vec<Piece<'a, V>> {
    let between = |raw| Piece { raw, value: None };
    let mut pieces = Vec::new();
    let mut done = 0;
    let mut at = 0;
    while at < text.len() {
        let found = match text[at..].strip_prefix(BLOCK_START) {
            Some(block) => {
                let (indentation, rest) = span(block, u8::is_ascii_whitespace);
                read(rest, Layout::Block(indentation.into()))
            }
            None => read(&text[at..], Layout::Inline),
        };
        let Some((value, rest)) = found else {
            at += 1;
            continue;
        };
        if done < at {
            pieces.push(between(&text[done..at]));
        }
        done = text.len() - rest.len();
        pieces.push(Piece {
            raw: &text[at..done],
            value: Some(value),
        });
        at = done;
    }
    if done < text.len() {
        pieces.push(between(&text[done..]));
    }
    pieces
}

pub(crate) fn sealed_pieces(text: &[u8]) -> Vec<Piece<'_, Sealed>> {
    split(text, |text, layout| {
        let inside = text.strip_prefix(b"ENC[")?;
        let (method, inside) = match method_before(inside, b",") {
            Some((method, rest)) => (Some(method), rest),
            None => (None, inside),
        };
        // Without either sign, words with spaces are more likely prose.
        let may_wrap = method.is_some() || layout != Layout::Inline;
        let (digits, rest) = span(inside, |byte| {
            byte.is_ascii_alphanumeric()
                || b"+/=".contains(byte)
                || (may_wrap && byte.is_ascii_whitespace())
        });
        let rest = rest.strip_prefix(b"]").filter(|_| !digits.is_empty())?;
        let base64 = String::from_utf8_lossy(digits).split_whitespace().collect();
        let sealed = Sealed {
            method,
            base64,
            layout,
        };
        Some((sealed, rest))
    })
}

/// `DEC(number)::METHOD[`.
struct OpenHead<'a> {
    number: Option<usize>,
    method: String,
    /// What follows it.
    rest: &'a [u8],
}

fn open_head(text: &[u8]) -> Option<OpenHead<'_>> {
    let mut rest = text.strip_prefix(b"DEC")?;
    let mut number = None;
    if let Some(inside) = rest.strip_prefix(b"(") {
        let (digits, after) = span(inside, u8::is_ascii_digit);
        number = String::from_utf8_lossy(digits).parse().ok();
        rest = after.strip_prefix(b")")?;
    }
    let (method, rest) = method_before(rest.strip_prefix(b"::")?, b"[")?;
    Some(OpenHead {
        number,
        method,
        rest,
    })
}

/// A mark that is not closed reaches to the end of its line.
pub(crate) fn open_pieces(text: &[u8]) -> Vec<Piece<'_, Open<'_>>> {
    split(text, |text, layout| {
        let head = open_head(text)?;
        let inside = head.rest;
        let plain = find(inside, OPEN_END).map(|end| &inside[..end]);
        let plain = plain.filter(|plain| fits_a_mark(plain));
        let rest = match plain {
            Some(plain) => &inside[plain.len() + OPEN_END.len()..],
            None => span(inside, |byte| *byte != b'\n').1,
        };
        let open = Open {
            number: head.number,
            method: head.method,
            plain,
            layout,
        };
        Some((open, rest))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown<V>(pieces: &[Piece<'_, V>]) -> Vec<String> {
        let values = pieces.iter().filter(|piece| piece.value.is_some());
        values
            .map(|piece| String::from_utf8_lossy(piece.raw).into())
            .collect()
    }

    #[test]
    fn values_are_found_inline_and_in_blocks_and_no_byte_is_lost() {
        let text =
            b"\xe9 ENC[] ENC[a b] ENC[AA==]\nb: >\n  ENC[X,AA\n  AA]\nc: >\r\n ENC[X,A\r\n A] ENC[";
        let pieces = sealed_pieces(text);
        assert_eq!(
            shown(&pieces),
            ["ENC[AA==]", ">\n  ENC[X,AA\n  AA]", "ENC[X,A\r\n A]"]
        );
        let raw: Vec<_> = pieces.iter().map(|piece| piece.raw).collect();
        assert_eq!(raw.concat(), text);
    }

    #[test]
    fn a_mark_without_its_end_does_not_swallow_the_next() {
        let pieces = open_pieces(b"a: DEC::X[one]\nb: DEC(3)::x[t]\nwo]!\nc: DEC::X[]!");
        let values = pieces.iter().filter_map(|piece| piece.value.as_ref());
        let plains: Vec<_> = values.map(|open| (open.number, open.plain)).collect();
        assert_eq!(
            plains,
            [
                (None, None),
                (Some(3), Some(&b"t]\nwo"[..])),
                (None, Some(b""))
            ]
        );
    }
}
