//! Turns a template into one Ruby script.
//!
//! The script has the very line breaks and semicolons that ERB itself would put. They matter: a
//! Ruby comment in a tag swallows what follows on its line.

use bunraku_base::Str;

use crate::Doubt;

/// Stands for "write the text whose number follows".
pub(crate) const TEXT_MARK: char = '\u{1}';
/// Stands for "write the value in the parentheses that follow".
pub(crate) const INSERT_MARK: char = '\u{2}';

#[derive(Default)]
pub(crate) struct Script {
    pub code: String,
    /// The pieces of text outside the tags, which the code refers to by number.
    pub texts: Vec<Str>,
}

impl Script {
    fn push(&mut self, statement: &str) {
        self.code.extend([statement, "; "]);
    }

    fn end_line(&mut self) {
        if let Some(without_semicolon) = self.code.strip_suffix("; ") {
            self.code.truncate(without_semicolon.len());
        }
        self.code.push('\n');
    }

    fn push_text(&mut self, text: &mut String) {
        if !text.is_empty() {
            self.push(&format!(
                "{TEXT_MARK}{}{}",
                self.texts.len(),
                line_breaks(text)
            ));
            self.texts.push(std::mem::take(text).into());
        }
    }

    fn doubt(&self, reason: &str) -> Doubt {
        Doubt {
            line: self.code.matches('\n').count() + 1,
            reason: reason.into(),
        }
    }
}

fn line_breaks(text: &str) -> String {
    text.matches('\n').collect()
}

pub(crate) fn script(template: &str) -> Result<Script, Doubt> {
    let mut script = Script::default();
    let mut text = String::new();
    let mut rest = template;
    let mut opening_comments = template.lines().take_while(|line| line.starts_with("<%#"));
    if opening_comments.any(|line| line.contains("coding") || line.contains("frozen")) {
        return Err(script.doubt("a comment may set Ruby's options"));
    }
    while let Some((before, tag)) = rest.split_once("<%") {
        let unindented = before.trim_end_matches([' ', '\t']);
        let trims = tag.starts_with('-') && (unindented.is_empty() || unindented.ends_with('\n'));
        text.push_str(if trims { unindented } else { before });
        rest = tag.strip_prefix(['%', '=', '#', '-']).unwrap_or(tag);
        if tag.starts_with('%') {
            text.push_str("<%");
            continue;
        }
        script.push_text(&mut text);
        let (code, trims) =
            take_code(&mut rest).ok_or_else(|| script.doubt("a tag is not closed"))?;
        match (tag.chars().next(), code.strip_suffix('\n')) {
            (Some('#'), _) => script.push(&line_breaks(&code)),
            _ if code.contains([TEXT_MARK, INSERT_MARK, '\0']) => {
                return Err(script.doubt("the code holds control characters"));
            }
            (Some('='), _) => script.push(&format!("{INSERT_MARK}({code})")),
            (_, None) => script.push(&code),
            (_, Some(line)) => {
                script.push(line);
                script.end_line();
            }
        }
        if trims
            && let Some(after) = rest
                .strip_prefix('\n')
                .or_else(|| rest.strip_prefix("\r\n"))
        {
            rest = after;
            script.end_line();
        }
    }
    text.push_str(rest);
    script.push_text(&mut text);
    Ok(script)
}

/// The code up to the end of the tag, and whether that is `-%>`.
fn take_code(rest: &mut &str) -> Option<(String, bool)> {
    let mut code = String::new();
    loop {
        let (part, after) = rest.split_once("%>")?;
        *rest = after;
        // `%%>` stands for `%>`, and does not end the tag.
        if let Some(escaped) = part.strip_suffix('%') {
            code.extend([escaped, "%>"]);
            continue;
        }
        let trimmed = part.strip_suffix('-');
        return Some((code + trimmed.unwrap_or(part), trimmed.is_some()));
    }
}
