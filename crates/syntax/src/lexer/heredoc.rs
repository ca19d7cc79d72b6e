//! `@("TAG":syntax/escapes)` and the lines that follow it.

use bunraku_base::{Result, Span};

use super::Lexer;
use super::strings::Rules;
use crate::token::Kind;

const BLANKS: [char; 2] = [' ', '\t'];
/// The escapes that a heredoc can turn on. `L` stands for a line break.
const ESCAPES: &str = "trnsuL$";

/// What stands between `@(` and `)`.
struct Header<'s> {
    tag: &'s str,
    /// Empty if none is named.
    syntax: &'s str,
    /// The letters that a backslash escapes.
    escapes: String,
    /// Whether the tag is in double quotes.
    interpolates: bool,
}

/// The line that ends a heredoc, such as `  |- END`.
struct Ending<'s> {
    /// The blanks before the `|`.
    margin: &'s str,
    /// Whether it has the `-`.
    trims_line_break: bool,
}

impl<'s> Ending<'s> {
    fn parse(line: &'s str, tag: &str) -> Option<Self> {
        let before = line
            .trim_end_matches('\r')
            .trim_end_matches(BLANKS)
            .strip_suffix(tag)?
            .trim_end_matches(BLANKS);
        let before_dash = before.strip_suffix('-');
        let before_pipe = before_dash
            .unwrap_or(before)
            .trim_end_matches(BLANKS)
            .strip_suffix('|')
            .unwrap_or("");
        let margin = &before_pipe[before_pipe.trim_end_matches(BLANKS).len()..];
        Some(Self {
            margin,
            trims_line_break: before_dash.is_some(),
        })
    }
}

impl<'s> Lexer<'s> {
    /// Reads `@(…)` and its body, then goes back to the rest of the opening line.
    pub(super) fn heredoc(&mut self) -> Result<()> {
        let start = self.at;
        let text = self.text;
        let line_end = self.line_end(start);
        let header = self.heredoc_header(line_end)?;
        self.push_text(Kind::Heredoc, start, header.syntax.into());

        // When one line opens several heredocs, their bodies follow one another.
        let body_start = self.after_heredocs.unwrap_or(line_end + 1).min(text.len());
        let Some((ending_start, ending)) = self.find_ending(body_start, header.tag) else {
            let message = format!("no line ends this heredoc with '{}'", header.tag);
            let opening = self.source.at(Span::new(start, self.at));
            let error = self.error(body_start, body_start, message);
            return Err(error.related(opening, "it starts here"));
        };
        let mut body = &text[body_start..ending_start];
        if ending.trims_line_break
            && let Some(trimmed) = body.strip_suffix('\n')
        {
            body = trimmed.strip_suffix('\r').unwrap_or(trimmed);
        }

        let after_header = self.at;
        let outer_margin = std::mem::replace(&mut self.margin, ending.margin);
        let outer_tag = self.tag.take();
        self.text = &text[..body_start + body.len()];
        self.at = body_start;
        self.after_heredocs = None;
        self.skip_margin();
        let rules = Rules {
            quote: None,
            escapes: &header.escapes,
            interpolates: header.interpolates,
        };
        self.string(body_start, rules)?;

        self.text = text;
        self.at = after_header;
        self.margin = outer_margin;
        self.tag = outer_tag;
        self.after_heredocs = Some((self.line_end(ending_start) + 1).min(text.len()));
        Ok(())
    }

    fn heredoc_header(&mut self, line_end: usize) -> Result<Header<'s>> {
        let start = self.at;
        let Some((header, _)) = self.text[start + 2..line_end].split_once(')') else {
            return Err(self.error(start, start + 2, "this '@(' is not closed on its line"));
        };
        self.at = start + header.len() + 3;
        let (header, switches) = match header.split_once('/') {
            Some((rest, switches)) => (rest, Some(switches.trim())),
            None => (header, None),
        };
        let (tag, syntax) = header.split_once(':').unwrap_or((header, ""));
        let quoted = tag
            .trim()
            .strip_prefix('"')
            .and_then(|tag| tag.strip_suffix('"'));
        let tag = quoted.unwrap_or(tag).trim();
        if tag.is_empty() {
            return Err(self.error(start, self.at, "a heredoc needs an end tag, as in @(END)"));
        }
        let is_syntax = |name: &str| {
            name.len() > 1 && name.starts_with(|first: char| first.is_ascii_lowercase())
        };
        if header.contains(':') && !is_syntax(syntax.trim()) {
            return Err(self.error(
                start,
                self.at,
                "a heredoc's syntax is a word of two letters or more, in lower case",
            ));
        }
        Ok(Header {
            tag,
            syntax: syntax.trim(),
            escapes: self.heredoc_escapes(start, switches)?,
            interpolates: quoted.is_some(),
        })
    }

    /// The first line from `line_start` on that ends the heredoc, and where it starts.
    fn find_ending(&self, mut line_start: usize, tag: &str) -> Option<(usize, Ending<'s>)> {
        while line_start < self.text.len() {
            let line_end = self.line_end(line_start);
            if let Some(ending) = Ending::parse(&self.text[line_start..line_end], tag) {
                return Some((line_start, ending));
            }
            line_start = line_end + 1;
        }
        None
    }

    /// The letters that a backslash escapes. A `/` with nothing after it turns on all of them.
    fn heredoc_escapes(&self, start: usize, switches: Option<&str>) -> Result<String> {
        let Some(switches) = switches else {
            return Ok(String::new());
        };
        for (index, switch) in switches.char_indices() {
            if !ESCAPES.contains(switch) || switches[..index].contains(switch) {
                let error = self.error(
                    start,
                    self.at,
                    format!("'{switch}' is an unknown or repeated heredoc escape"),
                );
                return Err(error.hint(format!("each of '{ESCAPES}' may stand once")));
            }
        }
        let letters = if switches.is_empty() {
            ESCAPES
        } else {
            switches
        };
        Ok(format!("\\{letters}"))
    }
}
