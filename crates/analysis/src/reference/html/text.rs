//! Users' text and code as HTML. Nothing in them can become markup of its own.

use std::fmt;
use std::ops::Range;

use askama::filters::{Escaper, Safe};
use bunraku_base::text::html_escaped as escaped;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{ruby, tokens};

/// HTML that a template takes as it is.
pub(super) type Markup = Safe<String>;

/// Escapes every other value in the templates, as `askama.toml` says. It spells entities by name,
/// as the Markdown renderer does.
#[derive(Clone, Copy)]
pub(crate) struct Html;

impl Escaper for Html {
    fn write_escaped_str<W: fmt::Write>(&self, mut out: W, text: &str) -> fmt::Result {
        out.write_str(&escaped(text))
    }
}

/// Whether a link may lead there: it is relative, or has a scheme that runs nothing.
pub(super) fn is_safe_address(address: &str) -> bool {
    let scheme = address
        .split(['/', '?', '#'])
        .next()
        .and_then(|start| start.split_once(':'));
    scheme.is_none_or(|(scheme, _)| {
        ["http", "https", "mailto"].contains(&scheme.to_lowercase().as_str())
    })
}

/// The anchor for the heading that `events` start with, as GitHub makes it.
fn slug(events: &[Event<'_>]) -> String {
    let mut words = String::new();
    for event in events {
        match event {
            Event::Text(text) | Event::Code(text) => words += text,
            Event::End(TagEnd::Heading(_)) => break,
            _ => {}
        }
    }
    let mut slug = words.to_lowercase().replace(' ', "-");
    slug.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    slug
}

/// Renders Markdown, in which HTML is only text.
pub(super) fn prose(markdown: &str) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut events: Vec<_> = Parser::new_ext(markdown, options).collect();
    // That of the fenced block of code that the events are in.
    let mut language = None;
    for index in 0..events.len() {
        let (seen, ahead) = events.split_at_mut(index + 1);
        let event = &mut seen[index];
        match event {
            Event::Start(Tag::Heading { id, .. }) => *id = Some(slug(ahead).into()),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if !is_safe_address(dest_url) =>
            {
                *dest_url = "".into()
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                language = Some(name.to_string())
            }
            Event::End(TagEnd::CodeBlock) => language = None,
            Event::Html(text) | Event::InlineHtml(text) => *event = Event::Text(text.clone()),
            Event::Text(code) if let Some(language) = &language => {
                let Safe(html) = highlighted(code, language);
                *event = Event::Html(html.into());
            }
            _ => {}
        }
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    Safe(html)
}

/// Like [`prose`], without the paragraph around it. More than one paragraph stays plain text.
pub(super) fn inline_prose(markdown: &str) -> Markup {
    let Safe(html) = prose(markdown);
    let inside = html
        .strip_prefix("<p>")
        .and_then(|rest| rest.strip_suffix("</p>\n"));
    match inside {
        Some(inside) if !inside.contains("<p>") => Safe(inside.into()),
        _ => Safe(escaped(markdown)),
    }
}

/// Highlighted code in which each use of the type `name` is a link to `path`.
pub(super) fn with_type_link(Safe(code): Markup, name: &str, path: &str) -> Markup {
    let name = escaped(name);
    let link = format!("<a href=\"{}\">{name}</a>", escaped(path));
    Safe(code.replace(&format!("<span class=\"type\">{name}</span>"), &link))
}

/// Code with its tokens coloured. `language` is a name or a file's extension.
pub(super) fn highlighted(code: &str, language: &str) -> Markup {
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
    Safe(html + &escaped(&code[at..]))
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
