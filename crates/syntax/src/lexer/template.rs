//! The text and tags of EPP.

use bunraku_base::{Result, Span};

use super::Lexer;
use crate::token::Kind;

/// The tag that the lexer is in.
#[derive(Clone, Copy)]
pub(super) struct Tag {
    start: usize,
    /// Whether it opened with `<%=`.
    renders: bool,
}

impl Lexer<'_> {
    /// Reads text up to the next tag that holds code, and opens that tag.
    pub(super) fn template_text(&mut self) -> Result<()> {
        let start = self.at;
        let mut text = String::new();
        while self.tag.is_none() && self.at < self.text.len() {
            let plain_end = self.end_of(self.at, |byte| byte != b'<' && byte != b'%');
            text.push_str(&self.text[self.at..plain_end]);
            self.at = plain_end;
            let rest = self.rest();
            if rest.starts_with("<%%") || rest.starts_with("%%>") {
                text.push_str(if rest.starts_with('<') { "<%" } else { "%>" });
                self.at += 3;
            } else if let Some(inside) = rest.strip_prefix("<%") {
                if inside.starts_with('-') || inside.starts_with("#-") {
                    text.truncate(text.trim_end_matches([' ', '\t']).len());
                }
                if inside.starts_with('#') {
                    self.template_comment()?;
                } else {
                    self.tag = Some(Tag {
                        start: self.at,
                        renders: inside.starts_with('='),
                    });
                    self.at += 2 + usize::from(inside.starts_with(['-', '=']));
                }
            } else if let Some(letter) = rest.chars().next() {
                text.push(letter);
                self.at += 1;
            }
        }
        if !text.is_empty() {
            self.push_text(Kind::TemplateText, start, text.into());
        }
        if let Some(tag) = self.tag
            && tag.renders
        {
            self.push(Kind::RenderStart, tag.start);
        }
        Ok(())
    }

    fn template_comment(&mut self) -> Result<()> {
        let rest = self.rest();
        let mut closings = rest.match_indices("%>").map(|(end, _)| end);
        let Some(end) = closings.find(|&end| !rest[..end].ends_with('%')) else {
            return Err(self.error(
                self.at,
                self.at + 3,
                "this comment is never closed with '%>'",
            ));
        };
        self.at += end + 2;
        if rest[..end].ends_with('-') {
            self.trim_after_tag();
        }
        Ok(())
    }

    /// Reads `%>` or `-%>` and the text after it, if that is what comes.
    pub(super) fn close_tag(&mut self) -> Result<bool> {
        let closing = ["%>", "-%>"]
            .into_iter()
            .find(|closing| self.rest().starts_with(closing));
        let (Some(closing), Some(tag)) = (closing, self.tag) else {
            return Ok(false);
        };
        // A string's interpolation cannot close the tag around the string.
        if self.depth > 0 {
            return Ok(false);
        }
        self.tag = None;
        self.at += closing.len();
        if tag.renders {
            self.push(Kind::RenderEnd, self.at - closing.len());
        }
        if closing.starts_with('-') {
            self.trim_after_tag();
        }
        self.template_text()?;
        Ok(true)
    }

    /// Skips what `-%>` removes: blanks, and then one line break.
    fn trim_after_tag(&mut self) {
        self.at = self.end_of(self.at, |byte| byte == b' ' || byte == b'\t');
        self.at += ["\n", "\r\n"]
            .into_iter()
            .find(|ending| self.rest().starts_with(ending))
            .map_or(0, str::len);
    }

    pub(super) fn check_tag_is_closed(&self) -> Result<()> {
        let Some(Tag { start, .. }) = self.tag else {
            return Ok(());
        };
        let error = self.error(self.at, self.at, "the template ends inside a tag");
        let opening = self.source.at(Span::new(start, start + 2));
        Err(error
            .related(opening, "the tag starts here")
            .hint("a '#' comment in a tag hides the rest of its line, '%>' too"))
    }
}
