//! Reads JSON in Ruby's dialect, which allows comments and unknown escapes.

use bunraku_base::{Diagnostic, Map, OrderedMap, Result, Str, error, with_stack};

use crate::document::{NESTING_LIMIT, integer_too_large, place, too_deep};
use crate::{Document, Hash, Refused, Value};

/// Errors name `file`, which may be empty, and the line.
pub fn parse(text: &str, file: &str) -> Result<Value> {
    Reader {
        text,
        file,
        at: 0,
        line: 1,
        lines: None,
    }
    .whole()
}

/// Like [`parse`], with lines, and with a [`Refused`] in the place of each integer past the limit.
pub fn parse_document(text: &str, file: &str) -> Result<Document> {
    let mut reader = Reader {
        text,
        file,
        at: 0,
        line: 1,
        lines: Some(Map::default()),
    };
    Ok(Document {
        value: reader.whole()?,
        lines: reader.lines.unwrap_or_default(),
    })
}

struct Reader<'a> {
    text: &'a str,
    file: &'a str,
    at: usize,
    line: u32,
    /// The lines of each hash's keys. `None` unless a [`Document`] is being read.
    lines: Option<Map<usize, Vec<u32>>>,
}

impl<'a> Reader<'a> {
    fn whole(&mut self) -> Result<Value> {
        self.eat("\u{feff}");
        let value = self.value(0)?;
        if self.next_token()?.is_some() {
            Err(self.expected("the end of the text"))
        } else {
            Ok(value)
        }
    }

    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word);
        if found {
            self.at += word.len();
        }
        found
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let ending = if self.at >= self.text.len() {
            ", but the text ends"
        } else {
            ""
        };
        error!("this is not valid JSON: expected {what}{ending}").at(place(self.file, self.line))
    }

    /// Skips blanks and comments, and shows the byte after them.
    fn next_token(&mut self) -> Result<Option<u8>> {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\n') => {
                    self.at += 1;
                    self.line += 1;
                }
                Some(b'/') if self.eat("//") => {
                    self.at += self.rest().find('\n').unwrap_or(self.rest().len())
                }
                Some(b'/') if self.eat("/*") => {
                    let (comment, _) = self
                        .rest()
                        .split_once("*/")
                        .ok_or_else(|| self.expected("'*/'"))?;
                    self.line += comment.matches('\n').count() as u32;
                    self.at += comment.len() + 2;
                }
                other => return Ok(other),
            }
        }
    }

    /// Steps over `mark` if it is the next token.
    fn skip(&mut self, mark: u8) -> Result<bool> {
        let found = self.next_token()? == Some(mark);
        if found {
            self.at += 1;
        }
        Ok(found)
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        match self.next_token()? {
            Some(b'"') => self.string().map(Value::Str),
            Some(b'[' | b'{') if depth >= NESTING_LIMIT => {
                Err(too_deep().at(place(self.file, self.line)))
            }
            Some(b'[') => with_stack(|| self.array(depth + 1)),
            Some(b'{') => with_stack(|| self.object(depth + 1)),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ if self.eat("true") => Ok(true.into()),
            _ if self.eat("false") => Ok(false.into()),
            _ if self.eat("null") => Ok(Value::Undef),
            _ => Err(self.expected("a value")),
        }
    }

    /// After an element: whether the collection ends with `close`.
    fn ends(&mut self, close: u8) -> Result<bool> {
        if self.skip(b',')? {
            return Ok(false);
        }
        if self.skip(close)? {
            Ok(true)
        } else {
            Err(self.expected(&format!("',' or '{}'", close as char)))
        }
    }

    fn array(&mut self, depth: usize) -> Result<Value> {
        self.at += 1;
        let mut elements = Vec::new();
        let mut done = self.skip(b']')?;
        while !done {
            elements.push(self.value(depth)?);
            done = self.ends(b']')?;
        }
        Ok(elements.into())
    }

    fn object(&mut self, depth: usize) -> Result<Value> {
        self.at += 1;
        let mut entries = OrderedMap::default();
        let mut lines = Vec::new();
        let mut done = self.skip(b'}')?;
        while !done {
            if self.next_token()? != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            let line = self.line;
            let key = self.string()?;
            if !self.skip(b':')? {
                return Err(self.expected("':'"));
            }
            let (index, _) = entries.insert_full(Value::Str(key), self.value(depth)?);
            if self.lines.is_some() {
                lines.resize(entries.len(), line);
                lines[index] = line;
            }
            done = self.ends(b'}')?;
        }
        let hash = Hash::from(entries);
        if let Some(all) = &mut self.lines {
            all.insert(hash.identity(), lines);
        }
        Ok(hash.into())
    }

    fn digits(&mut self) -> Result<()> {
        let count = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        self.at += count;
        if count == 0 {
            Err(self.expected("a digit"))
        } else {
            Ok(())
        }
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.at;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        let integer_end = self.at;
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            if matches!(self.peek(), Some(b'+' | b'-')) {
                self.at += 1;
            }
            self.digits()?;
        }
        let text = &self.text[start..self.at];
        if self.at > integer_end {
            return text
                .parse()
                .map(Value::Float)
                .map_err(|_| self.expected("a number"));
        }
        if let Some(number) = crate::big_int::parse(text, 10) {
            return Ok(number);
        }
        let reason = integer_too_large().at(place(self.file, self.line));
        if self.lines.is_some() {
            Ok(Refused::value(reason))
        } else {
            Err(reason)
        }
    }

    fn string(&mut self) -> Result<Str> {
        self.at += 1;
        let mut unescaped = String::new();
        loop {
            let rest = self.rest();
            let length = rest
                .bytes()
                .position(|byte| matches!(byte, b'"' | b'\\' | ..0x20))
                .unwrap_or(rest.len());
            self.at += length;
            let stop = self.peek();
            if !matches!(stop, Some(b'"' | b'\\')) {
                return Err(self.expected("the closing quote of a string"));
            }
            self.at += 1;
            // Most strings have no escape, and need no buffer.
            if stop == Some(b'"') && unescaped.is_empty() {
                return Ok(rest[..length].into());
            }
            unescaped.push_str(&rest[..length]);
            if stop == Some(b'"') {
                return Ok(unescaped.as_str().into());
            }
            unescaped.push(self.escape()?);
        }
    }

    fn escape(&mut self) -> Result<char> {
        let letter = self.rest().chars().next().filter(|&letter| letter >= ' ');
        let letter = letter.ok_or_else(|| self.expected("a character after '\\'"))?;
        self.at += letter.len_utf8();
        Ok(match letter {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'b' => '\x08',
            'f' => '\x0c',
            'u' => {
                let first = self.code_unit()?;
                let second = if (0xD800..0xDC00).contains(&first) && self.eat("\\u") {
                    self.code_unit()?
                } else {
                    0
                };
                let decoded = char::decode_utf16([first, second])
                    .next()
                    .and_then(Result::ok);
                decoded.ok_or_else(|| {
                    self.expected("both halves of a surrogate pair; one alone is not supported")
                })?
            }
            other => other,
        })
    }

    fn code_unit(&mut self) -> Result<u16> {
        let digits = self
            .rest()
            .get(..4)
            .filter(|digits| !digits.starts_with('+'));
        let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
        let unit = unit.ok_or_else(|| self.expected("four hexadecimal digits after '\\u'"))?;
        self.at += 4;
        Ok(unit)
    }
}
