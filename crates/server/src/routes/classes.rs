//! An environment's classes and their parameters, which classifiers such as Foreman import.

use std::path::Path;

use bunraku_base::{Result, Source, with_stack};
use bunraku_compiler::{Manifest, manifests_under};
use bunraku_syntax::ast::{Definition, DefinitionKind, Expr, ExprKind, Parameter};
use bunraku_syntax::{Options, Strictness, parse_manifest};
use bunraku_system::checksum;
use bunraku_value::{Hash, Value, hash, json};

use super::{Route, environment};
use crate::Server;
use crate::http::{Lane, Outcome, Request, Response};

pub(super) const ROUTES: &[Route] = &[Route::new(
    "GET",
    "/puppet/v3/environment_classes",
    Lane::Compile,
    list,
)];

fn list(server: &Server, request: &Request) -> Outcome {
    let environment = environment(server, request)?;
    let main = if let Manifest::Path(path) = &environment.manifest {
        Some(path.clone())
    } else {
        None
    };
    let folders = main.into_iter().chain(
        environment
            .modules()
            .iter()
            .map(|(_, root)| root.join("manifests")),
    );
    let describe = |file: &Path| {
        let (key, found) = classes_in(file).map_or_else(
            |fault| ("error", fault.to_string().into()),
            |classes| ("classes", classes),
        );
        hash! { "path" => file.to_string_lossy().as_ref(), key => found }
    };
    let files = folders
        .map(|folder| manifests_under(&folder))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let files: Value = files.iter().map(|file| describe(file)).collect();
    let text = json::to_string(&hash! { "files" => files, "name" => environment.name() }.into())?;
    let digest = checksum::of_bytes("sha256", text.as_bytes());
    let (_, tag) = checksum::split(&digest);
    let mut response = if has_tag(request.header("if-none-match"), tag) {
        Response::empty(304)
    } else {
        Response::encoded_json(text)
    };
    response.headers.push(("etag", tag.into()));
    Ok(response)
}

/// Puppet Server's tags have no quotes. A proxy may add some, and a mark for compression.
fn has_tag(header: &str, tag: &str) -> bool {
    header.split(',').any(|given| {
        let given = given.trim().trim_start_matches("W/").trim_matches('"');
        given.split('-').next() == Some(tag)
    })
}

fn classes_in(file: &Path) -> Result<Value> {
    let source = Source::read(file)?;
    let program = parse_manifest(
        &source,
        Options {
            strict: Strictness::Off,
            tasks: false,
        },
    )?
    .tree;
    let written = |expr: &Expr| {
        source
            .text()
            .get(expr.span.range())
            .unwrap_or_default()
            .to_owned()
    };
    let describe_parameter = |parameter: &Parameter| {
        let mut described = hash! { "name" => &parameter.name };
        if let Some(data_type) = &parameter.data_type {
            described.insert("type", written(data_type));
        }
        if let Some(default) = &parameter.default {
            described.insert("default_source", written(default));
            if let Some(value) = literal(default) {
                described.insert("default_literal", value);
            }
        }
        described
    };
    let classes = program
        .definitions
        .iter()
        .filter(|each| matches!(each.kind, DefinitionKind::Class { .. }));
    let describe = |class: &Definition| {
        let parameters: Value = class.parameters.iter().map(describe_parameter).collect();
        hash! { "name" => &class.name, "params" => parameters }
    };
    Ok(classes.map(|class| describe(class)).collect())
}

/// The value, if JSON can say it and nothing must be evaluated.
fn literal(expr: &Expr) -> Option<Value> {
    with_stack(|| match &expr.kind {
        ExprKind::Bool(value) => Some((*value).into()),
        ExprKind::Int(value) => Some((*value).into()),
        ExprKind::Float(value) => Some((*value).into()),
        ExprKind::Str(text) | ExprKind::Word(text) => Some(text.into()),
        ExprKind::Array(elements) => elements.iter().map(literal).collect(),
        ExprKind::Hash(entries) => {
            let entries = entries
                .iter()
                .map(|(key, value)| literal(key).filter(Value::is_string).zip(literal(value)));
            entries.collect::<Option<Hash>>().map(Value::from)
        }
        _ => None,
    })
}
