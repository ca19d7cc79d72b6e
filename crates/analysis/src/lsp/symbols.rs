//! What the name at the cursor stands for.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Source, Span, names};
use bunraku_compiler::PluginKind;
use bunraku_syntax::ast::{Definition, DefinitionKind, Expr, ExprKind, Parameter};
use bunraku_system::normalized;

use super::cursor::Cursor;
use crate::docstring::{Docstring, Tag};
use crate::expressions::{assignments, walk, written};
use crate::project::{Content, File, Project, Role, Space, Target, variables_of};
use crate::reference::{self, Item};
use crate::tokens::Kind;

#[derive(Default)]
pub(super) struct Symbol {
    /// Where it is defined. `None` for what is built in.
    pub place: Option<(Arc<Source>, Span)>,
    /// Markdown.
    pub description: String,
}

/// A block of code and paragraphs, as Markdown. What is empty is left out.
fn described(code: &str, texts: &[&str]) -> String {
    let mut blocks = Vec::new();
    if !code.is_empty() {
        blocks.push(format!("```puppet\n{code}\n```"));
    }
    blocks.extend(
        texts
            .iter()
            .filter(|text| !text.is_empty())
            .map(|text| text.to_string()),
    );
    blocks.join("\n\n")
}

pub(super) fn at(cursor: &Cursor<'_>) -> Option<Symbol> {
    let project = cursor.project;
    let name = cursor.name(cursor.index);
    if !cursor.is_on_token {
        return None;
    }
    let kind = cursor.kind(cursor.index)?;
    let next = cursor.text(cursor.index + 1);
    if next == "=>"
        && let Some(slot) = cursor.slot()
    {
        return Some(Attributes::of(&slot.target).symbol(name));
    }
    let class = || project.class(name).map(of_definition);
    let parameter = || {
        let (class, _) = name.rsplit_once("::")?;
        let target = Target::Code(project.class(class)?);
        Some(Attributes::of(&target).symbol(&project.parameter_of_key(name)?.name))
    };
    let resource_type = || {
        project
            .resource_type(name)
            .map(|target| of_resource_type(&target))
    };
    match kind {
        _ if cursor.file.place.role == Role::Data => parameter().or_else(class),
        Kind::Variable => variable(cursor, name),
        Kind::TypeName => project
            .definition(Space::Alias, &names::canonical(name))
            .map(of_definition)
            .or_else(resource_type),
        Kind::Word if next == "(" || cursor.before(1) == "." => function(project, name)
            .or_else(class)
            .or_else(resource_type),
        Kind::Word if next == "{" => resource_type().or_else(class),
        Kind::Word => class().or_else(|| function(project, name)),
        Kind::Text => file(cursor, name).or_else(class).or_else(parameter),
        _ => None,
    }
}

fn of_item(item: &Item, code: &str) -> String {
    described(
        code,
        &[item.doc.said("summary").unwrap_or_default(), &item.doc.text],
    )
}

fn of_definition(definition: &Definition) -> Symbol {
    let source = &definition.source;
    let whole = written(source, definition.span);
    let after_parameters = definition
        .parameters
        .last()
        .map_or(0, |last| (end_of(last) - definition.span.start) as usize);
    // The head is all before the body. An alias has no body, but may have braces.
    let is_alias = matches!(definition.kind, DefinitionKind::TypeAlias { .. });
    let head = match whole
        .get(after_parameters..)
        .and_then(|rest| rest.find('{'))
    {
        Some(brace) if !is_alias => whole[..after_parameters + brace].trim_end(),
        _ => whole,
    };
    let description = reference::of_definition(definition)
        .map(|item| of_item(&item, head))
        .unwrap_or_default();
    let start = definition.span.start as usize;
    let name = whole
        .find(char::is_whitespace)
        .and_then(|gap| Some(start + gap + whole[gap..].find(definition.name.as_str())?));
    let span = name.map_or(Span::new(start, start), |at| {
        Span::new(at, at + definition.name.len())
    });
    Symbol {
        place: Some((source.clone(), span)),
        description,
    }
}

fn end_of(parameter: &Parameter) -> u32 {
    parameter
        .default
        .as_ref()
        .map_or(parameter.span, |default| default.span)
        .end
}

/// A plugin's source, and what it says of itself.
fn plugin(path: &Path) -> Option<(Arc<Source>, Option<Item>)> {
    let source = Source::read(&normalized(path)).ok()?;
    let item = reference::of_ruby(&source).into_iter().next();
    Some((source, item))
}

fn of_plugin(path: &Path) -> Option<Symbol> {
    let (source, item) = plugin(path)?;
    let line = item.as_ref().map_or(1, |item| item.line as usize);
    let start = source
        .text()
        .split_inclusive('\n')
        .take(line - 1)
        .map(str::len)
        .sum();
    let signatures = |item: &Item| {
        item.signatures
            .iter()
            .map(|signature| signature.text())
            .collect::<Vec<_>>()
            .join("\n")
    };
    let description = item
        .map(|item| of_item(&item, &signatures(&item)))
        .unwrap_or_default();
    Some(Symbol {
        place: Some((source, Span::new(start, start))),
        description,
    })
}

fn of_resource_type(target: &Target<'_>) -> Symbol {
    match target {
        Target::Code(definition) => of_definition(definition),
        Target::Native(native) => Symbol {
            place: None,
            description: described(native.name, &[native.summary]),
        },
        Target::Plugin { file, .. } => of_plugin(file).unwrap_or_default(),
        Target::Template(..) => Symbol::default(),
    }
}

fn function(project: &Project, name: &str) -> Option<Symbol> {
    let of_plans = || (project.setup.plan_library.builtins)().find(|builtin| builtin.name == name);
    let in_ruby = || {
        project
            .environment
            .modules()
            .plugin(&[PluginKind::Function, PluginKind::LegacyFunction], name)
    };
    if !project.builtins.contains_key(name)
        && let Some(found) = in_ruby()
            .and_then(|(_, _, path)| of_plugin(&path))
            .or_else(|| project.definition(Space::Function, name).map(of_definition))
    {
        return Some(found);
    }
    let builtin = project.builtins.get(name).copied().or_else(of_plans)?;
    let signatures: Vec<_> = builtin
        .signatures
        .iter()
        .map(|signature| format!("{name}{signature}"))
        .collect();
    Some(Symbol {
        place: None,
        description: described(&signatures.join("\n"), &[builtin.doc]),
    })
}

/// The template or module file that a string names.
fn file(cursor: &Cursor<'_>, name: &str) -> Option<Symbol> {
    let (folder, name) = match name.strip_prefix("puppet:///modules/") {
        Some(name) => ("files", name),
        None if matches!(cursor.function(), "template" | "epp") => ("templates", name),
        None => ("files", name),
    };
    let mut paths = [name.to_owned(), format!("{name}.epp")]
        .into_iter()
        .filter_map(|name| cursor.project.module_file(folder, &name));
    let path = paths.find(|path| !name.starts_with('/') && path.is_file())?;
    Some(Symbol {
        place: Some((Source::file(path.to_str()?, ""), Span::default())),
        description: String::new(),
    })
}

fn variable(cursor: &Cursor<'_>, name: &str) -> Option<Symbol> {
    let project = cursor.project;
    if let Some((class, leaf)) = name.rsplit_once("::") {
        return variable_of(project, project.class(class)?, leaf);
    }
    let is_top = cursor.text(cursor.index).contains("::");
    if !is_top && let Some(local) = local_variable(cursor, name) {
        return Some(local);
    }
    let (file, span) = project.top_variables.get(name)?;
    Some(assignment(&file.source, *span))
}

/// A variable that is shown by the line that sets it.
fn assignment(source: &Arc<Source>, span: Span) -> Symbol {
    let rest = source.text().get(span.start as usize..).unwrap_or_default();
    Symbol {
        place: Some((source.clone(), span)),
        description: described(rest.lines().next().unwrap_or_default(), &[]),
    }
}

/// A variable of a definition, or of a class that it inherits from.
fn variable_of(project: &Project, definition: &Definition, name: &str) -> Option<Symbol> {
    for each in project.lineage(definition).classes {
        let target = Target::Code(each);
        if target.parameter(name).is_some() {
            return Some(Attributes::of(&target).symbol(name));
        }
        if let Some((_, span)) = variables_of(each).find(|(other, _)| *other == name) {
            return Some(assignment(&each.source, span));
        }
    }
    None
}

/// Looks from the inside out: in the lambdas, the definition, and then the file around the cursor.
fn local_variable(cursor: &Cursor<'_>, name: &str) -> Option<Symbol> {
    let file = cursor.file;
    let offset = cursor.offset as u32;
    if let Some(span) = lambda_variable(file, name, offset) {
        return Some(assignment(&file.source, span));
    }
    let around = file
        .definitions()
        .iter()
        .filter(|each| holds(each.span, offset));
    if let Some(definition) = around.max_by_key(|each| each.span.start)
        && let Some(symbol) = variable_of(cursor.project, definition, name)
    {
        return Some(symbol);
    }
    if let Content::Template(template) = &file.content {
        let target = Target::Template(file, template.parameters.as_deref().unwrap_or_default());
        if target.parameter(name).is_some() {
            return Some(Attributes::of(&target).symbol(name));
        }
    }
    let (_, span) = assignments(file.body())
        .into_iter()
        .find(|(other, _)| *other == name)?;
    Some(assignment(&file.source, span))
}

fn holds(span: Span, offset: u32) -> bool {
    span.start <= offset && offset <= span.end
}

/// Where the innermost lambda around `offset` has set the variable before it.
fn lambda_variable(file: &File, name: &str, offset: u32) -> Option<Span> {
    let mut innermost = None;
    let mut visit = |expr: &Expr| {
        if let ExprKind::Call(call) = &expr.kind
            && let Some(lambda) = &call.lambda
            && holds(lambda.span, offset)
        {
            let parameters = lambda.parameters.iter().map(|each| (&each.name, each.span));
            for (other, span) in parameters.chain(assignments(&lambda.body)) {
                if other == name && span.start <= offset {
                    innermost = Some(span);
                }
            }
        }
    };
    for statement in file.body() {
        walk(statement, &mut visit);
    }
    innermost
}

/// A target with its documentation, which is read once for all its attributes.
pub(super) struct Attributes<'t> {
    target: &'t Target<'t>,
    doc: Docstring,
    plugin: Option<(Arc<Source>, Option<Item>)>,
}

impl<'t> Attributes<'t> {
    pub fn of(target: &'t Target<'t>) -> Self {
        let doc = match target {
            Target::Code(definition) => Docstring::of(definition),
            _ => Docstring::default(),
        };
        let plugin = match target {
            Target::Plugin { file, .. } => plugin(file),
            _ => None,
        };
        Self {
            target,
            doc,
            plugin,
        }
    }

    /// What a module's Ruby type says of one attribute.
    pub fn of_plugin(&self, name: &str) -> Option<&reference::Attribute> {
        let (_, item) = self.plugin.as_ref()?;
        item.as_ref()?
            .attributes
            .iter()
            .find(|attribute| attribute.name == name)
    }

    pub fn symbol(&self, name: &str) -> Symbol {
        let source = match self.target {
            Target::Code(definition) => &definition.source,
            Target::Template(file, _) => &file.source,
            Target::Native(native) => {
                let summary = native
                    .attributes
                    .iter()
                    .find(|attribute| attribute.name == name)
                    .map(|attribute| attribute.summary);
                return Symbol {
                    place: None,
                    description: summary.unwrap_or_default().into(),
                };
            }
            Target::Plugin { declared, .. } => {
                let Some((source, _)) = &self.plugin else {
                    return Symbol::default();
                };
                let start = declared
                    .attributes
                    .iter()
                    .find(|(other, _)| other == name)
                    .map(|(_, start)| *start);
                let documented = self.of_plugin(name);
                let description = documented.map(|each| {
                    described(
                        each.data_type.as_deref().unwrap_or_default(),
                        &[&each.description],
                    )
                });
                return Symbol {
                    place: start.map(|start| (source.clone(), Span::new(start, start))),
                    description: description.unwrap_or_default(),
                };
            }
        };
        let Some(parameter) = self.target.parameter(name) else {
            return Symbol::default();
        };
        let part = |expr: &Expr| written(source, expr.span);
        let data_type = parameter
            .data_type
            .as_ref()
            .map(|expr| format!("{} ", part(expr)))
            .unwrap_or_default();
        let default = parameter
            .default
            .as_ref()
            .map(|expr| format!(" = {}", part(expr)))
            .unwrap_or_default();
        let text = self.doc.parameter(name).map(Tag::text).unwrap_or_default();
        Symbol {
            place: Some((source.clone(), parameter.span)),
            description: described(&format!("{data_type}${name}{default}"), &[text]),
        }
    }
}
