//! Shell patterns for the names of files, as `ignore`, `matches` and globs take them.
//!
//! They are those of Ruby's `File.fnmatch`, in which a backslash escapes and braces are plain text.

use std::ops::RangeInclusive;
use std::str::Chars;

use bunraku_base::Str;

pub struct Patterns {
    patterns: Vec<Vec<Token>>,
    wildcards_match_dots: bool,
}

#[derive(PartialEq)]
enum Token {
    Letter(char),
    Star,
    /// One letter. `?` is a negated class without members.
    Class {
        members: Vec<RangeInclusive<char>>,
        is_negated: bool,
    },
}

impl Patterns {
    pub fn new(texts: &[Str]) -> Self {
        Self {
            patterns: texts.iter().filter_map(|text| tokens(text)).collect(),
            wildcards_match_dots: false,
        }
    }

    /// Lets a wildcard match the dot at the start of a name.
    pub fn matching_dots(self) -> Self {
        Self {
            wildcards_match_dots: true,
            ..self
        }
    }

    pub fn matches(&self, name: &str) -> bool {
        let is_hidden = name.starts_with('.') && !self.wildcards_match_dots;
        self.patterns.iter().any(|pattern| {
            (!is_hidden || pattern.first() == Some(&Token::Letter('.'))) && fits(pattern, name)
        })
    }
}

/// `None` if a bracket is not closed: such a pattern matches nothing.
fn tokens(pattern: &str) -> Option<Vec<Token>> {
    let mut letters = pattern.chars();
    let mut tokens = Vec::new();
    while let Some(letter) = letters.next() {
        tokens.push(match letter {
            '*' => Token::Star,
            '?' => Token::Class {
                members: Vec::new(),
                is_negated: true,
            },
            '[' => class(&mut letters)?,
            '\\' => Token::Letter(letters.next().unwrap_or(letter)),
            _ => Token::Letter(letter),
        });
    }
    Some(tokens)
}

/// Reads what follows an opening bracket.
fn class(letters: &mut Chars) -> Option<Token> {
    let member = |letters: &mut Chars| match letters.next()? {
        '\\' => letters.next(),
        letter => Some(letter),
    };
    let is_negated = letters.as_str().starts_with(['!', '^']);
    if is_negated {
        letters.next();
    }
    let mut members = Vec::new();
    while !letters.as_str().starts_with(']') {
        let first = member(letters)?;
        let mut last = first;
        if letters.as_str().starts_with('-') && !letters.as_str().starts_with("-]") {
            letters.next();
            last = member(letters)?;
        }
        // The ends of a range count even if they are the wrong way round.
        members.extend([first..=first, first..=last, last..=last]);
    }
    letters.next();
    Some(Token::Class {
        members,
        is_negated,
    })
}

fn fits(pattern: &[Token], name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    let mut token = 0;
    let mut at = 0;
    // Where to go on if the last star must take one more letter.
    let mut retry = None;
    while let Some(letter) = name.get(at) {
        let is_taken = match pattern.get(token) {
            Some(Token::Star) => {
                retry = Some((token, at + 1));
                token += 1;
                continue;
            }
            Some(Token::Letter(wanted)) => wanted == letter,
            Some(Token::Class {
                members,
                is_negated,
            }) => members.iter().any(|range| range.contains(letter)) != *is_negated,
            None => false,
        };
        (token, at) = match retry {
            _ if is_taken => (token + 1, at + 1),
            Some(later) => later,
            None => return false,
        };
    }
    pattern[token..].iter().all(|rest| *rest == Token::Star)
}

#[cfg(test)]
mod tests {
    use super::Patterns;

    #[test]
    fn patterns_are_those_of_fnmatch() {
        let table = [
            ("*.log", "a.b.log", true),
            ("*.log", "a.logs", false),
            ("*", ".a", false),
            (".*", ".a", true),
            ("a**b?", "axbbc", true),
            ("[^a-c]*", "d", true),
            ("[a-]", "-", true),
            ("a\\*", "a*", true),
            ("a\\*", "ab", false),
            ("{a,b}", "a", false),
            ("[a", "[a", false),
        ];
        for (pattern, name, expected) in table {
            assert_eq!(
                Patterns::new(&[pattern.into()]).matches(name),
                expected,
                "{pattern} {name}"
            );
        }
    }
}
