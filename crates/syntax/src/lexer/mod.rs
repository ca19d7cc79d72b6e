//! Splits code into tokens, all at once and before parsing starts.
//!
//! This file has words, numbers and punctuation. `strings` has quoted text, whose interpolations
//! call back into [`Lexer::token`]; `heredoc` and `template` have the two forms that switch between
//! text and code.

mod heredoc;
mod strings;
mod template;

use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Source, Span, Str};

use crate::Options;
use crate::token::{Kind, Token};

pub struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    pub warnings: Vec<Diagnostic>,
}

/// What a source starts with.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Code,
    /// An EPP template.
    Text,
}

pub fn lex(source: &Arc<Source>, start: Start, options: Options) -> Result<Lexed> {
    let text = source.text();
    let after_mark = match start {
        Start::Code => text.strip_prefix('\u{feff}').unwrap_or(text),
        Start::Text => text,
    };
    let mut lexer = Lexer {
        source,
        text,
        at: text.len() - after_mark.len(),
        options,
        after_heredocs: None,
        margin: "",
        depth: 0,
        tag: None,
        out: Lexed {
            tokens: Vec::with_capacity(text.len() / 8),
            comments: Vec::with_capacity(text.len() / 64),
            warnings: Vec::new(),
        },
    };
    if start == Start::Text {
        lexer.template_text()?;
    }
    while lexer.token()?.is_some() {}
    lexer.check_tag_is_closed()?;
    lexer.push(Kind::End, lexer.at);
    Ok(lexer.out)
}

struct Lexer<'s> {
    source: &'s Arc<Source>,
    /// The source's text. While a heredoc is read, it is cut off at the end of the body.
    text: &'s str,
    /// The offset of the next byte to read.
    at: usize,
    options: Options,
    /// If this line opened heredocs, the offset at which code goes on after their bodies.
    after_heredocs: Option<usize>,
    /// The indentation to strip from each line of the current heredoc.
    margin: &'s str,
    /// How many interpolations are open.
    depth: usize,
    /// The EPP tag that is open.
    tag: Option<template::Tag>,
    out: Lexed,
}

fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

impl<'s> Lexer<'s> {
    /// Reads the next token, or all the tokens of a string.
    ///
    /// Gives the kind of the last token read, or `None` at the end of the text.
    fn token(&mut self) -> Result<Option<Kind>> {
        self.skip_blanks_and_comments()?;
        let start = self.at;
        let Some(&first) = self.rest().as_bytes().first() else {
            return Ok(None);
        };
        match first {
            b'a'..=b'z' | b'_' => self.word(),
            b'$' => {
                self.at = self.variable_end(start + 1);
                self.push(Kind::Variable, start);
            }
            b'\'' => self.single_quoted()?,
            b'"' => self.double_quoted()?,
            b'A'..=b'Z' => self.type_name()?,
            b'0'..=b'9' => self.number()?,
            b':' if self.byte(1) == b':' => match self.byte(2) {
                b'A'..=b'Z' => self.type_name()?,
                b'a'..=b'z' | b'_' => self.word(),
                _ => return Err(self.error(start, start + 2, "'::' must be followed by a name")),
            },
            b'@' if self.byte(1) == b'(' => self.heredoc()?,
            // These two guards read the token if it is there. If not, the byte is an operator.
            b'/' if self.regex() => {}
            b'%' | b'-' if self.close_tag()? => {}
            _ => self.punctuation(first)?,
        }
        let last = self.out.tokens.last();
        Ok(Some(last.map_or(Kind::End, |token| token.kind)))
    }

    fn rest(&self) -> &'s str {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// The byte `ahead` of the position, or 0 past the end.
    fn byte(&self, ahead: usize) -> u8 {
        self.byte_at(self.at + ahead)
    }

    fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// Where the run of accepted bytes that starts at `from` ends.
    fn end_of(&self, from: usize, accepts: impl Fn(u8) -> bool) -> usize {
        let rest = self.text.as_bytes().get(from..).unwrap_or_default();
        let length = rest.iter().position(|&byte| !accepts(byte));
        from + length.unwrap_or(rest.len())
    }

    fn line_end(&self, from: usize) -> usize {
        let rest = self.text.as_bytes().get(from..).unwrap_or_default();
        memchr::memchr(b'\n', rest).map_or(self.text.len(), |length| from + length)
    }

    /// Adds a token that reaches from `start` to the position.
    fn push(&mut self, kind: Kind, start: usize) {
        self.push_text(kind, start, Str::new());
    }

    fn push_text(&mut self, kind: Kind, start: usize, text: Str) {
        self.out.tokens.push(Token {
            kind,
            span: Span::new(start, self.at),
            text,
        });
    }

    fn error(&self, start: usize, end: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.source.at(Span::new(start, end)))
    }

    fn skip_blanks_and_comments(&mut self) -> Result<()> {
        loop {
            let start = self.at;
            match self.byte(0) {
                b' ' => self.at = self.end_of(start + 1, |byte| byte == b' '),
                b'\t' | b'\r' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    if let Some(after_bodies) = self.after_heredocs.take() {
                        self.at = self.at.max(after_bodies);
                    }
                }
                b'#' => {
                    self.at = self.line_end(start);
                    self.out.comments.push(Span::new(start, self.at));
                }
                b'/' if self.byte(1) == b'*' => {
                    let Some(length) = self.rest()[2..].find("*/") else {
                        return Err(self.error(start, start + 2, "this comment is never closed"));
                    };
                    self.at += "/*".len() + length + "*/".len();
                    self.out.comments.push(Span::new(start, self.at));
                }
                0x80.. => match self.rest().chars().next() {
                    Some(blank) if blank.is_whitespace() => self.at += blank.len_utf8(),
                    _ => return Ok(()),
                },
                _ => return Ok(()),
            }
        }
    }

    /// Where the variable name that starts at `from` ends.
    fn variable_end(&self, from: usize) -> usize {
        let mut end = from;
        loop {
            let segment = if self.text.as_bytes()[end..].starts_with(b"::") {
                end + 2
            } else {
                end
            };
            match self.end_of(segment, is_word_byte) {
                same if same == segment => return end,
                further => end = further,
            }
        }
    }

    /// Steps over segments joined by `::`. Each starts with a byte that `starts` accepts.
    fn segments(&mut self, starts: impl Fn(u8) -> bool) {
        loop {
            let segment = if self.rest().starts_with("::") {
                self.at + 2
            } else {
                self.at
            };
            if !starts(self.byte_at(segment)) {
                return;
            }
            self.at = self.end_of(segment, |byte| is_word_byte(byte) || byte == b'-');
            // A dash can stand inside a word, but not at its end.
            while self.byte_at(self.at - 1) == b'-' {
                self.at -= 1;
            }
        }
    }

    fn word(&mut self) {
        let start = self.at;
        self.segments(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let word = &self.text[start..self.at];
        // In a name, no segment starts with '_' and none holds a dash.
        let mut pairs = word.as_bytes().windows(2);
        let is_name =
            !word.starts_with('_') && !pairs.any(|pair| matches!(pair, [b'-', _] | b":_"));
        let kind = match Kind::keyword(word, self.options.tasks) {
            Some(keyword) => keyword,
            None if is_name => Kind::Name,
            None => Kind::Word,
        };
        self.push(kind, start);
    }

    fn type_name(&mut self) -> Result<()> {
        let start = self.at;
        self.segments(|byte| byte.is_ascii_uppercase());
        if self.rest().starts_with("::") {
            let end = self.variable_end(self.at);
            return Err(self.error(
                start,
                end,
                "each part of a type's name must start with a capital letter",
            ));
        }
        self.push(Kind::TypeName, start);
        Ok(())
    }

    fn number(&mut self) -> Result<()> {
        let start = self.at;
        let digits = |from| self.end_of(from, |byte| byte.is_ascii_digit());
        let mut end = digits(start);
        if self.byte(0) == b'0' && matches!(self.byte(1), b'x' | b'X') {
            end = self.end_of(start + 2, |byte| byte.is_ascii_hexdigit());
        } else {
            if self.byte_at(end) == b'.' && self.byte_at(end + 1).is_ascii_digit() {
                end = digits(end + 1);
            }
            let exponent = end + 1 + usize::from(self.byte_at(end + 1) == b'-');
            if matches!(self.byte_at(end), b'e' | b'E') && self.byte_at(exponent).is_ascii_digit() {
                end = digits(exponent);
            }
        }
        self.at = self.end_of(end, is_word_byte);
        if self.at > end {
            let message = format!("{} is not a number", &self.text[start..self.at]);
            return Err(self
                .error(start, self.at, message)
                .hint("put it in quotes if it is text"));
        }
        self.push(Kind::Number, start);
        Ok(())
    }

    /// Reads a regular expression, if one may start here and is closed.
    fn regex(&mut self) -> bool {
        let previous = self.out.tokens.last();
        if previous.is_some_and(|token| token.kind.ends_operand()) {
            return false;
        }
        let start = self.at;
        let mut end = self.at + 1;
        while self.byte_at(end) != b'/' {
            if end >= self.text.len() {
                return false;
            }
            end += if self.byte_at(end) == b'\\' { 2 } else { 1 };
        }
        self.at = end + 1;
        let pattern = self.text[start + 1..end].replace("\\/", "/");
        self.push_text(Kind::Regex, start, pattern.into());
        true
    }

    fn punctuation(&mut self, first: u8) -> Result<()> {
        use Kind::*;
        let start = self.at;
        let before = &self.text[..start];
        let (kind, length) = match (first, self.byte(1), self.byte(2)) {
            (b'{', ..) => (LeftBrace, 1),
            (b'}', ..) => (RightBrace, 1),
            (b'[', ..) if before.chars().next_back().is_none_or(char::is_whitespace) => {
                (ListStart, 1)
            }
            (b'[', ..) => (LeftBracket, 1),
            (b']', ..) => (RightBracket, 1),
            (b'(', ..) if before.trim_end_matches([' ', '\t', '\r']).ends_with('\n') => {
                (LineParen, 1)
            }
            (b'(', ..) => (LeftParen, 1),
            (b')', ..) => (RightParen, 1),
            (b',', ..) => (Comma, 1),
            (b':', ..) => (Colon, 1),
            (b';', ..) => (Semicolon, 1),
            (b'.', ..) => (Dot, 1),
            (b'?', ..) => (Question, 1),
            (b'*', ..) => (Star, 1),
            (b'/', ..) => (Slash, 1),
            (b'%', ..) => (Percent, 1),
            (b'@', b'@', _) => (AtAt, 2),
            (b'@', ..) => (At, 1),
            (b'|', b'>', b'>') => (ExportedEnd, 3),
            (b'|', b'>', _) => (CollectEnd, 2),
            (b'|', ..) => (Pipe, 1),
            (b'=', b'>', _) => (FatArrow, 2),
            (b'=', b'=', _) => (Equal, 2),
            (b'=', b'~', _) => (Match, 2),
            (b'=', ..) => (Assign, 1),
            (b'+', b'>', _) => (PlusArrow, 2),
            (b'+', b'=', _) => (PlusAssign, 2),
            (b'+', ..) => (Plus, 1),
            (b'-', b'>', _) => (Before, 2),
            (b'-', b'=', _) => (MinusAssign, 2),
            (b'-', ..) => (Minus, 1),
            (b'~', b'>', _) => (Notifies, 2),
            (b'!', b'=', _) => (NotEqual, 2),
            (b'!', b'~', _) => (NotMatch, 2),
            (b'!', ..) => (Not, 1),
            (b'<', b'<', b'|') => (ExportedStart, 3),
            (b'<', b'<', _) => (ShiftLeft, 2),
            (b'<', b'|', _) => (CollectStart, 2),
            (b'<', b'=', _) => (LessEqual, 2),
            (b'<', b'-', _) => (Requires, 2),
            (b'<', b'~', _) => (Subscribes, 2),
            (b'<', ..) => (Less, 1),
            (b'>', b'>', _) => (ShiftRight, 2),
            (b'>', b'=', _) => (GreaterEqual, 2),
            (b'>', ..) => (Greater, 1),
            _ => return Err(self.stray_character()),
        };
        self.at += length;
        self.push(kind, start);
        Ok(())
    }

    fn stray_character(&self) -> Diagnostic {
        let stray = self.rest().chars().next().unwrap_or_default();
        let error = self.error(
            self.at,
            self.at + stray.len_utf8(),
            format!("syntax error: unexpected {stray:?}"),
        );
        match stray {
            '&' => error.hint("the logical operators are 'and' and 'or'"),
            '‘' | '’' | '“' | '”' => error.hint("this is a typographic quote: use ' or \""),
            _ => error,
        }
    }
}
