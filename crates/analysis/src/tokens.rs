//! Puppet text as tokens, for colouring and for editors.
//!
//! Unlike the parser's lexer, this takes any text, since code that is being typed is unfinished.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Comment,
    /// A string, or a part of one between its variables.
    Text,
    Regex,
    Number,
    Variable,
    TypeName,
    Keyword,
    Word,
    /// Punctuation.
    Mark,
}

const KEYWORDS: &str = "and case class default define else elsif false function if in inherits \
                        node or plan true type undef unless";

/// The length of the name that the text starts with, `::` included.
fn name_length(text: &str) -> usize {
    let mut length = 0;
    loop {
        length += text[length..]
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
            .count();
        if !text[length..].starts_with("::") {
            return length;
        }
        length += 2;
    }
}

/// The length of the quoted text that `text` starts with, both quotes included.
fn quoted_length(text: &str, close: u8) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        if byte == close {
            return Some(at + 1);
        }
        if byte == b'\\' {
            bytes.next();
        }
    }
    None
}

/// From `@(NAME)` to the end of the line with that name.
fn heredoc_length(text: &str) -> Option<usize> {
    let name = text[2..]
        .split([')', ':', '/'])
        .next()?
        .trim()
        .trim_matches('"');
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        let is_last = length > 0 && line.trim().trim_start_matches(['|', '-', ' ']) == name;
        length += line.len();
        if is_last {
            return Some(length);
        }
    }
    None
}

/// The tokens of the text. A template starts as text, and only its tags give tokens.
pub(crate) fn scan(text: &str, is_template: bool) -> Vec<(Kind, Range<usize>)> {
    let mut tokens: Vec<(Kind, Range<usize>)> = Vec::new();
    let next_tag = |from: usize| {
        text[from..]
            .find("<%")
            .map_or(text.len(), |at| from + at + 2)
    };
    let mut at = if is_template { next_tag(0) } else { 0 };
    while let Some(letter) = text[at..].chars().next() {
        let rest = &text[at..];
        let line = || rest.split(['\r', '\n']).next().unwrap_or(rest);
        let follows_value = || {
            let is_value = |(kind, range): &(Kind, Range<usize>)| match kind {
                Kind::Mark => matches!(&text[range.clone()], ")" | "]"),
                kind => !matches!(kind, Kind::Keyword | Kind::Comment),
            };
            tokens.last().is_some_and(is_value)
        };
        let (kind, length) = match letter {
            _ if letter.is_whitespace() => {
                at += letter.len_utf8();
                continue;
            }
            '%' if is_template && rest.starts_with("%>") => {
                at = next_tag(at);
                continue;
            }
            '#' if is_template => (Kind::Comment, line().find("%>").unwrap_or(line().len())),
            '#' => (Kind::Comment, line().len()),
            '/' if rest.starts_with("/*") => (
                Kind::Comment,
                rest.find("*/").map_or(rest.len(), |end| end + 2),
            ),
            '/' if !follows_value()
                && let Some(length) = quoted_length(line(), b'/') =>
            {
                (Kind::Regex, length)
            }
            '@' if rest.starts_with("@(")
                && let Some(length) = heredoc_length(rest) =>
            {
                (Kind::Text, length)
            }
            '\'' => (Kind::Text, quoted_length(rest, b'\'').unwrap_or(rest.len())),
            '"' => {
                at = interpolated(text, at, &mut tokens);
                continue;
            }
            '$' => (Kind::Variable, 1 + name_length(&rest[1..])),
            '0'..='9' => (
                Kind::Number,
                rest.bytes()
                    .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'.')
                    .count(),
            ),
            '=' if rest.starts_with("=>") => (Kind::Mark, 2),
            _ => match &rest[..name_length(rest)] {
                "" => (Kind::Mark, letter.len_utf8()),
                name if name.trim_start_matches(':').starts_with(char::is_uppercase) => {
                    (Kind::TypeName, name.len())
                }
                name if KEYWORDS.split(' ').any(|keyword| keyword == name) => {
                    (Kind::Keyword, name.len())
                }
                name => (Kind::Word, name.len()),
            },
        };
        tokens.push((kind, at..at + length));
        at += length;
    }
    tokens
}

/// Adds the tokens of the double-quoted string that opens at `start`, and gives its end.
fn interpolated(text: &str, start: usize, tokens: &mut Vec<(Kind, Range<usize>)>) -> usize {
    let mut part = start;
    let mut at = start + 1;
    let mut braces = 0_u32;
    while let Some(&byte) = text.as_bytes().get(at) {
        at += 1;
        match byte {
            b'\\' => at += 1,
            b'"' if braces == 0 => break,
            b'{' if braces > 0 => braces += 1,
            b'}' => braces = braces.saturating_sub(1),
            b'$' => {
                let is_braced = text[at..].starts_with('{');
                braces += u32::from(is_braced);
                let name = at + usize::from(is_braced);
                // In `$name` the token includes the `$`, and in `${name}` it is the bare name.
                let variable_start = if is_braced { name } else { at - 1 };
                let variable = variable_start..name + name_length(&text[name..]);
                at = variable.end;
                if at > name {
                    tokens.extend([
                        (Kind::Text, part..variable.start),
                        (Kind::Variable, variable),
                    ]);
                    part = at;
                }
            }
            _ => {}
        }
    }
    let end = text.ceil_char_boundary(at);
    tokens.push((Kind::Text, part..end));
    end
}
