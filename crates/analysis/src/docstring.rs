//! Documentation comments, with tags as YARD has them.

use bunraku_syntax::ast::Definition;

/// A comment, split into its free text and its tags.
#[derive(Clone, Debug, Default)]
pub(crate) struct Docstring {
    pub text: String,
    pub tags: Vec<Tag>,
}

/// Such as `@param [String] name Its text.`
#[derive(Clone, Debug, Default)]
pub(crate) struct Tag {
    /// Without the `@`.
    pub kind: String,
    pub name: Option<String>,
    pub types: Vec<String>,
    pub text: Option<String>,
    /// The key or value that an `@option` or `@enum` is about. `types` and `text` then describe
    /// that, and `name` is the parameter's.
    pub member: Option<String>,
    /// The tag's line within the comment, counted from 0.
    pub line: usize,
}

impl Tag {
    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn data_type(&self) -> &str {
        self.types.first().map_or("Any", String::as_str)
    }

    /// `first` is the rest of the tag's own line, and `more` its further lines. `None` for a tag
    /// that is not known.
    fn read(kind: &str, first: &str, more: &str) -> Option<Self> {
        let whole = format!("{first}\n{more}");
        let mut rest = whole.trim();
        let mut tag = Self {
            kind: kind.into(),
            ..Self::default()
        };
        match kind {
            "example" | "overload" => {
                return Some(Self {
                    name: Some(first.trim().into()),
                    text: Some(more.trim_end().into()),
                    ..tag
                });
            }
            "param" | "attr" | "yieldparam" | "!puppet.type.param" | "!puppet.type.property" => {
                tag.types = take_types(&mut rest);
                tag.name = take_word(&mut rest);
                // The types may also follow the name, but not on a line of their own.
                if tag.types.is_empty() && !first.trim_end().ends_with(tag.name()) {
                    tag.types = take_types(&mut rest);
                }
            }
            "option" | "enum" => {
                tag.name = take_word(&mut rest);
                tag.types = take_types(&mut rest);
                tag.member = take_word(&mut rest);
            }
            "return" | "yield" | "yieldreturn" | "raise" => tag.types = take_types(&mut rest),
            "see" => tag.name = take_word(&mut rest),
            "abstract" | "api" | "author" | "deprecated" | "note" | "private" | "since"
            | "summary" | "todo" | "version" => {}
            _ => return None,
        }
        tag.text = Some(rest.to_owned()).filter(|text| !text.is_empty() || tag.name.is_none());
        Some(tag)
    }
}

fn take_word(rest: &mut &str) -> Option<String> {
    let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    *rest = after.trim_start();
    Some(word.to_owned()).filter(|word| !word.is_empty())
}

/// Takes a list such as `[String, Array[Integer]]`, if the text starts with one.
fn take_types(rest: &mut &str) -> Vec<String> {
    let text = *rest;
    if !text.starts_with('[') {
        return Vec::new();
    }
    let mut types = Vec::new();
    let mut depth = 0;
    let mut start = 1;
    for (at, letter) in text.char_indices() {
        match letter {
            '>' if text[..at].ends_with('=') => {}
            '[' | '(' | '{' | '<' => depth += 1,
            ']' | ')' | '}' | '>' => depth -= 1,
            _ => {}
        }
        if depth == 0 || (depth == 1 && letter == ',') {
            types.push(text[start..at].trim().to_owned());
            start = at + 1;
        }
        if depth == 0 {
            *rest = text[start..].trim_start();
            return types;
        }
    }
    Vec::new()
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The kind of the tag that a line starts, and the rest of the line.
fn tag_start(line: &str) -> Option<(&str, &str)> {
    let tag = line.strip_prefix('@')?;
    let (kind, rest) = tag.split_once(char::is_whitespace).unwrap_or((tag, ""));
    let fits = |letter: char| letter.is_alphanumeric() || "_.!".contains(letter);
    (!kind.is_empty() && kind.chars().all(fits)).then_some((kind, rest))
}

impl Docstring {
    pub fn parse(comment: &str) -> Self {
        let mut docstring = Self::default();
        let mut lines = comment.lines().enumerate().peekable();
        while let Some((number, line)) = lines.next() {
            let Some((kind, first)) = tag_start(line) else {
                docstring.text.extend([line, "\n"]);
                continue;
            };
            // The tag goes on for as long as lines are indented as far as the first of them.
            let mut more = String::new();
            let mut margin = 0;
            let mut gap = "";
            while let Some((_, line)) = lines
                .next_if(|(_, line)| line.trim().is_empty() || indentation(line) >= margin.max(1))
            {
                if line.trim().is_empty() {
                    gap = "\n";
                    continue;
                }
                if margin == 0 {
                    margin = indentation(line);
                }
                more.extend([std::mem::take(&mut gap), &line[margin..], "\n"]);
            }
            if let Some(tag) = Tag::read(kind, first, &more) {
                docstring.tags.push(Tag {
                    line: number,
                    ..tag
                });
            }
        }
        docstring.text = docstring.text.trim().to_owned();
        docstring
    }

    pub fn of(definition: &Definition) -> Self {
        let start = definition.span.start as usize;
        let (comment, _) = comment_above(definition.source.text(), start);
        Self::parse(&comment)
    }

    pub fn all<'d>(&'d self, kind: &'d str) -> impl Iterator<Item = &'d Tag> {
        self.tags.iter().filter(move |tag| tag.kind == kind)
    }

    pub fn has(&self, kind: &str) -> bool {
        self.all(kind).next().is_some()
    }

    /// The text of the first such tag that has one.
    pub fn said<'d>(&'d self, kind: &'d str) -> Option<&'d str> {
        self.all(kind).map(Tag::text).find(|text| !text.is_empty())
    }

    pub fn parameter(&self, name: &str) -> Option<&Tag> {
        self.all("param").find(|tag| tag.name() == name)
    }

    /// Makes sure that a parameter or the result has a tag, and gives that tag. Its type is the
    /// declared one, or else the documented one, or else `Any`.
    pub fn declare(&mut self, kind: &str, name: Option<&str>, declared: Option<&str>) -> &mut Tag {
        let known = self
            .tags
            .iter()
            .position(|tag| tag.kind == kind && tag.name.as_deref() == name);
        let index = known.unwrap_or_else(|| {
            let text = Some(String::new());
            self.tags.push(Tag {
                kind: kind.into(),
                name: name.map(Into::into),
                text,
                ..Tag::default()
            });
            self.tags.len() - 1
        });
        let tag = &mut self.tags[index];
        if declared.is_some() || tag.types.is_empty() {
            tag.types = vec![declared.unwrap_or("Any").into()];
        }
        tag
    }
}

/// The comment lines right above the line of `offset`, without their marks, and how many they are.
pub(crate) fn comment_above(text: &str, offset: usize) -> (String, usize) {
    let before = text
        .get(..offset)
        .and_then(|before| before.rsplit_once('\n'))
        .map_or("", |(before, _)| before);
    let marked = before
        .rsplit('\n')
        .map(str::trim)
        .take_while(|line| line.starts_with('#'));
    let unmarked = marked.map(|line| line.trim_start_matches('#'));
    let mut lines: Vec<_> = unmarked
        .map(|line| line.strip_prefix([' ', '\t']).unwrap_or(line))
        .collect();
    lines.reverse();
    (lines.join("\n"), lines.len())
}

/// Removes the margin that the lines of a Ruby string share. The first may stand right after the
/// quote.
pub(crate) fn dedent(text: &str) -> String {
    let margin = text
        .lines()
        .skip(1)
        .filter(|line| !line.trim().is_empty())
        .map(indentation)
        .min()
        .unwrap_or(0);
    let lines: Vec<_> = text
        .lines()
        .map(|line| line[indentation(line).min(margin)..].trim_end())
        .collect();
    lines.join("\n").trim().to_owned()
}
