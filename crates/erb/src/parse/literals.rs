//! Numbers, strings, patterns and collections.

use bunraku_base::{Regex, RegexFlags};
use bunraku_value::{Value, number};

use super::{Parsed, Parser, is_word};
use crate::ast::{Node, Variable};
use crate::scan::{INSERT_MARK, TEXT_MARK};

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Single,
    Double,
    Pattern,
}

impl Parser<'_> {
    pub(super) fn literal(&mut self) -> Parsed {
        match self.rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => self.number(),
            [b'(', ..] => self.parenthesized(),
            [b'\'' | b'"', ..] => self.strings(),
            [b'/', ..] => self.pattern(0),
            [b'%', b'r', ..] => self.pattern(2),
            [b'%', b'q', ..] => self.quoted(2, Quoting::Single),
            [b'%', b'Q', ..] => self.quoted(2, Quoting::Double),
            [b'%', b'w', ..] => match self.quoted(2, Quoting::Single)? {
                Node::Literal(Value::Str(words)) if !words.contains('\\') => {
                    let words = words.split_ascii_whitespace();
                    Ok(Node::Array(
                        words.map(|word| Node::Literal(word.into())).collect(),
                    ))
                }
                _ => self.refuse("an escape in %w"),
            },
            [b'%', ..] => self.quoted(1, Quoting::Double),
            [b':', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                self.advance(1);
                let name = self.take_word();
                Ok(Node::Literal(if name == "default" {
                    Value::Default
                } else {
                    Value::Symbol(name.into())
                }))
            }
            [b':', mark @ (b'+' | b'*' | b'|' | b'&'), b')' | b',', ..] => {
                let name = char::from(*mark);
                self.advance(2);
                Ok(Node::Literal(Value::Symbol(name.into())))
            }
            [b'$', digit @ b'1'..=b'9', rest @ ..]
                if !rest.first().is_some_and(u8::is_ascii_digit) =>
            {
                let group = usize::from(digit - b'0');
                self.advance(2);
                Ok(Node::Group(group))
            }
            _ if self.eat("@") => Ok(Node::Variable(Variable::Instance(
                self.instance_variable()?,
            ))),
            _ if self.eat("[") => self.list("]").map(Node::Array),
            _ if self.eat("{") => self.leaving_do(false, Self::hash),
            _ => self.unexpected(),
        }
    }

    /// Quoted texts that stand side by side are one.
    fn strings(&mut self) -> Parsed {
        let mut parts = Vec::new();
        loop {
            let quoting = match self.rest.as_bytes() {
                [b'\'', ..] => Quoting::Single,
                _ => Quoting::Double,
            };
            parts.push(self.quoted(0, quoting)?);
            let after = self.rest.trim_start_matches([' ', '\t']);
            let next_line = after.strip_prefix("\\\n");
            let after = next_line.map_or(after, |line| line.trim_start_matches([' ', '\t']));
            if !after.starts_with(['\'', '"']) {
                break;
            }
            self.advance(self.rest.len() - after.len());
        }
        Ok(match parts.len() {
            1 => parts.remove(0),
            _ => Node::Interpolated(parts),
        })
    }

    fn number(&mut self) -> Parsed {
        let sign = self.advance(usize::from(self.rest.starts_with('-')));
        let mut text = [sign, self.take_while(is_word)].concat();
        if matches!(self.rest.as_bytes(), [b'.', b'0'..=b'9', ..]) {
            text.extend([self.advance(1), self.take_while(is_word)]);
        }
        let is_padded = matches!(
            text.trim_start_matches('-').as_bytes(),
            [b'0', b'0'..=b'9', ..]
        );
        let float = || {
            number::ruby_float(&text)
                .filter(|number| number.is_finite() && text.contains(['.', 'e']) && !is_padded)
        };
        let integer = number::ruby_integer(&text, None).map(Value::Int);
        match integer.or_else(|| float().map(Value::Float)) {
            // In `-2 ** 2` the power binds tighter than the sign.
            Some(number) if !(text.starts_with('-') && self.sees("**")) => {
                Ok(Node::Literal(number))
            }
            _ => self.refuse(format_args!("the number {text}")),
        }
    }

    fn pattern(&mut self, prefix: usize) -> Parsed {
        let source = self.quoted(prefix, Quoting::Pattern)?;
        let letters = self.take_while(is_word);
        if letters.contains(|letter| !"imx".contains(letter)) {
            return self.refuse(format_args!("a pattern with the options '{letters}'"));
        }
        let flags = RegexFlags {
            ignore_case: letters.contains('i'),
            extended: letters.contains('x'),
            multiline: letters.contains('m'),
        };
        match source {
            Node::Literal(Value::Str(source)) => match Regex::with_flags(&source, flags) {
                Ok(regex) => Ok(Node::Literal(regex.into())),
                Err(_) => self.refuse("a pattern that is not valid"),
            },
            parts => Ok(Node::Regexp(parts.into(), flags)),
        }
    }

    fn next_letter(&mut self) -> Parsed<char> {
        match self.rest.chars().next() {
            None | Some(TEXT_MARK | INSERT_MARK | '\r') => {
                self.refuse("a string that reaches past its tag or over CRLF")
            }
            Some(letter) => {
                self.advance(letter.len_utf8());
                Ok(letter)
            }
        }
    }

    /// Reads quoted text, whose opening quote or bracket comes after `prefix` bytes such as `%w`.
    fn quoted(&mut self, prefix: usize, quoting: Quoting) -> Parsed {
        self.advance(prefix);
        let open = self.next_letter()?;
        let close = match open {
            '(' => ')',
            '[' => ']',
            '{' => '}',
            '<' => '>',
            '\'' | '"' | '/' | '|' | '!' => open,
            _ => return self.unexpected(),
        };
        let mut parts = Vec::new();
        let mut text = String::new();
        // Brackets may nest inside, if they are the ones that delimit the text.
        let mut depth = 0usize;
        loop {
            let letter = self.next_letter()?;
            match letter {
                '\\' => match (self.next_letter()?, quoting) {
                    ('/', Quoting::Pattern) if close == '/' => text.push('/'),
                    (escaped, Quoting::Single) if [open, close, '\\'].contains(&escaped) => {
                        text.push(escaped)
                    }
                    ('\n', Quoting::Double | Quoting::Pattern) => {}
                    (escaped, Quoting::Double) => text.push(self.escape(escaped)?),
                    (escaped, _) => text.extend(['\\', escaped]),
                },
                '#' if quoting != Quoting::Single
                    && let Some(inner) = self.interpolation()? =>
                {
                    parts.extend([Node::Literal(std::mem::take(&mut text).into()), inner]);
                }
                _ if letter == close && depth == 0 => break,
                _ => {
                    if letter == open {
                        depth += 1;
                    } else if letter == close {
                        depth -= 1;
                    }
                    text.push(letter);
                }
            }
        }
        if parts.is_empty() {
            return Ok(Node::Literal(text.into()));
        }
        parts.push(Node::Literal(text.into()));
        Ok(Node::Interpolated(parts))
    }

    /// Reads what follows a `#` in a string, if that is an interpolation.
    fn interpolation(&mut self) -> Parsed<Option<Node>> {
        match self.rest.as_bytes() {
            [b'{', ..] => {
                self.advance(1);
                let inner = self.statements()?;
                self.expect("}")?;
                Ok(Some(inner))
            }
            [b'@', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.literal().map(Some),
            [b'$', ..] | [b'@', b'@' | 0x80.., ..] => self.unexpected(),
            _ => Ok(None),
        }
    }

    fn escape(&mut self, letter: char) -> Parsed<char> {
        Ok(match letter {
            'n' => '\n',
            't' => '\t',
            's' => ' ',
            'r' => '\r',
            'a' => '\x07',
            'b' => '\x08',
            'e' => '\x1b',
            'f' => '\x0c',
            'v' => '\x0b',
            '0'..='9' | 'x' | 'u' | 'c' | 'C' | 'M' => {
                return self.refuse(format_args!("the escape \\{letter}"));
            }
            other => other,
        })
    }
}
