//! The reference as a site that works from a plain folder, with no server.

mod page;
mod text;

use serde_json::json;

use super::Reference;
use super::model::{GROUPS, Item, Kind};
use text::{escaped, inline_prose, prose};

/// For each of [`Kind::ALL`]. Links into a site by puppet-strings stay valid.
const FOLDERS: [&str; 9] = [
    "puppet_classes",
    "puppet_data_types",
    "puppet_data_type_aliases",
    "puppet_defined_types",
    "puppet_types",
    "puppet_providers",
    "puppet_functions",
    "puppet_tasks",
    "puppet_plans",
];

/// Names come from the code, so nothing in one may lead out of the folder.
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
    format!(
        "{}{detail}/{}.html",
        FOLDERS[item.kind as usize],
        safe(&item.name)
    )
}

/// Providers of different types often share a name.
fn title_of(item: &Item) -> String {
    match &item.base {
        Some(type_name) if item.kind == Kind::Provider => format!("{type_name}: {}", item.name),
        _ => item.name.clone(),
    }
}

impl Reference {
    /// Each file's path in the site, with its text.
    pub fn to_html(&self) -> Vec<(String, String)> {
        let mut files = vec![
            (
                "index.html".into(),
                self.framed("Overview", "", &self.overview()),
            ),
            ("site.css".into(), include_str!("site.css").into()),
            ("site.js".into(), include_str!("site.js").into()),
            ("entries.js".into(), self.entries()),
        ];
        files.extend(self.items.iter().map(|item| {
            (
                path_of(item),
                self.framed(&title_of(item), "../", &page::body(self, item)),
            )
        }));
        files
    }

    /// `root` leads from the page to the top of the site.
    fn framed(&self, title: &str, root: &str, body: &str) -> String {
        let title = escaped(title);
        let module = escaped(&self.name);
        format!(
            include_str!("frame.html"),
            title = title,
            module = module,
            root = root,
            body = body
        )
    }

    fn overview(&self) -> String {
        let mut html = format!("<h1>{}</h1>\n", escaped(&self.name));
        for (title, kinds) in GROUPS {
            let row = |item: &Item| {
                let mark = if item.is_private() {
                    " <span class=\"badge\">private</span>"
                } else {
                    ""
                };
                let link = format!(
                    "<a href=\"{}\"><code>{}</code></a>",
                    path_of(item),
                    escaped(&title_of(item))
                );
                format!(
                    "<tr><td>{link}{mark}</td><td>{}</td></tr>\n",
                    inline_prose(&summary(item))
                )
            };
            let rows: String = self.of_kinds(kinds).map(row).collect();
            if !rows.is_empty() {
                html += &format!("<h2>{title}</h2>\n<table class=\"contents\">\n{rows}</table>\n");
            }
        }
        html + &self
            .readme
            .as_ref()
            .map(|text| format!("<article class=\"readme\">\n{}</article>\n", prose(text)))
            .unwrap_or_default()
    }

    /// What the side bar lists and searches.
    fn entries(&self) -> String {
        let groups = GROUPS.iter().map(|(title, kinds)| {
            let entry = |item: &Item| {
                let parameters = item.doc.all("param").map(|tag| (tag.name(), tag.text()));
                let attributes = item.attributes.iter().map(|each| (each.name.as_str(), each.description.as_str()));
                let (members, texts): (Vec<_>, Vec<_>) = parameters.chain(attributes).unzip();
                let text = format!("{} {} {}", item.summary(), item.doc.text, texts.join(" ")).to_lowercase();
                json!({ "name": title_of(item), "page": path_of(item), "members": members, "text": text })
            };
            json!({ "title": title, "entries": self.of_kinds(kinds).map(entry).collect::<Vec<_>>() })
        });
        format!(
            "const GROUPS = {};\n",
            groups.collect::<serde_json::Value>()
        )
    }
}

/// The `@summary`, or else the first paragraph.
fn summary(item: &Item) -> String {
    item.doc
        .said("summary")
        .or(item.doc.text.split("\n\n").next())
        .unwrap_or_default()
        .replace('\n', " ")
}
