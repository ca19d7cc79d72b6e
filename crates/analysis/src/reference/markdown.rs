//! The reference as `REFERENCE.md`, with the headings and anchors that links into the Forge expect.

use super::Reference;
use super::model::{Attribute, GROUPS, Item, Kind, Pairs, Role, Signature, value_of};
use crate::docstring::{Docstring, Tag};

const LINE_WIDTH: usize = 120;

/// The document so far, as blocks that blank lines will divide.
#[derive(Default)]
struct Page(Vec<String>);

impl Reference {
    pub fn to_markdown(&self) -> String {
        let mut page = Page::default();
        page.add("# Reference");
        page.add("<!-- DO NOT EDIT: written by `bunraku strings generate --format markdown` -->");
        page.add("## Table of Contents");
        let groups = GROUPS
            .iter()
            .filter(|(_, kinds)| *kinds != [Kind::Provider]);
        let groups: Vec<(_, Vec<_>)> = groups
            .map(|(title, kinds)| (title, self.of_kinds(kinds).collect()))
            .collect();
        for (title, items) in groups.iter().filter(|(_, items)| !items.is_empty()) {
            page.contents(title, items);
        }
        for (title, items) in &groups {
            if items.iter().all(|item| item.is_private()) {
                continue;
            }
            page.add(format!("## {title}"));
            for item in items.iter().filter(|item| !item.is_private()) {
                page.item(item);
            }
        }
        page.0.join("\n\n") + "\n\n"
    }
}

pub(super) fn anchor(name: &str) -> String {
    name.replace(
        |letter: char| !letter.is_ascii_alphanumeric() && letter != '_',
        "-",
    )
}

fn member_anchor(owner: &str, name: &str) -> String {
    anchor(&format!("${owner}::{name}"))
}

/// At least `least` backticks, and more than in any run in the text, so that the text cannot end
/// it.
fn fence(text: &str, least: usize) -> String {
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn inline(code: &str) -> String {
    let fence = fence(code, 1);
    let gap = if code.contains('`') { " " } else { "" };
    format!("{fence}{gap}{code}{gap}{fence}")
}

fn block(code: &str) -> String {
    let fence = fence(code, 3);
    format!("{fence}puppet\n{code}\n{fence}")
}

/// Breaks the lines that are too long at spaces.
fn wrapped(text: &str) -> String {
    let mut lines = Vec::new();
    for mut line in text.lines() {
        while let Some((end, _)) = line.char_indices().nth(LINE_WIDTH)
            && let Some(space) = line[..line.ceil_char_boundary(end + 1)].rfind(' ')
        {
            lines.push(&line[..space]);
            line = line[space..].trim_start();
        }
        lines.push(line);
    }
    lines.join("\n")
}

fn labelled(label: &str, code: &str) -> String {
    if code.contains('\n') {
        format!("{label}\n\n{}", block(code))
    } else {
        format!("{label} {}", inline(code))
    }
}

impl Page {
    fn add(&mut self, block: impl Into<String>) {
        self.0.push(block.into());
    }

    fn list(&mut self, entries: impl Iterator<Item = String>) {
        let lines: Vec<_> = entries.map(|entry| format!("* {entry}")).collect();
        if !lines.is_empty() {
            self.add(lines.join("\n"));
        }
    }

    fn contents(&mut self, title: &str, items: &[&Item]) {
        let (private, public): (Vec<&Item>, Vec<&Item>) =
            items.iter().partition(|item| item.is_private());
        let entry = |item: &&Item| {
            let name = if item.is_private() {
                inline(&item.name)
            } else {
                format!("[`{}`](#{})", item.name, anchor(&item.name))
            };
            match item.summary() {
                summary if summary.is_empty() => name,
                summary => format!("{name}: {summary}"),
            }
        };
        self.add(format!("### {title}"));
        for (word, part) in [("Public", &public), ("Private", &private)] {
            if !private.is_empty() && !part.is_empty() {
                self.add(format!("#### {word} {title}"));
            }
            self.list(part.iter().map(entry));
        }
    }

    fn item(&mut self, item: &Item) {
        let name = &item.name;
        let noun = item.kind.noun();
        let doc = &item.doc;
        self.add(format!("### <a name=\"{}\"></a>`{name}`", anchor(name)));
        if item.kind == Kind::Function {
            self.add(format!("Type: {}", item.language_name()));
        }
        self.add(description(doc, name, noun));
        self.remarks(item);
        self.examples(doc, "####");
        let parameters = || doc.all("param");
        match item.kind {
            Kind::Function => {}
            Kind::ResourceType => self.attributes(item),
            Kind::Task => {
                self.add(format!("**Supports noop?** {}", item.supports_noop));
                if doc.has("param") {
                    self.add("#### Parameters");
                }
                for tag in parameters() {
                    self.parameter(None, tag, doc, &item.defaults);
                }
            }
            _ => {
                if let Some(meaning) = item.base_of(Kind::Alias) {
                    self.add(labelled("Alias of", meaning));
                }
                self.index(item, parameters().map(Tag::name).collect(), ':');
                for tag in parameters() {
                    self.parameter(Some(name), tag, doc, &item.defaults);
                }
                if !item.signatures.is_empty() {
                    self.add("#### Functions");
                }
            }
        }
        for signature in &item.signatures {
            self.signature(signature, doc);
        }
    }

    fn remarks(&mut self, item: &Item) {
        for (kind, label) in [
            ("deprecated", "DEPRECATED"),
            ("todo", "TODO"),
            ("note", "Note"),
            ("since", "Since"),
        ] {
            match item.doc.said(kind) {
                Some(text) => self.add(format!("* **{label}** {text}")),
                // Only this tag says something without a text.
                None if kind == "deprecated" && item.doc.has(kind) => {
                    self.add(format!("* **{label}** "))
                }
                None => {}
            }
        }
        let inner = if matches!(item.kind, Kind::Class | Kind::DefinedType | Kind::Plan) {
            "    "
        } else {
            "  "
        };
        let seen = item
            .doc
            .all("see")
            .flat_map(|tag| [("  ", tag.name()), (inner, tag.text())]);
        let lines: String = seen
            .filter(|(_, text)| !text.is_empty())
            .map(|(margin, text)| format!("\n{margin}* {text}"))
            .collect();
        if !lines.is_empty() {
            self.add(format!("* **See also**{lines}"));
        }
    }

    fn examples(&mut self, doc: &Docstring, level: &str) {
        if doc.has("example") {
            self.add(format!("{level} Examples"));
        }
        for tag in doc.all("example") {
            self.add(format!("{level}# {}", tag.name()));
            self.add(block(tag.text()));
        }
    }

    /// Links to the parameters, after a sentence that ends in `mark`.
    fn index(&mut self, item: &Item, names: Vec<&str>, mark: char) {
        if !names.is_empty() {
            self.add("#### Parameters");
            self.add(format!(
                "The following parameters are available in the `{}` {}{mark}",
                item.name,
                item.kind.noun()
            ));
            self.list(
                names
                    .iter()
                    .map(|name| format!("[`{name}`](#{})", member_anchor(&item.name, name))),
            );
        }
    }

    /// The heading of a parameter or property. With an `owner`, it gets an anchor.
    fn heading(&mut self, owner: Option<&str>, name: &str) {
        let target = owner.map(|owner| format!("<a name=\"{}\"></a>", member_anchor(owner, name)));
        self.add(format!("##### {}`{name}`", target.unwrap_or_default()));
    }

    fn parameter(&mut self, owner: Option<&str>, tag: &Tag, doc: &Docstring, defaults: &Pairs) {
        self.heading(owner, tag.name());
        if !tag.types.is_empty() {
            self.add(labelled("Data type:", &tag.types.join(", ")));
        }
        self.add(tag.text());
        for kind in ["option", "enum"] {
            let members = || doc.all(kind).filter(|member| member.name == tag.name);
            if members().next().is_some() {
                self.add("Options:");
            }
            self.list(members().map(|member| {
                let data_type = member
                    .types
                    .first()
                    .map(|name| format!(" {}", inline(name)))
                    .unwrap_or_default();
                format!(
                    "**{}**{data_type}: {}",
                    member.member.as_deref().unwrap_or_default(),
                    member.text()
                )
            }));
        }
        if let Some(default) = value_of(defaults, tag.name()) {
            self.add(labelled("Default value:", default));
        }
    }

    /// `whole` is the comment of the function as a whole.
    fn signature(&mut self, signature: &Signature, whole: &Docstring) {
        let doc = &signature.doc;
        self.add(format!("#### {}", inline(&signature.text())));
        self.add(if doc.text.is_empty() {
            format!("The {} function.", signature.name)
        } else {
            doc.text.clone()
        });
        if let Some(result) = doc.all("return").next() {
            self.add(
                format!("Returns: {} {}", inline(result.data_type()), result.text()).trim_end(),
            );
        }
        if whole.has("raise") {
            self.add("Raises:");
        }
        self.list(whole.all("raise").map(|tag| {
            match (tag.types.first(), tag.text().split_once(' ')) {
                (Some(class), _) => format!("{} {}", inline(class), tag.text()),
                (None, Some((class, rest))) => format!("{} {rest}", inline(class)),
                (None, None) => inline(tag.text()),
            }
        }));
        self.examples(doc, "#####");
        for tag in doc.all("param") {
            self.parameter(None, tag, doc, &Pairs::new());
        }
    }

    fn attributes(&mut self, item: &Item) {
        let properties = || item.attributes_in(&[Role::Property, Role::Check]);
        if properties().next().is_some() {
            self.add("#### Properties");
            self.add(format!(
                "The following properties are available in the `{}` type.",
                item.name
            ));
        }
        for attribute in properties() {
            self.attribute(None, attribute);
        }
        let parameters = || item.attributes_in(&[Role::Parameter]);
        let names = parameters().map(|attribute| attribute.name.as_str());
        self.index(item, names.collect(), '.');
        for attribute in parameters() {
            self.attribute(Some(&item.name), attribute);
        }
    }

    fn attribute(&mut self, owner: Option<&str>, attribute: &Attribute) {
        self.heading(owner, &attribute.name);
        let values: Vec<_> = attribute.values.iter().map(|value| inline(value)).collect();
        let aliases: Vec<_> = attribute
            .aliases
            .iter()
            .map(|(alias, value)| format!("{alias:?}=>{value:?}"))
            .collect();
        if !values.is_empty() {
            self.add(format!("Valid values: {}", values.join(", ")));
        }
        if attribute.is_namevar {
            self.add("namevar");
        }
        if !aliases.is_empty() {
            self.add(labelled("Aliases:", &aliases.join(", ")));
        }
        if let Some(data_type) = &attribute.data_type {
            self.add(labelled("Data type:", data_type));
        }
        // puppet-strings wraps the text of a parameter, but not that of a property.
        match owner {
            Some(_) => self.add(wrapped(&attribute.description)),
            None => self.add(&attribute.description),
        }
        if let Some(default) = &attribute.default {
            self.add(labelled("Default value:", default));
        }
        if let Some(features) = &attribute.required_features {
            self.add(format!("Required features: {features}."));
        }
    }
}

fn description(doc: &Docstring, name: &str, noun: &str) -> String {
    let said = Some(doc.text.as_str())
        .filter(|text| !text.is_empty())
        .or(doc.said("summary"));
    said.map_or_else(|| format!("The {name} {noun}."), Into::into)
}
