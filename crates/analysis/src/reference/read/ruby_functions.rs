//! Functions in Ruby.

use crate::docstring::{Docstring, dedent};
use crate::reference::model::{Item, Kind, Signature};
use crate::ruby::{Call, Node, Outline};

pub(super) fn legacy(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Item {
    let written = outline
        .option(&call.arguments, "doc")
        .and_then(|doc| outline.prose(doc));
    let doc = written.map_or(start.doc.clone(), |text| Docstring::parse(&dedent(&text)));
    let mut signature = Signature::new(&start.name, doc.clone());
    doc.all("param")
        .for_each(|tag| signature.add("", tag.name(), None, false, None));
    signature.doc.declare("return", None, None);
    Item {
        kind: Kind::Function,
        language: "ruby3x",
        doc: signature.doc.clone(),
        signatures: vec![signature],
        ..start
    }
}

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
    if item.signatures.len() < 2 {
        let only = item
            .signatures
            .pop()
            .unwrap_or_else(|| Signature::new(&item.name, Docstring::default()));
        item.doc.tags.extend(only.doc.tags.iter().cloned());
        item.defaults.clone_from(&only.defaults);
        item.signatures.push_mut(only).doc = item.doc.clone();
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
        let is_optional = call.name.starts_with("optional");
        match (
            call.name
                .trim_start_matches("optional_")
                .trim_start_matches("required_"),
            &arguments[..],
        ) {
            ("return_type", [data_type]) => returns = Some(*data_type),
            ("param", [data_type, name]) => {
                signature.add("", name, Some(data_type), is_optional, None)
            }
            ("repeated_param", [data_type, name]) => {
                signature.add("*", name, Some(data_type), is_optional, None)
            }
            ("block_param", [data_type, name]) => {
                signature.add("&", name, Some(data_type), is_optional, None)
            }
            ("block_param", name) => signature.add(
                "&",
                name.first().unwrap_or(&"block"),
                Some("Callable"),
                is_optional,
                None,
            ),
            _ => {}
        }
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
    let head = head.or_else(|| statement.get(1..).filter(|_| outline.is(first, "def")))?;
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
        let (marked, default) = parameter
            .split_once('=')
            .map_or((parameter, None), |(name, value)| {
                (name.trim(), Some(value.trim()))
            });
        let bare = marked.trim_start_matches(['*', '&']);
        let default = default.map(|value| match value {
            "nil" => "undef",
            ":default" => "default",
            value => value,
        });
        signature.add(
            &marked[..marked.len() - bare.len()],
            bare,
            None,
            default.is_some(),
            default,
        );
    }
    signature.doc.declare("return", None, None);
    Some(signature)
}
