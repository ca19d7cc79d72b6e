//! The page of one item.

use super::text::{escaped, highlighted, inline_prose, is_safe_address, prose};
use super::{path_of, title_of};
use crate::docstring::{Docstring, Tag};
use crate::reference::Reference;
use crate::reference::markdown::anchor;
use crate::reference::model::{Attribute, Item, Kind, Pairs, Role, value_of};

const REMARKS: [(&str, &str); 5] = [
    ("deprecated", "Deprecated"),
    ("note", "Note"),
    ("todo", "To do"),
    ("since", "Since"),
    ("author", "Author"),
];

struct Page<'r> {
    reference: &'r Reference,
    html: String,
}

pub(super) fn body(reference: &Reference, item: &Item) -> String {
    let mut page = Page {
        reference,
        html: String::new(),
    };
    page.head(item);
    page.examples(&item.doc);
    if item.kind != Kind::Function {
        page.parameters(&item.doc, &item.defaults);
    }
    for signature in &item.signatures {
        page.html += &format!(
            "<h2>Signature</h2>\n<pre>{}</pre>\n",
            highlighted(&signature.text(), "puppet")
        );
        if item.signatures.len() > 1 {
            page.html += &prose(&signature.doc.text);
            page.examples(&signature.doc);
        }
        signature
            .doc
            .all("param")
            .for_each(|tag| page.parameter(tag, &signature.doc, &signature.defaults));
        for (kind, title) in [("return", "Returns"), ("raise", "Raises")] {
            for tag in signature.doc.all(kind) {
                page.html += &format!(
                    "<p><strong>{title}</strong> {} {}</p>\n",
                    page.code(&tag.types.join(", ")),
                    inline_prose(tag.text())
                );
            }
        }
    }
    for (title, roles) in [
        ("Properties", &[Role::Property, Role::Check][..]),
        ("Parameters", &[Role::Parameter]),
    ] {
        page.title(title, item.attributes_in(roles).next().is_some());
        item.attributes_in(roles)
            .for_each(|attribute| page.attribute(attribute));
    }
    page.title("Features", !item.features.is_empty());
    item.features
        .iter()
        .for_each(|(name, text)| page.member(name, "", &[], &prose(text)));
    page.source(item);
    page.html
}

fn badge(text: &str, is_shown: bool) -> String {
    if is_shown {
        format!(" <span class=\"badge\">{text}</span>")
    } else {
        String::new()
    }
}

fn definitions(facts: &[(&str, Option<String>)]) -> String {
    let given = facts
        .iter()
        .filter_map(|(name, html)| Some((name, html.as_ref().filter(|html| !html.is_empty())?)));
    let rows: String = given
        .map(|(name, html)| format!("<dt>{name}</dt><dd>{html}</dd>"))
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!("<dl>{rows}</dl>\n")
    }
}

fn listed(entries: impl Iterator<Item = String>) -> Option<String> {
    Some(entries.collect::<Vec<_>>().join(", "))
}

fn plain(code: &str) -> String {
    format!("<code>{}</code>", escaped(code))
}

fn pairs(pairs: &Pairs) -> Option<String> {
    listed(
        pairs
            .iter()
            .map(|(key, value)| plain(&format!("{key} => {value}"))),
    )
}

fn link(item: &Item, html: &str) -> String {
    format!("<a href=\"../{}\">{html}</a>", path_of(item))
}

impl Page<'_> {
    fn title(&mut self, title: &str, is_shown: bool) {
        if is_shown {
            self.html += &format!("<h2>{title}</h2>\n");
        }
    }

    /// The module's own data types in it are links.
    fn code(&self, code: &str) -> String {
        let mut html = highlighted(code, "puppet");
        for item in self
            .reference
            .of_kinds(&[Kind::Alias, Kind::DataType])
            .filter(|item| code.contains(&item.name))
        {
            let name = escaped(&item.name);
            html = html.replace(
                &format!("<span class=\"type\">{name}</span>"),
                &link(item, &name),
            );
        }
        format!("<code>{html}</code>")
    }

    fn named(&self, name: &str) -> String {
        let found = self
            .reference
            .items
            .iter()
            .find(|item| item.name == name.trim_start_matches("::"));
        match found {
            Some(item) => link(item, &plain(name)),
            None if name.contains("://") && is_safe_address(name) => {
                format!("<a href=\"{0}\">{0}</a>", escaped(name))
            }
            None => escaped(name),
        }
    }

    fn head(&mut self, item: &Item) {
        let doc = &item.doc;
        let is = |kind| item.kind == kind;
        let noun = if is(Kind::ResourceType) {
            "resource type"
        } else {
            item.kind.noun()
        };
        self.html += &format!(
            "<p class=\"kind\">{noun}</p>\n<h1>{}{}</h1>\n",
            escaped(&title_of(item)),
            badge("private", item.is_private())
        );
        self.html.extend(
            doc.said("summary")
                .map(|summary| format!("<div class=\"summary\">{}</div>\n", prose(summary))),
        );
        self.html += &prose(&doc.text);
        for (kind, title) in REMARKS {
            let remark = |tag: &Tag| {
                format!(
                    "<div class=\"remark\">{}</div>\n",
                    prose(&format!("**{title}** {}", tag.text()))
                )
            };
            self.html.extend(doc.all(kind).map(remark));
        }
        let base = |kind| item.base.as_deref().filter(|_| is(kind));
        self.html += &definitions(&[
            (
                "Inherits",
                base(Kind::Class).map(|parent| self.named(parent)),
            ),
            (
                "Alias of",
                base(Kind::Alias).map(|meaning| self.code(meaning)),
            ),
            (
                "Provides",
                base(Kind::Provider).map(|name| self.named(name)),
            ),
            (
                "Written in",
                is(Kind::Function).then(|| item.language_name().into()),
            ),
            (
                "Providers",
                listed(
                    self.reference
                        .providers_of(item)
                        .map(|provider| link(provider, &plain(&provider.name))),
                ),
            ),
            ("Confined to", pairs(&item.confines)),
            (
                "Default for",
                Some(
                    item.default_for
                        .iter()
                        .filter_map(pairs)
                        .collect::<Vec<_>>()
                        .join("<br>"),
                ),
            ),
            ("Commands", pairs(&item.commands)),
            (
                "Noop",
                is(Kind::Task).then(|| {
                    if item.supports_noop {
                        "supported"
                    } else {
                        "not supported"
                    }
                    .into()
                }),
            ),
            ("Input", item.input_method.as_deref().map(plain)),
            (
                "See also",
                listed(doc.all("see").map(|tag| {
                    format!("{} {}", self.named(tag.name()), inline_prose(tag.text()))
                        .trim_end()
                        .into()
                })),
            ),
        ]);
    }

    fn examples(&mut self, doc: &Docstring) {
        self.title("Examples", doc.all("example").next().is_some());
        for tag in doc.all("example") {
            self.html += &format!(
                "<p>{}</p>\n<pre>{}</pre>\n",
                inline_prose(tag.name()),
                highlighted(tag.text(), "puppet")
            );
        }
    }

    fn member(&mut self, name: &str, badge: &str, facts: &[(&str, Option<String>)], html: &str) {
        let id = anchor(name);
        let facts = definitions(facts);
        self.html += &format!(
            "<section class=\"member\" id=\"{id}\">\n<h3><a href=\"#{id}\">{}</a>{badge}</h3>\n{html}{facts}</section>\n",
            plain(name)
        );
    }

    fn parameters(&mut self, doc: &Docstring, defaults: &Pairs) {
        self.title("Parameters", doc.all("param").next().is_some());
        doc.all("param")
            .for_each(|tag| self.parameter(tag, doc, defaults));
    }

    fn parameter(&mut self, tag: &Tag, doc: &Docstring, defaults: &Pairs) {
        let members = doc
            .tags
            .iter()
            .filter(|member| member.name == tag.name)
            .filter_map(|member| {
                let name = plain(member.member.as_ref()?);
                Some(format!(
                    "<li>{name} {} {}</li>",
                    self.code(&member.types.join(", ")),
                    inline_prose(member.text())
                ))
            });
        let members = Some(members.collect::<String>())
            .filter(|items| !items.is_empty())
            .map(|items| format!("<ul>{items}</ul>\n"));
        let facts = [
            ("Type", listed(tag.types.iter().map(|name| self.code(name)))),
            (
                "Default",
                value_of(defaults, tag.name()).map(|default| self.code(default)),
            ),
        ];
        self.member(
            tag.name(),
            "",
            &facts,
            &(prose(tag.text()) + &members.unwrap_or_default()),
        );
    }

    fn attribute(&mut self, attribute: &Attribute) {
        let facts = [
            (
                "Type",
                attribute.data_type.as_ref().map(|name| self.code(name)),
            ),
            (
                "Values",
                listed(attribute.values.iter().map(|value| plain(value))),
            ),
            ("Aliases", pairs(&attribute.aliases)),
            ("Default", attribute.default.as_deref().map(plain)),
            ("Needs", attribute.required_features.as_deref().map(plain)),
        ];
        self.member(
            &attribute.name,
            &badge("namevar", attribute.is_namevar),
            &facts,
            &prose(&attribute.description),
        );
    }

    fn source(&mut self, item: &Item) {
        let first = item.line.max(1) as usize;
        let numbers: String = (first..first + item.source.lines().count())
            .map(|number| format!("{number}\n"))
            .collect();
        let code = highlighted(
            item.source.trim_end(),
            item.file.rsplit('.').next().unwrap_or_default(),
        );
        self.html += &format!(
            "<h2>Source</h2>\n<p class=\"place\">{}, line {first}</p>\n",
            plain(&item.file)
        );
        self.html += &format!(
            "<div class=\"source\"><pre class=\"lines\" aria-hidden=\"true\">{numbers}</pre><pre>{code}</pre></div>\n"
        );
    }
}
