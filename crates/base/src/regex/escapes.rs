//! What follows a backslash in one of Ruby's patterns.

use super::classes::Set;
use super::dialect::{Charset, Rewritten, Translator};

const ASCII_WORD: &str = "[a-zA-Z0-9_]";

pub(super) enum Escape {
    /// Plain text. Only `\u{61 62}` gives more than one letter.
    Letters(String),
    /// `\w` and the like.
    Set(Set),
    /// `\p{Alpha}` or `\P{Alpha}`.
    Property { set: Set, is_negated: bool },
    /// As the engine writes it.
    Anchor(String),
    /// The start of something that the engine reads as Ruby does, such as `\1` or `\k<name>`.
    Other(char),
}

/// Text that the engine takes as it is, inside a class or outside.
pub(super) fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    for letter in text.chars() {
        if letter.is_ascii_alphabetic() || !letter.is_ascii() {
            quoted.push(letter);
        } else {
            quoted += &format!("\\x{{{:x}}}", u32::from(letter));
        }
    }
    quoted
}

impl Translator<'_> {
    /// Takes what follows a backslash.
    pub fn escape(&mut self, in_class: bool) -> Rewritten<Escape> {
        if let Some(letter) = self.bytes_of_letter(in_class)? {
            return Ok(Escape::Letters(letter.into()));
        }
        let letter = self.next_letter().ok_or("it ends with a backslash")?;
        let plain = match letter {
            'w' | 'W' | 'd' | 'D' | 's' | 'S' | 'h' | 'H' => {
                return Ok(Escape::Set(self.shorthand(letter, in_class)));
            }
            'p' | 'P' if self.eat("{") => return self.property(letter == 'P'),
            'u' => return self.code_points().map(Escape::Letters),
            'b' if in_class => '\x08',
            'b' | 'B' if !in_class && self.options.charset == Charset::Ascii => {
                return Ok(Escape::Anchor(ascii_boundary(letter == 'b')));
            }
            'A' | 'z' | 'Z' | 'b' | 'B' | 'G' | 'K' if !in_class => {
                return Ok(Escape::Anchor(format!("\\{letter}")));
            }
            '1'..='9' | 'R' | 'X' | 'k' | 'g' if !in_class => return Ok(Escape::Other(letter)),
            't' => '\t',
            'n' => '\n',
            'v' => '\x0b',
            'f' => '\x0c',
            'r' => '\r',
            'a' => '\x07',
            'e' => '\x1b',
            'c' => self.control_character()?,
            'C' if self.eat("-") => self.control_character()?,
            'C' | 'M' => return Err("an escape is incomplete, or gives no letter of UTF-8"),
            _ => letter,
        };
        Ok(Escape::Letters(plain.into()))
    }

    fn shorthand(&self, letter: char, in_class: bool) -> Set {
        let kind = letter.to_ascii_lowercase();
        let is_ascii = self.options.charset != Charset::Unicode || kind == 'h';
        let members = match kind {
            'h' => "0-9a-fA-F",
            'w' if is_ascii => "a-zA-Z0-9_",
            'd' if is_ascii => "0-9",
            's' if is_ascii => r"\x20\t\r\n\f\v",
            'w' if in_class => r"\w",
            // Outside a class, Ruby takes the numerals of Latin-1 for letters too.
            'w' => r"\w²³¹¼½¾",
            'd' => r"\d",
            _ => r"\s",
        };
        let is_negated = letter != kind;
        Set {
            text: format!("[{}{members}]", if is_negated { "^" } else { "" }),
            is_ascii: is_ascii && !is_negated,
            folds_across_ascii: kind != 'w',
        }
    }

    fn property(&mut self, is_capital: bool) -> Rewritten<Escape> {
        let is_negated = is_capital != self.eat("^");
        let (name, rest) = self
            .rest
            .split_once('}')
            .ok_or("a property is not closed")?;
        self.rest = rest;
        self.is_unicode = true;
        let text = match name.to_ascii_lowercase().as_str() {
            "punct" => r"\p{P}".into(),
            "xposixpunct" => super::classes::POSIX_PUNCTUATION.into(),
            _ => format!("\\p{{{name}}}"),
        };
        let set = Set {
            text,
            is_ascii: false,
            folds_across_ascii: !name.eq_ignore_ascii_case("ascii"),
        };
        Ok(Escape::Property { set, is_negated })
    }

    /// Takes the rest of `\u00e9` or `\u{e9 61}`.
    fn code_points(&mut self) -> Rewritten<String> {
        const INVALID: &str = "a Unicode escape is not valid";
        let (numbers, rest) = if self.eat("{") {
            self.rest.split_once('}').ok_or(INVALID)?
        } else {
            let four = self.rest.split_at_checked(4);
            four.filter(|(digits, _)| !digits.contains(' '))
                .ok_or(INVALID)?
        };
        self.rest = rest;
        let letter = |number: &str| {
            let code = u32::from_str_radix(number, 16).ok()?;
            char::from_u32(code).filter(|_| !number.starts_with('+'))
        };
        let letters: Option<String> = numbers.split_ascii_whitespace().map(letter).collect();
        let letters = letters.filter(|all| !all.is_empty()).ok_or(INVALID)?;
        self.is_unicode |= !letters.is_ascii();
        Ok(letters)
    }

    fn control_character(&mut self) -> Rewritten<char> {
        match self.next_letter() {
            Some(letter) if letter.is_ascii() && letter != '\\' => Ok((letter as u8 & 0x1f).into()),
            _ => Err("this escape of a control character is not supported"),
        }
    }

    /// Takes a letter that is written as its bytes, such as `\x41` or `\303\251`.
    fn bytes_of_letter(&mut self, in_class: bool) -> Rewritten<Option<char>> {
        const BROKEN: &str = "its escaped bytes are not UTF-8";
        let Some(first) = self.byte(in_class)? else {
            return Ok(None);
        };
        let mut bytes = vec![first];
        for _ in 1..first.leading_ones() {
            if !self.eat("\\") {
                return Err(BROKEN);
            }
            bytes.push(self.byte(true)?.ok_or(BROKEN)?);
        }
        self.is_unicode |= !first.is_ascii();
        let text = str::from_utf8(&bytes).map_err(|_| BROKEN)?;
        Ok(text.chars().next())
    }

    /// Outside a class, most digits after a backslash may name a group, so they are left alone.
    fn byte(&mut self, in_class: bool) -> Rewritten<Option<u8>> {
        let (radix, most) = match self.rest.as_bytes() {
            [b'0', ..] | [b'2' | b'3', b'0'..=b'7', b'0'..=b'7', ..] => (8, 3),
            [b'1'..=b'7', ..] if in_class => (8, 3),
            _ if self.eat("x") => (16, 2),
            _ => return Ok(None),
        };
        let letters = self.rest.chars().take(most);
        let count = letters.take_while(|digit| digit.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        let byte = u8::from_str_radix(digits, radix).map_err(|_| "an escaped byte is not valid")?;
        Ok(Some(byte))
    }
}

/// `\b`, or else `\B`, where only ASCII makes words.
fn ascii_boundary(is_boundary: bool) -> String {
    let (after_word, after_other) = if is_boundary { ('!', '=') } else { ('=', '!') };
    let word = ASCII_WORD;
    format!("(?-i:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))")
}
