//! `@("TAG":syntax/escapes)` and the lines that follow it.

use bunraku_base::Result;

use super::Lexer;
use super::strings::Rules;
use crate::token::Kind;

const BLANKS: [char; 2] = [' ', '\t'];
const ESCAPES: &str = "trnsuL$";

/// The line that ends a heredoc.
struct Ending<'s> {
    margin: &'s str,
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

impl Lexer<'_> {
    pub(super) fn heredoc(&mut self) -> Result<()> {
        let start = self.at;
        let text = self.text;
        let line_end = self.line_end(start);
        let Some((header, _)) = text[start + 2..line_end].split_once(')') else {
            return Err(self.error(start, start + 2, "this '@(' is not closed on its line"));
        };
        self.at = start + header.len() + 3;
        let (header, switches) = header
            .split_once('/')
            .map_or((header, None), |(rest, flags)| (rest, Some(flags)));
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
        let escapes = self.heredoc_escapes(start, switches.map(str::trim))?;
        self.push_text(Kind::Heredoc, start, syntax.trim().into());

        let body_start = self.after_heredocs.unwrap_or(line_end + 1).min(text.len());
        let mut line_start = body_start;
        let ending = loop {
            if line_start >= text.len() {
                let error = self.error(
                    body_start,
                    body_start,
                    format!("no line ends this heredoc with '{tag}'"),
                );
                return Err(error.related(
                    self.source.at(bunraku_base::Span::new(start, self.at)),
                    "it starts here",
                ));
            }
            match Ending::parse(&text[line_start..self.line_end(line_start)], tag) {
                Some(ending) => break ending,
                None => line_start = self.line_end(line_start) + 1,
            }
        };
        let resume = (self.line_end(line_start) + 1).min(text.len());
        let mut body = &text[body_start..line_start];
        if ending.trims_line_break {
            body = body
                .strip_suffix('\n')
                .map_or(body, |body| body.strip_suffix('\r').unwrap_or(body));
        }

        let outer = (self.at, self.margin, self.tag.take());
        self.text = &text[..body_start + body.len()];
        self.at = body_start;
        self.margin = ending.margin;
        self.after_heredocs = None;
        self.skip_margin();
        self.string(
            body_start,
            Rules {
                quote: None,
                escapes: &escapes,
                interpolates: quoted.is_some(),
            },
        )?;
        (self.at, self.margin, self.tag) = outer;
        self.text = text;
        self.after_heredocs = Some(resume);
        Ok(())
    }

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
        Ok(format!(
            "\\{}",
            if switches.is_empty() {
                ESCAPES
            } else {
                switches
            }
        ))
    }
}
