//! What the name at the cursor stands for.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Source, Span, Str, names};
use bunraku_compiler::PluginKind;
use bunraku_syntax::ast::{Definition, Expr, ExprKind, Parameter};

use super::cursor::Cursor;
use crate::docstring::{Docstring, Tag};
use crate::expressions::{assignments, walk, written};
use crate::project::{Content, Project, Role, Space, Target, variables_of};
use crate::reference::{self, Item};
use crate::tokens::Kind;

#[derive(Default)]
pub(super) struct Symbol {
    /// Nothing for what is built in.
    pub place: Option<(Arc<Source>, Span)>,
    /// Markdown.
    pub description: String,
}

fn described(code: &str, texts: &[&str]) -> String {
    let code = (!code.is_empty()).then(|| format!("```puppet\n{code}\n```"));
    code.iter()
        .map(String::as_str)
        .chain(texts.iter().copied())
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

pub(super) fn at(cursor: &Cursor<'_>) -> Option<Symbol> {
    let project = cursor.project;
    let name = cursor.name(cursor.index);
    let kind = cursor.kind(cursor.index).filter(|_| cursor.is_on_token)?;
    let next = cursor.text(cursor.index + 1);
    if next == "=>"
        && let Some(slot) = cursor.slot()
    {
        return Some(Attributes::of(&slot.target).symbol(name));
    }
    let class = || project.class(name).map(of_definition);
    let parameter = || {
        let (class, _) = name.rsplit_once("::")?;
        Some(
            Attributes::of(&Target::Code(project.class(class)?))
                .symbol(&project.parameter_of_key(name)?.name),
        )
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
    let head = match (
        definition.kind.noun(),
        whole
            .get(after_parameters..)
            .and_then(|rest| rest.find('{')),
    ) {
        ("type alias", _) | (_, None) => whole,
        (_, Some(brace)) => whole[..after_parameters + brace].trim_end(),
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

fn plugin(path: &Path) -> Option<(Arc<Source>, Option<Item>)> {
    let source = Source::read(&crate::project::layout::normalized(path)).ok()?;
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
        Target::Plugin(_, path, _) => of_plugin(path).unwrap_or_default(),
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

fn file(cursor: &Cursor<'_>, name: &str) -> Option<Symbol> {
    let (folder, name) = match name.strip_prefix("puppet:///modules/") {
        Some(name) => ("files", name),
        None => (
            if matches!(cursor.function(), "template" | "epp") {
                "templates"
            } else {
                "files"
            },
            name,
        ),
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
    let file = cursor.file;
    let offset = cursor.offset as u32;
    let assignment = |source: &Arc<Source>, span: Span| {
        let line = source
            .text()
            .get(span.start as usize..)
            .and_then(|rest| rest.lines().next());
        Symbol {
            place: Some((source.clone(), span)),
            description: described(line.unwrap_or_default(), &[]),
        }
    };
    let of_class = |class: &Definition, leaf: &str| {
        project.lineage(class).0.into_iter().find_map(|each| {
            let (_, span) = variables_of(each).find(|(other, _)| *other == leaf)?;
            let is_parameter = each
                .parameters
                .iter()
                .any(|parameter| parameter.name == leaf);
            Some(if is_parameter {
                Attributes::of(&Target::Code(each)).symbol(leaf)
            } else {
                assignment(&each.source, span)
            })
        })
    };
    if let Some((class, leaf)) = name.rsplit_once("::") {
        return of_class(project.class(class)?, leaf);
    }
    let holds = |span: Span| span.start <= offset && offset <= span.end;
    let local = || {
        let mut innermost = None;
        let mut note = |(other, span): (&Str, Span)| {
            innermost = (other == name && span.start <= offset)
                .then_some(span)
                .or(innermost)
        };
        for statement in file.body() {
            walk(statement, &mut |expr| {
                let ExprKind::Call(call) = &expr.kind else {
                    return;
                };
                for lambda in call.lambda.iter().filter(|lambda| holds(lambda.span)) {
                    let parameters = lambda
                        .parameters
                        .iter()
                        .map(|parameter| (&parameter.name, parameter.span));
                    parameters
                        .chain(assignments(&lambda.body))
                        .for_each(&mut note);
                }
            });
        }
        let definition = file
            .definitions()
            .iter()
            .filter(|each| holds(each.span))
            .max_by_key(|each| each.span.start);
        let of_template = || match &file.content {
            Content::Template(template) => {
                let parameters = template
                    .parameters
                    .as_deref()
                    .filter(|all| all.iter().any(|parameter| parameter.name == name))?;
                Some(Attributes::of(&Target::Template(file, parameters)).symbol(name))
            }
            _ => None,
        };
        let of_file = || {
            assignments(file.body())
                .into_iter()
                .find(|(other, _)| *other == name)
                .map(|(_, span)| assignment(&file.source, span))
        };
        innermost
            .map(|span| assignment(&file.source, span))
            .or_else(|| of_class(definition?, name))
            .or_else(of_template)
            .or_else(of_file)
    };
    let top = || {
        project
            .top_variables
            .get(name)
            .map(|(file, span)| assignment(&file.source, *span))
    };
    if cursor.text(cursor.index).contains("::") {
        top()
    } else {
        local().or_else(top)
    }
}

/// A target with its documentation, which is read once for all its attributes.
pub(super) struct Attributes<'t> {
    target: &'t Target<'t>,
    doc: Docstring,
    plugin: Option<(Arc<Source>, Option<Item>)>,
}

impl<'t> Attributes<'t> {
    pub fn of(target: &'t Target<'t>) -> Self {
        let doc = if let Target::Code(definition) = target {
            Docstring::of(definition)
        } else {
            Docstring::default()
        };
        Self {
            target,
            doc,
            plugin: if let Target::Plugin(_, path, _) = target {
                plugin(path)
            } else {
                None
            },
        }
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
            Target::Plugin(_, _, declared) => {
                let Some((source, item)) = &self.plugin else {
                    return Symbol::default();
                };
                let start = declared
                    .attributes
                    .iter()
                    .find(|(other, _)| other == name)
                    .map(|(_, start)| *start);
                let documented = item
                    .iter()
                    .flat_map(|item| &item.attributes)
                    .find(|attribute| attribute.name == name);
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
        let Some(parameter) = self
            .target
            .parameters()
            .iter()
            .find(|parameter| parameter.name == name)
        else {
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
