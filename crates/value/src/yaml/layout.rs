//! Puts indicators and scalars on lines, breaking them where libyaml does.

use std::fmt::Write;

use super::style::{Style, is_break, is_printable};

/// The text so far, and the state of its last line.
pub(super) struct Page {
    pub text: String,
    /// Nothing but indentation and `-`, `?` or `:` is on this line.
    pub in_margin: bool,
    /// The last block scalar keeps its blank lines, so the document needs an end mark.
    pub open_ended: bool,
    /// The spaces in one level of indentation.
    pub step: usize,
    /// The column after which a line is broken at its next space.
    width: usize,
    column: usize,
    /// The last thing written was white space.
    after_blank: bool,
}

impl Page {
    pub fn new(step: usize, width: usize) -> Self {
        Self {
            text: "---".into(),
            in_margin: false,
            open_ended: false,
            step,
            width,
            column: 3,
            after_blank: false,
        }
    }

    /// Moves to the column `indent`, on a new line if this one is in use.
    pub fn indent(&mut self, indent: usize) {
        if !self.in_margin || self.column > indent || (self.column == indent && !self.after_blank) {
            self.put('\n');
        }
        while self.column < indent {
            self.put(' ');
        }
        self.in_margin = true;
        self.after_blank = true;
    }

    /// A word, after a space if it needs one.
    pub fn word(&mut self, word: &str) {
        if !self.after_blank {
            self.put(' ');
        }
        self.attach(word);
    }

    /// A word, with no space before it.
    pub fn attach(&mut self, word: &str) {
        self.text.push_str(word);
        self.column += if word.is_ascii() {
            word.len()
        } else {
            word.chars().count()
        };
        self.in_margin = false;
        self.after_blank = false;
    }

    /// An indicator at the start of a line, which counts as indentation.
    pub fn bullet(&mut self, indent: usize, mark: &str) {
        self.indent(indent);
        self.word(mark);
        self.in_margin = true;
    }

    fn put(&mut self, letter: char) {
        self.text.push(letter);
        self.column = if is_break(letter) { 0 } else { self.column + 1 };
    }

    /// Further lines start at `indent`. A key stays on its line.
    pub fn scalar(&mut self, text: &str, style: Style, indent: usize, is_key: bool) {
        let width = if is_key { usize::MAX } else { self.width };
        match style {
            Style::Plain if text.is_empty() => self.attach(""),
            Style::Plain if self.column + text.len() < width => self.word(text),
            Style::Plain => self.flowing(text, "", indent, width),
            Style::Single => self.flowing(text, "'", indent, width),
            Style::Double => self.double_quoted(text, indent, width),
            Style::Literal | Style::Folded => self.block(text, style == Style::Folded, indent),
        }
    }

    /// A plain or single-quoted scalar, which is broken at single spaces.
    fn flowing(&mut self, text: &str, quote: &str, indent: usize, width: usize) {
        self.word(quote);
        let mut previous = ' ';
        for (at, letter) in text.char_indices() {
            let rest = &text[at + letter.len_utf8()..];
            if letter == ' '
                && previous != ' '
                && self.column > width
                && !rest.is_empty()
                && !rest.starts_with(' ')
            {
                self.indent(indent);
            } else if is_break(letter) {
                if letter == '\n' && !is_break(previous) {
                    self.put('\n');
                }
                self.put(letter);
                self.in_margin = true;
            } else {
                if is_break(previous) {
                    self.indent(indent);
                }
                if letter == '\'' && !quote.is_empty() {
                    self.put('\'');
                }
                self.put(letter);
                self.in_margin = false;
            }
            previous = letter;
        }
        if is_break(previous) {
            self.indent(indent);
        }
        self.attach(quote);
    }

    fn double_quoted(&mut self, text: &str, indent: usize, width: usize) {
        self.word("\"");
        let mut previous = ' ';
        for (at, letter) in text.char_indices() {
            if !is_printable(letter) || is_break(letter) || matches!(letter, '"' | '\\') {
                self.escape(letter);
            } else if letter == ' ' && previous != ' ' && self.column > width && at + 1 < text.len()
            {
                self.in_margin = false;
                self.indent(indent);
                if text[at + 1..].starts_with(' ') {
                    self.put('\\');
                }
            } else {
                self.put(letter);
            }
            previous = letter;
        }
        self.attach("\"");
    }

    fn escape(&mut self, letter: char) {
        let start = self.text.len();
        let code = u32::from(letter);
        let _ = match code {
            0 => write!(self.text, "\\0"),
            7..=13 => write!(self.text, "\\{}", b"abtnvfr"[code as usize - 7] as char),
            0x1b => write!(self.text, "\\e"),
            0x22 | 0x5c => write!(self.text, "\\{letter}"),
            0x85 => write!(self.text, "\\N"),
            0x2028 => write!(self.text, "\\L"),
            0x2029 => write!(self.text, "\\P"),
            _ if code <= 0xff => write!(self.text, "\\x{code:02X}"),
            _ if code <= 0xffff => write!(self.text, "\\u{code:04X}"),
            _ => write!(self.text, "\\U{code:08X}"),
        };
        self.column += self.text.len() - start;
    }

    /// A scalar after `|`, or after `>` if it is `folded`.
    fn block(&mut self, text: &str, folded: bool, indent: usize) {
        self.word(if folded { ">" } else { "|" });
        if text.starts_with(|first| first == ' ' || is_break(first)) {
            self.attach(&self.step.to_string());
        }
        let body = text.strip_suffix(is_break);
        self.open_ended = body.is_some_and(|body| body.is_empty() || body.ends_with(is_break));
        let chomping = match body {
            _ if self.open_ended => "+",
            None => "-",
            Some(_) => "",
        };
        self.attach(chomping);
        self.put('\n');
        self.in_margin = true;
        self.after_blank = true;
        let mut line_is_empty = true;
        let mut line_is_indented = true;
        for (at, letter) in text.char_indices() {
            if is_break(letter) {
                let folds = folded && letter == '\n' && !line_is_empty && !line_is_indented;
                if folds
                    && text[at..]
                        .trim_start_matches(is_break)
                        .starts_with(|next| next != ' ')
                {
                    self.put('\n');
                }
                self.put(letter);
                self.in_margin = true;
                line_is_empty = true;
                continue;
            }
            if line_is_empty {
                self.indent(indent);
                line_is_indented = letter == ' ';
            }
            if folded
                && !line_is_empty
                && letter == ' '
                && self.column > self.width
                && !text[at + 1..].starts_with(' ')
            {
                self.indent(indent);
            } else {
                self.put(letter);
            }
            self.in_margin = false;
            line_is_empty = false;
        }
    }
}
