//! Users' text and code as HTML. Nothing in them can become markup of its own.

use std::ops::Range;

pub(super) use bunraku_base::text::html_escaped as escaped;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{ruby, tokens};

pub(super) fn is_safe_address(address: &str) -> bool {
    let scheme = address
        .split(['/', '?', '#'])
        .next()
        .and_then(|start| start.split_once(':'));
    scheme.is_none_or(|(scheme, _)| {
        ["http", "https", "mailto"].contains(&scheme.to_lowercase().as_str())
    })
}

/// Markdown, in which HTML is only text.
pub(super) fn prose(markdown: &str) -> String {
    let mut events: Vec<_> = Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
    )
    .collect();
    let mut language = None;
    for index in 0..events.len() {
        let heading_text = || {
            let inside = events[index..]
                .iter()
                .take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
            inside
                .filter_map(|event| {
                    if let Event::Text(text) | Event::Code(text) = event {
                        Some(&**text)
                    } else {
                        None
                    }
                })
                .collect::<String>()
        };
        let slug = matches!(events[index], Event::Start(Tag::Heading { .. })).then(heading_text);
        match &mut events[index] {
            Event::Start(Tag::Heading { id, .. }) => {
                let words = slug.unwrap_or_default().to_lowercase().replace(' ', "-");
                *id = Some(
                    words
                        .replace(
                            |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter),
                            "",
                        )
                        .into(),
                );
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if !is_safe_address(dest_url) =>
            {
                *dest_url = "".into()
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                language = Some(name.to_string())
            }
            Event::End(TagEnd::CodeBlock) => language = None,
            Event::Html(text) | Event::InlineHtml(text) => {
                events[index] = Event::Text(text.clone())
            }
            Event::Text(code) if let Some(language) = &language => {
                events[index] = Event::Html(highlighted(code, language).into())
            }
            _ => {}
        }
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}

/// Without the paragraph around it.
pub(super) fn inline_prose(markdown: &str) -> String {
    let html = prose(markdown);
    let inside = html
        .strip_prefix("<p>")
        .and_then(|rest| rest.strip_suffix("</p>\n"))
        .filter(|inside| !inside.contains("<p>"));
    inside.map_or_else(|| escaped(markdown), Into::into)
}

/// `language` is a name or a file's extension.
pub(super) fn highlighted(code: &str, language: &str) -> String {
    let classes = match language {
        "puppet" | "pp" | "json" => puppet_classes(code),
        "ruby" | "rb" => ruby_classes(code),
        _ => Vec::new(),
    };
    let mut html = String::new();
    let mut at = 0;
    for (class, range) in classes {
        let (Some(before), Some(token)) = (code.get(at..range.start), code.get(range.clone()))
        else {
            continue;
        };
        html += &format!(
            "{}<span class=\"{class}\">{}</span>",
            escaped(before),
            escaped(token)
        );
        at = range.end;
    }
    html + &escaped(&code[at..])
}

fn puppet_classes(code: &str) -> Vec<(&'static str, Range<usize>)> {
    use tokens::Kind::*;
    let class = |kind| match kind {
        Comment => Some("comment"),
        Text | Regex => Some("string"),
        Number => Some("number"),
        Variable => Some("variable"),
        TypeName => Some("type"),
        Keyword => Some("keyword"),
        Word | Mark => None,
    };
    tokens::scan(code, false)
        .into_iter()
        .filter_map(|(kind, range)| Some((class(kind)?, range)))
        .collect()
}

fn ruby_classes(code: &str) -> Vec<(&'static str, Range<usize>)> {
    use ruby::Kind::*;
    let class = |kind, text: &str| match kind {
        Comment => Some("comment"),
        Text | Heredoc | HeredocBody | Words | Regex => Some("string"),
        Number | Symbol | Label => Some("number"),
        Word if text.starts_with(['@', '$']) => Some("variable"),
        Word if text.starts_with(char::is_uppercase) => Some("type"),
        Word if ruby::is_keyword(text) => Some("keyword"),
        Word | Mark | Break => None,
    };
    ruby::tokens(code)
        .into_iter()
        .filter_map(|token| {
            Some((
                class(token.kind, code.get(token.range.clone())?)?,
                token.range,
            ))
        })
        .collect()
}
