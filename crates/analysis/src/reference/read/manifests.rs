//! Definitions in the language.

use std::sync::Arc;

use bunraku_base::{Result, Source};
use bunraku_syntax::ast::{Definition, DefinitionKind, Expr, ExprKind};
use bunraku_syntax::{Options, Strictness, parse_manifest};

use crate::docstring::Docstring;
use crate::expressions::{defines_objects, written};
use crate::reference::model::{Declared, Item, Kind, Signature};

pub(super) fn items(source: &Arc<Source>) -> Result<Vec<Item>> {
    let options = Options {
        strict: Strictness::Off,
        tasks: source.name().split('/').any(|part| part == "plans"),
    };
    let definitions = parse_manifest(source, options)?.tree.definitions;
    Ok(definitions
        .iter()
        .filter_map(|each| of_definition(each))
        .collect())
}

/// `None` for a node.
pub(crate) fn of_definition(definition: &Definition) -> Option<Item> {
    let text = |expr: &Expr| written(&definition.source, expr.span);
    let mut signature = Signature::new(&definition.name, Docstring::of(definition));
    let is_function = matches!(definition.kind, DefinitionKind::Function { .. });
    for parameter in &definition.parameters {
        signature.add(Declared {
            name: &parameter.name,
            data_type: parameter.data_type.as_ref().map(text),
            default: parameter.default.as_ref().map(text),
            ..Declared::default()
        });
    }
    let (kind, base) = match &definition.kind {
        DefinitionKind::Class { parent } => (Kind::Class, parent.as_ref().map(ToString::to_string)),
        DefinitionKind::DefinedType => (Kind::DefinedType, None),
        DefinitionKind::Plan => (Kind::Plan, None),
        DefinitionKind::TypeAlias { value } => (Kind::Alias, Some(meaning(definition, value))),
        DefinitionKind::Function { returns } => {
            signature
                .doc
                .declare("return", None, returns.as_ref().map(text));
            (Kind::Function, None)
        }
        DefinitionKind::Node { .. } => return None,
    };
    Some(Item {
        kind,
        name: definition.name.to_string(),
        file: definition.source.name().to_string(),
        line: definition.location().line(),
        doc: signature.doc.clone(),
        source: written(&definition.source, definition.span).into(),
        defaults: signature.defaults.clone(),
        base,
        language: "puppet",
        signatures: if is_function {
            vec![signature]
        } else {
            Vec::new()
        },
        ..Item::default()
    })
}

/// What an alias stands for, with its outermost parameters on one line, and so without the
/// comments between them.
fn meaning(alias: &Definition, value: &Expr) -> String {
    let text = |expr: &Expr| written(&alias.source, expr.span);
    match &value.kind {
        ExprKind::Access(access) if !defines_objects(value) => {
            format!(
                "{}[{}]",
                text(&access.target),
                access.keys.iter().map(text).collect::<Vec<_>>().join(", ")
            )
        }
        _ => text(value).into(),
    }
}
