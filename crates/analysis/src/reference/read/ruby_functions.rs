//! Functions in Ruby.

use crate::docstring::{Docstring, dedent};
use crate::reference::model::{Declared, Item, Kind, Signature};
use crate::ruby::{Call, Node, Outline};

/// A function made with `newfunction`.
pub(super) fn legacy(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Item {
    let written = outline
        .option(&call.arguments, "doc")
        .and_then(|doc| outline.prose(doc));
    let doc = written.map_or(start.doc.clone(), |text| Docstring::parse(&dedent(&text)));
    let mut signature = Signature::new(&start.name, doc.clone());
    for tag in doc.all("param") {
        signature.add(Declared {
            name: tag.name(),
            ..Declared::default()
        });
    }
    signature.doc.declare("return", None, None);
    Item {
        kind: Kind::Function,
        language: "ruby3x",
        doc: signature.doc.clone(),
        signatures: vec![signature],
        ..start
    }
}

/// A function made with `create_function`.
pub(super) fn modern(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Item {
    let mut item = Item {
        kind: Kind::Function,
        language: "ruby4x",
        ..start
    };
    let dispatches = outline
        .calls(call.block)
        .into_iter()
        .filter(|call| call.name == "dispatch" && call.block.is_some());
    item.signatures = dispatches
        .map(|dispatch| dispatched(outline, &dispatch, &item.name))
        .collect();
    if item.signatures.is_empty() {
        let mut statements = call.block.into_iter().flat_map(|block| &block.statements);
        item.signatures
            .extend(statements.find_map(|statement| of_method(outline, statement, &item.name)));
    }
    item.doc
        .tags
        .retain(|tag| !["param", "return", "overload"].contains(&tag.kind.as_str()));
    // With one signature, the function and the signature share one comment.
    if item.signatures.len() < 2 {
        let mut only = item
            .signatures
            .pop()
            .unwrap_or_else(|| Signature::new(&item.name, Docstring::default()));
        item.doc.tags.extend(only.doc.tags.iter().cloned());
        item.defaults.clone_from(&only.defaults);
        only.doc = item.doc.clone();
        item.signatures.push(only);
    }
    item
}

fn dispatched(outline: &Outline<'_>, dispatch: &Call<'_>, name: &str) -> Signature {
    let mut signature = Signature::new(
        name,
        Docstring::parse(&outline.comment_above(dispatch.range.start)),
    );
    let mut returns = None;
    for call in outline.calls(dispatch.block) {
        let arguments: Vec<_> = call
            .arguments
            .iter()
            .map(|argument| outline.name_or_source(argument))
            .collect();
        let kind = call
            .name
            .trim_start_matches("optional_")
            .trim_start_matches("required_");
        let (mark, data_type, name) = match (kind, &arguments[..]) {
            ("return_type", &[data_type]) => {
                returns = Some(data_type);
                continue;
            }
            ("param", &[data_type, name]) => ("", data_type, name),
            ("repeated_param", &[data_type, name]) => ("*", data_type, name),
            ("block_param", &[data_type, name]) => ("&", data_type, name),
            ("block_param", &[name, ..]) => ("&", "Callable", name),
            ("block_param", []) => ("&", "Callable", "block"),
            _ => continue,
        };
        signature.add(Declared {
            mark,
            name,
            data_type: Some(data_type),
            is_optional: call.name.starts_with("optional"),
            default: None,
        });
    }
    signature.doc.declare("return", None, returns);
    signature
}

/// Without a dispatch, the method that has the function's name gives the parameters.
fn of_method(outline: &Outline<'_>, statement: &[Node], name: &str) -> Option<Signature> {
    let first = statement.first()?;
    let head = outline
        .group(first, "def")
        .and_then(|method| method.statements.first())
        .map(Vec::as_slice);
    // A method such as `def name = value` is no group.
    let head = match head {
        Some(head) => head,
        None if outline.is(first, "def") => &statement[1..],
        None => return None,
    };
    let method = outline
        .call(head)
        .filter(|method| name.rsplit("::").next() == Some(method.name))?;
    let mut signature = Signature::new(
        name,
        Docstring::parse(&outline.comment_above(first.range().start)),
    );
    for parameter in method
        .arguments
        .iter()
        .map(|parameter| outline.source(parameter))
    {
        let (marked, default) = match parameter.split_once('=') {
            Some((name, value)) => (name.trim(), Some(value.trim())),
            None => (parameter, None),
        };
        let bare = marked.trim_start_matches(['*', '&']);
        let default = default.map(|value| match value {
            "nil" => "undef",
            ":default" => "default",
            value => value,
        });
        signature.add(Declared {
            mark: &marked[..marked.len() - bare.len()],
            name: bare,
            data_type: None,
            is_optional: default.is_some(),
            default,
        });
    }
    signature.doc.declare("return", None, None);
    Some(signature)
}
