//! What the page of one item shows. Its markup is in `templates/item.html`.

use std::ops::Range;

use askama::Template;
use askama::filters::Safe;

use super::text::{Markup, highlighted, inline_prose, is_safe_address, prose, with_type_link};
use super::{path_of, title_of};
use crate::docstring::{Docstring, Tag};
use crate::reference::Reference;
use crate::reference::markdown::anchor;
use crate::reference::model::{Attribute, Item, Kind, Pairs, Role, value_of};

/// The tags that are shown as remarks, each with its title.
const REMARKS: [(&str, &str); 5] = [
    ("deprecated", "Deprecated"),
    ("note", "Note"),
    ("todo", "To do"),
    ("since", "Since"),
    ("author", "Author"),
];

#[derive(Template)]
#[template(path = "item.html")]
pub(super) struct Page<'r> {
    reference: &'r Reference,
    item: &'r Item,
    /// The way from the page to the top of the site.
    root: &'static str,
}

/// A part of a fact's value.
enum Piece {
    Text(String),
    Code(String),
    /// Code in the language, coloured and linked.
    Highlighted(Markup),
    Prose(Markup),
    /// A link to another item's page.
    Link {
        path: String,
        name: String,
    },
    /// A link to another site.
    Address(String),
    LineBreak,
}

/// A row such as "Default: 80".
struct Fact {
    name: &'static str,
    value: Vec<Piece>,
}

/// Only the facts that have something to say.
fn facts<const N: usize>(rows: [(&'static str, Vec<Piece>); N]) -> Vec<Fact> {
    let is_blank = |piece: &Piece| matches!(piece, Piece::Text(text) if text.is_empty());
    rows.into_iter()
        .filter(|(_, value)| !value.iter().all(is_blank))
        .map(|(name, value)| Fact { name, value })
        .collect()
}

/// The entries, with a separator between each two.
fn joined(entries: impl IntoIterator<Item = Vec<Piece>>, separator: fn() -> Piece) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for (index, entry) in entries.into_iter().enumerate() {
        if index > 0 {
            pieces.push(separator());
        }
        pieces.extend(entry);
    }
    pieces
}

fn comma() -> Piece {
    Piece::Text(", ".into())
}

fn listed(entries: impl IntoIterator<Item = Piece>) -> Vec<Piece> {
    joined(entries.into_iter().map(|entry| vec![entry]), comma)
}

fn plain(code: impl Into<String>) -> Piece {
    Piece::Code(code.into())
}

fn pairs(pairs: &Pairs) -> Vec<Piece> {
    listed(
        pairs
            .iter()
            .map(|(key, value)| plain(format!("{key} => {value}"))),
    )
}

fn link(item: &Item, name: &str) -> Piece {
    Piece::Link {
        path: path_of(item),
        name: name.into(),
    }
}

/// A parameter, attribute or feature, which gets a section of its own.
#[derive(Default)]
struct Member<'r> {
    name: &'r str,
    is_namevar: bool,
    /// Markdown.
    description: &'r str,
    /// The `@option` and `@enum` tags of a parameter.
    options: Vec<&'r Tag>,
    facts: Vec<Fact>,
}

impl<'r> Page<'r> {
    pub fn new(reference: &'r Reference, item: &'r Item) -> Self {
        Self {
            reference,
            item,
            root: "../",
        }
    }

    fn noun(&self) -> &'static str {
        match self.item.kind {
            Kind::ResourceType => "resource type",
            kind => kind.noun(),
        }
    }

    fn remarks(&self) -> Vec<Markup> {
        let mut remarks = Vec::new();
        for (kind, title) in REMARKS {
            for tag in self.item.doc.all(kind) {
                remarks.push(prose(&format!("**{title}** {}", tag.text())));
            }
        }
        remarks
    }

    /// Code in the language, in which the module's own data types are links.
    fn code(&self, code: &str) -> Markup {
        let mut html = highlighted(code, "puppet");
        for item in self.reference.of_kinds(&[Kind::Alias, Kind::DataType]) {
            if code.contains(&item.name) {
                html = with_type_link(html, &item.name, &format!("{}{}", self.root, path_of(item)));
            }
        }
        html
    }

    fn types_of(&self, tag: &Tag) -> Markup {
        self.code(&tag.types.join(", "))
    }

    fn colored(&self, code: &str) -> Piece {
        Piece::Highlighted(self.code(code))
    }

    /// A name, as a link if it is an item of this reference or an address.
    fn named(&self, name: &str) -> Piece {
        let mut items = self.reference.items.iter();
        match items.find(|item| item.name == name.trim_start_matches("::")) {
            Some(item) => link(item, name),
            None if name.contains("://") && is_safe_address(name) => Piece::Address(name.into()),
            None => Piece::Text(name.into()),
        }
    }

    fn see_also(&self, tag: &Tag) -> Vec<Piece> {
        let Safe(text) = inline_prose(tag.text());
        match text.trim_end() {
            "" => vec![self.named(tag.name())],
            text => vec![
                self.named(tag.name()),
                Piece::Prose(Safe(format!(" {text}"))),
            ],
        }
    }

    /// The facts about the item as a whole.
    fn facts(&self) -> Vec<Fact> {
        let item = self.item;
        let parent = item.base_of(Kind::Class).map(|name| self.named(name));
        let meaning = item.base_of(Kind::Alias).map(|code| self.colored(code));
        let provided = item.base_of(Kind::Provider).map(|name| self.named(name));
        let providers = self
            .reference
            .providers_of(item)
            .map(|each| link(each, &each.name));
        let language = if item.kind == Kind::Function {
            item.language_name()
        } else {
            ""
        };
        let noop = match item.kind {
            Kind::Task if item.supports_noop => "supported",
            Kind::Task => "not supported",
            _ => "",
        };
        let default_for = item.default_for.iter().map(pairs);
        let see_also = item.doc.all("see").map(|tag| self.see_also(tag));
        facts([
            ("Inherits", listed(parent)),
            ("Alias of", listed(meaning)),
            ("Provides", listed(provided)),
            ("Written in", vec![Piece::Text(language.into())]),
            ("Providers", listed(providers)),
            ("Confined to", pairs(&item.confines)),
            ("Default for", joined(default_for, || Piece::LineBreak)),
            ("Commands", pairs(&item.commands)),
            ("Noop", vec![Piece::Text(noop.into())]),
            ("Input", listed(item.input_method.iter().map(plain))),
            ("See also", joined(see_also, comma)),
        ])
    }

    /// The parameters that a comment describes.
    fn parameters<'d>(&self, doc: &'d Docstring, defaults: &Pairs) -> Vec<Member<'d>> {
        let parameter = |tag: &'d Tag| {
            let is_option = |other: &&Tag| other.name == tag.name && other.member.is_some();
            let types = tag.types.iter().map(|name| self.colored(name));
            let default = value_of(defaults, tag.name()).map(|code| self.colored(code));
            Member {
                name: tag.name(),
                is_namevar: false,
                description: tag.text(),
                options: doc.tags.iter().filter(is_option).collect(),
                facts: facts([("Type", listed(types)), ("Default", listed(default))]),
            }
        };
        doc.all("param").map(parameter).collect()
    }

    /// The item's own parameters. A function's stand under its signatures.
    fn own_parameters(&self) -> Vec<Member<'r>> {
        match self.item.kind {
            Kind::Function => Vec::new(),
            _ => self.parameters(&self.item.doc, &self.item.defaults),
        }
    }

    fn attribute(&self, attribute: &'r Attribute) -> Member<'r> {
        let data_type = attribute.data_type.iter().map(|name| self.colored(name));
        Member {
            name: &attribute.name,
            is_namevar: attribute.is_namevar,
            description: &attribute.description,
            options: Vec::new(),
            facts: facts([
                ("Type", listed(data_type)),
                ("Values", listed(attribute.values.iter().map(plain))),
                ("Aliases", pairs(&attribute.aliases)),
                ("Default", listed(attribute.default.iter().map(plain))),
                (
                    "Needs",
                    listed(attribute.required_features.iter().map(plain)),
                ),
            ]),
        }
    }

    /// The sections that only resource types and providers have, each with its title.
    fn type_sections(&self) -> [(&'static str, Vec<Member<'r>>); 3] {
        let attributes = |roles| {
            self.item
                .attributes_in(roles)
                .map(|each| self.attribute(each))
                .collect()
        };
        let features = self.item.features.iter().map(|(name, description)| Member {
            name,
            description,
            ..Member::default()
        });
        [
            ("Properties", attributes(&[Role::Property, Role::Check])),
            ("Parameters", attributes(&[Role::Parameter])),
            ("Features", features.collect()),
        ]
    }

    fn line_numbers(&self) -> Range<usize> {
        let first = self.item.line.max(1) as usize;
        first..first + self.item.source.lines().count()
    }

    fn source(&self) -> Markup {
        let extension = self.item.file.rsplit('.').next().unwrap_or_default();
        highlighted(self.item.source.trim_end(), extension)
    }
}
