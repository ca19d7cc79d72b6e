//! Quoted text, its escapes and its interpolations.

use bunraku_base::{Result, Str, with_stack};

use super::Lexer;
use crate::NESTING_LIMIT;
use crate::token::Kind;

/// How the text of one kind of string is read.
#[derive(Clone, Copy)]
pub(super) struct Rules<'r> {
    /// Absent for a heredoc, which runs to the end of the text.
    pub quote: Option<u8>,
    /// The letters that a backslash escapes. `L` stands for a line break.
    pub escapes: &'r str,
    pub interpolates: bool,
}

impl Lexer<'_> {
    pub(super) fn single_quoted(&mut self) -> Result<()> {
        let start = self.at;
        self.at += 1;
        let rules = Rules {
            quote: Some(b'\''),
            escapes: "\\'",
            interpolates: false,
        };
        self.string(start, rules)
    }

    pub(super) fn double_quoted(&mut self) -> Result<()> {
        let start = self.at;
        self.at += 1;
        let rules = Rules {
            quote: Some(b'"'),
            escapes: "\\'\"$rntsuL",
            interpolates: true,
        };
        self.string(start, rules)
    }

    /// Pushes one `String` token, or a run from `StringStart` to `StringEnd`.
    pub(super) fn string(&mut self, start: usize, rules: Rules<'_>) -> Result<()> {
        let mut is_interpolated = false;
        loop {
            let piece_start = self.at;
            let piece = self.piece(rules)?;
            let is_over = self.byte(0) != b'$';
            if is_over && rules.quote.is_some() {
                if self.at >= self.text.len() {
                    return Err(self.error(start, start + 1, "this string is never closed"));
                }
                self.at += 1;
            }
            if is_over && !is_interpolated {
                self.push_text(Kind::String, start, piece);
                return Ok(());
            }
            if !is_interpolated {
                self.push(Kind::StringStart, start);
                is_interpolated = true;
            }
            if !piece.is_empty() {
                self.push_text(Kind::String, piece_start, piece);
            }
            if is_over {
                self.push(Kind::StringEnd, self.at);
                return Ok(());
            }
            self.interpolation()?;
        }
    }

    /// Reads up to the closing quote, an interpolation or the end.
    fn piece(&mut self, rules: Rules<'_>) -> Result<Str> {
        let mut piece = Str::new();
        loop {
            let rest = self.rest().as_bytes();
            let quote = rules.quote.unwrap_or(b'$');
            // Only a heredoc with a margin has to stop at the end of each line.
            let length = match self.margin {
                "" => memchr::memchr3(quote, b'\\', b'$', rest),
                _ => rest
                    .iter()
                    .position(|&byte| byte == quote || matches!(byte, b'\\' | b'$' | b'\n')),
            };
            let plain_end = self.at + length.unwrap_or(rest.len());
            piece.push_str(&self.text[self.at..plain_end]);
            self.at = plain_end;
            match self.byte(0) {
                b'\\' => self.escape(rules, &mut piece)?,
                b'\n' => {
                    piece.push('\n');
                    self.at += 1;
                    self.skip_margin();
                }
                b'$' if !rules.interpolates || !self.starts_interpolation() => {
                    piece.push('$');
                    self.at += 1;
                }
                _ => return Ok(piece),
            }
        }
    }

    pub(super) fn skip_margin(&mut self) {
        if self.rest().starts_with(self.margin) {
            self.at += self.margin.len();
        }
    }

    fn starts_interpolation(&self) -> bool {
        self.byte(1) == b'{' || self.variable_end(self.at + 1) > self.at + 1
    }

    /// Reads a backslash and what it escapes, and adds their meaning to `piece`.
    fn escape(&mut self, rules: Rules<'_>, piece: &mut Str) -> Result<()> {
        let after = &self.rest()[1..];
        let line_break = ["\n", "\r\n"]
            .into_iter()
            .find(|line_break| after.starts_with(line_break));
        if let Some(line_break) = line_break
            && rules.escapes.contains('L')
        {
            self.at += 1 + line_break.len();
            self.skip_margin();
            return Ok(());
        }
        let is_escape = |&letter: &char| letter != 'L' && rules.escapes.contains(letter);
        // The character that is meant, and how many bytes after the backslash spell it.
        let meaning = match after.chars().next().filter(is_escape) {
            Some('n') => Some(('\n', 1)),
            Some('r') => Some(('\r', 1)),
            Some('t') => Some(('\t', 1)),
            Some('s') => Some((' ', 1)),
            Some('u') if let Some((code, length)) = unicode_escape(&after[1..]) => {
                let Some(letter) = char::from_u32(code) else {
                    let end = self.at + "\\u".len() + length;
                    return Err(self.error(self.at, end, "this is not a Unicode character"));
                };
                Some((letter, 1 + length))
            }
            Some('u') | None => None,
            Some(letter) => Some((letter, 1)),
        };
        if meaning.is_none() && rules.quote == Some(b'"') {
            let escape: String = self.rest().chars().take(2).collect();
            let warning = self.error(
                self.at,
                self.at + escape.len(),
                format!("'{escape}' is not an escape sequence"),
            );
            self.out
                .warnings
                .push(warning.hint("it stays as written; write '\\\\' for a backslash"));
        }
        let (letter, length) = meaning.unwrap_or(('\\', 0));
        piece.push(letter);
        self.at += 1 + length;
        Ok(())
    }

    fn interpolation(&mut self) -> Result<()> {
        let start = self.at;
        if self.byte(1) != b'{' {
            self.at = self.variable_end(start + 1);
            self.push(Kind::Variable, start);
            return Ok(());
        }
        self.depth += 1;
        if self.depth > NESTING_LIMIT {
            return Err(self.error(
                start,
                start + 2,
                format!("strings nest deeper than the limit of {NESTING_LIMIT}"),
            ));
        }
        self.at += 2;
        self.push(Kind::InterpolationStart, start);
        let first = self.out.tokens.len();
        let mut open_braces = 1;
        while open_braces > 0 {
            match with_stack(|| self.token())? {
                Some(Kind::LeftBrace) => open_braces += 1,
                Some(Kind::RightBrace) => open_braces -= 1,
                Some(_) => {}
                None => return Err(self.error(start, start + 2, "this '${' is never closed")),
            }
        }
        self.depth -= 1;
        if let Some(closing) = self.out.tokens.last_mut() {
            closing.kind = Kind::InterpolationEnd;
        }
        // `${name}`, `${name[0]}` and `${name.f}` name a variable; `${name + 1}` does not.
        if let [head, next, ..] = &mut self.out.tokens[first..]
            && (head.kind.is_name_like() || matches!(head.kind, Kind::Word | Kind::Number))
            && matches!(
                next.kind,
                Kind::InterpolationEnd | Kind::LeftBracket | Kind::Dot
            )
        {
            head.kind = Kind::Variable;
        }
        Ok(())
    }
}

/// The code that `00e9` or `{1F600}` names, and the length of that text.
fn unicode_escape(text: &str) -> Option<(u32, usize)> {
    let (digits, length) = match text.strip_prefix('{') {
        Some(braced) => {
            let end = braced.bytes().take(7).position(|byte| byte == b'}')?;
            (&braced[..end], end + 2)
        }
        None => (text.get(..4)?, 4),
    };
    // Rust's parser would take a sign.
    if digits.starts_with('+') {
        return None;
    }
    let code = u32::from_str_radix(digits, 16).ok()?;
    Some((code, length))
}
