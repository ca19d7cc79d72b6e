//! The reference as a site that works from a plain folder, with no server.
//!
//! The markup is in the crate's `templates` folder, where every value is escaped unless it is
//! [`Markup`]. Only `text` makes markup from what users wrote.

mod page;
mod text;

use askama::Template;
use serde::Serialize;

use super::Reference;
use super::model::{GROUPS, Item, Kind};
use page::Page;
pub(crate) use text::Html;
use text::{Markup, inline_prose, prose};

/// The folders that puppet-strings uses, so that links into a site that it made stay valid.
fn folder_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Class => "puppet_classes",
        Kind::DataType => "puppet_data_types",
        Kind::Alias => "puppet_data_type_aliases",
        Kind::DefinedType => "puppet_defined_types",
        Kind::ResourceType => "puppet_types",
        Kind::Provider => "puppet_providers",
        Kind::Function => "puppet_functions",
        Kind::Task => "puppet_tasks",
        Kind::Plan => "puppet_plans",
    }
}

/// The path of an item's page. Names come from the code, so nothing in one may lead out of the
/// folder.
fn path_of(item: &Item) -> String {
    let safe = |name: &str| -> String {
        let each = name.bytes().map(|byte| match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' => char::from(byte).to_string(),
            _ => format!("_{byte:02X}"),
        });
        each.collect()
    };
    let detail = match (item.kind, &item.base) {
        (Kind::Provider, Some(type_name)) => format!("_{}", safe(type_name)),
        (Kind::Function, _) => format!("_{}", item.language),
        _ => String::new(),
    };
    format!("{}{detail}/{}.html", folder_of(item.kind), safe(&item.name))
}

/// An item's name. A provider's has its type too, since those of different types often share one.
fn title_of(item: &Item) -> String {
    match &item.base {
        Some(type_name) if item.kind == Kind::Provider => format!("{type_name}: {}", item.name),
        _ => item.name.clone(),
    }
}

/// The first page: all items by chapter, and then the README.
#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'r> {
    reference: &'r Reference,
    /// The way from the page to the top of the site.
    root: &'static str,
    chapters: &'r [Chapter<'r>],
}

struct Chapter<'r> {
    title: &'static str,
    items: Vec<&'r Item>,
}

/// A chapter as the side bar's script lists and searches it.
#[derive(Serialize)]
struct SearchGroup<'r> {
    title: &'static str,
    entries: Vec<SearchEntry<'r>>,
}

#[derive(Serialize)]
struct SearchEntry<'r> {
    name: String,
    page: String,
    /// The names of its parameters and attributes.
    members: Vec<&'r str>,
    /// All that is said of it and its members, in lower case.
    text: String,
}

impl<'r> SearchEntry<'r> {
    fn of(item: &'r Item) -> Self {
        let parameters = item.doc.all("param").map(|tag| (tag.name(), tag.text()));
        let attributes = item
            .attributes
            .iter()
            .map(|each| (each.name.as_str(), each.description.as_str()));
        let (members, texts): (Vec<_>, Vec<_>) = parameters.chain(attributes).unzip();
        let text = format!("{} {} {}", item.summary(), item.doc.text, texts.join(" "));
        Self {
            name: title_of(item),
            page: path_of(item),
            members,
            text: text.to_lowercase(),
        }
    }
}

impl Reference {
    /// Each file's path in the site, with its text.
    pub fn to_html(&self) -> Vec<(String, String)> {
        let chapters = GROUPS.map(|(title, kinds)| Chapter {
            title,
            items: self.of_kinds(kinds).collect(),
        });
        let overview = Overview {
            reference: self,
            root: "",
            chapters: &chapters,
        };
        let mut files = vec![
            ("index.html".into(), overview.to_string()),
            ("site.css".into(), include_str!("site.css").into()),
            ("site.js".into(), include_str!("site.js").into()),
            ("entries.js".into(), search_script(&chapters)),
        ];
        for item in &self.items {
            files.push((path_of(item), Page::new(self, item).to_string()));
        }
        files
    }
}

/// A script and not JSON, since a page that is opened from a folder may not fetch a file.
fn search_script(chapters: &[Chapter<'_>]) -> String {
    let groups: Vec<_> = chapters
        .iter()
        .map(|chapter| SearchGroup {
            title: chapter.title,
            entries: chapter
                .items
                .iter()
                .map(|item| SearchEntry::of(item))
                .collect(),
        })
        .collect();
    format!("const GROUPS = {};\n", serde_json::json!(groups))
}

/// The `@summary`, or else the first paragraph.
fn summary(item: &Item) -> Markup {
    let text = item
        .doc
        .said("summary")
        .or(item.doc.text.split("\n\n").next());
    inline_prose(&text.unwrap_or_default().replace('\n', " "))
}
