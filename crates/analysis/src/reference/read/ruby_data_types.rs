//! Data types in Ruby, whose interface is a hash in the language.

use bunraku_base::Source;
use bunraku_syntax::ast::{Expr, ExprKind};
use bunraku_syntax::{Options, parse_manifest};

use crate::docstring::Docstring;
use crate::expressions::{text, written};
use crate::reference::model::{Declared, Item, Kind, Signature};
use crate::ruby::{Call, Outline};

pub(super) fn data_type(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Item {
    let mut item = Item {
        kind: Kind::DataType,
        ..start
    };
    let interface = outline
        .calls(call.block)
        .into_iter()
        .find(|call| call.name == "interface");
    let interface = interface
        .and_then(|call| outline.prose(call.arguments.first()?))
        .unwrap_or_default();
    let source = Source::inline("interface", format!("{{{interface}\n}}"));
    let body = parse_manifest(&source, Options::default())
        .map(|parsed| parsed.tree.body)
        .unwrap_or_default();
    let part = |name| {
        body.first()
            .and_then(|all| entry(all, name))
            .map(entries)
            .unwrap_or_default()
    };
    let spelt = |expr: &Expr| written(&source, expr.span);
    for (name, attribute) in part("attributes") {
        let data_type = entry(attribute, "type").unwrap_or(attribute);
        item.doc
            .declare("param", Some(name), Some(spelt(data_type)));
        if let Some(value) = entry(attribute, "value") {
            item.defaults.push((name.into(), spelt(value).into()));
        }
    }
    for (name, callable) in part("functions") {
        let mut signature = Signature::new(&format!("{}.{name}", item.name), Docstring::default());
        let keys = if let ExprKind::Access(access) = &callable.kind {
            &access.keys[..]
        } else {
            &[]
        };
        // `Callable[[parameters], result]`, or `Callable[parameters]`.
        let (parameters, returns) = match keys {
            [first, returns] if let ExprKind::Array(parameters) = &first.kind => {
                (&parameters[..], Some(spelt(returns)))
            }
            keys => (keys, None),
        };
        for (parameter, number) in parameters.iter().zip(1..) {
            signature.add(Declared {
                name: &format!("param{number}"),
                data_type: Some(spelt(parameter)),
                ..Declared::default()
            });
        }
        signature.doc.declare("return", None, returns);
        item.signatures.push(signature);
    }
    item
}

fn entries(hash: &Expr) -> Vec<(&str, &Expr)> {
    let ExprKind::Hash(entries) = &hash.kind else {
        return Vec::new();
    };
    entries
        .iter()
        .filter_map(|(key, value)| Some((text(key)?.as_str(), value)))
        .collect()
}

fn entry<'e>(hash: &'e Expr, name: &str) -> Option<&'e Expr> {
    entries(hash)
        .into_iter()
        .find(|(key, _)| *key == name)
        .map(|(_, value)| value)
}
