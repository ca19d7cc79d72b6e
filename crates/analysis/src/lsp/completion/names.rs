//! The functions and types that could be typed where any expression may start.

use bunraku_base::{Str, names};
use bunraku_compiler::PluginKind;
use bunraku_value::types::BUILTIN_NAMES;
use gen_lsp_types::{CompletionItem, CompletionItemKind as ItemKind, Documentation, Range};

use super::{Cursor, item, items, protocol};
use crate::project::{Project, Role, Space, is_class};
use crate::tokens::Kind;

pub(super) fn at(cursor: &Cursor<'_>, range: Range) -> Vec<CompletionItem> {
    let project = cursor.project;
    let role = &cursor.file.place.role;
    let last_letter = cursor.file.source.text()[..cursor.offset]
        .chars()
        .next_back();
    let (may_be_lower_case, may_be_capitalized) = match cursor.kind(cursor.index) {
        _ if matches!(role, Role::Erb | Role::Hierarchy | Role::Metadata) => return Vec::new(),
        Some(Kind::Word | Kind::Keyword) if cursor.is_on_token => (true, false),
        Some(Kind::TypeName) if cursor.is_on_token => (false, true),
        // A colon asks for completion by itself, and in a template this may be plain text.
        _ if cursor.is_on_token || last_letter == Some(':') || *role == Role::Epp => {
            return Vec::new();
        }
        _ => (true, true),
    };
    let mut offered = Vec::new();
    if may_be_lower_case {
        offered.extend(functions(cursor, range));
    }
    if cursor.before(1) == "." {
        return offered;
    }
    if may_be_lower_case && cursor.before(1) != "=>" {
        offered.extend(items(resource_types(project), ItemKind::Struct, range));
    }
    if may_be_capitalized {
        let aliases = project
            .definitions(Space::Alias)
            .map(|alias| alias.name.to_string());
        let data_types = BUILTIN_NAMES.iter().map(ToString::to_string).chain(aliases);
        offered.extend(items(data_types, ItemKind::TypeParameter, range));
        let references =
            resource_types(project).map(|name| names::capitalize_segments(&name).into());
        offered.extend(items(references, ItemKind::Struct, range));
    }
    offered.sort_by(|a, b| a.label.cmp(&b.label));
    offered
}

fn functions(cursor: &Cursor<'_>, range: Range) -> Vec<CompletionItem> {
    let project = cursor.project;
    let mut builtins: Vec<_> = project.builtins.values().copied().collect();
    if cursor.file.is_plan() {
        builtins = (project.setup.plan_library.builtins)()
            .chain(builtins)
            .collect();
    }
    let mut offered = Vec::new();
    for builtin in builtins {
        offered.push(CompletionItem {
            detail: Some(builtin.signatures.join("\n")),
            documentation: Some(Documentation::MarkupContent(protocol::markdown(
                builtin.doc.into(),
            ))),
            ..item(builtin.name.into(), "", ItemKind::Function, range)
        });
    }
    let defined = project
        .definitions(Space::Function)
        .map(|function| &function.name);
    let of_modules = defined
        .chain(&project.plugins.functions)
        .map(Str::to_string);
    offered.extend(items(of_modules, ItemKind::Function, range));
    // Of a built-in function and a module's that it hides, the first stays.
    offered.sort_by(|a, b| a.label.cmp(&b.label));
    offered.dedup_by(|a, b| a.label == b.label);
    offered
}

/// In lower case.
fn resource_types(project: &Project) -> impl Iterator<Item = String> {
    let in_ruby = project
        .environment
        .modules()
        .plugin_names(PluginKind::ResourceType);
    let defined = project
        .definitions(Space::Resource)
        .filter(|each| !is_class(each));
    let builtin = bunraku_types::builtin_names().map(String::from);
    builtin
        .chain(in_ruby.map(String::from))
        .chain(defined.map(|each| each.name.to_string()))
}
