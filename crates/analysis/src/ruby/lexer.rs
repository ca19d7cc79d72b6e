//! Ruby text as tokens. Any text gives tokens; what is not understood is a mark.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// `name:`.
    Label,
    Symbol,
    Text,
    /// `<<END`, whose content stands further on.
    Heredoc,
    /// The lines of a heredoc, with its last.
    HeredocBody,
    /// `%w[a b]` or `%i[a b]`.
    Words,
    Regex,
    Number,
    /// Punctuation.
    Mark,
    /// A line break or a semicolon.
    Break,
    Comment,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
    /// Without quotes and colons.
    pub content: Range<usize>,
    /// Whether a value may start here, as opposed to an operator.
    pub starts_value: bool,
}

const KEYWORDS: &str = "alias and begin break case class def do else elsif end ensure false for \
                        if in module next nil not or redo rescue retry return self super then \
                        true unless until when while yield";
/// The keywords after which a value starts.
const BEFORE_VALUES: [&str; 16] = [
    "and", "begin", "case", "do", "else", "elsif", "if", "in", "not", "or", "rescue", "then",
    "unless", "until", "when", "while",
];
/// The marks of two characters.
const MARKS: [&str; 13] = [
    "=>", "::", "&.", "==", "=~", "!=", "<=", ">=", "<<", "->", "&&", "||", "**",
];
/// How deep strings may nest inside `#{…}`.
const NESTING_LIMIT: usize = 32;

pub(crate) fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

pub(crate) fn tokens(text: &str) -> Vec<Token> {
    let mut lexer = Lexer::new(text, 0, 0);
    while lexer.step() {}
    lexer.tokens
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

struct Lexer<'t> {
    text: &'t str,
    at: usize,
    depth: usize,
    tokens: Vec<Token>,
    /// The last token that is no comment.
    last: Option<usize>,
    /// The tokens of the heredocs that open on this line, whose bodies follow it.
    waiting: Vec<usize>,
}

impl<'t> Lexer<'t> {
    fn new(text: &'t str, at: usize, depth: usize) -> Self {
        Self {
            text,
            at,
            depth,
            tokens: Vec::new(),
            last: None,
            waiting: Vec::new(),
        }
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn rest(&self, from: usize) -> &'t str {
        self.text.get(from..).unwrap_or_default()
    }

    fn line_end(&self, from: usize) -> usize {
        self.rest(from)
            .find('\n')
            .map_or(self.text.len(), |at| from + at)
    }

    /// Where the letters, digits and underscores that start at `from` end.
    fn letters_end(&self, from: usize) -> usize {
        from + self
            .rest(from)
            .bytes()
            .take_while(|&byte| is_word(byte))
            .count()
    }

    /// Where the name that starts at `from` ends, with its `?` or `!`.
    fn word_end(&self, from: usize) -> usize {
        let end = self.letters_end(from);
        let is_marked = matches!(self.byte(end), b'?' | b'!') && self.byte(end + 1) != b'=';
        if is_marked { end + 1 } else { end }
    }

    fn previous(&self) -> Option<(&Token, &'t str)> {
        let token = self.tokens.get(self.last?)?;
        Some((token, self.text.get(token.range.clone())?))
    }

    fn starts_value(&self) -> bool {
        self.previous()
            .is_none_or(|(token, text)| match token.kind {
                Kind::Break | Kind::Label => true,
                Kind::Mark => !matches!(text, ")" | "]" | "}" | "." | "&."),
                Kind::Word => {
                    BEFORE_VALUES.contains(&text) && !self.text[..token.range.start].ends_with('.')
                }
                _ => false,
            })
    }

    /// Whether a `/` or `%` here starts a literal. It does where a value starts, and also after the
    /// name of a method that is called without parentheses: in `match /a/`, but not in `size / 2`.
    fn starts_literal(&self) -> bool {
        let is_argument = |(token, text): (&Token, &str)| {
            token.kind == Kind::Word
                && token.range.end < self.at
                && text != "def"
                && text != "class"
        };
        self.starts_value()
            || (self.previous().is_some_and(is_argument)
                && !b" =".contains(&self.byte(self.at + 1)))
    }

    fn push(&mut self, kind: Kind, end: usize, content: Range<usize>) {
        let end = self.text.ceil_char_boundary(end);
        self.tokens.push(Token {
            kind,
            range: self.at..end,
            content,
            starts_value: self.starts_value(),
        });
        if !matches!(kind, Kind::Comment | Kind::HeredocBody) {
            self.last = Some(self.tokens.len() - 1);
        }
        self.at = end;
    }

    /// Adds a token that is all content.
    fn whole(&mut self, kind: Kind, end: usize) {
        self.push(kind, end, self.at..end);
    }

    /// Takes one token or space. False at the end.
    fn step(&mut self) -> bool {
        let at = self.at;
        let rest = self.rest(self.at);
        let starts_line = at == 0 || self.byte(at - 1) == b'\n';
        match rest.as_bytes() {
            [] => return false,
            _ if starts_line && rest.starts_with("__END__") => {
                self.whole(Kind::Comment, self.text.len())
            }
            _ if starts_line && rest.starts_with("=begin") => {
                let end = rest
                    .find("\n=end")
                    .map_or(self.text.len(), |end| self.line_end(at + end + 1));
                self.whole(Kind::Comment, end);
            }
            [b' ' | b'\t' | b'\r', ..] => self.at += 1,
            [b'\\', b'\n', ..] => self.at += 2,
            [b'\\', b'\r', b'\n', ..] => self.at += 3,
            [b'\n', ..] => {
                self.whole(Kind::Break, at + 1);
                for start in std::mem::take(&mut self.waiting) {
                    self.heredoc_body(start);
                }
            }
            [b';', ..] => self.whole(Kind::Break, at + 1),
            [b'#', ..] => self.whole(Kind::Comment, self.line_end(at)),
            [quote @ (b'\'' | b'"' | b'`'), ..] => self.quoted(Kind::Text, at, *quote != b'\''),
            [b':', quote @ (b'\'' | b'"'), ..]
                if at == 0 || !b"'\"".contains(&self.byte(at - 1)) =>
            {
                self.quoted(Kind::Symbol, at + 1, *quote == b'"');
            }
            [b':', letter, ..] if is_word(*letter) && !letter.is_ascii_digit() => {
                let end = self.word_end(at + 1);
                self.push(Kind::Symbol, end, at + 1..end);
            }
            [b':', b'/' | b'%' | b'+' | b'*' | b'&' | b'|', ..] if self.starts_value() => {
                self.whole(Kind::Symbol, at + 2);
            }
            [b'/', ..] if self.starts_literal() => self.quoted(Kind::Regex, at, true),
            [b'%', letter, open, ..]
                if b"qQwWirxs".contains(letter)
                    && open.is_ascii_punctuation()
                    && self.starts_literal() =>
            {
                let kind = match letter {
                    b'r' => Kind::Regex,
                    b'w' | b'W' | b'i' => Kind::Words,
                    _ => Kind::Text,
                };
                self.quoted(kind, at + 2, b"QWrx".contains(letter));
            }
            [b'%', b'(' | b'[' | b'{' | b'<' | b'|', ..] if self.starts_literal() => {
                self.quoted(Kind::Text, at + 1, true);
            }
            [b'<', b'<', ..] if self.heredoc() => {}
            [b'?', letter, after, ..]
                if self.starts_value() && letter.is_ascii_graphic() && !is_word(*after) =>
            {
                self.push(Kind::Text, at + 2, at + 1..at + 2);
            }
            [b'$', mark, ..] if mark.is_ascii_punctuation() && *mark != b'_' => {
                self.whole(Kind::Word, at + 2)
            }
            [b'0'..=b'9', ..] => {
                let mut end = self.letters_end(at);
                if self.byte(end) == b'.' && self.byte(end + 1).is_ascii_digit() {
                    end = self.letters_end(end + 1);
                }
                self.whole(Kind::Number, end);
            }
            [first, ..] if is_word(*first) || b"@$".contains(first) => {
                let end = self
                    .word_end(at + rest.bytes().take_while(|byte| b"@$".contains(byte)).count());
                let is_member = self
                    .previous()
                    .is_some_and(|(_, text)| text == "." || text == "?");
                if self.byte(end) == b':' && self.byte(end + 1) != b':' && !is_member {
                    self.push(Kind::Label, end + 1, at..end);
                } else {
                    self.whole(Kind::Word, end);
                }
            }
            _ if MARKS.iter().any(|mark| rest.starts_with(mark)) => self.whole(Kind::Mark, at + 2),
            _ => self.whole(Kind::Mark, at + 1),
        }
        true
    }

    /// Takes a string, symbol or pattern whose opening quote or bracket is at `opening`.
    fn quoted(&mut self, kind: Kind, opening: usize, interpolates: bool) {
        let open = self.byte(opening);
        let close = [b"()", b"[]", b"{}", b"<>"]
            .iter()
            .find(|pair| pair[0] == open)
            .map_or(open, |pair| pair[1]);
        let mut at = opening + 1;
        let mut depth = 0;
        while at < self.text.len() {
            match self.byte(at) {
                b'\\' => at += 1,
                b'#' if interpolates && self.byte(at + 1) == b'{' => {
                    at = self.interpolation_end(at + 2) - 1
                }
                byte if byte == close && depth == 0 => break,
                byte if byte == close => depth -= 1,
                byte if byte == open => depth += 1,
                _ => {}
            }
            at += 1;
        }
        let content = opening + 1..at.min(self.text.len());
        let after = self.rest(at + 1);
        match kind {
            Kind::Regex => {
                let flags = after.bytes().take_while(u8::is_ascii_lowercase).count();
                self.push(kind, at + 1 + flags, content);
            }
            Kind::Text
                if after.starts_with(": ")
                    && self.previous().is_none_or(|(_, text)| text != "?") =>
            {
                self.push(Kind::Label, at + 2, content);
            }
            _ => self.push(kind, at + 1, content),
        }
    }

    /// The place after the `}` that closes code which starts at `from`.
    fn interpolation_end(&self, from: usize) -> usize {
        let mut inner = Lexer::new(self.text, from, self.depth + 1);
        let mut open = 1;
        while open > 0 && self.depth < NESTING_LIMIT {
            let before = inner.byte(inner.at);
            if !inner.step() {
                break;
            }
            match before {
                b'{' => open += 1,
                b'}' => open -= 1,
                _ => {}
            }
        }
        inner.at
    }

    /// Takes `<<NAME`. False if the `<<` here is an operator.
    fn heredoc(&mut self) -> bool {
        let marked = self.at + 2 + usize::from(b"-~".contains(&self.byte(self.at + 2)));
        let (end, name) = match self.byte(marked) {
            quote @ (b'\'' | b'"') if marked > self.at + 2 || self.starts_literal() => {
                let Some(length) = self.rest(marked + 1).find(char::from(quote)) else {
                    return false;
                };
                (marked + length + 2, marked + 1..marked + 1 + length)
            }
            letter
                if letter.is_ascii_uppercase()
                    || (letter.is_ascii_alphabetic() && marked > self.at + 2) =>
            {
                (self.word_end(marked), marked..self.word_end(marked))
            }
            _ => return false,
        };
        self.waiting.push(self.tokens.len());
        self.push(Kind::Heredoc, end, name);
        true
    }

    /// Takes the body of the heredoc that the token at `start` opened, and makes it that token's
    /// content.
    fn heredoc_body(&mut self, start: usize) {
        let name = self
            .text
            .get(self.tokens[start].content.clone())
            .unwrap_or_default();
        let lines = self
            .rest(self.at)
            .split_inclusive('\n')
            .take_while(|line| line.trim() != name);
        let content = self.at..self.at + lines.map(str::len).sum::<usize>();
        self.tokens[start].content = content.clone();
        self.push(Kind::HeredocBody, self.line_end(content.end) + 1, content);
    }
}
