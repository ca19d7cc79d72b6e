//! Which quotes a string gets.
//!
//! Psych asks for a style ([`wished`]), and libyaml overrules it if the text cannot be written in
//! that style ([`Fit`]).

use super::scalar::{Meaning, meaning};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    Single,
    Double,
    Literal,
    Folded,
}

/// The style that keeps `text` a string when it is read back.
pub(super) fn wished(text: &str, fold_above: Option<usize>) -> Style {
    let body = text.strip_suffix('\n').unwrap_or(text);
    if body.strip_suffix('\n').unwrap_or(body).contains('\n') {
        Style::Literal
    } else if matches!(text, "y" | "n") {
        Style::Double
    } else if fold_above.is_some_and(|width| text.chars().count() > width) {
        Style::Folded
    } else if text.ends_with("\n\n")
        || text
            .strip_prefix(|first| !is_word(first))
            .is_some_and(|rest| !rest.contains('"'))
    {
        Style::Double
    } else if !matches!(
        meaning(text),
        Meaning::Text | Meaning::NoSuchDate | Meaning::BrokenNumber
    ) || looks_like_bad_octal(text)
    {
        Style::Single
    } else {
        Style::Plain
    }
}

fn is_word(letter: char) -> bool {
    if letter.is_ascii() {
        letter.is_ascii_alphanumeric() || letter == '_'
    } else {
        crate::text::is_in_set(letter, "[[:word:]]")
    }
}

fn looks_like_bad_octal(text: &str) -> bool {
    text.starts_with('0')
        && text
            .trim_start_matches(|digit| matches!(digit, '0'..='7'))
            .starts_with(['8', '9'])
}

pub(super) fn is_break(letter: char) -> bool {
    matches!(letter, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn is_printable(letter: char) -> bool {
    matches!(letter, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && letter != '\u{feff}'
}

/// The styles that can hold a text.
pub(super) struct Fit {
    pub multiline: bool,
    empty: bool,
    plain: bool,
    single: bool,
    block: bool,
}

impl Fit {
    pub fn of(text: &str) -> Self {
        let mut fit = Self {
            multiline: false,
            empty: text.is_empty(),
            plain: true,
            single: true,
            block: true,
        };
        let mut previous = '\0';
        for letter in text.chars() {
            // No printable character from `$` on matters to any style.
            if !matches!(letter, '$'..='~') {
                let special = !is_printable(letter) || (previous == ' ' && is_break(letter));
                fit.multiline |= is_break(letter);
                fit.block &= !special;
                fit.single &= !(special || (letter == ' ' && is_break(previous)));
                fit.plain &= !matches!((previous, letter), (':', ' ') | (' ', '#'));
            }
            previous = letter;
        }
        let starts_as_syntax = matches!(
            text.as_bytes(),
            [b'-' | b'?']
                | [b'-' | b'?', b' ', ..]
                | [b'-', b'-', b'-', ..]
                | [b'.', b'.', b'.', ..]
        ) || text
            .bytes()
            .next()
            .is_some_and(|first| b" #,[]{}&*!|>'\"%@`".contains(&first));
        fit.plain &=
            fit.single && !fit.multiline && !starts_as_syntax && !matches!(previous, ' ' | ':');
        fit.block &= previous != ' ' && !fit.empty;
        fit
    }

    /// The wished style if the text fits it, or else the next that quotes more.
    pub fn style(&self, wish: Style, is_key: bool) -> Style {
        match wish {
            Style::Plain if self.plain && !(self.empty && is_key) => Style::Plain,
            Style::Plain | Style::Single if self.single => Style::Single,
            Style::Literal | Style::Folded if self.block && !is_key => wish,
            _ => Style::Double,
        }
    }
}
